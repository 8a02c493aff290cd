//! What is particular to a bundle's plan, and to its last look before a delete.

use serde_json::{Value, json};
use testbed::{Stack, Webhook, unique_name};

use super::support::*;

const BUNDLE: &str = "kubernetes_bundle.all";
const RBAC: &str = "rbac.authorization.k8s.io";

fn yaml(stack: &Stack, objects: &[(&str, Value)]) -> String {
    let document = |(name, object): &(&str, Value)| {
        let metadata = json!({"metadata": {"name": name, "namespace": stack.namespace()}});
        merged(metadata, object.clone()).to_string()
    };
    objects.iter().map(document).collect::<Vec<_>>().join("\n---\n")
}

fn install<'a>(stack: &'a Stack, objects: &[(&str, Value)], settings: Value) -> &'a Stack {
    let bundle = merged(json!({"yaml": yaml(stack, objects)}), settings);
    stack.file("bundle.tf.json", json!({"resource": {"kubernetes_bundle": {"all": bundle}}}).to_string())
}

fn within(namespace: &str, object: Value) -> Value {
    merged(object, json!({"metadata": {"namespace": namespace}}))
}

#[test]
fn typos_are_caught_even_in_a_namespace_that_is_still_to_come_and_many_make_one_message() {
    let (stack, later) = (stack("error"), unique_name("later"));
    let web = |slip: Value| merged(deployment(json!({})), slip);
    let typos = [
        ("field", web(json!({"spec": {"replica": 2}})), "spec.replica"),
        ("type", web(json!({"spec": {"replicas": "two"}})), "spec.replicas"),
        ("kind", web(json!({"kind": "Deploymnet"})), "does not serve the kind Deploymnet"),
        ("version", object("policy/v1beta1", "PodDisruptionBudget", json!({})), "as policy/v1."),
    ];
    let mut objects = vec![(later.as_str(), object("v1", "Namespace", json!({})))];
    for (name, object, _) in &typos {
        objects.extend([(*name, object.clone()), (*name, within(&later, object.clone()))]);
    }
    let names: Vec<String> = (0..60).map(|index| format!("many-{index}")).collect();
    let many: Vec<_> = names.iter().map(|name| (name.as_str(), config_map(json!({"a/b": "c"})))).collect();
    let other = json!({"resource": {"kubernetes_bundle": {"many": {"yaml": yaml(&stack, &many)}}}});

    let said = plan(install(stack.file("many.tf.json", other.to_string()), &objects, json!({})));

    for (name, _, words) in typos {
        for namespace in [stack.namespace(), &later] {
            said.assert_has("error", &format!("{namespace}/{name}"), words);
        }
    }
    said.assert_has("error", "many-0", "would refuse 60 objects of this resource");
    said.assert_has("error", "many-0", "And 10 more.");
    assert_eq!(said.diagnostics.len(), 2, "{}", said.text());
}

#[test]
fn what_the_bundle_itself_brings_or_changes_is_no_refusal() {
    let (stack, home) = (stack("error"), unique_name("home"));
    let (group, name) = (format!("{home}.example.com"), format!("buoys.{home}.example.com"));
    let objects = |defined: &str, used: &str| {
        let spec = json!({"type": "object", "properties": {defined: {"type": "integer"}}});
        let schema = json!({"openAPIV3Schema": {"type": "object", "properties": {"spec": spec}}});
        let versions = json!([{"name": "v1", "served": true, "storage": true, "schema": schema}]);
        let names = json!({"kind": "Buoy", "plural": "buoys"});
        let definition = json!({"spec": {"group": group, "scope": "Namespaced", "names": names, "versions": versions}});
        let pod = json!({"spec": merged(pod_spec(json!({})), json!({"serviceAccountName": "robot"}))});
        let binding = json!({"roleRef": {"apiGroup": RBAC, "kind": "Role", "name": "robot"}, "subjects": [{"kind": "User", "name": "a"}]});
        [
            (home.as_str(), object("v1", "Namespace", json!({}))),
            ("inside", within(&home, config_map(json!({})))),
            (name.as_str(), object("apiextensions.k8s.io/v1", "CustomResourceDefinition", definition)),
            ("red", object(&format!("{group}/v1"), "Buoy", json!({"spec": {used: 3}}))),
            ("robot", object("v1", "ServiceAccount", json!({}))),
            ("robot", object("v1", "Pod", pod)),
            ("robot", object(&format!("{RBAC}/v1"), "Role", json!({}))),
            ("robot", object(&format!("{RBAC}/v1"), "RoleBinding", binding)),
        ]
    };
    apply(install(&stack, &objects("depth", "depth"), json!({}))).assert_is_silent();

    plan(install(&stack, &objects("depth", "height"), json!({}))).assert_has("error", "/red", "height");
    let redefined = plan(install(&stack, &objects("height", "height"), json!({})));
    redefined.assert_has("warning", &name, "It removes spec.depth");
    assert!(redefined.success && redefined.matching("A dry run found").is_empty(), "{}", redefined.text());
}

#[test]
fn nothing_is_deleted_for_a_successor_that_a_webhook_refuses() {
    let stack = stack("warn");
    let secret = |kind: &str| object("v1", "Secret", json!({"type": kind, "stringData": {"key": "sesame"}}));
    let objects = |kind: &str, tide: &str| [("key", secret(kind)), ("map", config_map(json!({"tide": tide})))];
    apply(install(&stack, &objects("Opaque", "low"), json!({}))).assert_is_silent();
    let uids = || ["secret/key", "configmap/map"].map(|reference| stack.uid(reference));
    let before = uids();
    let _webhook = Webhook::reviewing(stack.cluster(), stack.namespace(), &["secrets", "configmaps"], |object| {
        let is_banned = object["type"] == "example.com/key" || object["data"]["tide"] == "high";
        if is_banned { Err(format!("not {}", object["data"])) } else { Ok(object) }
    });

    let remade = apply(install(&stack, &objects("example.com/key", "low"), json!({})));
    remade.assert_has("warning", "/key", "The apply will fail here");
    remade.assert_has("error", "/key", "has not been deleted");
    assert!(remade.matching("c2VzYW1l").is_empty(), "{}", remade.text());

    install(&stack, &objects("Opaque", "low"), json!({})).apply();
    install(&stack, &objects("Opaque", "high"), json!({}));
    let replaced = Said::by(&stack, &["apply", "-auto-approve", "-replace", BUNDLE]);
    replaced.assert_has("error", "/map", "has not been deleted");
    assert_eq!(uids(), before);
    assert!(!stack.private(BUNDLE).contains("sesame"));
}

#[test]
fn a_first_plan_shows_what_a_reviewer_looks_for_and_a_test_can_assert_on_it() {
    let stack = stack("error");
    let container = json!({"securityContext": {"privileged": true}, "env": [{"name": "A", "value": "humdrum"}]});
    let rules = json!({"rules": [{"apiGroups": [""], "resources": ["secrets"], "verbs": ["get"]}]});
    let objects = [
        ("web", deployment(container)),
        ("web", service(json!({"type": "NodePort"}))),
        ("web", object(&format!("{RBAC}/v1"), "Role", rules)),
        ("web", object("v1", "Secret", json!({"stringData": {"image": "hunter2"}}))),
    ];
    let key = format!("apps/Deployment/{}/web", stack.namespace());
    let image = "spec.template.spec.containers[app].image";
    let test = format!(
        r#"run "first_plan" {{
          command = plan
          assert {{
            condition     = {BUNDLE}.review["{key}"]["{image}"] == "app:1"
            error_message = "Another image."
          }}
        }}"#
    );
    install(stack.file("review.tftest.hcl", test), &objects, json!({}))
        .run(&["test"])
        .succeeded()
        .assert_says("1 passed");

    let run = stack.apply();
    for line in [
        r#"containers[app].image" = "app:1""#,
        r#"securityContext.privileged" = "true""#,
        r#""spec.ports[80]" = "port=80""#,
        r#""spec.type" = "NodePort""#,
        r#""rules[0]" = "apiGroups=[\"\"] resources=[\"secrets\"] verbs=[\"get\"]""#,
    ] {
        run.assert_says(line);
    }
    run.assert_does_not_say("humdrum").assert_does_not_say("hunter2").assert_does_not_say("aHVudGVy");

    // As an earlier release stored it.
    let mut state = stack.state();
    let stored = state["resources"][0]["instances"][0]["attributes"].as_object_mut().unwrap().remove("review");
    assert_eq!(stored.unwrap()[&key][image], "app:1");
    stack
        .file("terraform.tfstate", state.to_string())
        .run(&["plan", "-refresh=false", "-detailed-exitcode"])
        .succeeded();
}

#[test]
fn an_adoption_and_a_resumed_create_are_called_that() {
    let stack = stack("warn");
    stack.kubectl_create(yaml(&stack, &[("theirs", config_map(json!({})))]));
    let objects = |key: &str| {
        [
            ("theirs", config_map(json!({"a": "b"}))),
            ("new", config_map(json!({}))),
            ("slip", config_map(json!({key: "c"}))),
        ]
    };
    let adopt = json!({"adopt": true});

    let first = apply(install(&stack, &objects("a/b"), adopt.clone()));
    first.assert_has("warning", "/theirs", "adopts objects that already exist");
    assert!(!first.success && first.about("/new", "adopts").is_none(), "{}", first.text());

    let second = apply(install(stack.env("KUBE_DRY_RUN", "error"), &objects("a"), adopt));
    for name in ["/theirs", "/new"] {
        second.assert_has("warning", name, "resumes after a failed create");
    }
    assert!(second.success && second.diagnostics.len() == 1, "{}", second.text());
}

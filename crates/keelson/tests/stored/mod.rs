//! State that a release wrote opens whole in every later release. The files here are such states: never edit one.

use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::{Value, json};
use testbed::{Stack, Webhook, tools};

/// Puts `stored` in place of the stack's state. The objects are the same but for their uids, which only a server picks.
fn restore(stack: &Stack, stored: &str) {
    let mut state: Value = serde_json::from_str(stored).unwrap();
    let uid = stack.live("configmap/theirs")["metadata"]["uid"].as_str().unwrap().to_owned();
    let patch =
        state["resources"].as_array_mut().unwrap().iter_mut().find(|it| it["type"] == "kubernetes_patch").unwrap();
    let private = &mut patch["instances"][0]["private"];
    let mut opened: Value =
        serde_json::from_slice(&BASE64_STANDARD.decode(private.as_str().unwrap()).unwrap()).unwrap();
    opened["keelson"]["uid"] = uid.into();
    *private = BASE64_STANDARD.encode(opened.to_string()).into();
    stack.file("terraform.tfstate", state.to_string());
}

#[test]
fn format_1_opens_with_all_that_it_remembers() {
    let stack = Stack::on(&crate::QUIET, include_str!("format-1.tf"));
    let _webhook = Webhook::start(stack.cluster(), "default", &["deployments"], |mut deployment| {
        let containers = deployment["spec"]["template"]["spec"]["containers"].as_array_mut().unwrap();
        if containers.len() == 1 {
            containers[0]["image"] = "mirror/app:1".into();
            containers.insert(0, json!({"name": "proxy", "image": "proxy:1"}));
        }
        deployment
    });
    stack.kubectl(&["create", "configmap", "theirs", "--from-literal=mode=old"]);
    stack.apply();
    restore(&stack, include_str!("format-1.json"));

    stack.assert_plan_is_empty();

    stack.set("tidy", true).apply();
    assert_eq!(stack.live("deployment/typed")["spec"]["template"]["spec"]["containers"][1]["resources"], json!({}));
    assert_eq!(stack.live("secret/typed")["data"], json!({"kept": "MQ=="}));
    assert_eq!(stack.live("configmap/theirs")["data"], json!({"mode": "old"}));
}

/// A `kubectl_manifest`'s private state has a manifest's inside it.
fn edit_private(private: &mut Value, edit: &dyn Fn(&mut Value)) {
    let bytes = BASE64_STANDARD.decode(private.as_str().unwrap()).unwrap();
    let (prefix, json) = bytes.split_at(bytes.iter().position(|byte| *byte == b'{').unwrap());
    let mut opened: Value = serde_json::from_slice(json).unwrap();
    edit(&mut opened);
    opened.get_mut("keelson_manifest").into_iter().for_each(|inner| edit_private(inner, edit));
    *private = BASE64_STANDARD.encode([prefix, opened.to_string().as_bytes()].concat()).into();
}

/// Makes the objects as they were, managers and annotations included, and gives the state with their new uids.
fn with_objects(stack: &Stack, state: &str, objects: &str) -> String {
    let mut uids = Vec::new();
    for mut object in serde_json::from_str::<Vec<Value>>(objects).unwrap() {
        let old = object["metadata"]["uid"].take();
        let namespace = object["metadata"]["namespace"].as_str().unwrap();
        let collection = stack.cluster().path(namespace, &object["kind"].as_str().unwrap().to_lowercase());
        let new = stack.cluster().api().create(&collection, &object)["metadata"]["uid"].take();
        uids.push([old, new].map(|uid| uid.as_str().unwrap().to_owned()));
    }
    let renew = |text: &str| uids.iter().fold(text.to_owned(), |text, [old, new]| text.replace(old, new));
    let mut state: Value = serde_json::from_str(&renew(state)).unwrap();
    let this_cluster = stack.live("namespace/kube-system")["metadata"]["uid"].take();
    for resource in state["resources"].as_array_mut().unwrap() {
        let Some(private) = resource["instances"][0].get_mut("private") else { continue };
        edit_private(private, &|opened| {
            *opened = serde_json::from_str(&renew(&opened.to_string())).unwrap();
            opened.pointer_mut("/keelson_cluster/kube_system").into_iter().for_each(|uid| *uid = this_cluster.clone());
        });
    }
    state.to_string()
}

#[test]
fn format_2_opens_with_all_that_it_remembers() {
    let stack = Stack::new(include_str!("format-2.tf"));
    let template = r#"{apiVersion: v1, kind: Secret, metadata: {name: charted}, stringData: {password: "{{ randAlphaNum 12 }}"} }"#;
    stack
        .file("chart/Chart.yaml", "apiVersion: v2\nname: stored\nversion: 1.0.0\n")
        .file("chart/templates/all.yaml", template);
    stack.kubectl(&["create", "namespace", "format-2"]);
    let state = with_objects(&stack, include_str!("format-2.json"), include_str!("format-2.objects.json"));
    let live = |reference| stack.cluster().try_live("format-2", reference);

    stack.file("terraform.tfstate", state).assert_plan_is_empty().assert_does_not_say("replaced outside");

    stack.set("tidy", true).apply();
    assert_eq!(live("secret/typed").unwrap()["data"], json!({"kept": "MQ=="}));
    assert_eq!(live("configmap/theirs").unwrap()["data"], json!({"mode": "old"}));
    stack.destroy();
    assert_eq!(["pvc/manifest", "pvc/bundled", "secret/charted", "secret/typed"].map(live), [None, None, None, None]);
}

#[test]
fn state_with_stamps_opens_with_an_empty_plan_and_no_write() {
    let stack = Stack::new(include_str!("stamps.tf"));
    let template = "{apiVersion: v1, kind: ConfigMap, metadata: {name: charted}, data: {mode: fast} }";
    stack
        .file("chart/Chart.yaml", "apiVersion: v2\nname: stored\nversion: 1.0.0\n")
        .file("chart/templates/all.yaml", template);
    stack.kubectl(&["create", "namespace", "stamps"]);
    let state = with_objects(&stack, include_str!("stamps.json"), include_str!("stamps.objects.json"));
    let proxy = stack.file("terraform.tfstate", state).proxy();
    for address in ["kubernetes_role_v1.it", "kubernetes_manifest.deployment"] {
        assert!(stack.private(address).contains(r#""stamp""#), "{address}");
    }

    stack.run(&["plan", "-detailed-exitcode", "-refresh=false"]).succeeded();
    stack.apply().assert_says("No changes").assert_does_not_say("Warning");
    stack.assert_plan_is_empty();

    assert_eq!(Vec::from_iter(proxy.writes().into_iter().map(|write| write.path)), [""; 0]);
}

#[test]
fn state_of_0_2_0_opens_with_an_empty_plan_and_can_be_edited() {
    let stack = Stack::new(include_str!("0.2.0.tf"));
    let template = r#"{apiVersion: v1, kind: ConfigMap, metadata: {name: {{ .Release.Name }} }, data: { {{ .Values.mode }}: "yes{{ .Values.password }}"} }"#;
    stack
        .file("chart/Chart.yaml", "apiVersion: v2\nname: stored\nversion: 1.0.0\n")
        .file("chart/templates/all.yaml", template)
        .env("PATH", tools::HELM_3.directory());
    stack.stand_in("hashicorp/helm", &tools::HELM_PROVIDER).stand_in("alekc/kubectl", &tools::KUBECTL_PROVIDER);
    stack.kubectl(&["create", "namespace", "release-2"]);
    let state = with_objects(&stack, include_str!("0.2.0.json"), include_str!("0.2.0.objects.json"));
    stack.file("terraform.tfstate", state).assert_plan_is_empty().assert_does_not_say("outside");

    stack.set("mode", "slow").apply().assert_says("0 added, 7 changed");

    let data = |name| stack.cluster().try_live("release-2", &format!("configmap/{name}")).unwrap()["data"].take();
    for name in ["typed", "manifest", "bundled", "kubectl", "charted", "released"] {
        assert_eq!(data(name), json!({"slow": "yes"}), "{name}");
    }
    assert_eq!(data("write-only"), json!({"slow": "yesmade-up"}));
    stack.destroy();
    assert_eq!(stack.cluster().api().list("/api/v1/namespaces/release-2/secrets"), [Value::Null; 0]);
}

//! The arguments of `helm_release` that `kubernetes_chart` lacks, or has with another meaning.

use serde_json::{Value as Json, json};
use testbed::Stack;

use super::{HELM, MAJORS, RELEASE, edit, release, stack};

/// What `observe` says after `steps`, which must be the same under hashicorp/helm 3 and under Keelson.
#[track_caller]
fn under_both(first: &str, steps: impl Fn(&Stack, &str) -> Json) -> Json {
    let [theirs, ours] = [true, false].map(|is_original| {
        let (stack, group) = stack(&release(first));
        if is_original {
            stack.original(HELM, MAJORS[1].1);
        }
        stack.apply();
        let seen = steps(&stack, &group);
        stack.assert_plan_is_empty();
        seen
    });
    assert_eq!(ours, theirs);
    ours
}

fn values(stack: &Stack) -> Json {
    serde_json::from_str(stack.live("configmap/quay")["data"]["values"].as_str().unwrap()).unwrap()
}

#[test]
fn earlier_values_are_reused_as_helm_reuses_them() {
    let seen = under_both(r#"values = ["a: 1"]"#, |stack, _| {
        edit(stack, "quay/values.yaml", "old", "new");
        let steps = ["reuse_values = true\nvalues = [\"b: 2\"]", "description = \"none\"", "reset_values = true"];
        Json::from_iter(steps.map(|arguments| {
            stack.write(release(arguments)).apply();
            json!(["a", "b", "fromChart"].map(|name| values(stack)[name].clone()))
        }))
    });
    assert_eq!(seen, json!([[1, 2, "old"], [1, 2, "new"], [null, null, "new"]]));
}

#[test]
fn force_update_and_recreate_pods_reach_what_an_upgrade_leaves_alone() {
    let seen = under_both(r#"values = ["a: 1"]"#, |stack, _| {
        let pods = || stack.kubectl(&["get", "pods", "--output=jsonpath={.items[*].metadata.uid}"]).stdout;
        let before = pods();
        stack.cluster().api().patch(&stack.path("secret/quay"), &json!({"data": {"theirs": "eA=="}}));
        stack.write(release("force_update = true\nrecreate_pods = true\nvalues = [\"a: 2\"]")).apply();
        testbed::eventually("the pod goes", || !pods().contains(&before));
        stack.live("secret/quay")["data"].take()
    });
    assert_eq!(seen, json!({"password": "bm9uZQ=="}));
}

#[test]
fn crds_are_never_upgraded() {
    let seen = under_both(r#"values = ["a: 1"]"#, |stack, group| {
        edit(stack, "quay/crds/berths.yaml", "depth:", "width: {type: integer}, depth:");
        let run = stack.write(release(r#"values = ["a: 2"]"#)).apply();
        assert_eq!(run.says("never upgrades it"), run.says("chart_digest"));
        stack.live(&format!("crd/berths.{group}"))["metadata"]["generation"].take()
    });
    assert_eq!(seen, 1);
}

#[test]
fn an_object_with_the_releases_marks_is_its_own() {
    under_both("", |stack, _| {
        let kept =
            "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: kept, annotations: {helm.sh/resource-policy: keep}}";
        stack.file("quay/templates/kept.yaml", kept).destroy();
        stack.apply();
        let uid = stack.uid("configmap/kept");
        stack.destroy();
        stack.apply();
        (stack.uid("configmap/kept") == uid).into()
    });
}

#[test]
fn an_ignored_change_is_not_applied() {
    let hcl = |tag: u8, other: u8| {
        release(&format!(
            "values = [\"tag: {tag}\"]\nset = [{{ name = \"a\", value = {other} }}]\nlifecycle {{ ignore_changes = [values] }}"
        ))
    };
    for name in ["helm_release", "kubernetes_chart"] {
        let (stack, _) = stack(&hcl(1, 1).replace("helm_release", name));
        stack.apply();
        stack.write(hcl(2, 2).replace("helm_release", name)).apply();
        assert_eq!([&values(&stack)["tag"], &values(&stack)["a"]], [1, 2], "{name}");
    }
}

#[test]
fn the_provider_block_has_what_a_module_cannot_be_given() {
    let provider = |arguments: &str| format!("provider \"helm\" {{\n{arguments}\n}}\n");
    let (stack, _) = stack(&release("lint = true"));
    stack.file("provider.tf", provider("helm_driver = \"configmap\"\nqps = 500")).apply();
    assert!(stack.try_live("configmap/sh.helm.release.v1.quay.v1").is_some());

    stack.kubectl(&["patch", "configmap/quay", "--field-manager=robot", "--patch", r#"{"data": {"values": "x"}}"#]);
    stack.run(&["plan"]).succeeded().assert_says("add this to the provider block");
    stack.file("provider.tf", provider("helm_driver = \"configmap\"\nignore_fields = [\"data.values\"]"));
    stack.assert_plan_is_empty();

    edit(&stack, "quay/Chart.yaml", "appVersion: \"9\"", "appVersion: 9");
    stack.plan_fails().assert_says("fails helm lint");
    stack.file("provider.tf", provider("helm_driver = \"sql\"")).plan_fails().assert_says("is not supported");
    stack.file("provider.tf", provider("experiments = { manifest = true }")).plan_fails().assert_says("Remove it");
    assert_eq!(stack.attributes(RELEASE)["revision"], 1);
}

#[test]
fn advice_names_the_arguments_that_the_major_version_has() {
    let advice = ["set Helm's label and annotations", "set take_ownership = true"];
    for ((_, package), advice) in MAJORS.into_iter().zip(advice) {
        let (stack, _) = stack(&release(""));
        stack.kubectl(&["create", "configmap", "quay"]);
        stack.stand_in(HELM, package).apply_fails().assert_says(advice).assert_does_not_say("adopt = true");
    }
}

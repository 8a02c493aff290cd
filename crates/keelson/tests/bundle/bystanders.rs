//! Data that a bundle's delete would take along, although someone still wants it.

use serde_json::json;
use testbed::{eventually, unique_name};

use super::*;

#[test]
fn a_rename_to_a_bundle_whose_yaml_is_unknown_fails_in_the_plan() {
    let stack = bundle("", &[&claim("ReadWriteOnce")]);
    stack.apply();
    let renamed = hcl("").replace("\"it\"", "\"new\"");
    let unknown = renamed.replace(r#"file("install.yaml")"#, r#""${file("install.yaml")}\n# ${terraform_data.it.id}""#);

    stack.write(unknown + "\nresource \"terraform_data\" \"it\" {}");

    stack.plan_fails().assert_says("may delete an object that another resource manages").assert_says("moved block");
}

#[test]
fn a_namespace_does_not_go_with_the_claim_of_another_family() {
    let spec = json!({"accessModes": ["ReadWriteOnce"], "resources": {"requests": {"storage": "1Gi"}}});
    for family in ["typed", "manifest"] {
        let name = unique_name("quay");
        let metadata = json!({"name": "data", "namespace": name});
        let mut resource = match family {
            "typed" => json!({"kubernetes_persistent_volume_claim_v1": {"it": {
                "metadata": metadata, "spec": {"access_modes": spec["accessModes"], "resources": spec["resources"]},
            }}}),
            _ => json!({"kubernetes_manifest": {"it": {
                "manifest": {"apiVersion": "v1", "kind": "PersistentVolumeClaim", "metadata": metadata, "spec": spec},
                "field_manager": {"name": "team"},
            }}}),
        };
        resource.as_object_mut().unwrap().values_mut().for_each(|it| it["it"]["depends_on"] = json!([BUNDLE]));
        let stack = bundle("", &[&object("v1", "Namespace", &name, ""), &config_map("tides", "low")]);
        stack.file("claim.tf.json", json!({"resource": resource}).to_string()).apply();

        install(&stack, &[&config_map("tides", "low")]);
        match family {
            "typed" => stack.apply().assert_says("holds objects of another bundle or resource"),
            _ => stack.apply_fails().assert_says("which would take PersistentVolumeClaim"),
        };

        uid(&stack, &format!("namespace/{name}"));
    }
}

#[test]
fn a_set_stays_for_the_sake_of_a_claim_that_is_kept() {
    let spec = "spec:
  selector: {matchLabels: {app: db}}
  persistentVolumeClaimRetentionPolicy: {whenDeleted: Delete}
  template: {metadata: {labels: {app: db}}, spec: {containers: [{name: db, image: 'db:1'}]}}
  volumeClaimTemplates:
  - {metadata: {name: data}, spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}}";
    let stack = bundle("", &[&object("apps/v1", "StatefulSet", "db", spec)]);
    stack.apply();
    let is_owned = |claim: Value| claim["metadata"]["ownerReferences"][0]["kind"] == "StatefulSet";
    eventually("the set owns its claim", || stack.try_live("pvc/data-db-0").is_some_and(is_owned));
    stack.kubectl(&["annotate", "pvc/data-db-0", "keelson/keep=true"]);

    stack.destroy().assert_says("It holds PersistentVolumeClaim");

    uid(&stack, "statefulset/db");
}

#[test]
fn each_bundles_warning_of_lost_data_is_shown() {
    let stack = Stack::new(
        hcl(r#"for_each = toset(["near", "far"])"#)
            .replace(r#"file("install.yaml")"#, r#"replace(file("install.yaml"), "name: data", "name: ${each.key}")"#),
    );
    install(&stack, &[&claim("ReadWriteOnce")]).apply();

    let plan = stack.run(&["plan", "-destroy"]).succeeded();

    plan.assert_says("/near\", with the data").assert_says("/far\", with the data");
}

#[test]
fn a_hook_that_an_earlier_release_applied_is_not_pruned() {
    let plain = object("v1", "ConfigMap", "probe", "  annotations: {was: test}");
    let stack = bundle("", &[&config_map("tides", "low"), &plain]);
    stack.apply();
    let as_hook = |text: &str| text.replace("was: test", "helm.sh/hook: test");
    stack.file("terraform.tfstate", as_hook(&stack.state().to_string()));

    install(&stack, &[&config_map("tides", "low"), &as_hook(&plain)]).assert_plan_is_empty();
}

#[test]
fn a_namespace_goes_after_a_claim_that_two_bundles_shared() {
    let name = unique_name("quay");
    let second = hcl("adopt = true\ndepends_on = [kubernetes_bundle.it]").replace("\"it\"", "\"second\"");
    let stack = Stack::new(hcl("") + "\n" + &second);
    let claim = claim("ReadWriteOnce").replace("name: data", &format!("name: data\n  namespace: {name}"));
    install(&stack, &[&object("v1", "Namespace", &name, ""), &claim]).apply();

    stack.destroy();

    assert!(stack.try_live(&format!("namespace/{name}")).is_none());
}

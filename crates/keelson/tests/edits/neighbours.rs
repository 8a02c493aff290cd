//! One object of several kinds, changed in many ways at once, by each family and from each origin.

use serde_json::{Value, json};
use testbed::{Provider, Stack};

const TYPED: [&str; 2] = [include_str!("../cases/edits/many.1.tf"), include_str!("../cases/edits/many.2.tf")];
const YAML: [&str; 2] = [include_str!("../cases/edits/many.1.yaml"), include_str!("../cases/edits/many.2.yaml")];

const MANIFESTS: &str = r#"
    resource "kubernetes_manifest" "each" {
      for_each = { for text in split("---\n", file("many.yaml")) : yamldecode(text).kind => yamldecode(text) }
      manifest = merge(each.value, { metadata = { name = "manifest", namespace = var.namespace } })
    }
"#;
const BUNDLE: &str = r#"
    resource "kubernetes_bundle" "all" {
      yaml      = file("many.yaml")
      namespace = var.namespace
    }
"#;

fn configure(stack: &Stack, step: usize) -> &Stack {
    stack.file("many.yaml", YAML[step]).write(format!("{}{MANIFESTS}", TYPED[step]))
}

fn specs(stack: &Stack, name: &str) -> Value {
    let [deployment, mut service] = ["deployment", "service"].map(|kind| stack.live(&format!("{kind}/{name}")));
    service["spec"].as_object_mut().unwrap().retain(|name, _| !name.starts_with("clusterIP"));
    json!([deployment["spec"], service["spec"]])
}

#[test]
fn many_edits_in_one_apply_give_the_fresh_objects() {
    let [fresh, ours, theirs] = [(); 3].map(|()| Stack::new(""));
    configure(&fresh, 1).file("bundle.tf", BUNDLE).apply();
    configure(&ours, 0).file("bundle.tf", BUNDLE).apply();
    configure(&theirs, 0).provider(Provider::Hashicorp).apply();

    for (stack, names) in [(&ours, &["typed", "manifest", "bundle"][..]), (&theirs, &["typed", "manifest"])] {
        configure(stack, 1).provider(Provider::Keelson).apply().assert_says("0 added");
        for name in names {
            assert_eq!(specs(stack, name), specs(&fresh, name), "{name}");
        }
        stack.assert_plan_is_empty();
    }
}

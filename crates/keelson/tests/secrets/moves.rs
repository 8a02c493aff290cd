//! `moved` blocks between resources with write-only values.

use serde_json::json;
use testbed::Stack;

use super::case;
use crate::manifest::support::{assert_hides, base64};

const MANIFEST: &str = include_str!("../cases/harm/moved-write-only.1.tf");
const TYPED: &str = include_str!("../cases/harm/moved-write-only.2.tf");

#[test]
fn write_only_values_stay_out_of_a_move_in_either_direction() {
    let manifest = case(MANIFEST, "strongbox").replace("kind: Secret", "kind: Secret\n    stringData: {user: cook}");
    let typed = case(TYPED, "strongbox").replace("  data_wo  ", "  data = { user = \"cook\" }\n  data_wo  ");
    let stack = Stack::new(&manifest);
    stack.set("key", "swordfish").apply();
    let data = || stack.live("secret/strongbox")["data"].take();

    let plan = stack.write(&typed).plan();
    assert_hides(&plan.json["resource_changes"].to_string(), &["swordfish"]);
    assert_hides(&plan.json["prior_state"].to_string(), &["swordfish"]);
    assert_eq!(plan.changed_paths("kubernetes_secret_v1.it"), [""; 0]);

    // The key that the manifest sent is known to be ours, so it can be dropped.
    stack.write(typed.replace("{ key =", "{ next =").replace("revision = 1", "revision = 2")).apply();
    assert_eq!(data(), json!({"user": base64("cook"), "next": base64("swordfish")}));
    assert_hides(&stack.state().to_string(), &["swordfish"]);

    let back = "moved {\nfrom = kubernetes_secret_v1.it\nto = kubernetes_manifest.it\n}\n";
    let run = stack.write(manifest.replace("{ key =", "{ next =") + back).apply();
    let private = stack.private("kubernetes_manifest.it");
    assert_hides(&format!("{}{}{private}", run.assert_says("0 destroyed").text, stack.state()), &["swordfish"]);
    assert_eq!(data(), json!({"user": base64("cook"), "next": base64("swordfish")}));
}

#[test]
fn a_move_to_a_type_without_write_only_values_is_refused() {
    let stack = Stack::new(case(MANIFEST, "strongbox").replace("Secret", "ConfigMap").replace("stringData", "data"));
    stack.set("key", "swordfish").apply();
    let typed = case(TYPED, "strongbox").replace("secret_v1", "config_map_v1");
    let typed: Vec<&str> = typed.lines().filter(|line| !line.contains("data_wo")).collect();

    let run = stack.write(typed.join("\n")).plan_fails();

    assert_hides(&run.assert_says("has write-only values in data").text, &["swordfish"]);
}

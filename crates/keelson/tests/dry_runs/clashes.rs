//! Two resources that would create one object.

use serde_json::{Value, json};
use testbed::Stack;

use super::support::*;

/// Each resource is its family, its label, the name of its ConfigMap, and further arguments.
fn write<'a>(stack: &'a Stack, all: &[(&str, &str, &str, Value)]) -> &'a Stack {
    let mut resources = json!({});
    for (family, label, name, rest) in all {
        let map = named(stack, "the", name, &config_map(json!({"a": "b"})));
        let (kind, body) = match *family {
            "typed" => typed(&map).unwrap(),
            "manifest" => ("kubernetes_manifest", json!({"manifest": map})),
            _ => ("kubernetes_bundle", json!({"yaml": map.to_string()})),
        };
        resources[kind][label] = merged(body, rest.clone());
    }
    stack.file("owners.tf.json", json!({"resource": resources}).to_string())
}

#[test]
fn a_clash_is_reported_between_any_two_families_and_nothing_else_is_one() {
    let stack = stack("error");
    let plain = |family, label, name| (family, label, name, json!({}));
    let after = |address: &str| json!({"depends_on": [address]});
    let sharer = ("bundle", "sharer", "c", merged(after("kubernetes_bundle.c"), json!({"adopt": true})));
    let settled = [plain("typed", "a", "a"), plain("manifest", "b", "b"), plain("bundle", "c", "c"), sharer];
    let first = apply(write(&stack, &settled));
    assert!(first.success && first.matching("Two resources").is_empty(), "{}", first.text());

    let clashing = [
        [plain("typed", "d1", "d"), plain("typed", "d2", "d")],
        [plain("typed", "e1", "e"), plain("manifest", "e2", "e")],
        [plain("manifest", "f1", "f"), plain("bundle", "f2", "f")],
        [plain("bundle", "g1", "g"), plain("bundle", "g2", "g")],
        [plain("bundle", "a2", "a"), plain("typed", "b2", "b")],
    ];
    let said = plan(write(stack.env("KUBE_DRY_RUN", "warn"), &[&settled[..], &clashing.concat()].concat()));
    for name in ["a", "b", "d", "e", "f", "g"] {
        said.assert_has("warning", &format!("the-{name}"), "Two resources would create the same object");
    }
    assert_eq!(said.matching("Two resources").len(), 6, "{}", said.text());

    // A replacement is planned twice, and a name that one resource gives up is free for the next.
    let mut moved = settled.to_vec();
    moved[0].2 = "renamed";
    moved.push(("manifest", "heir", "a", after("kubernetes_config_map_v1.a")));
    write(stack.env("KUBE_DRY_RUN", "error"), &moved);
    Said::by(&stack, &["apply", "-auto-approve", "-replace=kubernetes_manifest.b"]).assert_is_silent();

    moved.push(plain("typed", "twin", "renamed"));
    plan(write(&stack, &moved)).assert_has("error", "the-renamed", "Two resources");
}

//! State has only digests of an imported Secret's values.

use serde_json::json;
use testbed::Stack;

use super::support::*;

const BOTH: &str = r#"stringData = { a = "1", b = "2" }"#;

/// Imports the Secret of this name. `values` go into its manifest, and `arguments` beside that.
fn imported(name: &str, values: &str, arguments: &str) -> String {
    format!(
        r#"import {{
          to = kubernetes_manifest.{name}
          id = "apiVersion=v1,kind=Secret,namespace=${{var.namespace}},name={name}"
        }}
        resource "kubernetes_manifest" "{name}" {{
          manifest = {{
            apiVersion = "v1"
            kind       = "Secret"
            metadata   = {{ name = "{name}", namespace = var.namespace }}
            {values}
          }}
          {arguments}
        }}
        "#
    )
}

fn stack_with(names: &[&str], hcl: String) -> Stack {
    let stack = Stack::new(hcl);
    for name in names {
        stack.kubectl(&["create", "secret", "generic", name, "--from-literal=a=1", "--from-literal=b=2"]);
    }
    stack.apply();
    stack
}

#[test]
fn its_values_drift_and_rotate_as_any_others() {
    let stack = Stack::new(EACH);
    let values = json!({"rotated": "hunter-1", "edited": "hunter-2", "computed": "hunter-3"});
    let secret = json!({"apiVersion": "v1", "kind": "Secret", "metadata": {"name": "login"}, "stringData": values});
    stack.kubectl_create(secret.to_string());
    stack.set("manifests", json!({"login": secret}));
    let id = format!("apiVersion=v1,kind=Secret,namespace={},name=login", stack.namespace());
    stack.run(&["import", &address("login"), &id]).succeeded();
    stack.apply();

    patch_as(&stack, "rotator", "secret/login", json!({"stringData": {"rotated": "hunter-4"}}));
    stack.apply().assert_says("0 changed").assert_says("data.rotated is managed by \"rotator\"");

    patch_as(&stack, "kubectl-edit", "secret/login", json!({"stringData": {"computed": "hunter-5"}}));
    stack.run(&["apply", "-refresh-only", "-auto-approve"]).succeeded();
    patch_as(&stack, "kubectl-edit", "secret/login", json!({"stringData": {"edited": "hunter-6"}}));
    let run = stack.set("computed", json!(["data.computed"])).apply();
    assert_hides(&run.text, &["hunter-4", "hunter-5", "hunter-6"]);
    let expected = json!({"rotated": base64("hunter-4"), "edited": base64("hunter-2"), "computed": base64("hunter-5")});
    assert_eq!(stack.live("secret/login")["data"], expected);
    stack.assert_plan_is_empty();
}

#[test]
fn a_plan_names_the_keys_that_it_loses() {
    let write = |some: &str, all: &str| {
        imported("some", some, "")
            + &imported("all", all, "")
            + &imported("ignored", BOTH, "lifecycle { ignore_changes = [manifest] }")
    };
    let stack = stack_with(&["some", "all", "ignored"], write(BOTH, BOTH));
    stack.apply().assert_does_not_say("Warning");

    let run = stack.write(write(r#"stringData = { a = "1" }"#, "")).apply();
    run.assert_says("1 changed").assert_says("no longer has these keys: b.").assert_says("these keys: a, b. State");
    assert_eq!(stack.live("secret/some")["data"], json!({"a": base64("1")}));
    assert_eq!(stack.live("secret/all")["data"], stack.live("secret/ignored")["data"]);

    stack.write(write(r#"stringData = { a = "1" }"#, "data = {}")).apply().assert_says("The update removes keys");
    assert!(stack.live("secret/all")["data"].is_null());
    assert_eq!(stack.live("secret/ignored")["data"], json!({"a": base64("1"), "b": base64("2")}));
    stack.apply().assert_says("No changes").assert_does_not_say("Warning");
}

#[test]
fn it_keeps_keys_that_are_ignored_or_have_moved_to_write_only_values() {
    let ignore = "lifecycle { ignore_changes = [manifest] }";
    let stack = stack_with(&["ignored", "moved"], imported("ignored", BOTH, ignore) + &imported("moved", BOTH, ""));

    // `moved` has no new revision, so its write-only values are not sent.
    let write = |edit: &str, minutes: u8| {
        imported("ignored", "", &format!("{ignore}\ntimeouts {{ update = \"{minutes}m\" }}"))
            + &imported("moved", edit, &format!("manifest_wo = {{ {BOTH} }}"))
    };
    for (edit, minutes) in [(r#"type = "Opaque""#, 1), ("immutable = false", 2)] {
        stack.write(write(edit, minutes)).apply().assert_says("2 changed").assert_does_not_say("removes keys");
        for name in ["secret/ignored", "secret/moved"] {
            assert_eq!(stack.live(name)["data"], json!({"a": base64("1"), "b": base64("2")}), "{name}");
        }
    }
    stack.assert_plan_is_empty();

    // A key that moves back is configured again.
    stack
        .write(imported("moved", r#"stringData = { a = "3" }"#, r#"manifest_wo = { stringData = { b = "2" } }"#))
        .apply();
    assert_eq!(stack.live("secret/moved")["data"], json!({"a": base64("3"), "b": base64("2")}));
    stack.assert_plan_is_empty();
}

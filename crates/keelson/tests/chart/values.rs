//! Helm gets exactly the configured values, however they are spelled.

use serde_json::json;
use testbed::tools::{HELM, HELM_3};

use super::*;

#[test]
fn values_of_any_length_and_any_letters_reach_helm() {
    let template = r#"{{ if .Values.persistent }}
{apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: data}, spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi} } } }
{{ end }}
---
{apiVersion: v1, kind: ConfigMap, metadata: {name: seen}, binaryData: {pad: "{{ .Values.pad | default "none" | b64enc }}"} }"#;
    let stack = Stack::new(hcl("wait = false\nvalues = [file(\"values.yaml\")]"));
    small_chart(&stack, "harbour", "1.0.0", template);
    let values = |pad: &str| json!({"persistent": true, "pad": pad}).to_string();
    let filling = |length: usize| "x".repeat(length - values("").len());
    let odd = "a\u{7f}\u{85} b\u{2028} \u{ffff}\u{1f6a2}\n\t".to_owned();
    for (tool, pad) in [(&HELM, filling(4096)), (&HELM, odd.clone()), (&HELM_3, filling(8192)), (&HELM_3, odd)] {
        let escaped = values(&pad).replace('\u{7f}', r"\x7f").replace('\u{85}', r"\N");
        let escaped = escaped.replace('\u{2028}', r"\L").replace('\u{ffff}', r"\uffff");
        stack.env("PATH", tool.directory()).file("values.yaml", escaped).apply();

        let expected = base64::Engine::encode(&base64::prelude::BASE64_STANDARD, &pad);
        assert_eq!(stack.live("configmap/seen")["binaryData"]["pad"], expected);
        stack.live("pvc/data");
    }
}

#[test]
fn a_respelling_of_the_values_writes_nothing() {
    let (stack, _) = harbour(hcl(r#"values = ["speed: 1\ntoken: abcdefgh\n"]"#), &HELM);
    stack.apply();
    let proxy = stack.proxy();
    for spelling in [
        r#"values = ["speed: 1 # knots\n\ntoken: abcdefgh\n"]"#,
        r#"values = ["token: 'abcdefgh'", "{\"speed\": 1.0}"]"#,
        r#"set = [{ name = "speed", value = 1 }]
           set_sensitive = [{ name = "token", value = "abcdefgh" }]"#,
    ] {
        stack.write(hcl(spelling)).apply();
        assert_eq!(proxy.writes().iter().map(|it| &it.path).collect::<Vec<_>>(), Vec::<&String>::new(), "{spelling}");
        assert_eq!(stack.attributes(CHART)["revision"], 1);
    }
    stack.assert_plan_is_empty();
}

#[test]
fn a_million_that_moves_to_set_is_rendered_as_an_integer() {
    let stack = Stack::new(hcl(r#"values = ["size: 1000000"]"#));
    let template = r#"{apiVersion: v1, kind: ConfigMap, metadata: {name: seen}, data: {size: "{{ .Values.size }}"} }"#;
    small_chart(stack.env("PATH", HELM.directory()), "harbour", "1.0.0", &format!("# A map.\n{template}"));
    stack.apply();
    assert_eq!(stack.live("configmap/seen")["data"]["size"], "1e+06");

    stack.write(hcl(r#"set = [{ name = "size", value = 1000000 }]"#)).apply();
    assert_eq!(stack.live("configmap/seen")["data"]["size"], "1000000");
}

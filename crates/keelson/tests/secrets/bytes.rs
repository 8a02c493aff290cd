//! A Secret's bytes come out of its data source as they went in.

use serde_json::json;
use testbed::Stack;

#[test]
fn bytes_that_are_not_text_are_in_binary_data_unasked() {
    let stack = Stack::new(
        r#"data "kubernetes_secret_v1" "it" {
          metadata {
            name      = "it"
            namespace = var.namespace
          }
        }"#,
    );
    stack.kubectl_create("{apiVersion: v1, kind: Secret, metadata: {name: it}, data: {bytes: AAH/, text: aGk=}}");
    stack.apply();

    let read = stack.attributes("data.kubernetes_secret_v1.it");
    assert_eq!((&read["binary_data"], &read["data"]["text"]), (&json!({"bytes": "AAH/"}), &json!("hi")));
}

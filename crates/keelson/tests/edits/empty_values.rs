//! An empty list or map that the server fills in, or does not store.

use testbed::{Stack, unique_name};

#[test]
fn an_adopted_object_with_empty_values_reaches_an_empty_plan() {
    let stack = Stack::new(
        r#"resource "kubernetes_bundle" "it" {
          yaml      = file("all.yaml")
          namespace = var.namespace
          adopt     = true
        }"#,
    );
    let yaml = |replicas: u8| {
        let target = "scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: web}";
        format!(
            "{{apiVersion: autoscaling/v2, kind: HorizontalPodAutoscaler, metadata: {{name: web}}, \
             spec: {{maxReplicas: {replicas}, metrics: [], {target}}} }}\n"
        )
    };
    let class = format!(
        "---\n{{apiVersion: storage.k8s.io/v1, kind: StorageClass, metadata: {{name: {}}}, provisioner: a, parameters: {{}} }}",
        unique_name("empty")
    );
    stack.kubectl_create(format!("---\n{}{class}", yaml(2)));

    for replicas in [2, 3] {
        stack.file("all.yaml", format!("---\n{}{class}", yaml(replicas))).apply();
        assert_eq!(stack.live("hpa/web")["spec"]["maxReplicas"], replicas);
        stack.assert_plan_is_empty();
    }
    stack.destroy();
}

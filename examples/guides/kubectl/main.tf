resource "kubectl_manifest" "worker" {
  yaml_body = <<-YAML
    apiVersion: apps/v1
    kind: Deployment
    metadata: { name: worker, namespace: shop }
    spec:
      selector:
        matchLabels: { app: worker }
      template:
        metadata:
          labels: { app: worker }
        spec:
          containers: [{ name: worker, image: "worker:1.0" }]
  YAML
}

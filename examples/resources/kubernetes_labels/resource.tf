resource "kubernetes_labels" "pod_security" {
  api_version = "v1"
  kind        = "Namespace"
  metadata {
    name = "default"
  }
  labels = {
    "pod-security.kubernetes.io/enforce" = "restricted"
  }
}

resource "kubernetes_patch" "not_default" {
  api_version = "storage.k8s.io/v1"
  kind        = "StorageClass"
  metadata {
    name = "standard"
  }
  patch = {
    metadata = {
      annotations = { "storageclass.kubernetes.io/is-default-class" = "false" }
    }
  }
}

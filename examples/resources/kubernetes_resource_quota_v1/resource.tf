resource "kubernetes_resource_quota_v1" "compute" {
  metadata {
    name      = "compute"
    namespace = "shop"
  }

  spec {
    hard = {
      pods              = 50
      "requests.cpu"    = 20
      "requests.memory" = "64Gi"
    }
  }
}

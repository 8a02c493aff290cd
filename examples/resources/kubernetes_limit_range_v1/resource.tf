resource "kubernetes_limit_range_v1" "containers" {
  metadata {
    name      = "containers"
    namespace = "shop"
  }

  spec {
    limit {
      type            = "Container"
      default         = { memory = "256Mi" }
      default_request = { cpu = "100m", memory = "128Mi" }
    }
  }
}

resource "kubernetes_service_v1" "web" {
  metadata {
    name      = "web"
    namespace = "shop"
  }
  spec {
    port { port = 80 }
    port {
      name = "https"
      port = 443
    }
  }
}

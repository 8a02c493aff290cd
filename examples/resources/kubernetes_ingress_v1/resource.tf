resource "kubernetes_ingress_v1" "web" {
  metadata {
    name      = "web"
    namespace = "shop"
  }

  spec {
    ingress_class_name = "traefik"

    rule {
      host = "shop.example.com"

      http {
        path {
          path      = "/"
          path_type = "Prefix"

          backend {
            service {
              name = "web"

              port {
                name = "http"
              }
            }
          }
        }
      }
    }

    tls {
      hosts       = ["shop.example.com"]
      secret_name = "shop-tls"
    }
  }
}

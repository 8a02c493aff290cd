resource "kubernetes_deployment_v1" "it" {
  metadata {
    name      = "typed"
    namespace = var.namespace
  }
  wait_for_rollout = false
  spec {
    replicas = 0
    selector { match_labels = { app = "many" } }
    template {
      metadata { labels = { app = "many" } }
      spec {
        service_account_name = "first"
        node_selector        = { disk = "fast" }
        container {
          name  = "app"
          image = "app:1"
          args  = ["-v"]
          env {
            name  = "KEY"
            value = "plain"
          }
          liveness_probe {
            http_get {
              path = "/live"
              port = 80
            }
          }
        }
        container {
          name  = "helper"
          image = "helper:latest"
        }
        volume {
          name = "data"
          empty_dir {}
        }
      }
    }
  }
}

resource "kubernetes_service_v1" "it" {
  metadata {
    name      = "typed"
    namespace = var.namespace
  }
  spec {
    type = "NodePort"
    port {
      name = "web"
      port = 80
    }
    port {
      name = "admin"
      port = 81
    }
  }
}

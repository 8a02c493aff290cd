resource "kubernetes_deployment_v1" "it" {
  metadata {
    name      = "typed"
    namespace = var.namespace
  }
  wait_for_rollout = false
  spec {
    replicas = 0
    strategy { type = "Recreate" }
    selector { match_labels = { app = "many" } }
    template {
      metadata { labels = { app = "many" } }
      spec {
        service_account_name = "second"
        node_selector        = {}
        container {
          name  = "proxy"
          image = "proxy:latest"
        }
        container {
          name  = "helper"
          image = "helper:1"
        }
        container {
          name  = "app"
          image = "app:latest"
          args  = []
          env {
            name = "KEY"
            value_from {
              secret_key_ref {
                name = "keys"
                key  = "key"
              }
            }
          }
          liveness_probe {
            tcp_socket { port = 80 }
          }
        }
        volume {
          name = "data"
          persistent_volume_claim { claim_name = "data" }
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
    port {
      name = "admin"
      port = 81
    }
    port {
      name = "web"
      port = 8080
    }
  }
}

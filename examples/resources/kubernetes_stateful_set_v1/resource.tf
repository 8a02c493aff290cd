resource "kubernetes_stateful_set_v1" "cache" {
  metadata {
    name      = "cache"
    namespace = "shop"
  }

  spec {
    service_name = "cache"
    replicas     = 3

    selector {
      match_labels = { app = "cache" }
    }

    template {
      metadata {
        labels = { app = "cache" }
      }

      spec {
        container {
          name  = "redis"
          image = "redis:7.4"

          volume_mount {
            name       = "data"
            mount_path = "/data"
          }
        }
      }
    }

    volume_claim_template {
      metadata {
        name = "data"
      }

      spec {
        access_modes = ["ReadWriteOnce"]

        resources {
          requests = { storage = "5Gi" }
        }
      }
    }
  }
}

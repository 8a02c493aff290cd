resource "kubernetes_daemon_set_v1" "logs" {
  metadata {
    name      = "logs"
    namespace = "monitoring"
  }

  spec {
    selector {
      match_labels = { app = "logs" }
    }

    template {
      metadata {
        labels = { app = "logs" }
      }

      spec {
        volume {
          name = "logs"

          host_path {
            path = "/var/log"
          }
        }

        container {
          name  = "fluent-bit"
          image = "fluent/fluent-bit:3.2"

          volume_mount {
            name       = "logs"
            mount_path = "/var/log"
            read_only  = true
          }
        }
      }
    }
  }
}

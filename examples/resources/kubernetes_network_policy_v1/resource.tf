resource "kubernetes_network_policy_v1" "database" {
  metadata {
    name      = "database"
    namespace = "shop"
  }

  spec {
    policy_types = ["Ingress"]

    pod_selector {
      match_labels = { app = "database" }
    }

    ingress {
      from {
        pod_selector {
          match_labels = { app = "web" }
        }
      }

      ports {
        port = 5432
      }
    }
  }
}

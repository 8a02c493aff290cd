resource "kubernetes_job_v1" "migrate" {
  metadata {
    name      = "migrate"
    namespace = "shop"
  }

  spec {
    backoff_limit = 2

    template {
      metadata {}

      spec {
        restart_policy = "Never"

        container {
          name  = "migrate"
          image = "registry.example.com/shop:1.4.2"
          args  = ["migrate"]
        }
      }
    }
  }

  timeouts {
    create = "10m"
  }
}

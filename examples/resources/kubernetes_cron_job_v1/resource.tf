resource "kubernetes_cron_job_v1" "report" {
  metadata {
    name      = "report"
    namespace = "shop"
  }

  spec {
    schedule           = "30 4 * * 1-5"
    timezone           = "Europe/Oslo"
    concurrency_policy = "Forbid"

    job_template {
      metadata {}

      spec {
        template {
          metadata {}

          spec {
            restart_policy = "Never"

            container {
              name  = "report"
              image = "registry.example.com/shop:1.4.2"
              args  = ["report"]
            }
          }
        }
      }
    }
  }
}

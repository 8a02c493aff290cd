resource "kubernetes_horizontal_pod_autoscaler_v1" "worker" {
  metadata {
    name      = "worker"
    namespace = "shop"
  }

  spec {
    min_replicas                      = 2
    max_replicas                      = 10
    target_cpu_utilization_percentage = 70

    scale_target_ref {
      api_version = "apps/v1"
      kind        = "Deployment"
      name        = "worker"
    }
  }
}

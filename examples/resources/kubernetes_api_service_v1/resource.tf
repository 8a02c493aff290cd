resource "kubernetes_api_service_v1" "metrics" {
  metadata {
    name = "v1beta1.external.metrics.k8s.io"
  }

  spec {
    group                  = "external.metrics.k8s.io"
    version                = "v1beta1"
    group_priority_minimum = 100
    version_priority       = 100

    service {
      namespace = "monitoring"
      name      = "metrics-adapter"
    }
  }
}

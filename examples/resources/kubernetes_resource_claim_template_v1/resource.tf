resource "kubernetes_resource_claim_template_v1" "gpu_per_pod" {
  metadata {
    name      = "gpu-per-pod"
    namespace = "training"
  }

  spec {
    spec {
      devices {
        request {
          name = "gpu"

          exactly {
            device_class_name = "gpu.example.com"
          }
        }
      }
    }
  }
}

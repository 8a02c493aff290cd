resource "kubernetes_resource_claim_v1" "shared_gpu" {
  metadata {
    name      = "shared-gpu"
    namespace = "training"
  }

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

resource "kubernetes_persistent_volume_claim_v1" "uploads" {
  metadata {
    name      = "uploads"
    namespace = "shop"
  }

  spec {
    access_modes = ["ReadWriteOnce"]

    resources {
      requests = { storage = "10Gi" }
    }
  }

  # Many storage classes bind a claim only once a pod uses it.
  wait_until_bound = false
}

resource "kubernetes_persistent_volume_v1" "media" {
  metadata {
    name = "media"
  }

  spec {
    capacity     = { storage = "100Gi" }
    access_modes = ["ReadWriteMany"]

    persistent_volume_source {
      nfs {
        server = "nfs.example.com"
        path   = "/exports/media"
      }
    }
  }
}

resource "kubernetes_csi_driver_v1" "files" {
  metadata {
    name = "files.csi.example.com"
  }

  spec {
    attach_required   = false
    pod_info_on_mount = true
    fs_group_policy   = "File"
  }
}

resource "kubernetes_pod_v1" "toolbox" {
  metadata {
    name      = "toolbox"
    namespace = "shop"
  }

  spec {
    container {
      name    = "toolbox"
      image   = "busybox:1.37"
      command = ["sleep", "infinity"]
    }
  }
}

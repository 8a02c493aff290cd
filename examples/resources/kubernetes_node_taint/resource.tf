resource "kubernetes_node_taint" "database" {
  metadata {
    name = "worker-3"
  }
  taint {
    key    = "dedicated"
    value  = "database"
    effect = "NoSchedule"
  }
}

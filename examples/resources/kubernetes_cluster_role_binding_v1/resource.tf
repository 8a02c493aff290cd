resource "kubernetes_cluster_role_binding_v1" "support" {
  metadata {
    name = "support"
  }

  role_ref {
    api_group = "rbac.authorization.k8s.io"
    kind      = "ClusterRole"
    name      = "view"
  }

  subject {
    kind = "Group"
    name = "support"
  }
}

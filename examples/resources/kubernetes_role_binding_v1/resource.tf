resource "kubernetes_role_binding_v1" "web_reads_pods" {
  metadata {
    name      = "web-reads-pods"
    namespace = "shop"
  }

  role_ref {
    api_group = "rbac.authorization.k8s.io"
    kind      = "Role"
    name      = "pod-reader"
  }

  subject {
    kind      = "ServiceAccount"
    name      = "web"
    namespace = "shop"
  }
}

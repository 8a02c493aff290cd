resource "kubernetes_annotations" "scrape_dns" {
  api_version = "apps/v1"
  kind        = "Deployment"
  metadata {
    name      = "coredns"
    namespace = "kube-system"
  }
  annotations = {
    "example.com/owner" = "platform"
  }
  template_annotations = {
    "prometheus.io/scrape" = "true"
  }
}

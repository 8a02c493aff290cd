list "kubernetes_deployment_v1" "shop" {
  provider = kubernetes
  limit    = 1000 # Terraform stops at 100 otherwise

  config {
    namespace      = "legacy"
    label_selector = "app.kubernetes.io/part-of=shop"
  }
}

list "kubernetes_deployment_v1" "shop" {
  provider = kubernetes
  limit    = 1000
  config { namespace = "shop" }
}

list "kubernetes_manifest" "certificates" {
  provider = kubernetes
  limit    = 1000 # Terraform stops at 100 otherwise

  config {
    api_version = "cert-manager.io/v1"
    kind        = "Certificate"
    namespace   = "legacy"
  }
}

# Every kind in one namespace.
list "kubernetes_manifest" "shop" {
  provider = kubernetes
  limit    = 1000

  config {
    namespace = "shop"
  }
}

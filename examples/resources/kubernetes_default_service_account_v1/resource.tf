resource "kubernetes_default_service_account_v1" "shop" {
  metadata {
    namespace = "shop"
  }

  image_pull_secret {
    name = "registry"
  }
}

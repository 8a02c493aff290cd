resource "kubernetes_token_request_v1" "deployer" {
  metadata {
    name      = "deployer"
    namespace = "ci"
  }
  spec {
    audiences          = ["vault"]
    expiration_seconds = 86400
  }
}

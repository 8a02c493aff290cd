ephemeral "kubernetes_token_request_v1" "deployer" {
  metadata {
    name      = "deployer"
    namespace = "ci"
  }
  spec {
    expiration_seconds = 3600
  }
}

provider "kubernetes" {
  alias = "deployer"
  host  = "https://cluster.example.com"
  token = ephemeral.kubernetes_token_request_v1.deployer.token
}

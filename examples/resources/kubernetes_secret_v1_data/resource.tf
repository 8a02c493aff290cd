variable "webhook_secret" {
  type      = string
  sensitive = true
}

resource "kubernetes_secret_v1_data" "webhook" {
  metadata {
    name      = "argocd-secret"
    namespace = "argocd"
  }
  data = {
    "webhook.github.secret" = var.webhook_secret
  }
}

variable "copies" {}

resource "kubernetes_config_map_v1" "it" {
  count = var.copies
  metadata {
    name      = "typed-${count.index}"
    namespace = var.namespace
  }
  data = { mode = "fast" }
}

resource "kubernetes_secret_v1" "it" {
  count = var.copies
  metadata {
    name      = "typed-${count.index}"
    namespace = var.namespace
  }
  data = { mode = "fast" }
}

resource "kubernetes_role_v1" "it" {
  count = var.copies
  metadata {
    name      = "typed-${count.index}"
    namespace = var.namespace
  }
  rule {
    api_groups = [""]
    resources  = ["services", "pods"]
    verbs      = ["watch", "get", "list"]
  }
}

resource "kubernetes_manifest" "it" {
  count = var.copies
  manifest = {
    apiVersion = "apps/v1"
    kind       = "Deployment"
    metadata   = { name = "app-${count.index}", namespace = var.namespace, labels = { tier = "web" } }
    spec = {
      replicas = 0
      selector = { matchLabels = { app = "app-${count.index}" } }
      template = {
        metadata = { labels = { app = "app-${count.index}" } }
        spec     = { containers = [{ name = "app", image = "app:1", resources = { limits = { cpu = "0.5" } } }] }
      }
    }
  }
}

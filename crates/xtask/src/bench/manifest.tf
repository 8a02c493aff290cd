variable "objects" {}

resource "kubernetes_manifest" "config_map" {
  count = var.objects / 2
  manifest = {
    apiVersion = "v1"
    kind       = "ConfigMap"
    metadata   = { name = "settings-${count.index}", namespace = var.namespace }
    data       = { mode = "fast", index = tostring(count.index) }
  }
}

resource "kubernetes_manifest" "deployment" {
  count = var.objects / 2
  manifest = {
    apiVersion = "apps/v1"
    kind       = "Deployment"
    metadata   = { name = "app-${count.index}", namespace = var.namespace }
    spec = {
      replicas = 1
      selector = { matchLabels = { app = "app-${count.index}" } }
      template = {
        metadata = { labels = { app = "app-${count.index}" } }
        spec     = { containers = [{ name = "app", image = "app:1", ports = [{ containerPort = 8080 }] }] }
      }
    }
  }
}

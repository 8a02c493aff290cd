# Written by 0.1.0, which kept a `stamp` in the private state of typed resources and manifests.

locals {
  namespace = "stamps"
}

resource "kubernetes_config_map_v1" "it" {
  metadata {
    name      = "typed"
    namespace = local.namespace
  }
  data = { mode = "fast" }
}

resource "kubernetes_role_v1" "it" {
  metadata {
    name      = "typed"
    namespace = local.namespace
  }
  rule {
    api_groups = [""]
    resources  = ["services", "pods"]
    verbs      = ["watch", "get"]
  }
}

resource "kubernetes_manifest" "config_map" {
  manifest = {
    apiVersion = "v1"
    kind       = "ConfigMap"
    metadata   = { name = "manifest", namespace = local.namespace }
    data       = { mode = "fast" }
  }
}

resource "kubernetes_manifest" "deployment" {
  manifest = {
    apiVersion = "apps/v1"
    kind       = "Deployment"
    metadata   = { name = "manifest", namespace = local.namespace }
    spec = {
      replicas = 0
      selector = { matchLabels = { app = "web" } }
      template = {
        metadata = { labels = { app = "web" } }
        spec     = { containers = [{ name = "app", image = "app:1", resources = { limits = { cpu = "0.5" } } }] }
      }
    }
  }
}

resource "kubernetes_bundle" "it" {
  yaml = yamlencode({
    apiVersion = "v1"
    kind       = "ConfigMap"
    metadata   = { name = "bundled", namespace = local.namespace }
    data       = { mode = "fast" }
  })
}

resource "kubernetes_chart" "it" {
  name      = "stored"
  chart     = "./chart"
  namespace = local.namespace
}

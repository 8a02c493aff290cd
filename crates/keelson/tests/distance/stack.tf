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

variable "group" {}

resource "kubernetes_manifest" "custom" {
  count = var.copies
  manifest = {
    apiVersion = "${var.group}/v1"
    kind       = "Lantern"
    metadata   = { name = "custom-${count.index}", namespace = var.namespace }
    spec       = { mode = "fast" }
  }
}

# These two start all their reads at once, so they come after a read that has shown the distance.
resource "kubernetes_bundle" "it" {
  depends_on = [kubernetes_role_v1.it]
  yaml = join("---\n", [for pair in setproduct(["ServiceAccount", "Secret"], range(var.copies)) : yamlencode({
    apiVersion = "v1"
    kind       = pair[0]
    metadata   = { name = "bundled-${pair[1]}", namespace = var.namespace, labels = { tier = "web" } }
  })])
}

resource "kubernetes_chart" "it" {
  depends_on = [kubernetes_role_v1.it]
  name       = "far"
  chart      = "./chart"
  namespace  = var.namespace
}

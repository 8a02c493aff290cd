variable "tidy" {
  description = "Drops settings whose removal depends on what private state remembers."
  default     = false
}

resource "kubernetes_deployment_v1" "typed" {
  metadata {
    name = "typed"
  }
  spec {
    selector {
      match_labels = { app = "typed" }
    }
    template {
      metadata {
        labels = { app = "typed" }
      }
      spec {
        container {
          name  = "app"
          image = "app:1"
          resources {
            limits = var.tidy ? null : { cpu = "0.5" }
          }
        }
      }
    }
  }
}

resource "kubernetes_secret_v1" "typed" {
  metadata {
    name = "typed"
  }
  data_wo          = var.tidy ? { kept = "1" } : { kept = "1", dropped = "1" }
  data_wo_revision = var.tidy ? 2 : 1
}

locals {
  deployments = { for name in ["manifest", "bundled"] : name => {
    apiVersion = "apps/v1"
    kind       = "Deployment"
    metadata   = { name = name, namespace = "default" }
    spec = {
      selector = { matchLabels = { app = name } }
      template = {
        metadata = { labels = { app = name } }
        spec     = { containers = [{ name = "app", image = "app:1" }] }
      }
    }
  } }
}

resource "kubernetes_manifest" "it" {
  manifest = local.deployments.manifest
}

resource "kubernetes_bundle" "it" {
  yaml = yamlencode(local.deployments.bundled)
}

resource "kubernetes_labels" "it" {
  api_version = "v1"
  kind        = "ConfigMap"
  metadata {
    name = "theirs"
  }
  labels = { team = "ours" }
}

resource "kubernetes_patch" "it" {
  count       = var.tidy ? 0 : 1
  api_version = "v1"
  kind        = "ConfigMap"
  metadata {
    name      = "theirs"
    namespace = "default"
  }
  patch = { data = { mode = "new" } }
}

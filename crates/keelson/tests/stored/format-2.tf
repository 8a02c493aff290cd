variable "tidy" {
  description = "Drops settings whose removal depends on what state remembers."
  default     = false
}

locals {
  namespace = "format-2"
  claims = { for name in ["manifest", "bundled"] : name => {
    apiVersion = "v1"
    kind       = "PersistentVolumeClaim"
    metadata   = { name = name, namespace = local.namespace }
    spec       = { accessModes = ["ReadWriteOnce"], storageClassName = "none", resources = { requests = { storage = "1Gi" } } }
  } }
}

resource "kubernetes_secret_v1" "typed" {
  metadata {
    name      = "typed"
    namespace = local.namespace
  }
  data_wo          = var.tidy ? { kept = "1" } : { kept = "1", dropped = "1" }
  data_wo_revision = var.tidy ? 2 : 1
}

resource "kubernetes_manifest" "it" {
  manifest = local.claims.manifest
}

resource "kubernetes_bundle" "it" {
  yaml = yamlencode(local.claims.bundled)
}

resource "kubernetes_chart" "it" {
  name      = "stored"
  chart     = "./chart"
  namespace = local.namespace
}

resource "kubernetes_absent" "it" {
  api_version = "v1"
  kind        = "ConfigMap"
  metadata {
    name      = "absent"
    namespace = local.namespace
  }
}

# The first has gone, and has left the earlier value to the second.
resource "kubernetes_patch" "it" {
  for_each    = toset(var.tidy ? [] : ["second"])
  api_version = "v1"
  kind        = "ConfigMap"
  metadata {
    name      = "theirs"
    namespace = local.namespace
  }
  patch = { data = { mode = "new" } }
}

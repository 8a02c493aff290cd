# Each type in a minimal and a rich form. No two share an object and a manager, which hashicorp/kubernetes cannot do.
variable "node" {}
variable "edited" { default = false }

locals {
  entries = var.edited ? { kept = "1", changed = "after", added = "" } : { kept = "1", changed = "before", dropped = "x" }
}

resource "kubernetes_labels" "minimal" {
  api_version = "v1"
  kind        = "Namespace"
  metadata { name = var.namespace }
  labels = local.entries
}

resource "kubernetes_labels" "rich" {
  api_version = "apps/v1"
  kind        = "Deployment"
  metadata {
    name      = "web"
    namespace = var.namespace
  }
  labels        = merge(local.entries, { "app.kubernetes.io/name" = "web", taken = "ours" })
  field_manager = "labels"
  force         = true
}

resource "kubernetes_annotations" "minimal" {
  api_version = "v1"
  kind        = "ServiceAccount"
  metadata {
    name      = "robot"
    namespace = var.namespace
  }
  annotations = local.entries
}

resource "kubernetes_annotations" "rich" {
  for_each    = { Deployment = "apps/v1", CronJob = "batch/v1" }
  api_version = each.value
  kind        = each.key
  metadata {
    name      = "web"
    namespace = var.namespace
  }
  annotations          = { "example.kubernetes.io/internal" = "é" }
  template_annotations = local.entries
  field_manager        = "annotations"
  force                = true
}

resource "kubernetes_env" "minimal" {
  api_version = "apps/v1"
  kind        = "Deployment"
  container   = "app"
  metadata {
    name      = "web"
    namespace = var.namespace
  }
  dynamic "env" {
    for_each = local.entries
    content {
      name  = env.key
      value = env.value
    }
  }
}

resource "kubernetes_env" "rich" {
  api_version    = "batch/v1"
  kind           = "CronJob"
  init_container = "setup"
  metadata {
    name      = "web"
    namespace = var.namespace
  }
  env {
    name = "PASSWORD"
    value_from {
      secret_key_ref {
        name     = "minimal"
        key      = local.entries.changed
        optional = true
      }
    }
  }
  env {
    name = "MODE"
    value_from {
      config_map_key_ref {
        name     = "minimal"
        key      = "kept"
        optional = false
      }
    }
  }
  field_manager = "env"
  force         = true
}

resource "kubernetes_node_taint" "minimal" {
  metadata { name = var.node }
  taint {
    key    = "dedicated"
    value  = local.entries.changed
    effect = "NoSchedule"
  }
}

resource "kubernetes_node_taint" "rich" {
  metadata { name = "${var.node}-rich" }
  dynamic "taint" {
    for_each = var.edited ? { a = "1", c = "" } : { a = "1", b = "2" }
    content {
      key    = "example.com/${taint.key}"
      value  = taint.value
      effect = "PreferNoSchedule"
    }
  }
  field_manager = "taints"
  force         = true
}

resource "kubernetes_config_map_v1_data" "minimal" {
  metadata {
    name      = "minimal"
    namespace = var.namespace
  }
  data = local.entries
}

resource "kubernetes_config_map_v1_data" "rich" {
  metadata {
    name      = "rich"
    namespace = var.namespace
  }
  data          = merge(local.entries, { taken = "two\nlines" })
  field_manager = "data"
  force         = true
}

resource "kubernetes_token_request_v1" "minimal" {
  metadata {
    name      = "robot"
    namespace = var.namespace
  }
}

resource "kubernetes_token_request_v1" "rich" {
  metadata {
    name      = "robot"
    namespace = var.namespace
    labels    = { team = "a" }
  }
  spec {
    audiences          = ["vault", local.entries.changed]
    expiration_seconds = 7200
    bound_object_ref {
      api_version = "v1"
      kind        = "Secret"
      name        = "minimal"
    }
  }
}

resource "kubernetes_certificate_signing_request_v1" "minimal" {
  metadata { name = var.namespace }
  spec {
    request     = file("robot.csr")
    signer_name = "kubernetes.io/kube-apiserver-client"
    usages      = ["client auth"]
  }
}

resource "kubernetes_certificate_signing_request_v1" "rich" {
  metadata {
    name        = "${var.namespace}-rich"
    labels      = { team = "a" }
    annotations = { note = "b" }
  }
  spec {
    request            = file("robot.csr")
    signer_name        = "kubernetes.io/kube-apiserver-client"
    usages             = ["digital signature", "client auth"]
    expiration_seconds = var.edited ? 7200 : 3600
  }
  auto_approve = true
  timeouts { create = "2m" }
}

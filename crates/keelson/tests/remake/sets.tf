variable "size" { default = "1Gi" }
variable "class" { default = "standard" }
variable "policy" { default = "OrderedReady" }
variable "tier" { default = "slow" }

resource "kubernetes_stateful_set_v1" "typed" {
  metadata {
    name      = "typed"
    namespace = var.namespace
  }
  spec {
    service_name          = "db"
    pod_management_policy = var.policy
    selector { match_labels = { app = "typed" } }
    persistent_volume_claim_retention_policy { when_deleted = "Delete" }
    template {
      metadata { labels = { app = "typed" } }
      spec {
        container {
          name  = "db"
          image = "db:1"
        }
      }
    }
    volume_claim_template {
      metadata {
        name   = "data"
        labels = { tier = var.tier }
      }
      spec {
        access_modes       = ["ReadWriteOnce"]
        storage_class_name = var.class
        resources { requests = { storage = var.size } }
      }
    }
  }
}

locals {
  sets = { for name in ["manifest", "bundle"] : name => {
    apiVersion = "apps/v1"
    kind       = "StatefulSet"
    metadata   = { name = name, namespace = var.namespace }
    spec = {
      serviceName                          = "db"
      podManagementPolicy                  = var.policy
      selector                             = { matchLabels = { app = name } }
      persistentVolumeClaimRetentionPolicy = { whenDeleted = "Delete" }
      template = {
        metadata = { labels = { app = name } }
        spec     = { containers = [{ name = "db", image = "db:1" }] }
      }
      volumeClaimTemplates = [{
        metadata = { name = "data", labels = { tier = var.tier } }
        spec = {
          accessModes      = ["ReadWriteOnce"]
          storageClassName = var.class
          resources        = { requests = { storage = var.size } }
        }
      }]
    }
  } }
}

resource "kubernetes_manifest" "manifest" {
  manifest = local.sets.manifest
  wait { rollout = true }
}

resource "kubernetes_bundle" "bundle" {
  yaml = yamlencode(local.sets.bundle)
  wait = true
}

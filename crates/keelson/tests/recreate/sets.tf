variable "size" { default = "1Gi" }
variable "class" { default = "standard" }
variable "policy" { default = "OrderedReady" }
variable "tier" { default = "slow" }
variable "image" { default = "db:1" }
variable "partition" { default = 0 }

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
    update_strategy {
      type = "RollingUpdate"
      rolling_update { partition = var.partition }
    }
    template {
      metadata { labels = { app = "typed" } }
      spec {
        container {
          name  = "db"
          image = var.image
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
      updateStrategy                       = { rollingUpdate = { partition = var.partition } }
      template = {
        metadata = { labels = { app = name } }
        spec     = { containers = [{ name = "db", image = var.image }] }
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

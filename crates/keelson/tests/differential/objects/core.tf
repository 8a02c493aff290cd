# Settings, accounts, limits and scheduling. Limits stand in a namespace of their own, away from the pods.
resource "kubernetes_namespace_v1" "minimal" {
  metadata {
    name   = "${var.space}-minimal"
    labels = { team = "a" } # added later
  }
}

resource "kubernetes_namespace_v1" "blank" {
  metadata {
    name        = "${var.space}-blank"
    labels      = { team = null, empty = "" } # then { team = "a", empty = null }
    annotations = {}
  }
}

resource "kubernetes_namespace_v1" "rich" {
  metadata {
    name        = "${var.space}-rich"
    labels      = { team = "a", "app.kubernetes.io/name" = "rich" } # then { team = "b", tier = "c" }
    annotations = { "example.com/note" = "a" }                      # removed later
  }
  wait_for_default_service_account = true
  timeouts { delete = "1m" }
}

resource "kubernetes_config_map_v1" "minimal" {
  metadata {
    name      = "minimal"
    namespace = var.space
    labels    = { team = "a" } # added later
  }
  data = { a = "1" } # added later
}

resource "kubernetes_config_map_v1" "rich" {
  metadata {
    name        = "rich"
    namespace   = var.space
    labels      = { team = "a", "app.kubernetes.io/name" = "rich" } # then { team = "b", tier = "c" }
    annotations = { "example.com/note" = "a" }                      # removed later
  }
  data        = { a = "1", "b.yaml" = "x: é\n", c = true } # then { a = "2", d = "" }
  binary_data = { e = "AAH/" }                             # then { f = "AAI=" }
  immutable   = true                                       # added later
}

resource "kubernetes_config_map_v1" "blank" {
  metadata {
    name        = "blank"
    namespace   = var.space
    labels      = { team = null, empty = "" } # then { team = "a", empty = null }
    annotations = {}
  }
  data        = { a = null, b = "" } # then {}
  binary_data = {}
  immutable   = false
}

resource "kubernetes_config_map_v1" "sealed" {
  metadata {
    name      = "sealed"
    namespace = var.space
  }
  immutable = true
  data      = { a = "1" } # then { a = "2" }
}

resource "kubernetes_config_map_v1" "generated" {
  metadata {
    generate_name = "generated-"
    namespace     = var.space
  }
  data = { a = "1" } # then { a = "2" }
}

resource "kubernetes_config_map_v1" "ignoring" {
  metadata {
    name      = "ignoring"
    namespace = var.space
  }
  data = { a = "1" } # then { a = "2" }
  lifecycle { ignore_changes = all }
}

resource "kubernetes_secret_v1" "minimal" {
  metadata {
    name      = "minimal"
    namespace = var.space
    labels    = { team = "a" } # added later
  }
  data = { a = "1" } # added later
}

resource "kubernetes_secret_v1" "rich" {
  metadata {
    name        = "rich"
    namespace   = var.space
    labels      = { team = "a", "app.kubernetes.io/name" = "rich" } # then { team = "b", tier = "c" }
    annotations = { "example.com/note" = "a" }                      # removed later
  }
  type        = "kubernetes.io/basic-auth"
  data        = { username = "a", password = "é\n" } # then { username = "b" }
  binary_data = { key = "AAH/" }                     # then { key = "AAL/" }
  immutable   = true                                 # added later
}

resource "kubernetes_secret_v1" "blank" {
  metadata {
    name        = "blank"
    namespace   = var.space
    labels      = { team = null, empty = "" } # then { team = "a", empty = null }
    annotations = {}
  }
  type        = ""
  data        = { a = null, b = "" }
  binary_data = {}
  immutable   = false
}

resource "kubernetes_secret_v1" "write_only" { # since 2.38
  metadata {
    name      = "write-only"
    namespace = var.space
  }
  data_wo          = { a = "1" } # then { a = "2" }
  data_wo_revision = 1           # then 2
}

resource "kubernetes_secret_v1" "token" {
  metadata {
    name        = "token"
    namespace   = var.space
    annotations = { "kubernetes.io/service-account.name" = "default" }
  }
  type = "kubernetes.io/service-account-token"
}

resource "kubernetes_service_account_v1" "minimal" {
  metadata {
    name      = "minimal"
    namespace = var.space
    labels    = { team = "a" } # added later
  }
}

resource "kubernetes_service_account_v1" "rich" {
  metadata {
    name        = "rich"
    namespace   = var.space
    labels      = { team = "a", "app.kubernetes.io/name" = "rich" } # then { team = "b", tier = "c" }
    annotations = { "example.com/note" = "a" }                      # removed later
  }
  automount_service_account_token = false # removed later
  secret { name = "a" }
  secret { name = "b" } # removed later
  image_pull_secret {
    name = "registry" # then "mirror"
  }
}

resource "kubernetes_service_account_v1" "blank" {
  metadata {
    name        = "blank"
    namespace   = var.space
    labels      = { team = null, empty = "" } # then { team = "a", empty = null }
    annotations = {}
  }
}

resource "kubernetes_default_service_account_v1" "minimal" {
  metadata {
    namespace = kubernetes_namespace_v1.minimal.id
    labels    = { team = "a" } # added later
  }
}

resource "kubernetes_default_service_account_v1" "rich" {
  metadata {
    name        = "default"
    namespace   = kubernetes_namespace_v1.rich.metadata[0].name
    labels      = { team = "a", "app.kubernetes.io/name" = "rich" } # then { team = "b", tier = "c" }
    annotations = { "example.com/note" = "a" }                      # removed later
  }
  automount_service_account_token = false # removed later
  secret { name = "a" }
  secret { name = "b" } # removed later
  image_pull_secret {
    name = "registry" # then "mirror"
  }
}

resource "kubernetes_limit_range_v1" "minimal" {
  metadata {
    name      = "minimal"
    namespace = "${var.space}-aside"
    labels    = { team = "a" } # added later
  }
}

resource "kubernetes_limit_range_v1" "rich" {
  metadata {
    name        = "rich"
    namespace   = "${var.space}-aside"
    labels      = { team = "a", "app.kubernetes.io/name" = "rich" } # then { team = "b", tier = "c" }
    annotations = { "example.com/note" = "a" }                      # removed later
  }
  spec {
    limit {
      type                    = "Container"
      default                 = { cpu = "500m", memory = "1Gi" }
      default_request         = { cpu = "100m", memory = "64Mi" }
      min                     = { cpu = "10m" } # removed later
      max                     = { cpu = "2" }   # then { cpu = "4" }
      max_limit_request_ratio = { cpu = "10" }
    }
    limit { # removed later
      type = "PersistentVolumeClaim"
      min  = { storage = "1Gi" }
    }
    limit {
      type = "Pod"
      max  = { memory = "8Gi" }
    }
  }
}

resource "kubernetes_limit_range_v1" "blank" {
  metadata {
    name        = "blank"
    namespace   = "${var.space}-aside"
    labels      = { team = null, empty = "" } # then { team = "a", empty = null }
    annotations = {}
  }
  spec {
    limit {
      type            = "Container"
      default         = { cpu = "1" }
      default_request = {}
      min             = {}
      max             = {}
    }
  }
}

resource "kubernetes_resource_quota_v1" "minimal" {
  metadata {
    name      = "minimal"
    namespace = "${var.space}-aside"
    labels    = { team = "a" } # added later
  }
  spec {
    hard = { pods = 5 } # then { pods = 6 }
  }
}

resource "kubernetes_resource_quota_v1" "rich" {
  metadata {
    name        = "rich"
    namespace   = "${var.space}-aside"
    labels      = { team = "a", "app.kubernetes.io/name" = "rich" } # then { team = "b", tier = "c" }
    annotations = { "example.com/note" = "a" }                      # removed later
  }
  spec {
    hard   = { pods = 5, "limits.cpu" = "0.5" } # then { "limits.memory" = "1024Mi" }
    scopes = ["NotTerminating", "NotBestEffort"]
    scope_selector {
      match_expression {
        scope_name = "PriorityClass"
        operator   = "In"
        values     = ["b", "a"]
      }
    }
  }
}

resource "kubernetes_resource_quota_v1" "blank" {
  metadata {
    name        = "blank"
    namespace   = "${var.space}-aside"
    labels      = { team = null, empty = "" } # then { team = "a", empty = null }
    annotations = {}
  }
  spec {
    hard   = { pods = 5, services = null }
    scopes = []
  }
}

resource "kubernetes_priority_class_v1" "minimal" {
  metadata {
    name   = "${var.space}-minimal"
    labels = { team = "a" } # added later
  }
  value = 0
}

resource "kubernetes_priority_class_v1" "rich" {
  metadata {
    name        = "${var.space}-rich"
    labels      = { team = "a", "app.kubernetes.io/name" = "rich" } # then { team = "b", tier = "c" }
    annotations = { "example.com/note" = "a" }                      # removed later
  }
  value             = -5  # then 7
  description       = "a" # then "b"
  global_default    = false
  preemption_policy = "Never"
}

resource "kubernetes_priority_class_v1" "blank" {
  metadata {
    name        = "${var.space}-blank"
    labels      = { team = null, empty = "" } # then { team = "a", empty = null }
    annotations = {}
  }
  value       = 1
  description = ""
}

resource "kubernetes_runtime_class_v1" "minimal" {
  metadata {
    name   = "${var.space}-minimal"
    labels = { team = "a" } # added later
  }
  handler = "runc"
}

resource "kubernetes_runtime_class_v1" "rich" {
  metadata {
    name        = "${var.space}-rich"
    labels      = { team = "a", "app.kubernetes.io/name" = "rich" } # then { team = "b", tier = "c" }
    annotations = { "example.com/note" = "a" }                      # removed later
  }
  handler = "runsc" # then "kata"
}

resource "kubernetes_horizontal_pod_autoscaler_v1" "minimal" {
  metadata {
    name      = "minimal"
    namespace = var.space
    labels    = { team = "a" } # added later
  }
  spec {
    max_replicas = 2 # then 3
    scale_target_ref {
      api_version = "apps/v1"
      kind        = "Deployment"
      name        = "absent"
    }
  }
}

resource "kubernetes_horizontal_pod_autoscaler_v1" "rich" {
  metadata {
    name        = "rich"
    namespace   = var.space
    labels      = { team = "a", "app.kubernetes.io/name" = "rich" } # then { team = "b", tier = "c" }
    annotations = { "example.com/note" = "a" }                      # removed later
  }
  spec {
    min_replicas                      = 2 # removed later
    max_replicas                      = 5
    target_cpu_utilization_percentage = 60 # then 70
    scale_target_ref {
      api_version = "apps/v1"
      kind        = "StatefulSet"
      name        = "absent" # then "other"
    }
  }
}

resource "kubernetes_horizontal_pod_autoscaler_v2" "minimal" {
  metadata {
    name      = "minimal-v2"
    namespace = var.space
    labels    = { team = "a" } # added later
  }
  spec {
    max_replicas = 2 # then 3
    scale_target_ref {
      api_version = "apps/v1"
      kind        = "Deployment"
      name        = "absent"
    }
  }
}

resource "kubernetes_horizontal_pod_autoscaler_v2" "rich" {
  metadata {
    name        = "rich-v2"
    namespace   = var.space
    labels      = { team = "a", "app.kubernetes.io/name" = "rich" } # then { team = "b", tier = "c" }
    annotations = { "example.com/note" = "a" }                      # removed later
  }
  spec {
    min_replicas = 2
    max_replicas = 5
    scale_target_ref {
      api_version = "apps/v1"
      kind        = "StatefulSet"
      name        = "absent" # then "other"
    }
    metric {
      type = "Resource"
      resource {
        name = "cpu"
        target {
          type                = "Utilization"
          average_utilization = 60 # then 70
        }
      }
    }
    metric { # removed later
      type = "ContainerResource"
      container_resource {
        name      = "memory"
        container = "app"
        target {
          type          = "AverageValue"
          average_value = "1Gi"
        }
      }
    }
    metric {
      type = "Pods"
      pods {
        metric {
          name = "requests"
          selector { match_labels = { verb = "get" } }
        }
        target {
          type          = "AverageValue"
          average_value = "1k"
        }
      }
    }
    metric {
      type = "Object"
      object {
        described_object {
          api_version = "v1"
          kind        = "Service"
          name        = "a"
        }
        metric { name = "hits" }
        target {
          type  = "Value"
          value = "10"
        }
      }
    }
    metric {
      type = "External"
      external {
        metric {
          name = "queue"
          selector {
            match_expressions {
              key      = "a"
              operator = "Exists"
            }
          }
        }
        target {
          type  = "Value"
          value = "500m"
        }
      }
    }
    behavior {
      scale_up {
        select_policy                = "Min"
        stabilization_window_seconds = 30
        policy {
          type           = "Pods"
          value          = 1 # then 2
          period_seconds = 60
        }
        policy {
          type           = "Percent"
          value          = 10
          period_seconds = 60
        }
      }
      scale_down {
        select_policy                = "Disabled"
        stabilization_window_seconds = 0
        policy {
          type           = "Pods"
          value          = 1
          period_seconds = 15
        }
      }
    }
  }
}

resource "kubernetes_horizontal_pod_autoscaler_v2" "blank" {
  metadata {
    name        = "blank-v2"
    namespace   = var.space
    labels      = { team = null, empty = "" } # then { team = "a", empty = null }
    annotations = {}
  }
  spec {
    max_replicas = 2
    scale_target_ref {
      api_version = "apps/v1"
      kind        = "Deployment"
      name        = "absent"
    }
    metric {
      type = "Resource"
      resource {
        name = "cpu"
        target {
          type                = "Utilization"
          average_utilization = 60
          average_value       = ""
          value               = ""
        }
      }
    }
    metric {
      type = "Resource"
      resource {
        name = "memory"
        target {
          type                = "AverageValue"
          average_utilization = 0
          average_value       = "1Gi"
        }
      }
    }
    behavior {
      scale_down {
        select_policy = "Max"
        policy {
          type           = "Pods"
          value          = 1
          period_seconds = 15
        }
      }
    }
  }
}

resource "kubernetes_pod_disruption_budget_v1" "minimal" {
  metadata {
    name      = "minimal"
    namespace = var.space
    labels    = { team = "a" } # added later
  }
  spec {
    selector {}
  }
}

resource "kubernetes_pod_disruption_budget_v1" "rich" {
  metadata {
    name        = "rich"
    namespace   = var.space
    labels      = { team = "a", "app.kubernetes.io/name" = "rich" } # then { team = "b", tier = "c" }
    annotations = { "example.com/note" = "a" }                      # removed later
  }
  spec {
    max_unavailable = "25%" # then 0
    selector {
      match_labels = { app = "x" }
      match_expressions {
        key      = "a"
        operator = "NotIn"
        values   = ["b"]
      }
    }
  }
}

resource "kubernetes_pod_disruption_budget_v1" "blank" {
  metadata {
    name        = "blank"
    namespace   = var.space
    labels      = { team = null, empty = "" } # then { team = "a", empty = null }
    annotations = {}
  }
  spec {
    min_available   = 1
    max_unavailable = ""
    selector { match_labels = { app = "y" } }
  }
}

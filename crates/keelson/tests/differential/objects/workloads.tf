# Everything that runs pods.
resource "kubernetes_deployment_v1" "minimal" {
  metadata {
    name      = "minimal"
    namespace = var.space
    labels    = { team = "a" } # added later
  }
  spec {
    replicas = 2 # added later
    selector { match_labels = { app = "a" } }
    template {
      metadata { labels = { app = "a" } }
      spec {
        container {
          name  = "app"
          image = "app:1"
        }
      }
    }
  }
}

resource "kubernetes_deployment_v1" "rich" {
  metadata {
    name        = "rich"
    namespace   = var.space
    labels      = { team = "a", "app.kubernetes.io/name" = "rich" } # then { team = "b", tier = "c" }
    annotations = { "example.com/note" = "a" }                      # removed later
  }
  wait_for_rollout = false
  spec {
    replicas                  = 0
    paused                    = true # removed later
    min_ready_seconds         = 3    # removed later
    progress_deadline_seconds = 90   # then 120
    revision_history_limit    = 0
    strategy {
      type = "RollingUpdate"
      rolling_update {
        max_surge       = 2 # then "50%"
        max_unavailable = 0
      }
    }
    selector {
      match_labels = { app = "b" }
      match_expressions {
        key      = "track"
        operator = "In"
        values   = ["b", "a"]
      }
    }
    template {
      metadata {
        labels      = { app = "b", track = "a" }
        annotations = { "example.com/scrape" = "true" }
      }
      spec {
        # include rich_pod.tf
        # include storage_volumes.tf
      }
    }
  }
  timeouts {
    create = "2m"
    update = "2m"
    delete = "2m"
  }
}

resource "kubernetes_deployment_v1" "blank" {
  metadata {
    name        = "blank"
    namespace   = var.space
    labels      = { team = null, empty = "" } # then { team = "a", empty = null }
    annotations = {}
  }
  spec {
    replicas = ""
    strategy {}
    selector { match_labels = { app = "c" } }
    template {
      metadata {
        labels      = { app = "c", track = null }
        annotations = {}
      }
      spec {
        # include blank_pod.tf
      }
    }
  }
}

resource "kubernetes_deployment_v1" "ignoring" {
  metadata {
    name      = "ignoring"
    namespace = var.space
    labels    = { team = "a" } # added later
  }
  spec {
    replicas = 1 # then 3
    strategy {
      type = "RollingUpdate" # then "Recreate"
    }
    selector { match_labels = { app = "d" } }
    template {
      metadata { labels = { app = "d" } }
      spec {
        container {
          name  = "app"
          image = "app:1" # then "app:2"
        }
      }
    }
  }
  lifecycle {
    ignore_changes = [metadata, spec[0].replicas, spec[0].template[0].spec[0].container[0].image, spec[0].template[0].spec[0].container[0].resources]
  }
}

resource "kubernetes_daemon_set_v1" "minimal" {
  metadata {
    name      = "minimal"
    namespace = var.space
    labels    = { team = "a" } # added later
  }
  spec {
    revision_history_limit = 2 # added later
    selector { match_labels = { app = "e" } }
    template {
      metadata { labels = { app = "e" } }
      spec {
        container {
          name  = "app"
          image = "app:1"
        }
      }
    }
  }
}

resource "kubernetes_daemon_set_v1" "rich" {
  metadata {
    name        = "rich"
    namespace   = var.space
    labels      = { team = "a", "app.kubernetes.io/name" = "rich" } # then { team = "b", tier = "c" }
    annotations = { "example.com/note" = "a" }                      # removed later
  }
  wait_for_rollout = false
  spec {
    min_ready_seconds      = 3 # then 4
    revision_history_limit = 1
    strategy {
      rolling_update {
        max_surge       = 0     # since 2.38
        max_unavailable = "10%" # then 2
      }
    }
    selector { match_labels = { app = "f" } }
    template {
      metadata {
        labels      = { app = "f", track = "a" }
        annotations = { "example.com/scrape" = "true" }
      }
      spec {
        # include rich_pod.tf
      }
    }
  }
}

resource "kubernetes_stateful_set_v1" "minimal" {
  metadata {
    name      = "minimal"
    namespace = var.space
    labels    = { team = "a" } # added later
  }
  spec {
    service_name = "a"
    replicas     = 2 # added later
    selector { match_labels = { app = "g" } }
    template {
      metadata { labels = { app = "g" } }
      spec {
        container {
          name  = "app"
          image = "app:1"
        }
      }
    }
  }
}

resource "kubernetes_stateful_set_v1" "rich" {
  metadata {
    name        = "rich"
    namespace   = var.space
    labels      = { team = "a", "app.kubernetes.io/name" = "rich" } # then { team = "b", tier = "c" }
    annotations = { "example.com/note" = "a" }                      # removed later
  }
  wait_for_rollout = false
  spec {
    service_name           = "a"
    replicas               = 0
    pod_management_policy  = "Parallel"
    revision_history_limit = 4
    min_ready_seconds      = 2 # since 2.38
    update_strategy {
      type = "RollingUpdate"
      rolling_update {
        partition = 1 # then 0
      }
    }
    persistent_volume_claim_retention_policy {
      when_deleted = "Delete" # then "Retain"
      when_scaled  = "Delete"
    }
    selector { match_labels = { app = "h" } }
    template {
      metadata {
        labels      = { app = "h", track = "a" }
        annotations = { "example.com/scrape" = "true" }
      }
      spec {
        # include rich_pod.tf
      }
    }
    volume_claim_template {
      metadata {
        name        = "data"
        labels      = { use = "data" }
        annotations = { note = "a" }
      }
      spec {
        access_modes       = ["ReadWriteOnce"]
        storage_class_name = "standard"
        resources { requests = { storage = "1024Mi" } }
      }
    }
    volume_claim_template {
      metadata {
        name      = "logs"
        namespace = var.space
      }
      spec {
        access_modes = ["ReadWriteOnce"]
        volume_mode  = "Block"
        resources { requests = { storage = "1Gi" } }
      }
    }
  }
  # As the guide advises for the way back.
  lifecycle { ignore_changes = [spec[0].volume_claim_template[0].metadata[0].namespace] }
}

resource "kubernetes_stateful_set_v1" "blank" {
  metadata {
    name        = "blank"
    namespace   = var.space
    labels      = { team = null, empty = "" } # then { team = "a", empty = null }
    annotations = {}
  }
  wait_for_rollout = false
  spec {
    service_name = ""
    replicas     = 0
    update_strategy { type = "OnDelete" }
    selector { match_labels = { app = "i" } }
    template {
      metadata { labels = { app = "i" } }
      spec {
        container {
          name  = "app"
          image = "app:1"
        }
      }
    }
    volume_claim_template {
      metadata {
        name   = "data"
        labels = {}
      }
      spec {
        access_modes       = ["ReadWriteOnce"]
        storage_class_name = ""
        volume_name        = ""
        resources {
          requests = { storage = "1Gi" }
          limits   = {}
        }
      }
    }
  }
}

resource "kubernetes_replication_controller_v1" "minimal" {
  metadata {
    name      = "minimal"
    namespace = var.space
    labels    = { team = "a" } # added later
  }
  spec {
    replicas = 2 # added later
    selector = { app = "j" }
    template {
      metadata { labels = { app = "j" } }
      spec {
        container {
          name  = "app"
          image = "app:1"
        }
      }
    }
  }
}

resource "kubernetes_replication_controller_v1" "rich" {
  metadata {
    name        = "rich"
    namespace   = var.space
    labels      = { team = "a", "app.kubernetes.io/name" = "rich" } # then { team = "b", tier = "c" }
    annotations = { "example.com/note" = "a" }                      # removed later
  }
  spec {
    replicas          = 0
    min_ready_seconds = 2 # then 3
    selector          = { app = "k" }
    template {
      metadata {
        labels      = { app = "k", track = "a" }
        annotations = { "example.com/scrape" = "true" }
      }
      spec {
        # include rich_pod.tf
      }
    }
  }
}

resource "kubernetes_pod_v1" "minimal" {
  metadata {
    name      = "minimal"
    namespace = var.space
    labels    = { team = "a" } # added later
  }
  spec {
    active_deadline_seconds = 9000 # added later
    container {
      name  = "app"
      image = "app:1"
    }
  }
}

resource "kubernetes_pod_v1" "rich" {
  metadata {
    name        = "rich"
    namespace   = var.space
    labels      = { team = "a", "app.kubernetes.io/name" = "rich" } # then { team = "b", tier = "c" }
    annotations = { "example.com/note" = "a" }                      # removed later
  }
  target_state = ["Pending", "Running"]
  spec {
    restart_policy          = "OnFailure"
    active_deadline_seconds = 9000
    node_name               = "testbed-node"
    # include rich_pod.tf
    # include storage_volumes.tf
  }
}

resource "kubernetes_pod_v1" "blank" {
  metadata {
    name        = "blank"
    namespace   = var.space
    labels      = { team = null, empty = "" } # then { team = "a", empty = null }
    annotations = {}
  }
  spec {
    # include blank_pod.tf
  }
}

resource "kubernetes_pod_v1" "host" {
  metadata {
    name      = "host"
    namespace = var.space
  }
  spec {
    host_network = true
    host_pid     = true
    host_ipc     = true
    dns_policy   = "ClusterFirstWithHostNet"
    container {
      name  = "app"
      image = "app:1" # then "app:2"
      port {
        container_port = 80
        host_port      = 80
      }
    }
  }
}

resource "kubernetes_pod_v1" "windows" {
  metadata {
    name      = "windows"
    namespace = var.space
  }
  spec {
    host_network = true
    security_context {
      windows_options {
        host_process              = true
        run_as_username           = "app"
        gmsa_credential_spec      = "{}"
        gmsa_credential_spec_name = "app"
      }
    }
    container {
      name  = "app"
      image = "app:1"
    }
  }
}

resource "kubernetes_job_v1" "minimal" {
  metadata {
    name      = "minimal"
    namespace = var.space
    labels    = { team = "a" } # added later
  }
  spec {
    template {
      metadata {}
      spec {
        container {
          name  = "app"
          image = "app:1"
        }
      }
    }
  }
}

resource "kubernetes_job_v1" "rich" {
  metadata {
    name        = "rich"
    namespace   = var.space
    labels      = { team = "a", "app.kubernetes.io/name" = "rich" } # then { team = "b", tier = "c" }
    annotations = { "example.com/note" = "a" }                      # removed later
  }
  wait_for_completion = false
  spec {
    active_deadline_seconds    = 9000 # then 8000
    backoff_limit              = 2
    completions                = 2
    parallelism                = 0
    completion_mode            = "Indexed"
    ttl_seconds_after_finished = 9000
    backoff_limit_per_index    = 1 # since 2.38
    max_failed_indexes         = 1 # since 2.38
    pod_failure_policy {           # since 2.38
      rule {
        action = "FailJob"
        on_exit_codes {
          container_name = "app"
          operator       = "In"
          values         = [1, 42]
        }
      }
      rule {
        action = "Ignore"
        on_pod_condition { type = "DisruptionTarget" }
      }
    }
    template {
      metadata {
        labels      = { app = "l", track = "a" }
        annotations = { "example.com/scrape" = "true" }
      }
      spec {
        restart_policy = "Never"
        # include rich_pod.tf
      }
    }
  }
}

resource "kubernetes_job_v1" "manual" {
  metadata {
    name      = "manual"
    namespace = var.space
  }
  spec {
    manual_selector = true
    backoff_limit   = 0
    selector { match_labels = { app = "m" } }
    template {
      metadata { labels = { app = "m" } }
      spec {
        container {
          name  = "app"
          image = "app:1"
        }
      }
    }
  }
}

resource "kubernetes_job_v1" "indexed" {
  metadata {
    name      = "indexed"
    namespace = var.space
  }
  spec {
    completion_mode = "Indexed"
    template {
      metadata {}
      spec {
        container {
          name  = "app"
          image = "app:1"
        }
      }
    }
  }
}

resource "kubernetes_cron_job_v1" "minimal" {
  metadata {
    name      = "minimal"
    namespace = var.space
    labels    = { team = "a" } # added later
  }
  spec {
    schedule = "0 0 30 2 *" # then "0 0 31 2 *"
    job_template {
      metadata {}
      spec {
        template {
          metadata {}
          spec {
            container {
              name  = "app"
              image = "app:1"
            }
          }
        }
      }
    }
  }
}

resource "kubernetes_cron_job_v1" "rich" {
  metadata {
    name        = "rich"
    namespace   = var.space
    labels      = { team = "a", "app.kubernetes.io/name" = "rich" } # then { team = "b", tier = "c" }
    annotations = { "example.com/note" = "a" }                      # removed later
  }
  spec {
    schedule                      = "@daily"
    timezone                      = "Etc/UTC" # removed later
    suspend                       = true
    concurrency_policy            = "Forbid" # then "Replace"
    starting_deadline_seconds     = 30       # removed later
    failed_jobs_history_limit     = 0
    successful_jobs_history_limit = 0 # then 5
    job_template {
      metadata {
        labels      = { team = "a" }
        annotations = { note = "a" }
      }
      spec {
        active_deadline_seconds    = 9000 # then 8000
        backoff_limit              = 2
        completions                = 2
        parallelism                = 0
        completion_mode            = "Indexed"
        ttl_seconds_after_finished = 9000
        backoff_limit_per_index    = 1 # since 2.38
        max_failed_indexes         = 1 # since 2.38
        pod_failure_policy {           # since 2.38
          rule {
            action = "FailJob"
            on_exit_codes {
              container_name = "app"
              operator       = "In"
              values         = [1, 42]
            }
          }
          rule {
            action = "Ignore"
            on_pod_condition { type = "DisruptionTarget" }
          }
        }
        template {
          metadata {
            labels      = { app = "n", track = "a" }
            annotations = { "example.com/scrape" = "true" }
          }
          spec {
            restart_policy = "Never"
            # include rich_pod.tf
          }
        }
      }
    }
  }
}

resource "kubernetes_cron_job_v1" "blank" {
  metadata {
    name        = "blank"
    namespace   = var.space
    labels      = { team = null, empty = "" } # then { team = "a", empty = null }
    annotations = {}
  }
  spec {
    schedule                  = "0 0 30 2 *"
    timezone                  = ""
    starting_deadline_seconds = 0
    job_template {
      metadata { labels = {} }
      spec {
        template {
          metadata {
            labels      = { app = "o", track = null }
            annotations = {}
          }
          spec {
            # include blank_pod.tf
          }
        }
      }
    }
  }
}

# Its blocks and values are not known until the first apply.
resource "kubernetes_deployment_v1" "late" {
  metadata {
    name      = kubernetes_config_map_v1.generated.id == "" ? "never" : "late"
    namespace = var.space
  }
  spec {
    replicas = kubernetes_config_map_v1.generated.id == "" ? 1 : 0
    selector { match_labels = { app = "p" } }
    template {
      metadata {
        labels      = { app = "p" }
        annotations = { mark = kubernetes_config_map_v1.generated.id == "" ? "never" : null }
      }
      spec {
        container {
          name              = "app"
          image             = "app:1"
          image_pull_policy = kubernetes_config_map_v1.generated.id == "" ? "Never" : null
          dynamic "port" {
            for_each = kubernetes_config_map_v1.generated.id == "" ? [] : [80, 81]
            content { container_port = port.value }
          }
          dynamic "resources" {
            for_each = kubernetes_config_map_v1.generated.id == "" ? [1] : []
            content { limits = { cpu = 1 } }
          }
        }
      }
    }
  }
}

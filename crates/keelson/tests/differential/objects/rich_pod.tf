# The body of a pod spec, with every block.
automount_service_account_token  = false # then true
enable_service_links             = false
share_process_namespace          = true # removed later
dns_policy                       = "None"
hostname                         = "quay"
subdomain                        = "harbour"                        # removed later
node_selector                    = { "kubernetes.io/os" = "linux" } # then { "kubernetes.io/arch" = "amd64" }
priority_class_name              = "system-cluster-critical"
runtime_class_name               = "fixture"
scheduler_name                   = "other"
service_account_name             = "default"
termination_grace_period_seconds = 0 # then 5
os { name = "linux" }
image_pull_secrets { name = "registry" }
image_pull_secrets { name = "mirror" } # added later
readiness_gate { condition_type = "example.com/moored" }
host_aliases {
  ip        = "192.0.2.7"
  hostnames = ["b.example.com", "a.example.com"]
}
dns_config {
  nameservers = ["192.0.2.53"]
  searches    = ["example.com"]
  option {
    name  = "ndots"
    value = 2 # then 3
  }
  option { name = "edns0" }
}
security_context {
  fs_group               = 2000
  fs_group_change_policy = "OnRootMismatch"
  run_as_group           = 0
  run_as_user            = 1000 # then 1001
  run_as_non_root        = true
  supplemental_groups    = [30, 4, 100]
  se_linux_options {
    level = "s0:c1"
    role  = "r"
    type  = "t"
    user  = "u"
  }
  seccomp_profile {
    type              = "Localhost"
    localhost_profile = "pod.json"
  }
  sysctl {
    name  = "kernel.shm_rmid_forced"
    value = "0"
  }
}
toleration {
  key                = "tide"
  value              = "low"
  effect             = "NoExecute"
  toleration_seconds = 0 # then 60
}
toleration { # removed later
  operator = "Exists"
  effect   = "NoSchedule"
}
topology_spread_constraint {
  topology_key         = "zone"
  max_skew             = 2
  when_unsatisfiable   = "DoNotSchedule"
  min_domains          = 2         # since 2.38
  match_label_keys     = ["track"] # since 2.38
  node_affinity_policy = "Ignore"  # since 2.38
  node_taints_policy   = "Honor"   # since 2.38
  label_selector { match_labels = { app = "rich" } }
}
topology_spread_constraint {
  topology_key = "rack"
  label_selector {}
}
affinity {
  node_affinity {
    required_during_scheduling_ignored_during_execution {
      node_selector_term {
        match_expressions {
          key      = "kubernetes.io/os"
          operator = "In"
          values   = ["linux", "bsd", "plan9"]
        }
        match_fields {
          key      = "metadata.name"
          operator = "NotIn"
          values   = ["other"]
        }
      }
    }
    preferred_during_scheduling_ignored_during_execution {
      weight = 1 # then 2
      preference {
        match_expressions {
          key      = "ssd"
          operator = "Exists"
        }
      }
    }
  }
  pod_affinity { # removed later
    required_during_scheduling_ignored_during_execution {
      topology_key = "zone"
      namespaces   = ["b", "a"]
      label_selector { match_labels = { app = "cache" } }
      namespace_selector {} # since 2.38
    }
    preferred_during_scheduling_ignored_during_execution {
      weight = 50
      pod_affinity_term {
        topology_key = "rack"
        namespace_selector { match_labels = { team = "a" } } # since 2.38
      }
    }
  }
  pod_anti_affinity {
    required_during_scheduling_ignored_during_execution {
      topology_key = "kubernetes.io/hostname"
      label_selector {
        match_expressions {
          key      = "app"
          operator = "In"
          values   = ["db"]
        }
      }
    }
    preferred_during_scheduling_ignored_during_execution {
      weight = 100
      pod_affinity_term {
        topology_key = "zone"
        label_selector {}
      }
    }
  }
}
init_container {
  name    = "prepare"
  image   = "prepare"
  command = ["sh", "-c", "true"]
  env {
    name  = "STEP"
    value = "1" # then "2"
  }
  volume_mount {
    name       = "empty"
    mount_path = "/work"
  }
  security_context {
    privileged = true
    seccomp_profile {}
  }
}
init_container { # since 3.1
  name           = "sidecar"
  image          = "proxy:1"
  restart_policy = "Always"
  startup_probe {
    tcp_socket { port = 15000 }
  }
}
container {
  name                       = "app"
  image                      = "app:1" # then "app:2"
  image_pull_policy          = "Never"
  command                    = ["/app"]
  args                       = ["--port", "80", "--port"] # then ["--quiet"]
  working_dir                = "/srv"                     # removed later
  stdin                      = true
  stdin_once                 = true
  tty                        = true
  termination_message_path   = "/tmp/end"
  termination_message_policy = "FallbackToLogsOnError"
  env { # added later
    name  = "FIRST"
    value = "1"
  }
  env {
    name  = "TWICE"
    value = "a"
  }
  env {
    name  = "TWICE"
    value = "b" # then "c"
  }
  env { name = "EMPTY" }
  env { # removed later
    name = "SETTING"
    value_from {
      config_map_key_ref {
        name     = "settings"
        key      = "a"
        optional = true
      }
    }
  }
  env {
    name = "PASSWORD"
    value_from {
      secret_key_ref {
        name = "passwords"
        key  = "a"
      }
    }
  }
  env {
    name = "POD"
    value_from {
      field_ref { field_path = "metadata.name" }
    }
  }
  env {
    name = "MEMORY"
    value_from {
      resource_field_ref {
        container_name = "app"
        resource       = "limits.memory"
        divisor        = "1Mi"
      }
    }
  }
  env {
    name = "CPU"
    value_from {
      resource_field_ref { resource = "limits.cpu" }
    }
  }
  env_from {
    prefix = "APP_"
    config_map_ref { name = "settings" }
  }
  env_from {
    secret_ref {
      name     = "passwords"
      optional = true
    }
  }
  port {
    name           = "http"
    container_port = 80 # then 8080
  }
  port {
    container_port = 53
    protocol       = "UDP"
    host_port      = 5353
    host_ip        = "192.0.2.1"
  }
  port { container_port = 53 }
  resources {
    limits   = { cpu = "0.5", memory = "1024Mi", "example.com/gpu" = 1 } # then { cpu = "1", memory = "1024Mi" }
    requests = { cpu = "250m", memory = "1e6" }
  }
  liveness_probe {
    initial_delay_seconds = 3 # removed later
    period_seconds        = 4
    timeout_seconds       = 2
    failure_threshold     = 5
    http_get {
      host   = "localhost"
      path   = "/live"
      port   = "http"
      scheme = "HTTPS"
      http_header {
        name  = "X-Probe"
        value = "live"
      }
    }
  }
  readiness_probe {
    success_threshold = 2
    grpc {
      port    = 9000
      service = "ready"
    }
  }
  startup_probe { # removed later
    exec { command = ["true"] }
  }
  lifecycle {
    post_start {
      exec { command = ["warm"] }
    }
    pre_stop {
      http_get {
        port = 80
        path = "/quit"
      }
    }
  }
  security_context {
    allow_privilege_escalation = false
    read_only_root_filesystem  = true # removed later
    run_as_user                = 0
    run_as_group               = 5
    run_as_non_root            = false
    capabilities {
      add  = ["NET_BIND_SERVICE"]
      drop = ["ALL"]
    }
    se_linux_options { level = "s0" }
    seccomp_profile { type = "RuntimeDefault" }
  }
  volume_mount {
    name       = "settings"
    mount_path = "/etc/app"
    sub_path   = "app"
    read_only  = true
  }
  volume_mount {
    name              = "empty"
    mount_path        = "/logs"
    sub_path_expr     = "$(POD)" # since 2.38
    mount_propagation = "HostToContainer"
  }
  volume_device { # since 2.38
    name        = "claim"
    device_path = "/dev/xvda"
  }
}
container {
  name  = "helper"
  image = "helper:latest"
  resources { limits = { memory = "64Mi" } }
  liveness_probe {
    http_get { port = 81 }
  }
  readiness_probe {
    tcp_socket { port = "81" }
  }
  startup_probe {
    grpc { port = 82 }
  }
  lifecycle {
    pre_stop {
      tcp_socket { port = 81 }
    }
  }
  security_context { run_as_user = 7 }
}
volume {
  name = "settings"
  config_map {
    name         = "settings"
    default_mode = "0440" # then "0400"
    optional     = true
    items {
      key  = "a"
      path = "a/b"
      mode = "0600"
    }
  }
}
volume {
  name = "plain-settings"
  config_map { name = "settings" }
}
volume {
  name = "passwords"
  secret {
    secret_name  = "passwords"
    default_mode = "0400"
    items {
      key  = "a"
      path = "a"
    }
  }
}
volume {
  name = "empty"
  empty_dir {}
}
volume {
  name = "memory"
  empty_dir {
    medium     = "Memory"
    size_limit = "1024Mi" # then "2Gi"
  }
}
volume {
  name = "claim"
  persistent_volume_claim {
    claim_name = "data"
    read_only  = true
  }
}
volume {
  name = "downward"
  downward_api {
    default_mode = "0444"
    items {
      path = "labels"
      mode = "0400"
      field_ref { field_path = "metadata.labels" }
    }
  }
}
volume {
  name = "projected"
  projected {
    default_mode = "0440"
    sources {
      secret {
        name     = "passwords"
        optional = true
        items {
          key  = "a"
          path = "p"
          mode = "0400"
        }
      }
    }
    sources {
      config_map {
        name     = "settings"
        optional = true
        items {
          key  = "a"
          path = "s"
        }
      }
    }
    sources {
      downward_api {
        items {
          path = "name"
          field_ref { field_path = "metadata.name" }
        }
        items {
          path = "cpu"
          resource_field_ref {
            container_name = "app"
            resource       = "limits.cpu"
            divisor        = "1m"
          }
        }
      }
    }
    sources {
      service_account_token {
        path               = "token"
        audience           = "vault"
        expiration_seconds = 600 # removed later
      }
    }
  }
}
volume {
  name = "ephemeral"
  ephemeral {
    volume_claim_template {
      metadata {
        labels      = { use = "scratch" }
        annotations = { note = "a" }
      }
      spec {
        access_modes       = ["ReadWriteOnce"]
        storage_class_name = "none"
        volume_mode        = "Filesystem"
        resources {
          requests = { storage = "1Gi" }
          limits   = { storage = "2Gi" }
        }
        selector { match_labels = { tier = "fast" } }
      }
    }
  }
}
volume {
  name = "csi"
  csi {
    driver            = "csi.example.com"
    fs_type           = "xfs"
    read_only         = true
    volume_attributes = { a = "b" }
    node_publish_secret_ref { name = "passwords" }
  }
}
volume {
  name = "plain-csi"
  csi { driver = "csi.example.com" }
}
volume { # removed later
  name = "git"
  git_repo {
    repository = "https://example.com/a.git"
    revision   = "main"
    directory  = "a"
  }
}

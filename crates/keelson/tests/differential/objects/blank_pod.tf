# The body of a pod spec as a module writes it, with an empty value for each setting that its caller does not use.
hostname                        = ""
subdomain                       = ""
node_name                       = ""
node_selector                   = {}
priority_class_name             = ""
runtime_class_name              = ""
scheduler_name                  = ""
service_account_name            = ""
host_network                    = false
automount_service_account_token = null
dynamic "image_pull_secrets" {
  for_each = []
  content { name = image_pull_secrets.value }
}
toleration {
  key                = ""
  operator           = "Exists"
  value              = ""
  toleration_seconds = ""
}
container {
  name                     = "app"
  image                    = "app:1" # then "app:2"
  image_pull_policy        = ""
  command                  = []
  args                     = ["", "a"]
  working_dir              = ""
  termination_message_path = ""
  dynamic "env" {
    for_each = { A = "", B = null, C = 1 }
    content {
      name  = env.key
      value = env.value
    }
  }
  env {
    name  = "POD"
    value = ""
    value_from {
      field_ref {
        api_version = ""
        field_path  = "metadata.name"
      }
    }
  }
  env_from {
    prefix = ""
    secret_ref {
      name     = "passwords"
      optional = false
    }
  }
  port {
    container_port = 80
    host_ip        = ""
  }
  resources {
    limits   = {}
    requests = { cpu = "100m", memory = null }
  }
  liveness_probe {
    initial_delay_seconds = 0
    http_get {
      host = ""
      path = ""
      port = 80
    }
  }
  security_context {
    run_as_user  = ""
    run_as_group = ""
    capabilities {
      add  = []
      drop = []
    }
  }
  volume_mount {
    name       = "settings"
    mount_path = "/a"
    sub_path   = ""
  }
}
container {
  name  = "helper"
  image = "helper:1"
  resources {}
  lifecycle {}
  security_context {}
}
volume {
  name = "settings"
  config_map {
    name     = "settings"
    optional = false
  }
}
volume {
  name = "empty"
  empty_dir {
    medium = ""
  }
}
volume {
  name = "host"
  host_path {
    path = "/tmp"
    type = ""
  }
}
security_context {
  fs_group            = ""
  run_as_user         = ""
  supplemental_groups = []
}
affinity {}
dns_config {}
volume {
  name = "projected"
  projected {
    sources {
      config_map { name = "settings" }
      secret { name = "passwords" }
    }
  }
}

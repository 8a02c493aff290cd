variable "edition" {}
variable "volume" {}

locals {
  labels = { app = "kinds" }
}

resource "kubernetes_namespace_v1" "it" {
  metadata {
    name   = "${var.namespace}-too"
    labels = { edition = var.edition }
  }
}

resource "kubernetes_config_map_v1" "it" {
  metadata {
    name      = "it"
    namespace = var.namespace
  }
  data        = { edition = var.edition, empty = "" }
  binary_data = { bytes = "/w==" }
}

resource "kubernetes_secret_v1" "it" {
  metadata {
    name      = "it"
    namespace = var.namespace
  }
  data        = { edition = "secret-${var.edition}" }
  binary_data = { bytes = "/w==" }
}

resource "kubernetes_service_v1" "it" {
  metadata {
    name      = "it"
    namespace = var.namespace
  }
  spec {
    type     = "LoadBalancer"
    selector = local.labels
    port {
      port        = 80 + var.edition
      target_port = "web"
    }
  }
}

resource "kubernetes_persistent_volume_v1" "it" {
  metadata {
    name = var.volume
  }
  spec {
    capacity           = { storage = "${var.edition * 1024}Mi" }
    access_modes       = ["ReadWriteOnce", "ReadOnlyMany"]
    storage_class_name = var.volume
    persistent_volume_source {
      nfs {
        server = "nfs.invalid"
        path   = "/exports"
      }
    }
  }
}

resource "kubernetes_persistent_volume_claim_v1" "it" {
  metadata {
    name        = "it"
    namespace   = var.namespace
    annotations = { edition = var.edition }
  }
  spec {
    access_modes = ["ReadWriteOnce"]
    resources {
      requests = { storage = "0.5Gi" }
    }
  }
}

resource "kubernetes_deployment_v1" "it" {
  metadata {
    name      = "it"
    namespace = var.namespace
  }
  spec {
    selector {
      match_labels = local.labels
    }
    template {
      metadata {
        labels = local.labels
      }
      spec {
        security_context {}
        container {
          name  = "app"
          image = "app:${var.edition}"
          args  = ["--flag", ""]
          resources {
            limits = { cpu = "0.5" }
          }
          liveness_probe {
            http_get {
              port = 8080
            }
          }
          env {
            name = "CPUS"
            value_from {
              resource_field_ref {
                resource = "limits.cpu"
              }
            }
          }
        }
        volume {
          name = "scratch"
          empty_dir {}
        }
        volume {
          name = "settings"
          projected {
            default_mode = "0440"
            sources {
              config_map {
                name = "it"
              }
              secret {
                name = "it"
              }
            }
          }
        }
      }
    }
  }
}

resource "kubernetes_stateful_set_v1" "it" {
  metadata {
    name      = "it"
    namespace = var.namespace
  }
  spec {
    service_name = "it"
    selector {
      match_labels = { app = "set" }
    }
    template {
      metadata {
        labels = { app = "set" }
      }
      spec {
        container {
          name  = "app"
          image = "app:${var.edition}"
        }
      }
    }
    volume_claim_template {
      metadata {
        name = "data"
      }
      spec {
        access_modes = ["ReadWriteOnce"]
        resources {
          requests = { storage = "1Gi" }
        }
      }
    }
  }
}

resource "kubernetes_daemon_set_v1" "it" {
  metadata {
    name      = "it"
    namespace = var.namespace
  }
  spec {
    selector {
      match_labels = { app = "daemon" }
    }
    template {
      metadata {
        labels = { app = "daemon" }
      }
      spec {
        container {
          name  = "app"
          image = "app:${var.edition}"
        }
      }
    }
  }
}

resource "kubernetes_job_v1" "it" {
  metadata {
    name      = "it"
    namespace = var.namespace
  }
  spec {
    backoff_limit = var.edition
    template {
      metadata {
        labels = { app = "job" }
      }
      spec {
        container {
          name  = "app"
          image = "app:1"
        }
      }
    }
  }
}

resource "kubernetes_cron_job_v1" "it" {
  metadata {
    name      = "it"
    namespace = var.namespace
  }
  spec {
    schedule = "0 0 30 2 *"
    job_template {
      metadata {}
      spec {
        completions = var.edition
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

data "kubernetes_namespace_v1" "it" {
  metadata {
    name = kubernetes_namespace_v1.it.id
  }
}

data "kubernetes_secret_v1" "it" {
  metadata {
    name      = kubernetes_secret_v1.it.metadata[0].name
    namespace = var.namespace
  }
}

data "kubernetes_config_map_v1" "it" {
  metadata {
    name      = kubernetes_config_map_v1.it.metadata[0].name
    namespace = var.namespace
  }
}

data "kubernetes_service_v1" "it" {
  metadata {
    name      = kubernetes_service_v1.it.metadata[0].name
    namespace = var.namespace
  }
}

data "kubernetes_service_v1" "missing" {
  metadata {
    name = "missing"
  }
}

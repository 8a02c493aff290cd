terraform {
  required_providers {
    kubernetes = { source = "hashicorp/kubernetes" }
  }
}

variable "replicas" {
  type    = number
  default = 2
}

locals {
  namespace = kubernetes_namespace_v1.shop.metadata[0].name
  labels    = { app = "storefront" }
}

resource "kubernetes_namespace_v1" "shop" {
  metadata {
    name = "shop"
  }
}

resource "kubernetes_config_map_v1" "settings" {
  metadata {
    name      = "settings"
    namespace = local.namespace
  }
  data = {
    CURRENCY  = "EUR"
    LOG_LEVEL = "info"
  }
}

resource "kubernetes_secret_v1" "database" {
  metadata {
    name      = "database"
    namespace = local.namespace
  }
  data = { DATABASE_PASSWORD = "only-for-the-demo" }
}

resource "kubernetes_deployment_v1" "storefront" {
  metadata {
    name      = "storefront"
    namespace = local.namespace
  }
  spec {
    replicas = var.replicas
    selector {
      match_labels = local.labels
    }
    template {
      metadata {
        labels = local.labels
      }
      spec {
        container {
          name  = "storefront"
          image = "storefront:1.4.2"
          port {
            name           = "http"
            container_port = 8080
          }
          env_from {
            config_map_ref {
              name = kubernetes_config_map_v1.settings.metadata[0].name
            }
          }
          env_from {
            secret_ref {
              name = kubernetes_secret_v1.database.metadata[0].name
            }
          }
          resources {
            # The server stores these as 250m and 512Mi, which is not drift.
            requests = { cpu = "0.25", memory = "0.5Gi" }
          }
          readiness_probe {
            http_get {
              path = "/healthz"
              port = "http"
            }
          }
        }
      }
    }
  }
}

resource "kubernetes_service_v1" "storefront" {
  metadata {
    name      = "storefront"
    namespace = local.namespace
  }
  spec {
    type     = "LoadBalancer"
    selector = local.labels
    port {
      port        = 80
      target_port = "http"
    }
  }
}

resource "kubernetes_cron_job_v1" "expire_carts" {
  metadata {
    name      = "expire-carts"
    namespace = local.namespace
  }
  spec {
    schedule = "30 3 * * *"
    job_template {
      metadata {}
      spec {
        template {
          metadata {}
          spec {
            restart_policy = "OnFailure"
            container {
              name  = "expire-carts"
              image = "storefront:1.4.2"
              args  = ["expire-carts", "--older-than=30d"]
            }
          }
        }
      }
    }
  }
}

resource "kubernetes_manifest" "only_http" {
  manifest = {
    apiVersion = "networking.k8s.io/v1"
    kind       = "NetworkPolicy"
    metadata   = { name = "only-http", namespace = local.namespace }
    spec = {
      podSelector = { matchLabels = local.labels }
      ingress     = [{ ports = [{ port = "http" }] }]
    }
  }
}

output "address" {
  value = kubernetes_service_v1.storefront.status[0].load_balancer[0].ingress[0].ip
}

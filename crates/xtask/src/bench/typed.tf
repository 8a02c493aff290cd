variable "objects" {}

resource "kubernetes_config_map_v1" "it" {
  count = var.objects / 4
  metadata {
    name      = "settings-${count.index}"
    namespace = var.namespace
  }
  data = { mode = "fast", index = count.index }
}

resource "kubernetes_secret_v1" "it" {
  count = var.objects / 4
  metadata {
    name      = "secret-${count.index}"
    namespace = var.namespace
  }
  data = { password = "password-${count.index}" }
}

resource "kubernetes_service_v1" "it" {
  count = var.objects / 4
  metadata {
    name      = "app-${count.index}"
    namespace = var.namespace
  }
  spec {
    selector = { app = "app-${count.index}" }
    port {
      port        = 80
      target_port = 8080
    }
  }
}

resource "kubernetes_deployment_v1" "it" {
  count = var.objects / 4
  metadata {
    name      = "app-${count.index}"
    namespace = var.namespace
  }
  spec {
    replicas = 1
    selector {
      match_labels = { app = "app-${count.index}" }
    }
    template {
      metadata {
        labels = { app = "app-${count.index}" }
      }
      spec {
        container {
          name  = "app"
          image = "app:1"
          port {
            container_port = 8080
          }
        }
      }
    }
  }
}

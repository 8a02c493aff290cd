# Services and what leads to them.
resource "kubernetes_service_v1" "minimal" {
  metadata {
    name      = "minimal"
    namespace = var.space
    labels    = { team = "a" } # added later
  }
  spec {
    port { port = 80 }
  }
}

resource "kubernetes_service_v1" "rich" {
  metadata {
    name        = "rich"
    namespace   = var.space
    labels      = { team = "a", "app.kubernetes.io/name" = "rich" } # then { team = "b", tier = "c" }
    annotations = { "example.com/note" = "a" }                      # removed later
  }
  spec {
    type                        = "LoadBalancer"
    selector                    = { app = "x" }              # then { app = "y" }
    external_ips                = ["192.0.2.9", "192.0.2.8"] # removed later
    external_traffic_policy     = "Local"
    internal_traffic_policy     = "Local"
    ip_families                 = ["IPv4"]
    ip_family_policy            = "PreferDualStack"
    load_balancer_ip            = "192.0.2.10"
    load_balancer_source_ranges = ["192.0.2.0/24", "198.51.100.0/24"] # then ["192.0.2.0/25"]
    publish_not_ready_addresses = true                                # removed later
    session_affinity            = "ClientIP"
    session_affinity_config {
      client_ip {
        timeout_seconds = 60 # then 90
      }
    }
    port {
      name         = "http"
      port         = 80 # then 8080
      target_port  = "web"
      app_protocol = "http"
    }
    port {
      name        = "dns"
      port        = 53
      target_port = 5353
      protocol    = "UDP"
    }
    port { # added later
      name = "https"
      port = 443
    }
  }
}

resource "kubernetes_service_v1" "blank" {
  metadata {
    name        = "blank"
    namespace   = var.space
    labels      = { team = null, empty = "" } # then { team = "a", empty = null }
    annotations = {}
  }
  spec {
    selector                    = {}
    cluster_ips                 = []
    external_ips                = []
    external_name               = ""
    load_balancer_source_ranges = []
    ip_families                 = []
    port {
      name         = ""
      port         = 80
      target_port  = ""
      node_port    = 0
      app_protocol = ""
    }
  }
}

resource "kubernetes_service_v1" "headless" {
  metadata {
    name      = "headless"
    namespace = var.space
  }
  spec {
    cluster_ip = "None"
    selector   = { app = "x" }
  }
}

resource "kubernetes_service_v1" "external" {
  metadata {
    name      = "external"
    namespace = var.space
  }
  spec {
    type          = "ExternalName"
    external_name = "a.example.com" # then "b.example.com"
  }
}

resource "kubernetes_service_v1" "node_port" {
  metadata {
    name      = "node-port"
    namespace = var.space
  }
  spec {
    type             = "NodePort" # then "ClusterIP"
    session_affinity = "ClientIP" # removed later
    port {
      port = 80 # then 81
    }
  }
}

resource "kubernetes_service_v1" "classed" {
  metadata {
    name        = "classed"
    namespace   = var.space
    annotations = { "testbed.example.com/hold" = "yes" }
  }
  wait_for_load_balancer = false
  spec {
    type                              = "LoadBalancer"
    load_balancer_class               = "example.com/own"
    allocate_load_balancer_node_ports = false
    port { port = 80 }
  }
}

resource "kubernetes_endpoints_v1" "minimal" {
  metadata {
    name      = "minimal-by-hand"
    namespace = var.space
    labels    = { team = "a" } # added later
  }
}

resource "kubernetes_endpoints_v1" "rich" {
  metadata {
    name        = "rich-by-hand"
    namespace   = var.space
    labels      = { team = "a", "app.kubernetes.io/name" = "rich" } # then { team = "b", tier = "c" }
    annotations = { "example.com/note" = "a" }                      # removed later
  }
  subset {
    address {
      ip        = "192.0.2.2"
      hostname  = "a"
      node_name = "a"
    }
    address {
      ip = "192.0.2.1" # then "192.0.2.4"
    }
    not_ready_address { ip = "192.0.2.3" }
    port {
      name = "http"
      port = 80
    }
    port {
      name     = "dns"
      port     = 53
      protocol = "UDP"
    }
  }
  subset { # removed later
    address { ip = "192.0.2.5" }
    port { port = 81 }
  }
}

resource "kubernetes_endpoint_slice_v1" "minimal" {
  metadata {
    name      = "minimal"
    namespace = var.space
    labels    = { team = "a" } # added later
  }
  address_type = "IPv4"
  endpoint { addresses = ["192.0.2.1"] }
  port {
    port         = 80
    app_protocol = "http"
  }
}

resource "kubernetes_endpoint_slice_v1" "rich" {
  metadata {
    name        = "rich"
    namespace   = var.space
    labels      = { team = "a", "app.kubernetes.io/name" = "rich" } # then { team = "b", tier = "c" }
    annotations = { "example.com/note" = "a" }                      # removed later
  }
  address_type = "IPv6"
  endpoint {
    addresses = ["2001:db8::1"] # then ["2001:db8::3"]
    hostname  = "a"
    node_name = "a"
    zone      = "a"
    condition {
      ready       = true
      serving     = true
      terminating = false
    }
    target_ref {
      name             = "a"
      namespace        = "b"
      field_path       = "c"
      resource_version = "1"
      uid              = "d"
    }
  }
  endpoint {
    addresses = ["2001:db8::2"]
    condition { ready = false }
    target_ref { name = "b" }
  }
  port {
    name         = "http"
    port         = 80 # then 81
    protocol     = "TCP"
    app_protocol = "http"
  }
}

resource "kubernetes_ingress_v1" "minimal" {
  metadata {
    name        = "minimal"
    namespace   = var.space
    annotations = { "testbed.example.com/hold" = "yes" }
    labels      = { team = "a" } # added later
  }
  spec {
    default_backend {
      service {
        name = "a"
        port { number = 80 }
      }
    }
  }
}

resource "kubernetes_ingress_v1" "rich" {
  metadata {
    name        = "rich"
    namespace   = var.space
    labels      = { team = "a", "app.kubernetes.io/name" = "rich" } # then { team = "b", tier = "c" }
    annotations = { "example.com/note" = "a" }                      # removed later
  }
  wait_for_load_balancer = true
  spec {
    ingress_class_name = "a" # then "b"
    default_backend {        # removed later
      resource {
        api_group = "example.com"
        kind      = "Bucket"
        name      = "a"
      }
    }
    rule {
      host = "a.example.com"
      http {
        path {
          path      = "/a"
          path_type = "Prefix" # then "Exact"
          backend {
            service {
              name = "a"
              port { name = "http" }
            }
          }
        }
        path {
          backend {
            service {
              name = "a"
              port { number = 80 }
            }
          }
        }
      }
    }
    rule { host = "*.example.com" } # removed later
    tls {
      hosts       = ["a.example.com"]
      secret_name = "a"
    }
  }
}

resource "kubernetes_ingress_v1" "blank" {
  metadata {
    name        = "blank"
    namespace   = var.space
    labels      = { team = null, empty = "" } # then { team = "a", empty = null }
    annotations = { "testbed.example.com/hold" = "yes" }
  }
  spec {
    ingress_class_name = ""
    rule {
      host = ""
      http {
        path {
          path = ""
          backend {
            service {
              name = "a"
              port {
                name   = ""
                number = 80
              }
            }
          }
        }
      }
    }
    tls {
      hosts       = []
      secret_name = "a"
    }
  }
}

resource "kubernetes_ingress_class_v1" "minimal" {
  metadata {
    name   = "${var.space}-minimal"
    labels = { team = "a" } # added later
  }
  spec { controller = "example.com/a" }
}

resource "kubernetes_ingress_class_v1" "rich" {
  metadata {
    name        = "${var.space}-rich"
    labels      = { team = "a", "app.kubernetes.io/name" = "rich" } # then { team = "b", tier = "c" }
    annotations = { "example.com/note" = "a" }                      # removed later
  }
  spec {
    controller = "example.com/a"
    parameters {
      api_group = "example.com"
      kind      = "Settings"
      name      = "a" # then "b"
      scope     = "Namespace"
      namespace = "a"
    }
  }
}

resource "kubernetes_ingress_class_v1" "blank" {
  metadata {
    name        = "${var.space}-blank"
    labels      = { team = null, empty = "" } # then { team = "a", empty = null }
    annotations = {}
  }
  spec {
    controller = "example.com/a"
    parameters {
      kind      = "Settings"
      name      = "a"
      namespace = ""
    }
  }
}

resource "kubernetes_network_policy_v1" "minimal" {
  metadata {
    name      = "minimal"
    namespace = var.space
    labels    = { team = "a" } # added later
  }
  spec {
    policy_types = ["Ingress"]
    pod_selector {}
  }
}

resource "kubernetes_network_policy_v1" "rich" {
  metadata {
    name        = "rich"
    namespace   = var.space
    labels      = { team = "a", "app.kubernetes.io/name" = "rich" } # then { team = "b", tier = "c" }
    annotations = { "example.com/note" = "a" }                      # removed later
  }
  spec {
    policy_types = ["Ingress", "Egress"]
    pod_selector {
      match_expressions {
        key      = "app"
        operator = "In"
        values   = ["b", "a"]
      }
    }
    ingress {
      ports {
        port = "http" # then 80
      }
      ports {
        port     = 8000
        end_port = 8100 # since 2.38
        protocol = "UDP"
      }
      from {
        ip_block {
          cidr   = "192.0.2.0/24"
          except = ["192.0.2.0/28"] # removed later
        }
      }
      from {
        namespace_selector {}
        pod_selector { match_labels = { app = "a" } }
      }
    }
    egress { # removed later
      to {
        namespace_selector { match_labels = { team = "a" } }
      }
    }
    egress {
      ports { protocol = "TCP" }
      to {
        pod_selector {}
      }
    }
  }
}

resource "kubernetes_network_policy_v1" "blank" {
  metadata {
    name        = "blank"
    namespace   = var.space
    labels      = { team = null, empty = "" } # then { team = "a", empty = null }
    annotations = {}
  }
  spec {
    policy_types = ["Ingress", "Egress"]
    pod_selector { match_labels = {} }
    ingress {}
    egress {
      ports { port = "" }
      to {
        ip_block {
          cidr   = "0.0.0.0/0"
          except = []
        }
      }
    }
  }
}

resource "kubernetes_service_v1" "zero" {
  metadata {
    name      = "zero"
    namespace = var.space
  }
  spec {
    port {
      port        = 80
      target_port = 0
    }
  }
}

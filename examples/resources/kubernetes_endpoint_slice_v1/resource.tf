resource "kubernetes_endpoint_slice_v1" "database" {
  metadata {
    name      = "database-1"
    namespace = "shop"
    labels    = { "kubernetes.io/service-name" = "database" }
  }

  address_type = "IPv4"

  endpoint {
    addresses = ["192.0.2.10"]
  }

  port {
    name = "postgres"
    port = 5432
  }
}

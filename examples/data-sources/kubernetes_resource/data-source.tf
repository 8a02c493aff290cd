# An operator creates this Service, so wait until it exists and has an address.
data "kubernetes_resource" "gateway" {
  api_version = "v1"
  kind        = "Service"

  metadata {
    name      = "gateway"
    namespace = "edge"
  }

  wait {
    fields = { "status.loadBalancer.ingress[0].ip" = "*" }
  }

  timeouts {
    read = "5m"
  }
}

output "gateway_address" {
  value = data.kubernetes_resource.gateway.object.status.loadBalancer.ingress[0].ip
}

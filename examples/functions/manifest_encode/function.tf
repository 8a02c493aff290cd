# A module can call a provider's functions only if it declares that provider.
terraform {
  required_providers {
    kubernetes = { source = "hashicorp/kubernetes" }
  }
}

output "yaml" {
  value = provider::kubernetes::manifest_encode({
    apiVersion = "v1"
    kind       = "ConfigMap"
    metadata   = { name = "settings" }
    data       = { tide = "low" }
  })
}

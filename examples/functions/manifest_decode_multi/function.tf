# A module can call a provider's functions only if it declares that provider.
terraform {
  required_providers {
    kubernetes = { source = "hashicorp/kubernetes" }
  }
}

locals {
  manifests = provider::kubernetes::manifest_decode_multi(<<-YAML
    apiVersion: v1
    kind: Namespace
    metadata:
      name: shop
    ---
    apiVersion: v1
    kind: Namespace
    metadata:
      name: warehouse
  YAML
  )
}

# Keyed by kind and name, so that adding a document leaves the others alone.
resource "kubernetes_manifest" "all" {
  for_each = { for manifest in local.manifests : "${manifest.kind}/${manifest.metadata.name}" => manifest }
  manifest = each.value
}

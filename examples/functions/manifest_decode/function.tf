# A module can call a provider's functions only if it declares that provider.
terraform {
  required_providers {
    kubernetes = { source = "hashicorp/kubernetes" }
  }
}

resource "kubernetes_manifest" "settings" {
  manifest = provider::kubernetes::manifest_decode(<<-YAML
    apiVersion: v1
    kind: ConfigMap
    metadata:
      name: settings
      namespace: default
    data:
      tide: low
  YAML
  )
}

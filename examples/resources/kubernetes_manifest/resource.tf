resource "kubernetes_manifest" "certificate" {
  manifest = {
    apiVersion = "cert-manager.io/v1"
    kind       = "Certificate"
    metadata   = { name = "shop", namespace = "shop" }
    spec = {
      secretName = "shop-tls"
      dnsNames   = ["shop.example.com"]
      issuerRef  = { kind = "ClusterIssuer", name = "public" }
    }
  }

  wait {
    condition {
      type   = "Ready"
      status = "True"
    }
  }
}

variable "password" {
  type      = string
  ephemeral = true
}

# The password reaches the cluster, but neither the plan nor the state.
resource "kubernetes_manifest" "login" {
  manifest = {
    apiVersion = "v1"
    kind       = "Secret"
    metadata   = { name = "database", namespace = "shop" }
    stringData = { user = "shop" }
  }

  manifest_wo          = { stringData = { password = var.password } }
  manifest_wo_revision = 1
}

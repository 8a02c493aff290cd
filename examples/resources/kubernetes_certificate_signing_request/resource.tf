# This type cannot make new requests. Rename it, and the certificate stays in state.
moved {
  from = kubernetes_certificate_signing_request.auditor
  to   = kubernetes_certificate_signing_request_v1.auditor
}

variable "request_pem" {
  type = string
}

resource "kubernetes_certificate_signing_request_v1" "auditor" {
  metadata {
    name = "auditor"
  }
  spec {
    request     = var.request_pem
    signer_name = "kubernetes.io/kube-apiserver-client"
    usages      = ["client auth"]
  }
}

variable "request_pem" {
  type = string
}

ephemeral "kubernetes_certificate_signing_request_v1" "auditor" {
  metadata {
    name = "auditor"
  }
  spec {
    request            = var.request_pem
    signer_name        = "kubernetes.io/kube-apiserver-client"
    usages             = ["client auth"]
    expiration_seconds = 600
  }
}

# The demo puts this file beside main.tf, and applies it with hashicorp/helm before Keelson takes that provider's place.

variable "sessions_tag" {
  default = "7.2"
}

resource "helm_release" "sessions" {
  name      = "sessions"
  chart     = "${path.module}/cache"
  namespace = local.namespace
  set       = [{ name = "tag", value = var.sessions_tag }]
}

# The demo puts this file beside main.tf. hashicorp/kubernetes has no such resource.

variable "cache_tag" {
  default = "7.2"
}

resource "kubernetes_chart" "cache" {
  name      = "cache"
  chart     = "${path.module}/cache"
  namespace = local.namespace
  set       = [{ name = "tag", value = var.cache_tag }]
}

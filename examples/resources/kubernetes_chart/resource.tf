variable "admin_password" {
  sensitive = true
}

resource "kubernetes_chart" "dashboards" {
  name             = "dashboards"
  repository       = "https://charts.example.com"
  chart            = "dashboards"
  version          = "4.2.0"
  namespace        = "monitoring"
  create_namespace = true

  values        = [yamlencode({ replicas = 2 })]
  set_sensitive = [{ name = "admin.password", value = var.admin_password, type = "literal" }]

  patch {
    kind  = "Deployment"
    name  = "dashboards"
    patch = yamlencode({ spec = { template = { spec = { priorityClassName = "monitoring" } } } })
  }
}

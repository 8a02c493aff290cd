data "kubernetes_resources" "web" {
  api_version    = "apps/v1"
  kind           = "Deployment"
  namespace      = "shop"
  label_selector = "tier=web"
}

output "web_deployments" {
  value = data.kubernetes_resources.web.objects[*].metadata.name
}

data "kubernetes_all_namespaces" "all" {}

output "team_namespaces" {
  value = [for name in data.kubernetes_all_namespaces.all.namespaces : name if startswith(name, "team-")]
}

resource "kubernetes_bundle" "tide_operator" {
  yaml      = file("${path.module}/install.yaml")
  namespace = "tide-system"
  wait      = true
}

resource "kubernetes_bundle" "operator" {
  yaml      = file("${path.module}/install.yaml")
  namespace = "shop" # for objects that name none
  wait      = true
}

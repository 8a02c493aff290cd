data "kubernetes_kustomization" "shop" {
  path = "${path.module}/overlays/production"
}

resource "kubernetes_bundle" "shop" {
  yaml = data.kubernetes_kustomization.shop.yaml
}

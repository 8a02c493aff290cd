resource "kubernetes_config_map_v1_data" "proxy" {
  metadata {
    name      = "ingress-nginx-controller"
    namespace = "ingress-nginx"
  }
  data = {
    proxy-body-size = "64m"
  }
}

resource "kubernetes_chart" "cache" {
  name      = "cache"
  chart     = "./cache" # or a name, with repository and version
  namespace = "shop"
  set       = [{ name = "tag", value = "7.2" }]
  atomic    = true
}

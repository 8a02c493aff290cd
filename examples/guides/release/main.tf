resource "helm_release" "sessions" {
  name      = "sessions"
  chart     = "./cache"
  namespace = "shop"
  set       = [{ name = "tag", value = "7.2" }]
}

# hashicorp/kubernetes' 2.25.0 lacks this type.
resource "kubernetes_secret_v1_data" "minimal" {
  metadata {
    name      = "minimal"
    namespace = var.namespace
  }
  data = local.entries
}

resource "kubernetes_secret_v1_data" "rich" {
  metadata {
    name      = "rich"
    namespace = var.namespace
  }
  data          = merge(local.entries, { taken = "two\nlines" })
  field_manager = "data"
  force         = true
}

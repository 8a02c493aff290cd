variable "database_password" {
  type      = string
  sensitive = true
  ephemeral = true
}

resource "kubernetes_secret_v1" "database" {
  metadata {
    name      = "database"
    namespace = "shop"
  }

  # A write-only value never enters state. Raise the revision to send a new one.
  data_wo          = { password = var.database_password }
  data_wo_revision = 1
}

resource "kubernetes_flow_schema_v1" "reports" {
  metadata {
    name = "reports"
  }

  spec {
    matching_precedence = 8000

    priority_level_configuration {
      name = "batch"
    }

    rule {
      subject {
        kind = "ServiceAccount"

        service_account {
          namespace = "shop"
          name      = "report"
        }
      }

      resource_rule {
        verbs      = ["list"]
        api_groups = ["*"]
        resources  = ["*"]
        namespaces = ["*"]
      }
    }
  }
}

resource "kubernetes_validating_webhook_configuration_v1" "images" {
  metadata {
    name = "images"
  }

  webhook {
    name                      = "images.example.com"
    admission_review_versions = ["v1"]
    side_effects              = "None"

    client_config {
      service {
        namespace = "policy"
        name      = "images"
        path      = "/validate"
      }
    }

    rule {
      api_groups   = ["apps"]
      api_versions = ["v1"]
      resources    = ["deployments"]
      operations   = ["CREATE", "UPDATE"]
    }

    namespace_selector {
      match_labels = { "example.com/images" = "enabled" }
    }
  }
}

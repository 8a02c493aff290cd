resource "kubernetes_mutating_webhook_configuration_v1" "sidecars" {
  metadata {
    name = "sidecars"
  }

  webhook {
    name                      = "sidecars.example.com"
    admission_review_versions = ["v1"]
    side_effects              = "None"

    client_config {
      service {
        namespace = "policy"
        name      = "sidecars"
        path      = "/mutate"
      }
    }

    rule {
      api_groups   = ["apps"]
      api_versions = ["v1"]
      resources    = ["deployments"]
      operations   = ["CREATE", "UPDATE"]
    }

    namespace_selector {
      match_labels = { "example.com/sidecars" = "enabled" }
    }
  }
}

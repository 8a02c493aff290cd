resource "kubernetes_validating_admission_policy_binding_v1" "replica_limit" {
  metadata {
    name = "replica-limit"
  }

  spec {
    policy_name        = "replica-limit"
    validation_actions = ["Deny"]

    match_resources {
      namespace_selector {
        match_labels = { environment = "test" }
      }
    }
  }
}

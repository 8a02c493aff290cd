resource "kubernetes_validating_admission_policy_v1" "replica_limit" {
  metadata = {
    name = "replica-limit"
  }

  spec = {
    failure_policy = "Fail"

    match_constraints = {
      resource_rules = [{
        api_groups   = ["apps"]
        api_versions = ["v1"]
        resources    = ["deployments"]
        operations   = ["CREATE", "UPDATE"]
      }]
    }

    validations = [{
      expression = "object.spec.replicas <= 20"
      message    = "A deployment may have at most 20 replicas."
    }]
  }
}

resource "kubernetes_env" "prefix_delegation" {
  api_version = "apps/v1"
  kind        = "DaemonSet"
  container   = "aws-node"
  metadata {
    name      = "aws-node"
    namespace = "kube-system"
  }

  env {
    name  = "ENABLE_PREFIX_DELEGATION"
    value = "true"
  }
  env {
    name = "NODE_NAME"
    value_from {
      field_ref {
        field_path = "spec.nodeName"
      }
    }
  }

  # The add-on has already set the first variable.
  force = true
}

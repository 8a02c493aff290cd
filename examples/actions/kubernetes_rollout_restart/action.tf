action "kubernetes_rollout_restart" "web" {
  config {
    kind = "Deployment"
    metadata {
      name      = "web"
      namespace = "shop"
    }
  }
}

# Pods read their settings when they start, so restart them after each change.
resource "kubernetes_config_map_v1" "settings" {
  metadata {
    name      = "web"
    namespace = "shop"
  }
  data = {
    LOG_LEVEL = "info"
  }

  lifecycle {
    action_trigger {
      events  = [after_update]
      actions = [action.kubernetes_rollout_restart.web]
    }
  }
}

# Settings and edits that hashicorp/kubernetes plans and then does not send.
resource "kubernetes_job_v1" "ttl" {
  metadata {
    name      = "ttl"
    namespace = var.space
  }
  wait_for_completion = false
  spec {
    parallelism                = 0
    ttl_seconds_after_finished = 9000 # then 8000
    template {
      metadata {}
      spec {
        container {
          name  = "app"
          image = "app:1"
        }
      }
    }
  }
}

resource "kubernetes_storage_class_v1" "reclaim" {
  metadata { name = "${var.space}-reclaim" }
  storage_provisioner = "example.com/a"
  reclaim_policy      = "Delete" # then "Retain"
}

resource "kubernetes_endpoint_slice_v1" "protocol" {
  metadata {
    name      = "protocol"
    namespace = var.space
  }
  address_type = "IPv4"
  endpoint { addresses = ["192.0.2.1"] }
  port {
    port         = 53
    protocol     = "UDP"
    app_protocol = "dns"
  }
}

resource "kubernetes_stateful_set_v1" "ceph" {
  metadata {
    name      = "ceph"
    namespace = var.space
  }
  wait_for_rollout = false
  spec {
    service_name = "a"
    replicas     = 0
    selector { match_labels = { app = "a" } }
    template {
      metadata { labels = { app = "a" } }
      spec {
        container {
          name  = "app"
          image = "app:1"
        }
        volume {
          name = "ceph"
          ceph_fs {
            monitors    = ["192.0.2.1:6789"]
            path        = "/a"
            user        = "u"
            secret_file = "/s"
            read_only   = true
            secret_ref { name = "passwords" }
          }
        }
      }
    }
  }
}

resource "kubernetes_validating_admission_policy_v1" "reason" {
  metadata = { name = "${var.space}-reason" }
  spec = {
    failure_policy    = "Fail"
    audit_annotations = []
    validations       = [{ expression = "true", message = "a", reason = "Forbidden" }]
    match_constraints = {
      resource_rules = [{ api_groups = ["apps"], api_versions = ["v1"], operations = ["CREATE"], resources = ["a"] }]
    }
  }
}

# Roles and admission. The rules match no request and the services do not exist, so nothing is ever called.
resource "kubernetes_role_v1" "minimal" {
  metadata {
    name      = "minimal"
    namespace = var.space
    labels    = { team = "a" } # added later
  }
  rule {
    api_groups = [""]
    resources  = ["pods"]
    verbs      = ["get"]
  }
}

resource "kubernetes_role_v1" "rich" {
  metadata {
    name        = "system:Rich"
    namespace   = var.space
    labels      = { team = "a", "app.kubernetes.io/name" = "rich" } # then { team = "b", tier = "c" }
    annotations = { "example.com/note" = "a" }                      # removed later
  }
  rule {
    api_groups     = ["apps", ""]
    resources      = ["pods", "deployments"]
    resource_names = ["b", "a"]      # removed later
    verbs          = ["list", "get"] # then ["*"]
  }
  rule { # removed later
    api_groups = ["*"]
    resources  = ["jobs"]
    verbs      = ["watch"]
  }
}

resource "kubernetes_role_v1" "blank" {
  metadata {
    name        = "blank"
    namespace   = var.space
    labels      = { team = null, empty = "" } # then { team = "a", empty = null }
    annotations = {}
  }
  rule {
    api_groups     = [""]
    resources      = ["pods"]
    resource_names = []
    verbs          = ["get"]
  }
}

resource "kubernetes_cluster_role_v1" "minimal" {
  metadata {
    name   = "${var.space}-minimal"
    labels = { team = "a" } # added later
  }
}

resource "kubernetes_cluster_role_v1" "rich" {
  metadata {
    name        = "${var.space}:Rich"
    labels      = { team = "a", "app.kubernetes.io/name" = "rich" } # then { team = "b", tier = "c" }
    annotations = { "example.com/note" = "a" }                      # removed later
  }
  rule {
    api_groups     = ["apps", ""]
    resources      = ["pods", "deployments"]
    resource_names = ["b", "a"] # removed later
    verbs          = ["list", "get"]
  }
  rule {
    non_resource_urls = ["/healthz"]
    verbs             = ["get"]
  }
  rule { # added later
    api_groups = [""]
    resources  = ["nodes"]
    verbs      = ["get"]
  }
}

resource "kubernetes_cluster_role_v1" "blank" {
  metadata {
    name        = "${var.space}-blank"
    labels      = { team = null, empty = "" } # then { team = "a", empty = null }
    annotations = {}
  }
  rule {
    api_groups        = [""]
    resources         = ["pods"]
    resource_names    = []
    non_resource_urls = []
    verbs             = ["get"]
  }
}

resource "kubernetes_cluster_role_v1" "aggregated" {
  metadata { name = "${var.space}-aggregated" }
  aggregation_rule {
    cluster_role_selectors {
      match_labels = { "kubernetes.io/bootstrapping" = "none" } # then { a = "b" }
      match_expressions {
        key      = "a"
        operator = "Exists"
      }
    }
  }
}

resource "kubernetes_role_binding_v1" "minimal" {
  metadata {
    name      = "minimal"
    namespace = var.space
    labels    = { team = "a" } # added later
  }
  role_ref {
    api_group = "rbac.authorization.k8s.io"
    kind      = "ClusterRole"
    name      = "absent"
  }
  subject {
    kind = "User"
    name = "a"
  }
}

resource "kubernetes_role_binding_v1" "rich" {
  metadata {
    name        = "rich"
    namespace   = var.space
    labels      = { team = "a", "app.kubernetes.io/name" = "rich" } # then { team = "b", tier = "c" }
    annotations = { "example.com/note" = "a" }                      # removed later
  }
  role_ref {
    api_group = "rbac.authorization.k8s.io"
    kind      = "ClusterRole"
    name      = "absent"
  }
  subject {
    kind      = "ServiceAccount"
    name      = "a" # then "b"
    namespace = "a"
  }
  subject {
    kind = "ServiceAccount"
    name = "c"
  }
  subject { # removed later
    kind      = "Group"
    name      = "a"
    api_group = "rbac.authorization.k8s.io"
  }
}

resource "kubernetes_role_binding_v1" "blank" {
  metadata {
    name        = "blank"
    namespace   = var.space
    labels      = { team = null, empty = "" } # then { team = "a", empty = null }
    annotations = {}
  }
  role_ref {
    api_group = "rbac.authorization.k8s.io"
    kind      = "ClusterRole"
    name      = "absent" # then "other"
  }
  subject {
    kind      = "User"
    name      = "a"
    namespace = ""
    api_group = ""
  }
  subject {
    kind      = "ServiceAccount"
    name      = "a"
    namespace = "a"
    api_group = ""
  }
}

resource "kubernetes_cluster_role_binding_v1" "minimal" {
  metadata {
    name   = "${var.space}-minimal"
    labels = { team = "a" } # added later
  }
  role_ref {
    api_group = "rbac.authorization.k8s.io"
    kind      = "ClusterRole"
    name      = "absent"
  }
  subject {
    kind = "User"
    name = "a"
  }
}

resource "kubernetes_cluster_role_binding_v1" "rich" {
  metadata {
    name        = "${var.space}-rich"
    labels      = { team = "a", "app.kubernetes.io/name" = "rich" } # then { team = "b", tier = "c" }
    annotations = { "example.com/note" = "a" }                      # removed later
  }
  role_ref {
    api_group = "rbac.authorization.k8s.io"
    kind      = "ClusterRole"
    name      = "absent"
  }
  subject {
    kind      = "ServiceAccount"
    name      = "a" # then "b"
    namespace = "a"
  }
  subject {
    kind = "ServiceAccount"
    name = "c"
  }
  subject { # removed later
    kind      = "Group"
    name      = "a"
    api_group = "rbac.authorization.k8s.io"
  }
}

resource "kubernetes_cluster_role_binding_v1" "blank" {
  metadata {
    name        = "${var.space}-blank"
    labels      = { team = null, empty = "" } # then { team = "a", empty = null }
    annotations = {}
  }
  role_ref {
    api_group = "rbac.authorization.k8s.io"
    kind      = "ClusterRole"
    name      = "absent" # then "other"
  }
  subject {
    kind      = "User"
    name      = "a"
    namespace = ""
    api_group = ""
  }
  subject {
    kind      = "ServiceAccount"
    name      = "a"
    namespace = "a"
    api_group = ""
  }
}

resource "kubernetes_mutating_webhook_configuration_v1" "minimal" {
  metadata {
    name   = "${var.space}-minimal"
    labels = { team = "a" } # added later
  }
  webhook {
    name                      = "a.example.com"
    admission_review_versions = ["v1"]
    side_effects              = "None"
    client_config {
      service {
        name      = "absent"
        namespace = "absent"
      }
    }
  }
}

resource "kubernetes_mutating_webhook_configuration_v1" "rich" {
  metadata {
    name        = "${var.space}-rich"
    labels      = { team = "a", "app.kubernetes.io/name" = "rich" } # then { team = "b", tier = "c" }
    annotations = { "example.com/note" = "a" }                      # removed later
  }
  webhook {
    name                      = "a.example.com"
    admission_review_versions = ["v1", "v1beta1"]
    side_effects              = "NoneOnDryRun"
    failure_policy            = "Ignore" # removed later
    match_policy              = "Exact"
    timeout_seconds           = 3 # then 4
    reinvocation_policy       = "IfNeeded"
    client_config {
      ca_bundle = "a\n" # then "b\n"
      service {
        name      = "absent"
        namespace = "absent"
        path      = "/a"
        port      = 8443
      }
    }
    namespace_selector { match_labels = { team = "a" } } # removed later
    object_selector {
      match_expressions {
        key      = "a"
        operator = "In"
        values   = ["b", "a"]
      }
    }
    rule {
      api_groups   = ["absent.example.com"]
      api_versions = ["*"]
      operations   = ["CREATE", "UPDATE"]
      resources    = ["a", "a/b"]
      scope        = "Namespaced" # removed later
    }
  }
  webhook { # removed later
    name                      = "b.example.com"
    admission_review_versions = ["v1"]
    side_effects              = "None"
    client_config { url = "https://webhook.invalid/a" }
  }
}

resource "kubernetes_mutating_webhook_configuration_v1" "blank" {
  metadata {
    name        = "${var.space}-blank"
    labels      = { team = null, empty = "" } # then { team = "a", empty = null }
    annotations = {}
  }
  webhook {
    name                      = "a.example.com"
    admission_review_versions = ["v1"]
    side_effects              = "None"
    client_config {
      ca_bundle = ""
      service {
        name      = "absent"
        namespace = "absent"
        path      = ""
      }
    }
  }
}

resource "kubernetes_validating_webhook_configuration_v1" "minimal" {
  metadata {
    name   = "${var.space}-minimal"
    labels = { team = "a" } # added later
  }
  webhook {
    name                      = "a.example.com"
    admission_review_versions = ["v1"]
    side_effects              = "None"
    client_config {
      service {
        name      = "absent"
        namespace = "absent"
      }
    }
  }
}

resource "kubernetes_validating_webhook_configuration_v1" "rich" {
  metadata {
    name        = "${var.space}-rich"
    labels      = { team = "a", "app.kubernetes.io/name" = "rich" } # then { team = "b", tier = "c" }
    annotations = { "example.com/note" = "a" }                      # removed later
  }
  webhook {
    name                      = "a.example.com"
    admission_review_versions = ["v1", "v1beta1"]
    side_effects              = "NoneOnDryRun"
    failure_policy            = "Ignore" # removed later
    match_policy              = "Exact"
    timeout_seconds           = 3 # then 4
    client_config {
      ca_bundle = "a\n" # then "b\n"
      service {
        name      = "absent"
        namespace = "absent"
        path      = "/a"
        port      = 8443
      }
    }
    namespace_selector { match_labels = { team = "a" } } # removed later
    object_selector {
      match_expressions {
        key      = "a"
        operator = "In"
        values   = ["b", "a"]
      }
    }
    rule {
      api_groups   = ["absent.example.com"]
      api_versions = ["*"]
      operations   = ["CREATE", "UPDATE"]
      resources    = ["a", "a/b"]
      scope        = "Namespaced" # removed later
    }
  }
  webhook { # removed later
    name                      = "b.example.com"
    admission_review_versions = ["v1"]
    side_effects              = "None"
    client_config { url = "https://webhook.invalid/a" }
  }
}

resource "kubernetes_validating_webhook_configuration_v1" "blank" {
  metadata {
    name        = "${var.space}-blank"
    labels      = { team = null, empty = "" } # then { team = "a", empty = null }
    annotations = {}
  }
  webhook {
    name                      = "a.example.com"
    admission_review_versions = ["v1"]
    side_effects              = "None"
    client_config {
      ca_bundle = ""
      service {
        name      = "absent"
        namespace = "absent"
        path      = ""
      }
    }
  }
}

resource "kubernetes_api_service_v1" "minimal" {
  metadata {
    name   = "v1.${var.space}.example.com"
    labels = { team = "a" } # added later
  }
  spec {
    group                  = "${var.space}.example.com"
    version                = "v1"
    group_priority_minimum = 1
    version_priority       = 1 # then 2
  }
}

resource "kubernetes_api_service_v1" "rich" {
  metadata {
    name        = "v2.${var.space}.example.com"
    labels      = { team = "a", "app.kubernetes.io/name" = "rich" } # then { team = "b", tier = "c" }
    annotations = { "example.com/note" = "a" }                      # removed later
  }
  spec {
    group                    = "${var.space}.example.com"
    version                  = "v2"
    group_priority_minimum   = 100 # then 200
    version_priority         = 10
    ca_bundle                = "a\n" # removed later
    insecure_skip_tls_verify = true  # added later
    service {
      name      = "absent"
      namespace = "absent"
      port      = 8443 # removed later
    }
  }
}

resource "kubernetes_validating_admission_policy_v1" "minimal" { # since 3.1
  metadata = { name = "${var.space}-minimal" }
  spec = {
    failure_policy    = "Fail" # then "Ignore"
    audit_annotations = []
    validations       = [{ expression = "true", message = "a" }]
    match_constraints = {
      resource_rules = [{ api_groups = ["apps"], api_versions = ["v1"], operations = ["CREATE"], resources = ["a"] }]
    }
  }
}

resource "kubernetes_validating_admission_policy_v1" "rich" { # since 3.1
  metadata = { name = "${var.space}-rich", labels = { team = "a" }, annotations = { note = "a" } }
  spec = {
    failure_policy    = "Ignore"
    audit_annotations = [{ key = "a", value_expression = "'a'" }]
    match_conditions  = [{ name = "a", expression = "true" }] # removed later
    param_kind        = { api_version = "v1", kind = "ConfigMap" }
    variables         = [{ name = "a", expression = "1" }] # then [{ name = "a", expression = "2" }]
    validations       = [{ expression = "true", message = "a", message_expression = "'a'" }]
    match_constraints = {
      match_policy       = "Exact"
      namespace_selector = { match_labels = { team = "a" }, match_expressions = [{ key = "a", operator = "In", values = ["b"] }] }
      object_selector    = { label_selector = { match_labels = { team = "a" } } }
      resource_rules = [
        { api_groups = ["apps"], api_versions = ["v1"], operations = ["CREATE"], resources = ["a"], resource_names = ["a"], scope = "Namespaced" },
      ]
      exclude_resource_rules = [{ api_groups = [""], api_versions = ["*"], operations = ["*"], resources = ["b"] }]
    }
  }
}

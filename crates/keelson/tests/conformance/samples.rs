//! The objects that the families are tried on. Each has one value that changes, `var.value`.

use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::{Value, json};

pub struct Sample {
    pub api_version: &'static str,
    pub kind: &'static str,
    pub is_namespaced: bool,
    /// JSON: the object as a patcher finds it.
    pub base: &'static str,
    /// JSON with HCL's templates: what a patcher sets. An owner gets it merged over `base`.
    pub part: &'static str,
    /// The type and body of the typed resource for the whole object, without its name.
    pub typed: (&'static str, &'static str),
    /// The same for a resource that manages only the entries in `part`.
    pub entries: Option<(&'static str, &'static str)>,
    /// Finds `var.value` in a live object.
    pub value: fn(&Value) -> Value,
}

impl Sample {
    pub fn base(&self, metadata: &Value) -> Value {
        let mut object = parse(self.base);
        let identity = json!({"apiVersion": self.api_version, "kind": self.kind, "metadata": metadata});
        json_patch::merge(&mut object, &identity);
        object
    }

    pub fn part(&self) -> Value {
        parse(self.part)
    }

    pub fn whole(&self, metadata: &Value) -> Value {
        let mut object = self.base(metadata);
        json_patch::merge(&mut object, &self.part());
        object
    }
}

fn parse(json: &str) -> Value {
    serde_json::from_str(json).unwrap_or_else(|error| panic!("{error}: {json}"))
}

pub const CONFIG_MAP: Sample = Sample {
    api_version: "v1",
    kind: "ConfigMap",
    is_namespaced: true,
    base: "{}",
    part: r#"{"data": {"tide": "${var.value}"}}"#,
    typed: ("kubernetes_config_map_v1", "data = { tide = var.value }"),
    entries: Some(("kubernetes_config_map_v1_data", "data = { tide = var.value }")),
    value: |live| live["data"]["tide"].clone(),
};

pub const SECRET: Sample = Sample {
    kind: "Secret",
    part: r#"{"stringData": {"phrase": "${sensitive(var.value)}"}}"#,
    typed: (
        "kubernetes_secret_v1",
        r#"data                    = { phrase = sensitive(var.value) }
           binary_data_wo          = { hidden = base64encode("${var.value}-write-only") }
           binary_data_wo_revision = length(var.value)"#,
    ),
    entries: Some(("kubernetes_secret_v1_data", "data = { phrase = sensitive(var.value) }")),
    value: |live| {
        let decode = |encoded| String::from_utf8(BASE64_STANDARD.decode(encoded).unwrap()).unwrap();
        live["data"]["phrase"].as_str().map(decode).into()
    },
    ..CONFIG_MAP
};

pub const NAMESPACE: Sample = Sample {
    api_version: "v1",
    kind: "Namespace",
    is_namespaced: false,
    base: "{}",
    part: r#"{"metadata": {"labels": {"tide": "${var.value}"}}}"#,
    typed: ("kubernetes_namespace_v1", "metadata {\n labels = { tide = var.value }\n}"),
    entries: Some(("kubernetes_labels", "api_version = \"v1\"\n kind = \"Namespace\"\n labels = { tide = var.value }")),
    value: |live| live["metadata"]["labels"]["tide"].clone(),
};

pub const CLAIM: Sample = Sample {
    kind: "PersistentVolumeClaim",
    is_namespaced: true,
    base: r#"{"spec": {"accessModes": ["ReadWriteOnce"], "resources": {"requests": {"storage": "1Gi"}}}}"#,
    typed: (
        "kubernetes_persistent_volume_claim_v1",
        r#"metadata {
             labels = { tide = var.value }
           }
           spec {
             access_modes = ["ReadWriteOnce"]
             resources { requests = { storage = "1Gi" } }
           }"#,
    ),
    entries: Some((
        "kubernetes_labels",
        "api_version = \"v1\"\n kind = \"PersistentVolumeClaim\"\n labels = { tide = var.value }",
    )),
    ..NAMESPACE
};

pub const DEPLOYMENT: Sample = Sample {
    api_version: "apps/v1",
    kind: "Deployment",
    is_namespaced: true,
    base: r#"{"spec": {
        "selector": {"matchLabels": {"app": "web"}},
        "template": {
            "metadata": {"labels": {"app": "web"}},
            "spec": {"containers": [{"name": "app", "image": "app:1"}]}
        }
    }}"#,
    part: r#"{"spec": {"template": {"spec": {
        "containers": [{"name": "app", "image": "app:1", "env": [{"name": "TIDE", "value": "${var.value}"}]}]
    }}}}"#,
    typed: (
        "kubernetes_deployment_v1",
        r#"spec {
             selector { match_labels = { app = "web" } }
             template {
               metadata { labels = { app = "web" } }
               spec {
                 container {
                   name  = "app"
                   image = "app:1"
                   env {
                     name  = "TIDE"
                     value = var.value
                   }
                 }
               }
             }
           }"#,
    ),
    entries: Some((
        "kubernetes_env",
        r#"api_version = "apps/v1"
           kind        = "Deployment"
           container   = "app"
           env {
             name  = "TIDE"
             value = var.value
           }"#,
    )),
    value: |live| live["spec"]["template"]["spec"]["containers"][0]["env"][0]["value"].clone(),
};

/// `var.value` cannot change in place, in this and the following.
pub const SEALED_CONFIG_MAP: Sample = Sample {
    base: r#"{"immutable": true}"#,
    typed: ("kubernetes_config_map_v1", "immutable = true\n data = { tide = var.value }"),
    ..CONFIG_MAP
};

pub const CLAIM_OF_A_CLASS: Sample = Sample {
    part: r#"{"spec": {"storageClassName": "${var.value}"}}"#,
    typed: (
        "kubernetes_persistent_volume_claim_v1",
        r#"wait_until_bound = false
           spec {
             access_modes       = ["ReadWriteOnce"]
             storage_class_name = var.value
             resources { requests = { storage = "1Gi" } }
           }"#,
    ),
    value: |live| live["spec"]["storageClassName"].clone(),
    ..CLAIM
};

pub const CLAIM_OF_A_SIZE: Sample = Sample {
    part: r#"{"spec": {"resources": {"requests": {"storage": "${var.value}"}}}}"#,
    typed: (
        "kubernetes_persistent_volume_claim_v1",
        r#"spec {
             access_modes = ["ReadWriteOnce"]
             resources { requests = { storage = var.value } }
           }"#,
    ),
    value: |live| live["spec"]["resources"]["requests"]["storage"].clone(),
    ..CLAIM
};

pub const STATEFUL_SET: Sample = Sample {
    kind: "StatefulSet",
    part: r#"{"spec": {"serviceName": "${var.value}"}}"#,
    typed: (
        "kubernetes_stateful_set_v1",
        r#"spec {
             service_name = var.value
             selector { match_labels = { app = "web" } }
             template {
               metadata { labels = { app = "web" } }
               spec {
                 container {
                   name  = "app"
                   image = "app:1"
                 }
               }
             }
           }"#,
    ),
    value: |live| live["spec"]["serviceName"].clone(),
    ..DEPLOYMENT
};

pub const KEPT_CONFIG_MAP: Sample = Sample {
    base: r#"{"immutable": true, "metadata": {"annotations": {"keelson/keep": "true"}}}"#,
    typed: (
        "kubernetes_config_map_v1",
        r#"metadata {
             annotations = { "keelson/keep" = "true" }
           }
           immutable = true
           data      = { tide = var.value }"#,
    ),
    ..CONFIG_MAP
};

//! The smaller kinds of the core group.

use std::time::Duration;

use cluster::Propagation;
use tfplugin::Value;

use super::common::*;
use super::words::*;
use super::{pod, readiness};
use crate::Json;
use crate::object::{items, put};
use crate::timeouts::minutes;

pub const KINDS: &[&Kind] =
    &[&NAMESPACE, &CONFIG_MAP, &SERVICE_ACCOUNT, &DEFAULT_SERVICE_ACCOUNT, &REPLICATION_CONTROLLER];

const NAMESPACE: Kind = Kind {
    names: &["kubernetes_namespace_v1", "kubernetes_namespace"],
    kind: "Namespace",
    plural: "namespaces",
    scope: Scope::Cluster,
    fields: || {
        let wait = boolean("wait_for_default_service_account")
            .default(false)
            .local("Whether create waits until the account named default exists.");
        vec![cluster_metadata().with("name", |name| name.must(checks::dns_label)), wait]
    },
    identity_version: 1,
    data_source: DataSource { extra: || vec![block("spec", vec![strings("finalizers")])], ..DataSource::ALIASED },
    wait: Wait::after_create(Some("wait_for_default_service_account"), Until::Contains(&SERVICE_ACCOUNT, "default")),
    delete_timeout: minutes(5),
    ..Kind::BASE
};

const CONFIG_MAP: Kind = Kind {
    names: &["kubernetes_config_map_v1", "kubernetes_config_map"],
    kind: "ConfigMap",
    plural: "configmaps",
    fields: || {
        let binary_data = field("binary_data", Shape::Map(Scalar::Base64));
        vec![metadata(), immutable_flag(), string_map("data").replace_if(is_sealed), binary_data.replace_if(is_sealed)]
    },
    identity_version: 1,
    data_source: DataSource { accepts: &["immutable"], ..DataSource::ALIASED },
    ..Kind::BASE
};

pub fn immutable_flag() -> Field {
    boolean("immutable").replace_if(is_sealed)
}

pub fn is_sealed(edit: &FieldChange<'_>) -> bool {
    edit.prior.get("immutable").as_bool() == Some(true)
}

pub const SERVICE_ACCOUNT: Kind = Kind {
    names: &["kubernetes_service_account_v1", "kubernetes_service_account"],
    kind: "ServiceAccount",
    plural: "serviceaccounts",
    fields: || service_account(metadata()),
    identity_version: 1,
    data_source: DataSource {
        // hashicorp/kubernetes' data source has lists where its resource has sets.
        extra: || {
            let token = string("default_secret_name").read_only().deprecated();
            let token = token.describe("The first of its `secret`s whose name starts with its own and `-token-`.");
            secret_lists().into_iter().chain([token]).collect()
        },
        from_api: Some(name_token_secret),
        ..DataSource::ALIASED
    },
    ..Kind::BASE
};

fn name_token_secret(account: &mut Json, _config: &Value) {
    let prefix = format!("{}-token-", account["metadata"]["name"].as_str().unwrap_or_default());
    let mut names = items(&account["secrets"]).iter().filter_map(|secret| secret["name"].as_str());
    let name = names.find(|name| name.starts_with(&prefix)).unwrap_or_default().into();
    put(account, &["defaultSecretName"], name);
}

const DEFAULT_SERVICE_ACCOUNT: Kind = Kind {
    names: &["kubernetes_default_service_account_v1", "kubernetes_default_service_account"],
    fields: || {
        let name = one_of("name", &["default"]).default("default").immutable();
        service_account(metadata().without("generate_name").with("name", |_| name))
    },
    data_source: DataSource::NONE,
    made_by_cluster: true,
    write_timeout: Duration::from_secs(30),
    ..SERVICE_ACCOUNT
};

fn secret_lists() -> [Field; 2] {
    [("secret", "secrets"), ("image_pull_secret", "imagePullSecrets")]
        .map(|(name, json)| blocks(name, json, vec![string("name")]))
}

fn service_account(metadata: Field) -> Vec<Field> {
    let [secrets, image_pull_secrets] = secret_lists().map(Field::unordered);
    vec![
        metadata,
        boolean("automount_service_account_token").default(true).distinct(),
        secrets,
        image_pull_secrets,
        string("default_secret_name")
            .read_only()
            .deprecated()
            .local("Empty: Kubernetes no longer makes a token secret for each account."),
    ]
}

const REPLICATION_CONTROLLER: Kind = Kind {
    names: &["kubernetes_replication_controller_v1", "kubernetes_replication_controller"],
    kind: "ReplicationController",
    plural: "replicationcontrollers",
    fields: || {
        let spec = vec![
            int("replicas").default(1).at_least(0),
            string_map("selector").required().derived(template_labels),
            pod::template().with("spec", |_| replicated_pod_spec()),
            int("min_ready_seconds").default(0).at_least(0),
        ];
        vec![metadata_with_template_labels(), block("spec", spec).required()]
    },
    schema_version: 1,
    wait: Wait::after_writes(None, Until::Ready(readiness::replication_controller)),
    write_timeout: minutes(10),
    delete_timeout: minutes(10),
    propagation: Some(Propagation::Foreground),
    to_api: pod::spell_out,
    ..Kind::BASE
};

/// Here alone, hashicorp/kubernetes leaves these to the server. It sends a grace period of 0 unasked, which must stay.
fn replicated_pod_spec() -> Field {
    let computed = [
        "active_deadline_seconds",
        "dns_policy",
        "host_ipc",
        "host_network",
        "host_pid",
        "node_selector",
        "priority_class_name",
        "restart_policy",
        "runtime_class_name",
        "subdomain",
    ];
    let spec = pod::spec()
        .required()
        .with("restart_policy", |policy| policy.check(Check::OneOf(&["Always"])))
        .with("termination_grace_period_seconds", |period| period.computed().distinct());
    computed.into_iter().fold(spec, |spec, name| spec.with(name, Field::computed))
}

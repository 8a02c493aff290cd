//! The smaller kinds of the core group.

use super::common::*;
use super::*;
use crate::timeouts::minutes;

pub const KINDS: &[&Kind] = &[&NAMESPACE, &CONFIG_MAP, &SERVICE_ACCOUNT];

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
    loses: Some(|_| "Deleting a namespace deletes everything in it, claims and their volumes included.".into()),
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

pub fn is_sealed(edit: &Edit<'_>) -> bool {
    edit.prior.get("immutable").as_bool() == Some(true)
}

pub const SERVICE_ACCOUNT: Kind = Kind {
    names: &["kubernetes_service_account_v1", "kubernetes_service_account"],
    kind: "ServiceAccount",
    plural: "serviceaccounts",
    fields: || service_account(metadata()),
    identity_version: 1,
    data_source: DataSource::ALIASED,
    ..Kind::BASE
};

fn service_account(metadata: Field) -> Vec<Field> {
    vec![
        metadata,
        boolean("automount_service_account_token").default(true).distinct(),
        blocks("secret", "secrets", vec![string("name")]).unordered(),
        blocks("image_pull_secret", "imagePullSecrets", vec![string("name")]).unordered(),
        string("default_secret_name")
            .read_only()
            .deprecated()
            .local("Empty: Kubernetes no longer makes a token secret for each account."),
    ]
}

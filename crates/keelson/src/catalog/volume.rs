//! A pod's volumes.

use tfplugin::Value;

use super::common::*;
use super::container::{field_ref, resource_field_ref};
use super::persistent_volumes::claim_spec;
use super::volume_sources::sources;
use super::words::*;

pub fn volumes() -> Field {
    let own = [
        string("name"),
        block("config_map", vec![string("name"), boolean("optional"), default_mode(), key_items()]),
        block("secret", vec![string("secret_name"), boolean("optional"), default_mode(), key_items()]),
        block("downward_api", vec![default_mode(), field_items().with("field_ref", Field::required)])
            .json("downwardAPI"),
        projected(),
        block("empty_dir", vec![string("medium"), scalar("size_limit", Scalar::Quantity)])
            .implied_if(is_the_default_source),
        block("persistent_volume_claim", vec![string("claim_name"), boolean("read_only").default(false)]),
        ephemeral(),
        csi(),
        block("git_repo", ["repository", "revision", "directory"].map(string).into()),
    ];
    // A pod can reach only the secrets of its own namespace, and has no local volumes.
    let same_namespace = |reference: Field| reference.with("namespace", Field::without_effect);
    blocks("volume", "volumes", own.into_iter().chain(sources()).collect())
        .with("local", |local| local.without_effect().without("fs_type"))
        .with("azure_file.secret_namespace", Field::without_effect)
        .with("ceph_fs.secret_ref", same_namespace)
        .with("flex_volume.secret_ref", same_namespace)
        .with("rbd.secret_ref", same_namespace)
        .with("cinder.secret_ref", |reference| reference.without("namespace"))
        .with("iscsi.secret_ref", |reference| reference.without("namespace"))
}

/// The server makes a volume that has no source an `emptyDir` with no settings.
fn is_the_default_source(seen: &Seen<'_>) -> Option<bool> {
    let [empty_dir] = seen.value.items() else { return Some(false) };
    let is_blank = |name: &str| empty_dir.get(name).is_null() || empty_dir.get(name).as_str() == Some("");
    let members = seen.block.as_map().into_iter().flatten();
    let mut others = members.filter(|(name, _)| !matches!(name.as_str(), "name" | "empty_dir" | "local"));
    if !is_blank("medium") || !is_blank("size_limit") || others.clone().any(|(_, it)| !it.items().is_empty()) {
        return Some(false);
    }
    others.all(|(_, source)| !source.is_unknown()).then_some(true)
}

fn default_mode() -> Field {
    scalar("default_mode", Scalar::Octal).default("0644")
}

fn path() -> Field {
    string("path").must(checks::relative_path)
}

fn key_items() -> Field {
    blocks("items", "items", vec![string("key"), path(), scalar("mode", Scalar::Octal)])
}

fn field_items() -> Field {
    let resource = resource_field_ref().with("container_name", Field::required);
    blocks("items", "items", vec![path().required(), scalar("mode", Scalar::Octal), field_ref(), resource])
}

fn projected() -> Field {
    let keys = |name| block(name, vec![string("name"), boolean("optional"), key_items()]).at_most(0);
    let token = vec![path().required(), string("audience"), int("expiration_seconds").default(3600).at_least(600)];
    let sources = vec![
        keys("secret"),
        keys("config_map"),
        block("downward_api", vec![field_items()]).json("downwardAPI"),
        block("service_account_token", token),
    ];
    let sources = blocks("sources", "sources", sources).required().reshape(one_projection_each);
    block("projected", vec![default_mode(), sources]).at_most(0)
}

/// A `sources` block may hold several projections, but an entry in the API holds one.
fn one_projection_each(sources: &[Value]) -> Vec<Value> {
    const ORDER: [&str; 4] = ["secret", "config_map", "downward_api", "service_account_token"];
    let alone = |name: &str, projection: &Value| {
        Value::object(
            ORDER.map(|other| (other, if other == name { vec![projection.clone()] } else { Vec::new() }.into())),
        )
    };
    let split = |source: &Value| -> Vec<Value> {
        let parts: Vec<Value> =
            ORDER.iter().flat_map(|name| source.get(name).items().iter().map(|item| alone(name, item))).collect();
        if parts.len() > 1 { parts } else { vec![source.clone()] }
    };
    sources.iter().flat_map(split).collect()
}

fn ephemeral() -> Field {
    // Each new pod gets a new claim, so here a source still matters.
    let removable = |source: Field| Field { kept: false, ..source };
    let spec = claim_spec().with("data_source", removable).with("data_source_ref", removable);
    block("ephemeral", vec![block("volume_claim_template", vec![labels_and_annotations_only(), spec]).required()])
}

fn csi() -> Field {
    let fields = vec![
        string("driver").required(),
        string_map("volume_attributes"),
        block("node_publish_secret_ref", vec![string("name")]),
        string("fs_type"),
        boolean("read_only"),
    ];
    block("csi", fields)
}

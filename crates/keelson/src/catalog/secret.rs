//! Secrets.
//!
//! The API has one `data` map. The table has two, like a ConfigMap: `data` for text and `binaryData` for base64.

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use serde_json::Map;
use tfplugin::Value;

use super::common::*;
use super::core::{immutable_flag, is_sealed};
use super::readiness;
use super::words::*;
use crate::Json;
use crate::timeouts::minutes;

pub const KINDS: &[&Kind] = &[&SECRET];

const REVISIONS: [&str; 2] = ["data_wo_revision", "binary_data_wo_revision"];

const SECRET: Kind = Kind {
    names: &["kubernetes_secret_v1", "kubernetes_secret"],
    kind: "Secret",
    plural: "secrets",
    fields: || {
        let entries = |name, scalar| field(name, Shape::Map(scalar)).replace_if(is_sealed);
        let revision =
            |name| int(name).at_least(1).replace_if(is_sealed).local("Change it to send the write-only values again.");
        vec![
            metadata(),
            string("type").default("Opaque").immutable(),
            immutable_flag(),
            // Values that state held must not be read again once write-only ones have taken their place.
            entries("data", Scalar::Encoded).computed().assigned().sensitive().recomputed_if(|edit| {
                edit.changes(REVISIONS[0]) && edit.before.as_map().is_some_and(|entries| !entries.is_empty())
            }),
            entries("binary_data", Scalar::Base64).shared().assigned().sensitive(),
            entries("data_wo", Scalar::Encoded).json("data").write_only(REVISIONS[0]),
            entries("binary_data_wo", Scalar::Base64).json("binaryData").write_only(REVISIONS[1]),
            revision(REVISIONS[0]),
            revision(REVISIONS[1]),
            boolean("wait_for_service_account_token")
                .default(true)
                .local("Whether create waits for a service account's token."),
        ]
    },
    identity_version: 1,
    data_source: DataSource { accepts: &["binary_data"], from_api: Some(split_named_data), ..DataSource::ALIASED },
    wait: Wait::after_create(Some("wait_for_service_account_token"), Until::Ready(readiness::secret)),
    write_timeout: minutes(1),
    to_api: join_data,
    from_api: split_data,
    ..Kind::BASE
};

fn join_data(secret: &mut Json) {
    if let Some(Json::Object(binary)) = secret.as_object_mut().and_then(|members| members.remove("binaryData")) {
        binary.into_iter().for_each(|(key, entry)| secret["data"][key] = entry);
    }
}

fn is_text(entry: &Json) -> bool {
    let bytes = entry.as_str().and_then(|text| BASE64_STANDARD.decode(text).ok());
    bytes.is_some_and(|bytes| str::from_utf8(&bytes).is_ok())
}

/// A data source has every key in `data`, but for those that its `binary_data` names. A string cannot hold bytes that
/// are not UTF-8, so such a key is in `binary_data` too.
fn split_named_data(secret: &mut Json, config: &Value) {
    let Some(Json::Object(entries)) = secret.get_mut("data").map(Json::take) else { return };
    let is_named = |key: &str| config.get("binary_data").as_map().is_some_and(|named| named.contains_key(key));
    let (mut binary, text): (Map<_, _>, Map<_, _>) = entries.into_iter().partition(|(key, _)| is_named(key));
    binary.extend(text.iter().filter(|(_, entry)| !is_text(entry)).map(|(key, entry)| (key.clone(), entry.clone())));
    secret["data"] = text.into();
    secret["binaryData"] = binary.into();
}

fn split_data(secret: &mut Json, state: &Value) {
    let Some(Json::Object(entries)) = secret.get_mut("data").map(Json::take) else { return };
    let holds =
        |attribute: &str, key: &str| state.get(attribute).as_map().is_some_and(|entries| entries.contains_key(key));
    // Beside write-only values, any key that state lacks may be one of them.
    let has_write_only =
        REVISIONS.iter().any(|revision| state.get(revision).as_int().is_some_and(|revision| revision > 0));
    let (binary, text): (Map<_, _>, Map<_, _>) = entries
        .into_iter()
        .filter(|(key, _)| !has_write_only || holds("data", key) || holds("binary_data", key))
        .partition(|(key, entry)| holds("binary_data", key) || !is_text(entry));
    secret["data"] = text.into();
    secret["binaryData"] = binary.into();
}

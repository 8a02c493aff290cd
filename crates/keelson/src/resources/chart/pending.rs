//! Whether a chart may render differently once the resources before it are applied.
//!
//! Terraform plans again during apply, and refuses a result that differs from the first. It plans a resource after
//! those that it depends on, so their plans have said what they will bring.

use cluster::Relay;

use super::files::Files;
use crate::catalog::lifecycle::CRD;
use crate::live::Session;
use crate::object::Address;
use crate::object::key::Key;

fn mentions(files: &Files, word: &str) -> bool {
    files.texts().any(|(name, text)| name.contains("templates/") && text.contains(word))
}

/// Whether it asks about the cluster's APIs, and one that it names is still to come.
pub async fn awaits_kinds(session: &Session<'_>, files: &Files) -> bool {
    if !mentions(files, "APIVersions") && !mentions(files, "lookup") {
        return false;
    }
    for Key { kind, name, .. } in session.context.configured_of_kind(CRD) {
        if name.split_once('.').is_some_and(|(_, group)| mentions(files, group)) {
            let address = Address { api_version: format!("{}/v1", CRD.0), kind, namespace: None, name };
            if matches!(session.find(&address).await, Ok(None)) {
                return true;
            }
        }
    }
    false
}

/// Whether it asks the cluster anything, while another bundle or chart does not know what it will bring.
pub fn awaits_anything(session: &Session<'_>, files: &Files) -> bool {
    session.context.has_unknown_objects() && (mentions(files, "APIVersions") || mentions(files, "lookup"))
}

/// Whether it has looked in vain for an object that another resource will make.
pub fn awaits_objects(session: &Session<'_>, relay: &Relay, is_own: impl Fn(&Key) -> bool) -> bool {
    relay.misses().iter().map(Key::of_object).any(|key| session.context.is_configured(&key) && !is_own(&key))
}

/// Whether a replacement deletes objects of this kind first.
pub fn is_remade(kind: &str) -> bool {
    !["Secret", "ConfigMap", "PersistentVolumeClaim", "Namespace"].contains(&kind)
}

/// Whether it looks up such a kind.
pub fn looks_up_what_is_remade(files: &Files) -> bool {
    let mut calls = files.texts().flat_map(|(_, text)| text.split("lookup ").skip(1));
    calls.any(|call| {
        let kind = call.split_whitespace().nth(1).and_then(|it| it.strip_prefix('"')?.strip_suffix('"'));
        kind.filter(|kind| is_remade(kind)).is_some_and(|kind| mentions(files, &format!("kind: {kind}")))
    })
}

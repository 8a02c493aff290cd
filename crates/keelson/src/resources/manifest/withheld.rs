//! An import or a move leaves a Secret's values out of `manifest`, and they stay out until the manifest is edited. Until
//! then, private state has their digests.

use tfplugin::{Change, Diagnostic, Value};

use super::state;
use crate::Json;
use crate::arguments::dynamic::{is_unknown, to_json};
use crate::arguments::manager;
use crate::live::Context;
use crate::manifest::{PrivateState, content, write_only};
use crate::object::{members, put, remove, secret};

/// Whether the configuration only adds Secret values that the object is known to have. Planning that would print them.
pub fn is_only_difference(before: &Json, after: &Json, private_state: &PrivateState) -> bool {
    let without_values = |manifest: &Json| {
        let mut rest = manifest.clone();
        secret::members(manifest).iter().for_each(|member| drop(remove(&mut rest, member)));
        rest
    };
    !private_state.withheld.is_empty() && without_values(before) == without_values(after) && {
        let after = content::of(after);
        private_state.recall(content::of(before), &after) == after
    }
}

/// The manifest for an apply. Only the planned one heeds `ignore_changes`, but it may lack a Secret's withheld values.
pub fn to_write(change: &Change, private_state: &PrivateState) -> Json {
    let [prior, mut planned, configured] =
        [&change.prior, &change.planned.value, &change.config].map(|it| to_json(it.get("manifest")));
    if is_only_difference(&planned, &configured, private_state) {
        return configured;
    }
    // A key goes only with an edit of the manifest. To drop them all looks just as `ignore_changes = [manifest]` does.
    let keeps_all = planned == prior && !private_state.imported;
    let (in_plan, wanted) = (content::of(&planned), content::of(&configured));
    let write_only = write_only::content(&to_json(change.config.get("manifest_wo")), &planned);
    for key in private_state.withheld.keys().filter(|key| in_plan["data"][key].is_null()) {
        if !wanted["data"][key].is_null() || keeps_all && write_only["data"][key].is_null() {
            put(&mut planned, &["data", key], content::PLACEHOLDER.into());
        }
    }
    planned
}

/// For [`warning`], from a configuration to which `ignore_changes` has not been applied.
pub fn note_configured_keys(context: &Context, config: &Value) {
    let key = state::key(&state::address(config), &PrivateState::default());
    let Some(key) = key.filter(|key| key.group_kind() == ("", "Secret")) else { return };
    let parts = ["manifest", "manifest_wo"].map(|name| to_json(config.get(name)));
    let maps = || parts.iter().flat_map(|part| [&part["data"], &part["stringData"]]);
    let is_known = !parts.iter().chain(maps()).any(is_unknown);
    let keys = maps().flat_map(members).filter(|(_, value)| !value.is_null()).map(|(key, _)| key.clone());
    context.note_configured_keys(&key, &manager(config).name, is_known.then(|| keys.collect()));
}

/// Says what becomes of the withheld keys that the configuration lacks, since no plan can show them.
pub fn warning(
    context: &Context,
    prior: &Value,
    config: &Value,
    private_state: &PrivateState,
    is_unchanged: bool,
) -> Option<Diagnostic> {
    if private_state.withheld.is_empty() {
        return None;
    }
    let address = state::address(prior);
    let configured = context.configured_keys(&state::key(&address, private_state)?, &manager(config).name)?;
    let lacking = private_state.withheld.iter().filter(|(key, it)| !configured.contains(key) && !it.is_of(&Json::Null));
    let keys = lacking.map(|(key, _)| key.clone()).reduce(|all, key| format!("{all}, {key}"))?;
    let keeps = Diagnostic::warning(format!("{address} keeps keys that are not configured"));
    if private_state.imported {
        // Generated configuration has no values, and is not meant to.
        (!configured.is_empty()).then(|| {
            keeps.detail(format!(
                "It was imported, and has keys that the configuration lacks: {keys}. They stay in the cluster. Remove \
                 them with kubectl. Once an apply has written this Secret, a key that is dropped is removed."
            ))
        })
    } else if is_unchanged {
        Some(keeps.detail(format!(
            "The configuration no longer has these keys: {keys}. State has held no values since the import, so \
             Terraform finds no change, and they stay until the manifest is next edited. To remove them now, set \
             data = {{}}. To end this warning and keep them, configure them again."
        )))
    } else {
        Some(Diagnostic::warning(format!("The update removes keys of {address}")).detail(format!(
            "The configuration no longer has these keys: {keys}. The plan does not show them, because state has held \
             no values since the import. A key that another manager has rotated stays."
        )))
    }
}

//! What state remembers of the secrets in earlier revisions. Pure.
//!
//! Helm's records keep a value after the configuration has dropped it. A rollback or an upgrade that reuses values
//! brings it back, and nothing in a record says that it was write-only or sensitive.

use tfplugin::{Step, Value};

use super::record::{Record, values_digest};
use super::values::{self, Values};
use crate::Json;
use crate::object::field_path;

/// Notes in `record`, which is that of `next`, the secrets of the state that it follows.
pub fn remember(record: &mut Record, earlier: &Value, next: &Value) {
    let (before, staying) = (Record::of(earlier), values::sensitive_paths(next));
    if let Some(salt) = before.any_salt().filter(|_| !record.is_write_only()) {
        record.past_salt = salt.to_owned();
    }
    let leaving = values::sensitive_paths(earlier).into_iter().filter(|path| !staying.contains(path));
    record.past_sensitive.extend(leaving.map(|path| values::name_of(&path)).chain(before.past_sensitive));
}

/// What a `moved` passes on from this state. Its present write-only values count as earlier ones.
pub fn memory_of(state: &Value) -> Record {
    let record = Record::of(state);
    Record {
        past_salt: record.any_salt().unwrap_or_default().to_owned(),
        values: if record.is_write_only() { String::new() } else { record.values },
        past_sensitive: record.past_sensitive,
        ..Record::default()
    }
}

/// Of the `values` of one of Helm's records, those that may be or have been secret.
pub fn among(state: &Value, values: &Json) -> Json {
    if may_be_write_only(&Record::of(state), values) {
        return values.clone();
    }
    sensitive_places(state, state, values).iter().map(|path| field_path::get(values, path).clone()).collect()
}

pub fn are_remembered(chart: &Value) -> bool {
    let record = Record::of(chart);
    !record.past_salt.is_empty() || !record.past_sensitive.is_empty()
}

/// Whether the `values` of one of Helm's records may have some that were write-only. State does not have their paths,
/// so only the values that it was rendered from are known to have none.
pub fn may_be_write_only(record: &Record, values: &Json) -> bool {
    record.is_write_only() || !record.past_salt.is_empty() && values_digest(values) != record.values
}

/// The places in the `values` of one of Helm's records that are or were in the `set_sensitive` of `state`, but for those
/// that `config` gives the same value.
pub fn sensitive_places(state: &Value, config: &Value, values: &Json) -> Vec<Vec<Step>> {
    let configured = configured(config);
    let past = Record::of(state).past_sensitive.into_iter().filter_map(|name| values::path_named(&name));
    let is_unconfigured = |path: &Vec<Step>| {
        let value = field_path::get(values, path);
        !value.is_null() && value != field_path::get(&configured, path)
    };
    past.chain(values::sensitive_paths(state)).filter(is_unconfigured).collect()
}

/// Whether an upgrade to `config` that builds on `values` keeps one that has left `set_sensitive`.
pub fn are_reused(state: &Value, config: &Value, values: &Json) -> bool {
    let configured = configured(config);
    sensitive_places(state, config, values).iter().any(|path| field_path::get(&configured, path).is_null())
}

fn configured(config: &Value) -> Json {
    let mut config = config.clone();
    config.set(values::REUSED, Value::Null);
    Values::of(&config).map(|values| values.merged).unwrap_or_default()
}

//! A `helm_release` as the `kubernetes_chart` that does its work. Pure.

use std::time::Duration;

use flate2::Crc;
use tfplugin::schema::Presence;
use tfplugin::{Diagnostic, Value};

use super::schema::{FROM_CHART, OWNER_ID};
use crate::arguments::FORCES_EDITS;
use crate::resources::bundle::{HELM_PROVIDER, addresses, crds, listed};
use crate::resources::chart::schema::{self, is_set, text_of};
use crate::resources::chart::view::show_record;
use crate::timeouts::{self, LONGEST, PER_STEP};

/// Those of a `helm_release` that a chart lacks, or has with another meaning.
const LEFT_OUT: [&str; 5] = ["id", "metadata", "status", "manifest", "resources"];

/// Version 2 applies a set's items in the order of their hashes as text, which decides between two for one path.
fn in_hash_order(settings: &Value) -> Value {
    let hash = |setting: &Value| {
        let mut crc = Crc::new();
        ["name", "type", "value"]
            .iter()
            .for_each(|name| crc.update(format!("{name}:{};", text_of(setting, name)).as_bytes()));
        crc.sum().to_string()
    };
    let Value::List(mut items) = settings.clone() else { return settings.clone() };
    items.sort_by_cached_key(hash);
    Value::List(items)
}

/// Each hook and each wait may take `timeout`, but no more than version 3's `timeouts` allows for all of them.
fn limits(release: &Value) -> Value {
    let seconds = release.get("timeout").as_int().and_then(|seconds| u64::try_from(seconds).ok());
    let step = seconds.filter(|seconds| *seconds > 0).map_or(LONGEST, Duration::from_secs).min(LONGEST);
    let limit = |operation: &'static str| {
        let whole = timeouts::parse(text_of(release.get("timeouts"), operation)).unwrap_or(LONGEST);
        (operation, format!("{}ms", step.min(whole).as_millis()).into())
    };
    Value::object(["create", "update", "delete"].map(limit).into_iter().chain([(PER_STEP, true.into())]))
}

/// The configuration for a release's arguments. `ignore_fields` is the provider's.
pub fn configuration(major: i64, release: &Value, ignore_fields: Value) -> Value {
    let block = schema::schema().block;
    let mut chart = Value::object(block.attributes.iter().map(|attribute| (attribute.name, Value::Null)));
    let is_argument = |name: &str| !LEFT_OUT.contains(&name) && !FROM_CHART.contains(&name) && name != OWNER_ID;
    for (name, value) in release.as_map().into_iter().flatten().filter(|(name, _)| is_argument(name)) {
        chart.set(name, value.clone());
    }
    if major == 2 {
        ["set", "set_sensitive"].iter().for_each(|name| chart.set(name, in_hash_order(release.get(name))));
        chart.set("postrender", release.get("postrender").at(0).clone());
    }
    // An argument that does not count must not keep the rendering in state from being used.
    if !is_set(release, "verify") {
        chart.set("keyring", Value::Null);
    }
    if release.get("namespace").as_str() == Some("") {
        chart.set("namespace", "default");
    }
    chart.set(HELM_PROVIDER, major);
    chart.set("adopt", Some(release.get("take_ownership").clone()).filter(|adopts| adopts.as_bool() != Some(false)));
    chart.set("ignore_fields", ignore_fields);
    chart.set("timeouts", vec![limits(release)]);
    chart.set("field_manager", vec![Value::object([(FORCES_EDITS, true.into())])]);
    ["patch", "exclude"].iter().for_each(|name| chart.set(name, Vec::new()));
    chart
}

/// Adds the results of a release's state to its [`configuration`].
pub fn with_results(mut chart: Value, release: &Value) -> Value {
    FROM_CHART.iter().for_each(|name| chart.set(name, release.get(name).clone()));
    chart.set("id", release.get(OWNER_ID).clone());
    // No address is ever unknown, so none is waited for.
    chart.set(addresses::NAME, Value::object([]));
    show_record(&mut chart);
    chart
}

/// The way back.
pub fn copy_results(chart: &Value, release: &mut Value) {
    FROM_CHART.iter().for_each(|name| release.set(name, chart.get(name).clone()));
    release.set(OWNER_ID, chart.get("id").clone());
}

/// Whether two charts have the same value for each argument of a release.
pub fn has_same_arguments(major: i64, one: &Value, other: &Value) -> bool {
    let block = super::schema::release(major).block;
    let attributes = block.attributes.iter().filter(|it| it.presence != Presence::Computed).map(|it| it.name);
    let mut names = attributes.chain(block.blocks.iter().map(|it| it.name)).filter(|name| !LEFT_OUT.contains(name));
    names.all(|name| one.get(name) == other.get(name))
}

pub fn is_same_version(one: &str, other: &str) -> bool {
    one.trim_start_matches('v') == other.trim_start_matches('v')
}

/// The attribute `version`. In state it is the chart's own, unless the configuration names one.
pub fn version(major: i64, configured: &Value, prior: &Value, chart: &Value, is_local: bool) -> Value {
    let is_kept = |wanted: &&str| major > 2 || !is_local && schema::is_exact_version(wanted);
    let version = match configured.as_text().filter(is_kept) {
        None if !configured.is_unknown() => chart.get("chart_version"),
        _ => configured,
    };
    let is_same = version.as_str().zip(prior.as_str()).is_some_and(|(new, old)| is_same_version(new, old));
    if is_same { prior.clone() } else { version.clone() }
}

/// Terraform shows no earlier values in a create, so this names the keys of Secrets that the upgrade changes or removes.
pub fn upgraded_in_create(existing: &Value, planned: &Value) -> Diagnostic {
    let mut lines: Vec<String> = Vec::new();
    let objects = existing.get("objects").as_map().into_iter().flatten();
    for (key, before) in objects.filter(|(key, _)| key.starts_with("core/Secret/")) {
        let after = planned.get("objects").get(key);
        let fields = before.as_map().into_iter().flatten();
        let changing = fields.filter(|(path, text)| path.starts_with("data") && after.get(path) != *text);
        lines.extend(changing.map(|(path, _)| format!("{key}: {path}")));
    }
    let mut detail = "Terraform shows a create, but upgrade_install is set.".to_owned();
    if !lines.is_empty() {
        detail += &format!(" These keys may change or go:\n\n{}", listed(lines));
    }
    let name = crds::release_name(planned).unwrap_or_default();
    Diagnostic::warning(format!("The release {name} exists, and is upgraded")).detail(detail)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_version_stays_as_state_spells_it_until_it_changes() {
        for (major, configured, prior, installed, expected) in [
            (2, None, "1.2.3", "1.2.3", "1.2.3"),
            (2, Some("~> 1.2"), "1.2.3", "1.2.4", "1.2.4"),
            (2, Some("1.2.3"), "v1.2.3", "v1.2.3", "v1.2.3"),
            (2, Some("1.2.4"), "v1.2.3", "v1.2.4", "1.2.4"),
            (3, Some("~> 1.2"), "~> 1.2", "1.2.4", "~> 1.2"),
            (3, Some(""), "1.2.3", "1.2.3", "1.2.3"),
        ] {
            let chart = Value::object([("chart_version", installed.into())]);
            assert_eq!(version(major, &configured.into(), &prior.into(), &chart, false), expected.into());
        }
    }
}

//! The results `metadata` and `status`, which modules read.

use jiff::Timestamp;
use serde_json::json;
use tfplugin::{Step, Value};

use super::schema::METADATA_TEXTS;
use crate::Json;
use crate::live::Session;
use crate::object::{as_go_writes, field_path};
use crate::resources::chart::history::{DEPLOYED, FAILED, History, format};
use crate::resources::chart::past_secrets;
use crate::resources::chart::record::{Record, values_digest};
use crate::resources::chart::schema::text_of;
use crate::resources::chart::values::{self, Values};
use crate::resources::chart::write_only;

/// It is a list of one in version 2.
pub fn of_state(release: &Value) -> &Value {
    let metadata = release.get("metadata");
    if metadata.items().is_empty() { metadata } else { metadata.at(0) }
}

pub fn store(major: i64, metadata: Value, release: &mut Value) {
    release.set("metadata", if major == 2 && metadata.as_map().is_some() { vec![metadata].into() } else { metadata });
}

pub fn status(chart: &Value) -> &'static str {
    if Record::of(chart).helm_failed { FAILED } else { DEPLOYED }
}

/// For a plan that makes a revision. Values that stay are known, and so are not printed.
pub fn planned(prior: &Value, prior_chart: &Value, config: &Value) -> Value {
    let Some(members) = of_state(prior).as_map() else { return Value::Unknown };
    let record = Record::of(prior_chart);
    let keeps_values = values::ARGUMENTS.iter().all(|name| config.get(name).is_wholly_known())
        && ["set_sensitive", "set_wo_revision"].iter().all(|name| config.get(name) == prior_chart.get(name))
        && !record.helm_outside
        && !record.helm_failed
        && record.is_write_only() == write_only::is_used(config)
        && Values::of(config).is_ok_and(|values| values_digest(&values.merged) == record.values);
    let stays = |name: &str| matches!(name, "name" | "namespace") || name == "values" && keeps_values;
    let member =
        |(name, value): (&String, &Value)| (name.clone(), if stays(name) { value.clone() } else { Value::Unknown });
    Value::Map(members.iter().map(member).collect())
}

/// For a plan that makes no revision. `set_sensitive` may still have gained or lost a value.
pub fn kept(prior: &Value, prior_chart: &Value, config: &Value) -> Value {
    let mut metadata = of_state(prior).clone();
    if metadata.as_map().is_some() && values::sensitive_paths(prior_chart) != values::sensitive_paths(config) {
        metadata.set("values", Value::Unknown);
    }
    metadata
}

/// From Helm's record, or from state where that cannot be read.
pub async fn read(session: &Session<'_>, chart: &Value) -> Value {
    let (record, mut release) = (Record::of(chart), Json::Null);
    let revision = chart.get("revision").as_int();
    if let Ok(Some(history)) = History::read(session, chart, record.helm_revision.is_some()).await {
        release = history.release(history.entry(revision)).await.ok().flatten().unwrap_or_default();
    }
    if !release.is_object() {
        let name = text_of(chart, "chart").rsplit('/').next();
        release = json!({
            "chart": {"metadata": {"name": name, "version": text_of(chart, "chart_version"), "appVersion": text_of(chart, "app_version")}},
            "config": Values::of(chart).map(|values| values.merged).unwrap_or_default(),
            "info": {"notes": record.notes},
        });
    }
    let (info, about) = (&release["info"], &release["chart"]["metadata"]);
    // Helm's record has the write-only values, and its notes may.
    let values = format::values(&release);
    let (values, notes) = match past_secrets::may_be_write_only(&record, &values) {
        true => ("{}".to_owned(), record.notes.as_deref()),
        false => (as_go_writes(&cloaked(values, chart)), info["notes"].as_str()),
    };
    let seconds = |name: &str| info[name].as_str().and_then(|it| it.parse().ok()).map_or(0, Timestamp::as_second);
    let texts = [
        Some(text_of(chart, "name")),
        Some(text_of(chart, "namespace")),
        about["name"].as_str(),
        about["version"].as_str(),
        about["appVersion"].as_str(),
        notes,
        Some(&values),
    ];
    let texts = METADATA_TEXTS.into_iter().zip(texts.map(|text| text.unwrap_or_default().into()));
    let times = ["first_deployed", "last_deployed"].map(|name| (name, seconds(name).into()));
    Value::object(texts.chain(times).chain([("revision", revision.into())]))
}

fn cloaked(mut values: Json, chart: &Value) -> Json {
    let past: Vec<Vec<Step>> = past_secrets::sensitive_places(chart, chart, &values);
    for path in values::sensitive_paths(chart).into_iter().chain(past) {
        if let Some(value) = field_path::get_mut(&mut values, &path) {
            *value = "(sensitive value)".into();
        }
    }
    values
}

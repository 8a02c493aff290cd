//! The attribute `record`: what `yaml` was rendered from. Its JSON form must stay readable.
//!
//! It is not in private state, which the destroy step of a replacement does not get.

use serde::{Deserialize, Serialize};
use serde_json::json;
use tfplugin::Value;

use crate::Json;
use crate::object::meaning::digest;

#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Record {
    /// Digests of the merged values and of the chart's files.
    pub values: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub files: Option<String>,
    /// `install` or `upgrade`, until all of its hooks have run.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub due: Option<String>,
    /// In place of `files` after a take-over: digests of as much of the chart as Helm's record has.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub outlines: Vec<String>,
    /// The last revision that Helm made, if the release was taken over.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub helm_revision: Option<i64>,
    /// When Helm first installed it, as its records say. That tells them from those of another release of this name.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub helm_installed: Option<String>,
    /// The objects have Helm's label and annotations. Those of an older state get them with their next upgrade.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub marked: bool,
    /// A letter for each of the lines in `yaml`, which says where it comes from.
    #[serde(skip_serializing_if = "String::is_empty")]
    pub origins: String,
    /// The chart's notes, with only the passwords that we know of hidden, and a letter for each line.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub notes: Option<String>,
    #[serde(skip_serializing_if = "String::is_empty")]
    pub notes_origins: String,
    /// The numbers of the hooks in `yaml` whose names are drawn anew in each rendering.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub named_at_random: Vec<usize>,
}

impl Record {
    pub fn of(state: &Value) -> Record {
        state.get("record").as_str().and_then(|text| serde_json::from_str(text).ok()).unwrap_or_default()
    }

    pub fn store(&self, state: &mut Value) {
        state.set("record", json!(self).to_string());
    }
}

/// Of the text, since a null in values is a setting.
pub fn values_digest(values: &Json) -> String {
    digest(&values.to_string().into())
}

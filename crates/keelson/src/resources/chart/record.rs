//! The attribute `record`: what `yaml` was rendered from. Its JSON form must stay readable.
//!
//! It is not in private state, which the destroy step of a replacement does not get.

use std::collections::BTreeSet;

use jiff::Timestamp;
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
    /// The revision of the last of Helm's records that state accounts for.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub helm_revision: Option<i64>,
    /// That record's uid. Another install under this name may reach the same revision.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub helm_uid: Option<String>,
    /// The last that a refresh has seen, whoever's it is, if that may be a later one.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub helm_seen: Option<i64>,
    /// When the release was first installed, as its records say. That tells them from those of another of this name.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub helm_installed: Option<String>,
    /// The last revision has failed, or is of another install, so the next write is another.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub helm_failed: bool,
    /// The last revision is someone else's, and differs from `yaml`.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub helm_outside: bool,
    /// `yaml` was rendered with an earlier chart's default values, under a `helm_release`'s `reuse_values`.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub has_reused_defaults: bool,
    /// Of the Helm that rendered `yaml`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub helm_version: Option<String>,
    /// Of the digests that `yaml` has in place of its text, with write-only values.
    #[serde(skip_serializing_if = "String::is_empty")]
    pub salt: String,
    /// The `salt` of an earlier revision. Private state has digests in place of text that `yaml` did not give.
    #[serde(skip_serializing_if = "String::is_empty")]
    pub past_salt: String,
    /// The paths that have left `set_sensitive`.
    #[serde(skip_serializing_if = "BTreeSet::is_empty")]
    pub past_sensitive: BTreeSet<String>,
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

    pub fn is_write_only(&self) -> bool {
        !self.salt.is_empty()
    }

    /// `None` if the release has never had write-only values.
    pub fn any_salt(&self) -> Option<&str> {
        [&self.salt, &self.past_salt].into_iter().map(String::as_str).find(|salt| !salt.is_empty())
    }

    /// 0 if Helm has had no record.
    pub fn last_seen_revision(&self) -> i64 {
        self.helm_revision.max(self.helm_seen).unwrap_or(0)
    }

    /// Whether Helm has no record of the revision in `state`.
    pub fn lacks_helm_record(&self, state: &Value) -> bool {
        self.last_seen_revision() < state.get("revision").as_int().unwrap_or(0)
    }

    /// Whether one of Helm's records is of this release. `None` for a state that has never seen one.
    pub fn is_of_release(&self, release: &Json) -> Option<bool> {
        let parse = |text: &str| text.parse::<Timestamp>().ok();
        let (own, theirs) =
            (self.helm_installed.as_deref()?, release["info"]["first_deployed"].as_str().unwrap_or_default());
        // Helm respells the time when it copies it to the next revision.
        Some(own == theirs || parse(own).is_some() && parse(own) == parse(theirs))
    }

    pub fn store(&self, state: &mut Value) {
        state.set("record", json!(self).to_string());
    }
}

/// Of the text, since a null in values is a setting.
pub fn values_digest(values: &Json) -> String {
    digest(&values.to_string().into())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_release_is_known_by_the_time_of_its_install_in_any_zone() {
        let release = json!({"info": {"first_deployed": "2026-01-01T13:00:00.50+01:00"}});
        let at =
            |time: &str| Record { helm_installed: Some(time.to_owned()), ..Record::default() }.is_of_release(&release);
        assert_eq!([at("2026-01-01T12:00:00.5Z"), at("2026-01-01T12:00:00Z")], [Some(true), Some(false)]);
    }
}

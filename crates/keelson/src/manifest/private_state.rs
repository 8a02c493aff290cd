//! What is stored about one object beside its manifest. It goes into private state, so its JSON form must stay readable.

use std::collections::BTreeMap;
use std::ops::Not;

use serde::{Deserialize, Serialize};
use tfplugin::Path;

use super::added_fields::AddedFields;
use super::content::PLACEHOLDER;
use crate::Json;
use crate::catalog::readiness::Baseline;
use crate::object::salted::Salted;
use crate::object::{field_path, members, put};
use crate::ownership::overrides::Overrides;
use crate::ownership_record::OwnershipRecord;
use crate::private::{Envelope, Private};

/// The default is that of an object which another provider wrote.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct PrivateState {
    /// We have written the object, so `changes` is complete. Until then, values are compared by meaning.
    #[serde(skip_serializing_if = "Not::not")]
    pub written: bool,
    /// What the server changed in our last write, among the configured fields.
    #[serde(skip_serializing_if = "Overrides::is_empty")]
    pub changes: Overrides,
    /// The same with what the server added inside values that are owned whole, if it added anything.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub whole_changes: Option<Overrides>,
    /// The manifest was derived from the object, so a configuration that lacks one of its fields has not dropped it.
    #[serde(skip_serializing_if = "Not::not")]
    pub imported: bool,
    #[serde(skip_serializing_if = "Not::not")]
    pub cluster_scoped: bool,
    /// Digests of the Secret's values that an import or a move left out of the manifest.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub withheld: BTreeMap<String, Salted>,
    /// Where write-only values went. See [`super::write_only`].
    #[serde(skip_serializing_if = "Json::is_null")]
    pub write_only: Json,
    /// Field managers under whose names this object was managed earlier.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub predecessors: Vec<String>,
    /// By path, digests of the configured values that a refresh has overwritten with another manager's.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub drifted: BTreeMap<String, Salted>,
    /// In a bundle, the paths of the drift that only a replacement can undo, as the last refresh found it.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub immutable_drift: Vec<String>,
    /// In a `kubernetes_manifest`, drawn anew by each write. See [`super::killed_update`].
    #[serde(skip_serializing_if = "Option::is_none")]
    pub state_id: Option<String>,
    /// What a killed update has added, as the last refresh found it. The next update removes what is not configured.
    #[serde(skip_serializing_if = "AddedFields::is_empty")]
    pub unrecorded_fields: AddedFields,
    #[serde(flatten)]
    pub ownership_record: OwnershipRecord,
    /// The wait after our last write failed, and the object has not been seen ready since.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub unready: Option<Baseline>,
}

/// As a `kubernetes_manifest` stores it. hashicorp/kubernetes' private state is the MessagePack map `{"IsImported":
/// …}`, and it ignores what follows.
impl Private for PrivateState {
    const ENVELOPE: Envelope = Envelope::Prefix(b"\x81\xaaIsImported\xc2");
}

impl PrivateState {
    /// For an object that is imported or adopted: its first update removes nothing.
    pub fn imported() -> PrivateState {
        PrivateState { imported: true, ..PrivateState::default() }
    }

    /// Whether the last write had this value at a path that has drifted since.
    pub fn had_configured(&self, path: &Path, value: &Json) -> bool {
        self.drifted.get(&path.to_string()).is_some_and(|configured| configured.is_of(value))
    }

    /// Notes the value that the content `requested` has at a path that has drifted, unless an earlier refresh did.
    pub fn note_drift(&mut self, path: &Path, requested: &Json) {
        let withheld = self.withheld.iter().find(|(key, _)| *path == field_path::member(&Path::attribute("data"), key));
        let digest = || withheld.map_or_else(|| Salted::of(field_path::get(requested, &path.0)), |(_, it)| it.clone());
        self.drifted.entry(path.to_string()).or_insert_with(digest);
    }

    /// Notes a Secret's `data` as left out of the manifest.
    pub fn withhold(&mut self, data: &Json) {
        self.withheld = members(data).map(|(key, value)| (key.clone(), Salted::of(value))).collect();
    }

    /// Gives each withheld value that has drifted the digest of the live one, so that a plan finds the difference. The
    /// content `shown` has the placeholder where a changed value is left to its writer.
    pub fn renew_withheld(&mut self, shown: &Json, live: &Json) {
        for (key, withheld) in &mut self.withheld {
            if !withheld.is_of(&live["data"][key]) && shown["data"][key] != PLACEHOLDER {
                *withheld = Salted::of(&live["data"][key]);
            }
        }
    }

    /// Puts the withheld values back into the content `before`, as far as the content `after` reveals them.
    pub fn recall(&self, mut before: Json, after: &Json) -> Json {
        for (key, withheld) in &self.withheld {
            match &after["data"][key] {
                Json::Null if self.imported => {}
                value if withheld.is_of(value) => put(&mut before, &["data", key], value.clone()),
                _ => put(&mut before, &["data", key], PLACEHOLDER.into()),
            }
        }
        before
    }
}

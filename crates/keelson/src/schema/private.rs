//! A typed resource's private state: `{"keelson": {…}}`, which hashicorp/kubernetes can open. Its JSON form must stay
//! readable.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use tfplugin::{Result, Value};

use super::configured::{self, Configured};
use crate::catalog::Field;
use crate::catalog::readiness::Baseline;
use crate::ownership::overrides::Overrides;
use crate::ownership_record::OwnershipRecord;
use crate::private::{Envelope, Private};

#[derive(Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct TypedPrivate {
    /// What the server changed in our writes.
    #[serde(skip_serializing_if = "Overrides::is_empty")]
    pub changes: Overrides,
    #[serde(flatten)]
    pub configured: Configured,
    /// The keys that each write-only attribute last sent, so that a dropped one can be removed. Never their values.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub write_only: BTreeMap<String, Vec<String>>,
    #[serde(flatten)]
    pub ownership_record: OwnershipRecord,
    /// The wait after our last write failed, and the object has not been seen ready since.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub unready: Option<Baseline>,
    /// It was imported, and no apply has recorded its configuration since.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub imported: bool,
    /// The last refresh found a controller's items in a list that state leaves out.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub has_additions: bool,
    /// The state was written by another provider.
    #[serde(skip)]
    pub takeover: bool,
}

impl Private for TypedPrivate {
    const ENVELOPE: Envelope = Envelope::Member;
}

impl TypedPrivate {
    pub fn imported(fields: &[Field], state: &Value) -> TypedPrivate {
        TypedPrivate { configured: configured::in_import(fields, state), ..TypedPrivate::default() }
    }

    /// Passes on to the delete what its plan has named. `stored` stays as it is where there is nothing to add.
    pub fn name_dependents(&mut self, dependents: Vec<String>, stored: &mut Vec<u8>) {
        if self.ownership_record.dependents != dependents {
            self.ownership_record.dependents = dependents;
            *stored = self.encode();
        }
    }

    pub fn open(bytes: &[u8], fields: &[Field], state: &Value) -> Result<TypedPrivate> {
        Ok(TypedPrivate::decode(bytes)?.unwrap_or_else(|| TypedPrivate {
            configured: configured::in_foreign_state(fields, state),
            takeover: true,
            ..TypedPrivate::default()
        }))
    }
}

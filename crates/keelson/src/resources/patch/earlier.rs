//! What a field was before a patch set it.

use serde::{Deserialize, Serialize};

use super::fields::Field;
use crate::Json;
use crate::object::keyed_path::KeyedPath;
use crate::ownership::PATCH_MANAGER;
use crate::ownership::managed_fields::FieldsEntry;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Earlier {
    #[serde(rename = "place")]
    pub path: KeyedPath,
    /// Null if there was nothing.
    pub value: Json,
    #[serde(rename = "holds", skip_serializing_if = "Vec::is_empty")]
    pub owners: Vec<FieldsEntry>,
    /// For a map or an item that the patch made: the members that the server added to it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub made: Option<Vec<String>>,
}

impl Earlier {
    pub fn is_made(&self) -> bool {
        self.made.is_some()
    }

    /// As if the field had always had the value that `object` has, and no owner but an earlier patch.
    pub fn kept(&self, object: &Json) -> Earlier {
        let value = self.path.get(object).cloned().unwrap_or_default();
        Earlier {
            value,
            owners: self.owners.iter().filter(|owner| is_a_patch(owner)).cloned().collect(),
            ..self.clone()
        }
    }

    pub fn is_for(&self, field: &Field<'_>) -> bool {
        self.path == field.path && self.made.is_some() == field.value.is_none()
    }
}

pub fn is_a_patch(owner: &FieldsEntry) -> bool {
    owner.by.name == PATCH_MANAGER
}

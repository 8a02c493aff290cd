//! A typed resource's private state: `{"keelson": {…}}`, which the incumbent can open. Its JSON form is a promise.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use tfplugin::{Result, Value};

use super::configured::{self, Configured};
use crate::Json;
use crate::catalog::Field;
use crate::drift::memory::Changes;
use crate::messages::newer_format;

const FORMAT: u64 = 1;

#[derive(Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Private {
    /// What the server changed in our writes.
    #[serde(skip_serializing_if = "Changes::is_empty")]
    pub changes: Changes,
    #[serde(skip_serializing_if = "Configured::is_empty")]
    pub configured: Configured,
    /// The keys that each write-only attribute last sent, so that a dropped one can be removed. Never their values.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub write_only: BTreeMap<String, Vec<String>>,
    /// When we sent a create whose outcome we never learned, in seconds since 1970.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub unconfirmed_since: Option<u64>,
    /// The state was written by another provider.
    #[serde(skip)]
    pub takeover: bool,
}

impl Private {
    pub fn open(bytes: &[u8], fields: &[Field], state: &Value) -> Result<Private> {
        let stored: Json = serde_json::from_slice(bytes).unwrap_or_default();
        let ours = &stored["keelson"];
        if ours.is_null() {
            return Ok(Private {
                configured: configured::in_foreign_state(fields, state),
                takeover: true,
                ..Private::default()
            });
        }
        Private::deserialize(ours).ok().filter(|_| ours["format"] == FORMAT).ok_or_else(newer_format)
    }

    pub fn to_bytes(&self) -> Vec<u8> {
        let mut stored = serde_json::json!({"keelson": self});
        stored["keelson"]["format"] = FORMAT.into();
        stored.to_string().into_bytes()
    }
}

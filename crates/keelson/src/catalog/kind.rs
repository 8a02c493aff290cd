//! What a table says about a kind, besides its fields.

use std::time::Duration;

use cluster::Propagation;
use tfplugin::{Call, Value};

use super::readiness::Verdict;
use super::{Field, FieldChange};
use crate::Json;
use crate::timeouts::minutes;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Scope {
    Namespace,
    Cluster,
}

/// Write one as `Kind { names: …, ..Kind::BASE }`.
pub struct Kind {
    /// The resource type, then its deprecated aliases.
    pub names: &'static [&'static str],
    /// For a type that is deprecated as a whole, the type to move to.
    pub successor: Option<&'static str>,
    pub api_version: &'static str,
    pub kind: &'static str,
    pub plural: &'static str,
    pub scope: Scope,
    /// The top-level fields, `metadata` among them. The engine adds `id` and `timeouts`.
    pub fields: fn() -> Vec<Field>,
    /// Both are hashicorp/kubernetes', so that it can open our state. An identity that it lacks has version 0.
    pub schema_version: i64,
    pub identity_version: i64,
    pub data_source: DataSource,

    /// The cluster makes this object. Creating the resource waits for it, then edits it.
    pub made_by_cluster: bool,
    pub wait: Option<Wait>,
    /// Defaults for `timeouts`. The first serves create and update.
    pub write_timeout: Duration,
    pub delete_timeout: Duration,
    /// Must be ready before the delete is sent, because a delete cannot be taken back.
    pub deletable: Option<fn(&Json) -> Verdict>,
    pub propagation: Option<Propagation>,

    /// JSON pointers to references that are written whole when they change, because the server completes them with a uid.
    pub references: &'static [&'static str],
    /// Checks that involve more than one field.
    pub validate: fn(&Call, &Value),
    /// Where the table's JSON is not quite the API's: rewrites ours into the API's.
    pub to_api: fn(&mut Json),
    /// Rewrites the API's JSON into the table's, and hides what the server always adds. It gets the state, which is
    /// null in an import, or a data source's configuration.
    pub from_api: fn(&mut Json, &Value),
}

impl Kind {
    pub const BASE: Kind = Kind {
        names: &[],
        successor: None,
        api_version: "v1",
        kind: "",
        plural: "",
        scope: Scope::Namespace,
        fields: Vec::new,
        schema_version: 0,
        identity_version: 0,
        data_source: DataSource::BASE,
        made_by_cluster: false,
        wait: None,
        write_timeout: minutes(20),
        delete_timeout: minutes(20),
        deletable: None,
        propagation: None,
        references: &[],
        validate: |_, _| {},
        to_api: |_| {},
        from_api: |_, _| {},
    };

    /// The type to use instead of this name, if it is deprecated.
    pub fn successor_of(&self, name: &str) -> Option<&'static str> {
        self.successor.or(self.names.first().copied().filter(|first| *first != name))
    }
}

/// A kind's data source has its fields, all of them results.
pub struct DataSource {
    /// How many of [`Kind::names`] are data sources too.
    pub names: usize,
    /// Top-level results that hashicorp/kubernetes lets a configuration write.
    pub accepts: &'static [&'static str],
    /// Results that the resource lacks.
    pub extra: fn() -> Vec<Field>,
    /// Otherwise a missing object gives null results.
    pub must_exist: bool,
    /// In place of [`Kind::from_api`], where the data source shows more than the resource.
    pub from_api: Option<fn(&mut Json, &Value)>,
}

impl DataSource {
    pub const BASE: DataSource =
        DataSource { names: 1, accepts: &[], extra: Vec::new, must_exist: false, from_api: None };
    pub const NONE: DataSource = DataSource { names: 0, ..DataSource::BASE };
    /// Under the deprecated alias too.
    pub const ALIASED: DataSource = DataSource { names: 2, ..DataSource::BASE };
}

/// What an apply waits for after a write.
pub struct Wait {
    /// The boolean attribute that switches it; with none, it is always on.
    pub flag: Option<&'static str>,
    /// Whether an update waits too.
    pub on_update: fn(&FieldChange<'_>) -> bool,
    pub until: Until,
}

pub enum Until {
    Ready(fn(&Json) -> Verdict),
    /// As `Ready`, for an object that runs to an end.
    Finished(fn(&Json) -> Verdict),
    /// The rule also gets the planned state.
    AsConfigured(fn(&Json, &Value) -> Verdict),
    /// An object of this kind and name exists in the namespace that we wrote.
    Contains(&'static Kind, &'static str),
}

impl Wait {
    pub const fn after_create(flag: Option<&'static str>, until: Until) -> Option<Wait> {
        Some(Wait { flag, on_update: |_| false, until })
    }

    pub const fn after_writes(flag: Option<&'static str>, until: Until) -> Option<Wait> {
        Some(Wait { flag, on_update: |_| true, until })
    }
}

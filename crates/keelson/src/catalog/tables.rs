//! All the tables, and finding the one for a type or an object.

use std::sync::{LazyLock, OnceLock};

use super::words::*;
use super::{
    admission, api_server, apps, autoscaling, batch, core, devices, endpoints, networking, persistent_volumes, pod,
    policy, rbac, scheduling, secret, service, storage,
};

const GROUPS: &[&[&Kind]] = &[
    admission::KINDS,
    api_server::KINDS,
    apps::KINDS,
    autoscaling::KINDS,
    batch::KINDS,
    core::KINDS,
    devices::KINDS,
    endpoints::KINDS,
    networking::KINDS,
    persistent_volumes::KINDS,
    pod::KINDS,
    policy::KINDS,
    rbac::KINDS,
    scheduling::KINDS,
    secret::KINDS,
    service::KINDS,
    storage::KINDS,
];

/// A kind with its fields. The CLI starts the provider several times a command, so they are built on first use.
pub struct Table {
    pub kind: &'static Kind,
    fields: OnceLock<Vec<Field>>,
}

impl Table {
    pub const fn new(kind: &'static Kind) -> Table {
        Table { kind, fields: OnceLock::new() }
    }

    pub fn fields(&self) -> &[Field] {
        self.fields.get_or_init(|| {
            let mut fields = (self.kind.fields)();
            fields.extend([string("id").computed().local("The id that an import takes."), timeouts()]);
            fields
        })
    }
}

fn timeouts() -> Field {
    // Two of hashicorp/kubernetes' types take `read`. Each request has its own limit, so it bounds nothing.
    let limits = ["create", "update", "delete", "read"].map(|name| string(name).local("").must(checks::duration));
    single("timeouts", limits.into()).empty_is_absent().local("How long each operation may wait.")
}

pub fn tables() -> &'static [Table] {
    static TABLES: LazyLock<Vec<Table>> = LazyLock::new(|| GROUPS.concat().into_iter().map(Table::new).collect());
    &TABLES
}

/// The table of a resource type.
pub fn named(type_name: &str) -> Option<&'static Table> {
    tables().iter().find(|table| table.kind.names.contains(&type_name))
}

/// The table for objects of a kind.
pub fn find(api_version: &str, kind: &str) -> Option<&'static Table> {
    let fits = |table: &&Table| table.kind.api_version == api_version && table.kind.kind == kind;
    tables().iter().filter(fits).find(|table| !table.kind.made_by_cluster && table.kind.successor.is_none())
}

/// The table for an object or a manifest.
pub fn table_of(object: &crate::Json) -> Option<&'static Table> {
    find(object["apiVersion"].as_str()?, object["kind"].as_str()?)
}

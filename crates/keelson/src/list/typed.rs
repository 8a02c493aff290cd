//! A table as a list resource.

use std::sync::Arc;

use async_trait::async_trait;
use cluster::Collection;
use tfplugin::schema::{Block, Schema};
use tfplugin::{Call, Diagnostic, Found, Lister, Result, Value};
use tokio::sync::mpsc;

use super::{origin, query};
use crate::Json;
use crate::catalog::{Scope, Table};
use crate::live::messages::not_served;
use crate::live::{Context, Session};
use crate::schema::generate::without_secrets;

pub struct TypedList {
    pub name: &'static str,
    pub table: &'static Table,
    pub context: Arc<Context>,
}

#[async_trait]
impl Lister for TypedList {
    fn schema(&self) -> Schema {
        Block::new(query::arguments(self.table.kind.scope == Scope::Namespace)).into()
    }

    fn validate(&self, call: &Call, config: &Value) {
        if let Some(successor) = self.table.kind.successor_of(self.name) {
            call.report(
                Diagnostic::warning("Deprecated type")
                    .detail(format!("{} is deprecated. List {successor}.", self.name)),
            );
        }
        query::validate(call, config);
    }

    async fn list(&self, call: &Call, config: Value, results: mpsc::Sender<Found>) -> Result<()> {
        let (table, kind) = (self.table, self.table.kind);
        let session = &Session::open(&self.context, call)?;
        let collection = Collection::new(kind.resource(), config.get("namespace").as_text());
        let ignored = self.context.ignored();
        // A type for an object that the cluster makes stands for the one of its default name, and for no other.
        let only_name = default_name(table).filter(|_| kind.made_by_cluster);
        let is_listed = |live: &Json| match only_name {
            Some(name) => live["metadata"]["name"] == name,
            None => query::includes_owned(&config) || !origin::is_owned(live),
        };
        let state_of =
            |live: &Json| is_listed(live).then(|| without_secrets(table.fields(), table.import(live, &ignored)));

        let Err(failure) = query::stream(session, &collection, &config, &results, state_of).await else {
            return Ok(());
        };
        match session.served(kind.api_version, kind.kind).await {
            Ok(None) => {
                let advice = kind.successor.map_or("Remove this list block.".to_owned(), |new| format!("List {new}."));
                Err(not_served(kind.api_version, kind.kind, &advice))
            }
            _ => Err(failure),
        }
    }
}

fn default_name(table: &Table) -> Option<&str> {
    let metadata = table.fields().iter().find(|field| field.name == "metadata")?;
    metadata.fields().iter().find(|field| field.name == "name")?.default.as_str()
}

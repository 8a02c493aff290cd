//! A table as a data source.
//!
//! Every result is a computed attribute and none is a block, because Terraform plans an omitted block as empty when the
//! read is deferred, and an attribute as unknown.

use std::sync::Arc;

use async_trait::async_trait;
use tfplugin::schema::{Attribute, Block, NestedBlock, Presence, Schema};
use tfplugin::{Call, Diagnostic, Path, Reader, Result, Severity, Value};

use crate::catalog::{Destination, Field, Shape, Source, Table, lookup};
use crate::live::messages::nothing_to_read;
use crate::live::{Context, Session};
use crate::manifest::content;
use crate::object::address::short_id;
use crate::object::secret;
use crate::resources::typed::failure;
use crate::schema::convert::{Zeros, from_json};
use crate::schema::describe::value_type;
use crate::schema::meaning::items;
use crate::schema::validate::validate;

pub struct TypedDataSource {
    pub name: &'static str,
    pub table: &'static Table,
    pub context: Arc<Context>,
}

impl TypedDataSource {
    fn fields(&self) -> Vec<Field> {
        let is_result = |field: &&Field| field.destination == Destination::Object || field.source == Source::ReadOnly;
        let extra = (self.table.kind.data_source.extra)();
        let is_replaced = |field: &&Field| extra.iter().any(|other| other.name == field.name);
        let own: Vec<Field> =
            self.table.fields().iter().filter(is_result).filter(|field| !is_replaced(field)).cloned().collect();
        own.into_iter().chain(extra).collect()
    }

    fn accepts(&self, field: &Field) -> bool {
        self.table.kind.data_source.accepts.contains(&field.name)
    }
}

fn result(field: &Field, is_settable: bool) -> Attribute {
    let presence = if is_settable { Presence::OptionalComputed } else { Presence::Computed };
    Attribute {
        sensitive: field.sensitive,
        deprecated: field.deprecated,
        ..Attribute::new(field.name, value_type(field), presence)
    }
}

#[async_trait]
impl Reader for TypedDataSource {
    fn schema(&self) -> Schema {
        let mut block = Block::new([Attribute::optional_computed("id", tfplugin::Type::String)]);
        for field in &self.fields() {
            if field.name == "metadata" {
                let members = field.fields().iter().map(|member| result(member, member.source != Source::ReadOnly));
                block.blocks.push(NestedBlock::list("metadata", Block::new(members)).items(1, 1));
            } else {
                block.attributes.push(result(field, self.accepts(field)));
            }
        }
        Block { deprecated: self.table.kind.successor_of(self.name).is_some(), ..block }.into()
    }

    fn validate(&self, call: &Call, config: &Value) {
        if let Some(successor) = self.table.kind.successor_of(self.name) {
            call.report(
                Diagnostic::warning("Deprecated type")
                    .detail(format!("data.{} is deprecated. Use data.{successor}.", self.name)),
            );
        }
        for field in self.table.fields() {
            if field.name == "metadata" && field.as_block().is_some_and(|block| !block.as_attribute) {
                // A name that no object could have finds nothing.
                let unchecked = |inner: Field| Field { checks: Vec::new(), ..inner };
                let lenient = field.fields().iter().fold(field.clone(), |all, inner| all.with(inner.name, unchecked));
                validate(call, &[lenient], config);
            } else if self.accepts(field) && field.as_block().is_some() && !items(config.get(field.name)).is_empty() {
                let detail = format!(
                    "{} is a result, and plays no part in finding the object. While it is written here, its members are \
                     null and not unknown in a plan that puts off this read. Remove it.",
                    field.name
                );
                call.report(
                    Diagnostic::warning("Setting has no effect").detail(detail).at(Path::attribute(field.name)),
                );
            }
        }
    }

    async fn read(&self, call: &Call, config: Value) -> Result<Value> {
        let (table, fields) = (self.table, self.fields());
        let object = table.kind.object(&config);
        if object.name.is_empty() {
            return Err(Diagnostic::error("The data source names no object")
                .detail("Set name in its metadata.")
                .at(table.locate("metadata")));
        }
        let session = &Session::open(&self.context, call)?;
        let live = match session.try_get(&object).await {
            Ok(live) => live,
            Err(failure) if failure::is_not_served(session, table, &failure).await => {
                let error = failure::explain(session, table, "read", &object, failure).await;
                call.report(Diagnostic { severity: Severity::Warning, ..error.into() });
                None
            }
            Err(failure) => return Err(failure::explain(session, table, "read", &object, failure).await.into()),
        };
        let mut state = match live {
            Some(mut live) => {
                if secret::is_secret(&live) {
                    content::remove_last_applied(&mut live);
                }
                table.kind.data_source.from_api.unwrap_or(table.kind.from_api)(&mut live, &config);
                from_json(&fields, &live, Zeros::All)
            }
            None if table.kind.data_source.must_exist => {
                return Err(nothing_to_read(&object).at(table.locate("metadata.name")));
            }
            None => self.missing(&fields, &config, object.namespace.as_deref()),
        };
        state.set("metadata", items(state.get("metadata")).to_vec());
        state.set("id", short_id(&object));
        Ok(state)
    }
}

impl TypedDataSource {
    /// As hashicorp/kubernetes has it: the configuration, with zero values in `metadata` and null results.
    fn missing(&self, fields: &[Field], config: &Value, namespace: Option<&str>) -> Value {
        let blank = from_json(fields, &serde_json::json!({"metadata": {"namespace": namespace}}), Zeros::All);
        let mut state = config.clone();
        let is_open_set = |field: &&Field| matches!(field.shape, Shape::Set(_)) && config.get(field.name).is_null();
        for field in fields.iter().filter(is_open_set) {
            state.set(field.name, Vec::new());
        }
        let mut metadata = config.get("metadata").at(0).clone();
        for (name, zero) in items(blank.get("metadata")).iter().filter_map(Value::as_map).flatten() {
            if lookup(&metadata, name).is_null() {
                metadata.set(name, zero.clone());
            }
        }
        state.set("metadata", vec![metadata]);
        state
    }
}

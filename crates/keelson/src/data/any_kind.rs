//! `data.kubernetes_resource` and `data.kubernetes_resources`.

use std::sync::Arc;

use async_trait::async_trait;
use cluster::{Collection, ListOptions};
use tfplugin::schema::{Attribute, Block, NestedBlock, Schema};
use tfplugin::{Call, Diagnostic, Path, Reader, Result, Type, Value};

use crate::Json;
use crate::arguments::timeouts_block;
use crate::arguments::waits::{self, Goal};
use crate::catalog::readiness::Verdict;
use crate::live::apply::KIND_TIMEOUT;
use crate::live::{Context, Session, Wait};
use crate::manifest::content;
use crate::object::{Address, put};
use crate::timeouts::{Deadline, minutes};

pub struct OneObject(pub Arc<Context>);

pub struct ManyObjects(pub Arc<Context>);

fn kind_attributes() -> [Attribute; 2] {
    [
        Attribute::required("api_version", Type::String).describe("The group and version, such as `apps/v1`."),
        Attribute::required("kind", Type::String).describe("The kind, such as `Deployment`."),
    ]
}

fn namespace_attribute() -> Attribute {
    Attribute::optional("namespace", Type::String).describe("The namespace, if the kind has one; `default` by default.")
}

fn text(value: &Value) -> Option<String> {
    value.as_text().map(str::to_owned)
}

fn address(config: &Value, metadata: &Value) -> Address {
    Address {
        api_version: text(config.get("api_version")).unwrap_or_default(),
        kind: text(config.get("kind")).unwrap_or_default(),
        namespace: text(metadata.get("namespace")),
        name: text(metadata.get("name")).unwrap_or_default(),
    }
}

fn result(mut live: Json) -> Value {
    content::remove_last_applied(&mut live);
    // Expressions test these against null.
    for name in ["labels", "annotations", "namespace"] {
        if live["metadata"][name].is_null() {
            put(&mut live, &["metadata", name], Json::Null);
        }
    }
    Value::from_json(&live)
}

#[async_trait]
impl Reader for OneObject {
    fn schema(&self) -> Schema {
        let object = Attribute::optional_computed("object", Type::Dynamic).describe("The object, with its `status`.");
        let name = Attribute::required("name", Type::String).describe("The object's name.");
        let metadata = Block::new([name, namespace_attribute()]).describe("Which object to read.");
        let block = Block::new(kind_attributes().into_iter().chain([object]))
            .with(NestedBlock::list("metadata", metadata).items(1, 1))
            .with(waits::block("Waits for the object to exist, and for all that the block asks, before reading it."))
            .with(timeouts_block(&[("read", "How long `wait` may take; 10 minutes by default.")]))
            .describe("Reads one object of any kind.");
        Schema { version: 1, block }
    }

    fn validate(&self, call: &Call, config: &Value) {
        waits::validate(call, config);
    }

    async fn read(&self, call: &Call, mut config: Value) -> Result<Value> {
        let session = &Session::open(&self.0, call)?;
        let address = address(&config, config.get("metadata").at(0));
        let goal = Goal::of(&config).ok().flatten();
        let timeouts = config.get("timeouts").at(0);
        let deadline = Deadline::start(timeouts, "read", minutes(10));
        let kind_deadline = goal.is_some().then(|| Deadline::start(timeouts, "read", KIND_TIMEOUT));
        let resource =
            session.resolve(&address, kind_deadline).await.map_err(|error| error.at(Path::attribute("kind")))?;
        let object = &address.object(resource);

        let mut live = session.get(object).await?;
        if let Some(goal) = goal {
            let judge =
                |live: Option<&Json>| live.map_or(Verdict::Waiting("it does not exist".into()), |it| goal.judge(it));
            Wait { session, object, deadline }.until(&mut live, "did not become ready", judge).await?;
        }
        let live = live.ok_or_else(|| {
            Diagnostic::error(format!("{object} does not exist"))
                .detail("Check its name and namespace. If something is about to create it, add a wait block.")
                .at(Path::attribute("metadata").index(0))
        })?;
        config.set("object", result(live));
        Ok(config)
    }
}

#[async_trait]
impl Reader for ManyObjects {
    fn schema(&self) -> Schema {
        let block = Block::new(
            kind_attributes().into_iter().chain([
                namespace_attribute(),
                Attribute::optional("label_selector", Type::String)
                    .describe("Selects by labels, as in `app=web,tier!=db`."),
                Attribute::optional("field_selector", Type::String)
                    .describe("Selects by fields, as in `metadata.name=web`."),
                Attribute::optional("limit", Type::Number)
                    .describe("The most objects to return; all of them by default."),
                Attribute::optional_computed("objects", Type::Dynamic).describe("The objects, each with its `status`."),
            ]),
        );
        Schema { version: 1, block: block.describe("Lists objects of any kind.") }
    }

    fn validate(&self, call: &Call, config: &Value) {
        let limit = config.get("limit");
        if !limit.is_null() && !limit.is_unknown() && limit.as_int().is_none_or(|limit| limit < 0) {
            let error = Diagnostic::error("Invalid limit").detail("It must be a whole number, and not negative.");
            call.report(error.at(Path::attribute("limit")));
        }
    }

    async fn read(&self, call: &Call, mut config: Value) -> Result<Value> {
        let session = &Session::open(&self.0, call)?;
        let address = address(&config, &config);
        let resource = session.resolve(&address, None).await.map_err(|error| error.at(Path::attribute("kind")))?;
        let collection = &Collection::new(resource, Some(address.namespace_or_default()));
        let options = &ListOptions {
            label_selector: text(config.get("label_selector")),
            field_selector: text(config.get("field_selector")),
            limit: config.get("limit").as_int().and_then(|limit| limit.try_into().ok()).filter(|&limit| limit > 0),
            ..ListOptions::default()
        };
        let objects = session.list(collection, options).await?;
        config.set("objects", objects.into_iter().map(result).collect::<Vec<_>>());
        Ok(config)
    }
}

//! `kubectl_server_version`, as a data source and as a resource.

use std::sync::Arc;

use async_trait::async_trait;
use install::sha256;
use tfplugin::schema::{Attribute, Block, Schema};
use tfplugin::{Call, Change, Instance, Path, Plan, PlanRequest, Reader, Resource, Result, Type, Value};

use crate::live::{Context, Session};

const RESULTS: [&str; 9] =
    ["id", "version", "major", "minor", "patch", "git_version", "git_commit", "build_date", "platform"];

pub struct ServerVersion(pub Arc<Context>);

fn block() -> Block {
    let result = |name| match name {
        "id" => Attribute::optional_computed(name, Type::String),
        _ => Attribute::computed(name, Type::String),
    };
    Block::new(RESULTS.map(result)).describe("The API server's version.")
}

impl ServerVersion {
    async fn fill(&self, call: &Call, mut value: Value) -> Result<Value> {
        let reply = Session::open(&self.0, call)?.version().await?;
        let member = |name: &str| reply[name].as_str().unwrap_or_default();
        let (whole, id) = (member("gitVersion"), sha256(member("gitVersion").as_bytes()));
        let version = whole.split('-').next().unwrap_or_default();
        let number = |index| version.trim_start_matches('v').split('.').nth(index).unwrap_or_default();
        let (commit, date) = (member("gitCommit"), member("buildDate"));
        let texts = [&id, version, number(0), number(1), number(2), whole, commit, date, member("platform")];
        RESULTS.into_iter().zip(texts).for_each(|(name, text)| value.set(name, text));
        Ok(value)
    }
}

#[async_trait]
impl Reader for ServerVersion {
    fn schema(&self) -> Schema {
        block().into()
    }

    fn validate(&self, _call: &Call, _config: &Value) {}

    async fn read(&self, call: &Call, config: Value) -> Result<Value> {
        self.fill(call, config).await
    }
}

#[async_trait]
impl Resource for ServerVersion {
    fn schema(&self) -> Schema {
        let mut block = block();
        block.attributes.push(Attribute::optional("triggers", Type::map(Type::String)));
        block.into()
    }

    fn legacy_type_system(&self) -> bool {
        true
    }

    fn validate(&self, _call: &Call, _config: &Value) {}

    async fn read(&self, call: &Call, current: Instance) -> Result<Option<Instance>> {
        let value = if self.0.is_unknown() { current.value } else { self.fill(call, current.value).await? };
        Ok(Some(Instance { value, private: current.private }))
    }

    async fn plan(&self, _call: &Call, PlanRequest { prior, mut config }: PlanRequest) -> Result<Plan> {
        let triggers = |value: &Value| match value.get("triggers") {
            Value::Map(entries) if entries.is_empty() => Value::Null,
            other => other.clone(),
        };
        if !prior.value.is_null() && triggers(&prior.value) == triggers(&config) {
            return Ok(Plan { planned: prior, ..Plan::default() });
        }
        RESULTS.iter().for_each(|name| config.set(name, Value::Unknown));
        let requires_replace = Vec::from_iter((!prior.value.is_null()).then(|| Path::attribute("triggers")));
        Ok(Plan { planned: Instance { value: config, private: Vec::new() }, requires_replace })
    }

    async fn create(&self, call: &Call, change: Change) -> Result<Instance> {
        Ok(Instance { value: self.fill(call, change.planned.value).await?, private: Vec::new() })
    }

    async fn update(&self, call: &Call, change: Change) -> Result<Instance> {
        self.create(call, change).await
    }

    async fn delete(&self, _call: &Call, _change: Change) -> Result<()> {
        Ok(())
    }
}

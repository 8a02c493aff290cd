//! Calls the provider as Terraform would, but in this process, which is some fifty times cheaper.

use std::time::Duration;

use testbed::{Cluster, tools};
use tfplugin::schema::Block;
use tfplugin::{Call, Change, Diagnostic, ImportTarget, Instance, Plan, PlanRequest, Provider, Severity, Value};
use tokio::runtime::{Builder, Runtime};

/// What a bundle's plan says in place of a replacement.
const RECREATES: &str = "deletes objects and creates them again";

pub const TIMED_OUT: &str = "it took over a minute";

pub struct Driver {
    provider: Provider,
    runtime: Runtime,
}

pub struct Planned {
    /// After the refresh.
    pub prior: Instance,
    pub plan: Plan,
    pub warnings: String,
    config: Value,
}

impl Planned {
    pub fn replaces(&self) -> bool {
        !self.plan.requires_replace.is_empty() || self.warnings.contains(RECREATES)
    }

    pub fn is_empty(&self) -> bool {
        let planned = &self.plan.planned.value;
        planned.is_wholly_known() && planned.to_json() == self.prior.value.to_json()
    }
}

fn text(diagnostic: &Diagnostic) -> String {
    format!("{}: {}\n", diagnostic.summary, diagnostic.detail)
}

/// Terraform gives every attribute and block, whether it is configured or not.
fn completed(config: Value, schema: &Block) -> Value {
    let attributes = schema.attributes.iter().map(|attribute| (attribute.name, config.get(attribute.name).clone()));
    Value::object(attributes.chain(schema.blocks.iter().map(|block| (block.name, Value::List(Vec::new())))))
}

impl Driver {
    pub fn new(cluster: &Cluster, dry_run: &str) -> Driver {
        let driver = Driver {
            provider: keelson::provider(),
            runtime: Builder::new_current_thread().enable_all().build().unwrap(),
        };
        let helm = tools::HELM.program().display().to_string();
        let settings = [
            ("helm_path", helm.as_str()),
            ("host", cluster.url()),
            ("token", cluster.token()),
            ("cluster_ca_certificate", cluster.ca()),
            ("dry_run", dry_run),
        ];
        let settings = Value::object(settings.map(|(name, text)| (name, text.into())));
        driver.call(async |call| driver.provider.settings.configure(call, "1.15.5", &settings)).unwrap();
        driver
    }

    /// Gives the warnings too.
    fn call<T>(&self, work: impl AsyncFnOnce(&Call) -> tfplugin::Result<T>) -> Result<(T, String), String> {
        let call = Call::default();
        // Some waits cannot be turned off, and a random object may never be ready.
        let bounded = self.runtime.block_on(async { tokio::time::timeout(Duration::from_secs(60), work(&call)).await });
        let result = bounded.map_err(|_| TIMED_OUT)?.map_err(|error| text(&error))?;
        let diagnostics = call.take_diagnostics();
        match diagnostics.iter().find(|diagnostic| diagnostic.severity == Severity::Error) {
            Some(error) => Err(text(error)),
            None => Ok((result, diagnostics.iter().map(text).collect())),
        }
    }

    /// A resource's attributes, from a state file.
    pub fn decode(&self, resource: &str, attributes: &serde_json::Value) -> Value {
        Value::from_state_json(attributes, &self.provider.resources[resource].schema().block.value_type()).unwrap()
    }

    /// As `terraform import`.
    pub fn import(&self, resource: &str, id: String) -> Result<Instance, String> {
        let resource = &self.provider.resources[resource];
        let work = async |call: &Call| resource.read(call, resource.import(call, ImportTarget::Id(id)).await?).await;
        self.call(work)?.0.ok_or_else(|| "the object is gone".to_owned())
    }

    /// The default `state` is that of a resource which does not exist.
    pub fn plan(&self, resource: &str, state: &Instance, mut config: Value) -> Result<Planned, String> {
        let resource = &self.provider.resources[resource];
        if !resource.legacy_type_system() {
            config = completed(config, &resource.schema().block);
        }
        let ((prior, plan), warnings) = self.call(async |call| {
            resource.validate(call, &config);
            let prior = match state.value.is_null() {
                true => Instance::default(),
                false => {
                    let mut opened = state.clone();
                    resource.recall(&mut opened.value);
                    resource.read(call, opened).await?.unwrap_or_default()
                }
            };
            let plan = resource.plan(call, PlanRequest { prior: prior.clone(), config: config.clone() }).await?;
            Ok((prior, plan))
        })?;
        Ok(Planned { prior, plan, warnings, config })
    }

    /// Updates in place, even if the plan is to replace.
    pub fn apply(&self, resource: &str, planned: Planned) -> Result<Instance, String> {
        // Terraform stores nothing of an empty plan, not even its private state.
        if planned.is_empty() {
            return Ok(planned.prior);
        }
        let resource = &self.provider.resources[resource];
        let change = Change { prior: planned.prior.value, planned: planned.plan.planned, config: planned.config };
        let work = async |call: &Call| match change.prior.is_null() {
            true => resource.create(call, change).await,
            false => resource.update(call, change).await,
        };
        Ok(self.call(work)?.0)
    }

    pub fn converge(&self, resource: &str, state: &Instance, config: Value) -> Result<Instance, String> {
        self.apply(resource, self.plan(resource, state, config)?)
    }
}

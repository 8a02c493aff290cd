//! `kubernetes_bundle`: the engine, on a `yaml` that the configuration gives.

use std::sync::Arc;

use async_trait::async_trait;
use tfplugin::schema::{Attribute, Block, Schema};
use tfplugin::{Call, Change, Instance, Plan, PlanRequest, Resource, Result, Type, Value};

use super::apply::Apply;
use super::engine::{ApplySteps, Engine};
use super::inventory::{BundlePrivate, Inventory};
use super::redaction::VALUES_SHOWN;
use super::resource_type::ResourceType;
use super::sources::{Rendered, Sources};
use super::{addresses, customize, ignored, review, summary, text_diff};
use crate::arguments::{field_manager_block, patterns, timeouts_block};
use crate::live::{Context, SHOW_VALUES, StoredObject, StoresObjects};

pub struct BundleResource(Engine);

impl BundleResource {
    pub fn new(context: Arc<Context>) -> BundleResource {
        BundleResource(Engine::new(context, Sources::new(ResourceType::Bundle, |_, _| Rendered::default())))
    }
}

/// Adds what the engine reads and writes, but for `yaml`, `namespace` and `wait`.
pub fn with_shared_arguments(mut block: Block) -> Block {
    let limits = [
        ("create", "How long creating all of the objects may take, waits included; 10 minutes by default."),
        ("update", "How long updating and pruning may take, waits included; 10 minutes by default."),
        ("delete", "How long deleting all of the objects may take; 10 minutes by default."),
    ];
    block.attributes.extend([
        Attribute::optional("adopt", Type::Bool)
            .describe("Whether to take over objects that already exist, which is otherwise an error."),
        ignored::attribute(),
        patterns::sensitive_fields(
            "Paths such as `spec.template.spec.containers[*].env[TOKEN].value` whose values stay out of `objects`, \
             warnings and errors, in any object.",
        ),
        Attribute::optional(SHOW_VALUES, Type::Bool).describe(
            "Whether plans and errors print free text, such as `env` values; as the provider's if unset. Set it only if \
             the input holds no secret. Secrets, `set_sensitive` and `sensitive_fields` stay hidden.",
        ),
        Attribute::computed(VALUES_SHOWN, Type::Bool).describe("Whether `show_values` is in force, here or in the provider."),
        Attribute::computed("objects", Type::map(Type::map(Type::String))).describe(
            "The configured fields of each object, by `group/Kind/namespace/name`. A word in brackets stands for free text \
             unless `show_values` is set, for a Secret's values, and for what is long.",
        ),
        summary::attribute(),
        review::attribute(),
        text_diff::attribute(),
        addresses::attribute(),
        Attribute::computed("complete", Type::Bool).describe(
            "Whether the last apply finished without an error, or all that it waited for has become ready since.",
        ),
        Attribute::computed("id", Type::String)
            .describe("A random name that marks the objects that it adopts or adds."),
    ]);
    block
        .with(customize::patch_block())
        .with(customize::exclude_block())
        .with(field_manager_block())
        .with(timeouts_block(&limits))
}

struct AllAtOnce;

#[async_trait]
impl ApplySteps for AllAtOnce {
    async fn run(&self, apply: Apply<'_>, inventory: &mut Inventory) -> Result<()> {
        let tasks = apply.survey(inventory).await?;
        apply.run(tasks, inventory).await;
        Ok(())
    }
}

impl StoresObjects for BundleResource {
    fn stored_objects(&self, state: &Value, private: &[u8]) -> Result<Vec<StoredObject>> {
        Ok(BundlePrivate::open(private)?.stored_objects(state))
    }
}

#[async_trait]
impl Resource for BundleResource {
    fn schema(&self) -> Schema {
        let block = Block::new([
            Attribute::required("yaml", Type::String)
                .sensitive()
                .describe("The objects, as YAML or JSON documents in any order."),
            Attribute::optional("namespace", Type::String)
                .describe("The namespace of objects that name none; `default` if unset."),
            Attribute::optional("wait", Type::Bool)
                .describe("Whether to wait until each object that an apply writes has rolled out or is ready."),
        ]);
        with_shared_arguments(block)
            .describe("All the objects of an install file, applied in a working order and pruned when they leave it.")
            .into()
    }

    fn validate(&self, call: &Call, config: &Value) {
        self.0.validate(call, config);
    }

    fn recall(&self, state: &mut Value) {
        self.0.recall(state);
    }

    async fn read(&self, call: &Call, current: Instance) -> Result<Option<Instance>> {
        self.0.read(call, current).await
    }

    async fn plan(&self, call: &Call, request: PlanRequest) -> Result<Plan> {
        let mut plan = self.0.plan(call, request).await?;
        text_diff::shorten_all(&mut plan.planned.value);
        Ok(plan)
    }

    async fn plan_destroy(&self, call: &Call, prior: Instance) -> Result<Vec<u8>> {
        self.0.plan_destroy(call, prior).await
    }

    async fn create(&self, call: &Call, change: Change) -> Result<Instance> {
        self.0.write(call, change, &AllAtOnce).await
    }

    async fn update(&self, call: &Call, change: Change) -> Result<Instance> {
        self.0.write(call, change, &AllAtOnce).await
    }

    async fn delete(&self, call: &Call, change: Change) -> Result<()> {
        self.0.delete(call, change).await
    }
}

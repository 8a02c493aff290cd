//! The schema of `kubectl_manifest`.

use install::Release;
use tfplugin::Type;
use tfplugin::schema::{Attribute, Block, NestedBlock, Schema};

use crate::resources::stand_in::{Defaults, flag, text, texts, with_defaults};

pub const FIELDS: &str = "fields";
pub const RECORD: &str = "record";
/// The results that say which object it is.
pub const NAMES: [&str; 4] = ["api_version", "kind", "name", "namespace"];
pub const UIDS: [&str; 2] = ["uid", "live_uid"];
pub const FINGERPRINTS: [&str; 2] = ["yaml_incluster", "live_manifest_incluster"];
pub const PARSED: &str = "yaml_body_parsed";

pub fn defaults() -> Defaults {
    let off = ["apply_only", "force_conflicts", "force_new", "server_side_apply"].map(|name| (name, false.into()));
    let on = ["validate_schema", "wait_for_rollout"].map(|name| (name, true.into()));
    off.into_iter().chain(on).chain([("field_manager", "kubectl".into())]).collect()
}

pub fn schema(release: Release) -> Schema {
    let result = |name| Attribute::computed(name, Type::String);
    let required = |name| Attribute::required(name, Type::String);
    let mut block = Block::new(with_defaults(&defaults()).chain(NAMES.map(result)).chain(UIDS.map(result)));
    block.attributes.extend(FINGERPRINTS.map(|name| result(name).sensitive()));
    block.attributes.extend([
        required("yaml_body").sensitive(),
        Attribute::optional_computed("id", Type::String),
        text("override_namespace"),
        text("delete_cascade"),
        flag("wait"),
        texts("ignore_fields"),
        texts("sensitive_fields"),
        result(PARSED),
        Attribute::computed(FIELDS, Type::map(Type::String))
            .describe("The configured fields as the cluster has them. A word in brackets stands for hidden text."),
        result(RECORD).sensitive().describe("The object as it was last read. Its form may change."),
    ]);
    let mut timeouts = vec![text("create")];
    if release.is_at_least([2, 2]) {
        block.attributes.push(flag("upgrade_api_version"));
        timeouts.extend([text("update"), text("delete")]);
    }
    let wait_for = Block::default()
        .with(NestedBlock::list("condition", Block::new([required("type"), required("status")])))
        .with(NestedBlock::list("field", Block::new([required("key"), required("value"), text("value_type")])));
    let block = block
        .with(NestedBlock::single("timeouts", Block::new(timeouts)))
        .with(NestedBlock::list("wait_for", wait_for).items(0, 1));
    Schema { version: 1, block: block.describe("One Kubernetes object, given as YAML.") }
}

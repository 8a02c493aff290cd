//! The schema of `kubernetes_manifest`: hashicorp/kubernetes', and the write-only manifest.

use tfplugin::Type;
use tfplugin::schema::{Attribute, Block, Schema};

use crate::arguments::{field_manager_block, patterns, timeouts_block, waits};
use crate::live::SHOW_VALUES;

pub fn resource() -> Schema {
    let wait_for = Type::Object([("fields".to_owned(), Type::map(Type::String))].into());
    let timeouts = [
        ("create", "How long a create may wait, for the kind and then for the object; 10 minutes by default."),
        ("update", "How long an update may wait; 10 minutes by default."),
        ("delete", "How long a delete may wait for the object to go; 10 minutes by default."),
    ];
    let block = Block::new([
        Attribute::required("manifest", Type::Dynamic).describe(
            "The object, as it would be written in YAML. A new group, kind, name or namespace replaces it, and so does a \
             change to a field that Kubernetes cannot change.",
),
        Attribute::optional("manifest_wo", Type::Dynamic)
            .write_only()
            .describe("Values that are merged over `manifest` and never stored in a plan or in state."),
        Attribute::optional("manifest_wo_revision", Type::Number).describe("Change it to send `manifest_wo` again."),
        Attribute::optional_computed("object", Type::Dynamic)
            .describe(
            "The configured values and those that the server chose, without `status` or a Secret's values. Without \
             `show_values`, it also lacks the configured `env` values and arguments, and text under keys such as `password`.",
        ),
        Attribute::optional(SHOW_VALUES, Type::Bool).describe(
            "Keeps `env` values, arguments and keys such as `password` in `object`, and prints free text in errors and \
             warnings. It defaults to the provider's setting. Secrets and `sensitive_fields` stay hidden.",
        ),
        Attribute::optional("computed_fields", Type::list(Type::String))
            .describe("Paths that are sent as configured, but whose live values are never drift."),
        patterns::sensitive_fields(
            "Paths such as `spec.auth.password` or `spec.template.spec.containers[*].env[TOKEN].value` whose values \
             stay out of `object`, warnings and errors.",
        ),
        Attribute::optional("wait_for", wait_for)
            .deprecated()
            .describe("The earlier form of `fields` in a `wait` block."),
    ])
    .with(field_manager_block())
    .with(waits::block("What a create or an update waits for."))
    .with(timeouts_block(&timeouts))
    .describe("One Kubernetes object of any kind. Planning it needs neither the cluster nor the kind to exist.");
    Schema { version: 1, block }
}

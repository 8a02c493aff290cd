//! `ignore_fields`: for each object of a bundle, what `computed_fields` is for a manifest.

use tfplugin::schema::Attribute;
use tfplugin::{Call, Path, Type, Value};

use crate::Json;
use crate::arguments::patterns;
use crate::manifest::content;
use crate::object::field_path::{Pattern, Patterns};

pub const NAME: &str = "ignore_fields";

pub fn attribute() -> Attribute {
    Attribute::optional(NAME, Type::list(Type::String)).describe(
        "Paths such as `spec.replicas` or `webhooks[*].clientConfig.caBundle` that are sent as configured, but whose \
         live values are never drift, in any object.",
    )
}

pub fn validate(call: &Call, config: &Value) {
    patterns::validate(call, config, NAME, "ignored field");
}

pub fn patterns(bundle: &Value) -> Vec<Pattern> {
    patterns::of(bundle, NAME)
}

/// The places that they stand for in one object.
pub fn paths(patterns: &[Pattern], manifest: &Json) -> Vec<Path> {
    if patterns.is_empty() { Vec::new() } else { Patterns::new(patterns).find(&content::of(manifest)) }
}

//! `ignore_fields`: for each object of a bundle, what `computed_fields` is for a manifest.

use tfplugin::schema::Attribute;
use tfplugin::{Call, Diagnostic, Path, Type, Value};

use crate::Json;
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
    for (index, path) in config.get(NAME).items().iter().enumerate() {
        if let Some((path, Err(why))) = path.as_str().map(|path| (path, Pattern::parse(path))) {
            let error =
                Diagnostic::error("Invalid ignored field").detail(format!("{path:?} is not a field path: {why}."));
            call.report(error.at(Path::attribute(NAME).index(index)));
        }
    }
}

pub fn patterns(bundle: &Value) -> Vec<Pattern> {
    bundle.get(NAME).items().iter().filter_map(|path| Pattern::parse(path.as_str()?).ok()).collect()
}

/// The places that they stand for in one object.
pub fn paths(patterns: &[Pattern], manifest: &Json) -> Vec<Path> {
    if patterns.is_empty() { Vec::new() } else { Patterns::new(patterns).find(&content::of(manifest)) }
}

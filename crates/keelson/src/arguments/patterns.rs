//! Arguments that list paths into an object, each of which may stand for many places.

use tfplugin::schema::Attribute;
use tfplugin::{Call, Diagnostic, Path, Type, Value};

use crate::object::field_path::Pattern;

pub const SENSITIVE_FIELDS: &str = "sensitive_fields";

pub fn sensitive_fields(description: &'static str) -> Attribute {
    Attribute::optional(SENSITIVE_FIELDS, Type::list(Type::String)).describe(description)
}

/// `what` is the name of one such path, for the error.
pub fn validate(call: &Call, config: &Value, name: &str, what: &str) {
    for (index, path) in config.get(name).items().iter().enumerate() {
        if let Some((path, Err(why))) = path.as_str().map(|path| (path, Pattern::parse(path))) {
            let error =
                Diagnostic::error(format!("Invalid {what}")).detail(format!("{path:?} is not a field path: {why}."));
            call.report(error.at(Path::attribute(name).index(index)));
        }
    }
}

pub fn of(resource: &Value, name: &str) -> Vec<Pattern> {
    resource.get(name).items().iter().filter_map(|path| Pattern::parse(path.as_str()?).ok()).collect()
}

pub fn sensitive(resource: &Value) -> Vec<Pattern> {
    of(resource, SENSITIVE_FIELDS)
}

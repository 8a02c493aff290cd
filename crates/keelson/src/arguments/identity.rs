//! Resource identity: the same four members for every kind.

use tfplugin::Value;
use tfplugin::schema::IdentitySchema;

pub fn schema(version: i64, namespaced: bool) -> IdentitySchema {
    IdentitySchema {
        version,
        required: &["api_version", "kind", "name"],
        optional: if namespaced { &["namespace"] } else { &[] },
    }
}

/// The namespace is dropped where the schema has no such member.
pub fn value(api_version: &str, kind: &str, namespace: Value, name: Value) -> Value {
    Value::object([
        ("api_version", api_version.into()),
        ("kind", kind.into()),
        ("namespace", namespace),
        ("name", name),
    ])
}

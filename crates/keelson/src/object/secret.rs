//! Where a Secret keeps its values.

use crate::Json;

/// kubectl's copy of what it applied. On a Secret it holds the values.
pub const LAST_APPLIED: &str = "kubectl.kubernetes.io/last-applied-configuration";

/// The top-level members of an object that hold secret values.
pub fn members(object: &Json) -> &'static [&'static str] {
    if object["kind"] == "Secret" && object["apiVersion"] == "v1" { &["data", "stringData"] } else { &[] }
}

pub fn is_secret(object: &Json) -> bool {
    !members(object).is_empty()
}

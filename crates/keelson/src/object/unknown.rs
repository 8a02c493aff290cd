//! In JSON, a marker string stands for a value that Terraform does not know yet.

use super::{items, members};
use crate::Json;

/// It starts with a code point that Unicode keeps for a program's own use.
const UNKNOWN: &str = "\u{FDD0}unknown";

pub fn unknown() -> Json {
    UNKNOWN.into()
}

pub fn is_unknown(json: &Json) -> bool {
    json == UNKNOWN
}

pub fn is_wholly_known(json: &Json) -> bool {
    !is_unknown(json) && items(json).iter().chain(members(json).map(|(_, member)| member)).all(is_wholly_known)
}

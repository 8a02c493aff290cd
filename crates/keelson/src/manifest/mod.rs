//! Objects of any kind, given as JSON.
//!
//! [`Objects`] creates, reads, updates and deletes one object, and a [`Memory`] is all that must be stored beside its
//! manifest. Neither knows a Terraform schema or value. `terraform` is the resource and the data sources over them.
//!
//! | Pure | |
//! |---|---|
//! | `content` | The part of a manifest that is stored, and the manifest that an import gives |
//! | `chosen` | What an import leaves out because the cluster would fill it in again |
//! | `view` | What the configured fields are now (rule 2) |
//! | `edit` | What an update removes and sets, whom that offends, and whether it takes a replacement |
//! | `managers`, `known`, `openapi` | What `managedFields`, the catalog and the kind's schema say of a place |

pub mod address;
mod chosen;
pub mod content;
pub mod edit;
pub mod field_path;
mod known;
pub mod managers;
mod memory;
mod objects;
pub mod openapi;
pub mod terraform;
pub mod view;
mod write;
pub mod write_only;

pub use address::Address;
pub use managers::Manager;
pub use memory::Memory;
pub use objects::{Found, KIND_PATIENCE, Objects, resolve};
pub use write::{Desired, Written};

use crate::Json;

/// The members of an object; none for any other value.
fn members(json: &Json) -> impl Iterator<Item = (&String, &Json)> {
    json.as_object().into_iter().flatten()
}

/// The items of a list; none for any other value.
fn items(json: &Json) -> &[Json] {
    json.as_array().map_or(&[], Vec::as_slice)
}

fn is_list_of_objects(json: &Json) -> bool {
    json.as_array().is_some_and(|items| items.iter().all(Json::is_object))
}

/// Takes a member out of an object. Null if there is none.
fn remove(json: &mut Json, name: &str) -> Json {
    json.as_object_mut().and_then(|members| members.remove(name)).unwrap_or_default()
}

/// Sets the member at a path, and makes the objects on the way. Does nothing if another value is in the way.
fn put(json: &mut Json, path: &[&str], value: Json) {
    match path.split_first() {
        None => *json = value,
        Some((name, rest)) if json.is_object() || json.is_null() => put(&mut json[*name], rest, value),
        Some(_) => {}
    }
}

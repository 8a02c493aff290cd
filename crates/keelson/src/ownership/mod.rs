//! Who wrote a field, whose fields we may take, and what the server changed in our writes. Pure.

pub mod managed_fields;
mod managers;
pub mod overrides;
pub mod owners;
pub mod tags;

pub use managers::*;
pub use owners::Owners;

/// The names under which Helm and hashicorp/helm have written an object.
pub fn helm_managers(live: &crate::Json) -> Vec<String> {
    Owners::of(live).managers().filter(|name| is_helm(name)).map(str::to_owned).collect()
}

//! List resources, for `terraform query`: one for each typed resource, and one for the manifest.

mod manifest;
mod origin;
mod query;
mod typed;

pub use manifest::ManifestList;
pub use typed::TypedList;

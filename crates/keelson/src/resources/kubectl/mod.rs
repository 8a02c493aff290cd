//! `kubectl_manifest` of gavinbunney/kubectl and alekc/kubectl, as a layer on `kubernetes_manifest`.
//!
//! | | |
//! |---|---|
//! | `schema`, `resource` | Its arguments, and its steps as Terraform calls them |
//! | `body` | The object in `yaml_body`, and the results that follow from it |
//! | `manifest` | The `kubernetes_manifest` that it amounts to, and how state has that |
//! | `fingerprint` | How those providers tell drift, which must still work after the way back |

pub mod body;
mod fingerprint;
mod manifest;
mod resource;
mod schema;

pub use resource::KubectlManifest;

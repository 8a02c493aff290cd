//! The types of hashicorp/helm, as a layer on `kubernetes_chart`.
//!
//! | | |
//! |---|---|
//! | `schema` | Their arguments and defaults, in each major version |
//! | `release`, `chart`, `metadata` | `helm_release`: its steps, the chart that it amounts to, and its results |
//! | `template` | `data.helm_template` |
//!
//! Where the chart's engine behaves in another way for a `helm_release`, it asks `bundle::is_helm_release`.

mod chart;
mod metadata;
mod release;
pub mod schema;
mod template;

pub use release::HelmRelease;
pub use template::HelmTemplate;

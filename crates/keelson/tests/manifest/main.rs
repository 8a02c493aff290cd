//! `kubernetes_manifest` and its data sources.

mod cases;
mod support;

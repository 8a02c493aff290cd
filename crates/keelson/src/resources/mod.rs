//! The families of resource. Each turns Terraform's values into a desired object for `live`, and the result into state.

pub mod absent;
pub mod bundle;
pub mod chart;
pub mod credentials;
pub mod entries;
pub mod helm;
pub mod kubectl;
pub mod manifest;
pub mod patch;
pub mod stand_in;
pub mod typed;

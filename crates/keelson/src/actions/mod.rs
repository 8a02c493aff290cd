//! Actions.

pub mod rollout_restart;

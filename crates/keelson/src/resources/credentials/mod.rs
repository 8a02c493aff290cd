//! The types that get a credential from the cluster.

pub mod certificate_signing_request;
pub mod secret;
pub mod token_request;

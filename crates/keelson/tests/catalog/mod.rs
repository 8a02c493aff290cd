//! Checks the catalog's tables against hashicorp/kubernetes' schema, the server's OpenAPI and the server itself.

mod hashicorp;
mod leaves;
mod openapi;
pub mod pattern;
pub mod samples;
mod trial;

pub fn api_root(api_version: &str) -> String {
    format!("/{}/{api_version}", if api_version.contains('/') { "apis" } else { "api" })
}

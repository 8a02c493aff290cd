//! The data sources of the kubectl providers. Their results become `for_each` keys and `yaml_body`, so they match those
//! providers' to the letter.

pub mod documents;
pub mod object;
pub mod server_version;
mod template;

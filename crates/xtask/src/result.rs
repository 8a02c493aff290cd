//! What a chore gives back.

pub type Result<T = ()> = std::result::Result<T, Box<dyn std::error::Error>>;

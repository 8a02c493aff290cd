//! The engine behind every typed resource and data source. It reads the catalog's tables, and never asks which kind it
//! has. Pure.

mod additions;
pub mod configured;
pub mod convert;
pub mod describe;
pub mod generate;
pub mod meaning;
mod object;
mod pairing;
pub mod plan;
pub mod private;
pub mod refresh;
mod scalar;
pub mod stand_ins;
mod succession;
pub mod validate;
pub mod write;

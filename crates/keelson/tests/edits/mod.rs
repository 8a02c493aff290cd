//! Edits that users have reported, through the CLI. `random_edits` searches for more of their kinds, at less cost.

mod cases;
mod dropped;
mod empty_values;
mod imported;
mod neighbours;
mod other_writers;
mod refusals;
mod service_types;

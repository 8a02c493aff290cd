//! `cargo xtask soak`: the test of edit sequences, for as long as asked.

use std::time::{SystemTime, UNIX_EPOCH};

use crate::cargo;
use crate::result::Result;

#[derive(clap::Args)]
pub struct Arguments {
    /// How long to search
    #[arg(long, default_value_t = 30)]
    minutes: u64,
    /// The seed of the first round, as a report names it. By default, the time
    #[arg(long)]
    seed: Option<u64>,
    /// Only the types whose names hold one of these texts, such as `service_v1,job`
    #[arg(long, default_value = "")]
    only: String,
}

pub fn run(Arguments { minutes, seed, only }: Arguments) -> Result {
    let seed = seed.unwrap_or(SystemTime::now().duration_since(UNIX_EPOCH)?.as_secs());
    let variables = [
        ("SOAK_SECONDS", minutes.saturating_mul(60).to_string()),
        ("SOAK_SEED", seed.to_string()),
        ("SOAK_ONLY", only),
    ];
    let test = "random_edits::any_edit_gives_what_a_fresh_create_gives";
    cargo::run_with(&["test", "--workspace", "--test", "e2e", "--", "--exact", test, "--nocapture"], &variables)
}

//! `cargo xtask soak`: the test of edit sequences or of generated charts, for as long as asked.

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
    /// Compare generated charts with Helm instead
    #[arg(long, conflicts_with = "only")]
    charts: bool,
}

pub fn run(Arguments { minutes, seed, only, charts }: Arguments) -> Result {
    let seed = seed.unwrap_or(SystemTime::now().duration_since(UNIX_EPOCH)?.as_secs());
    let variables = [
        ("SOAK_SECONDS", minutes.saturating_mul(60).to_string()),
        ("SOAK_SEED", seed.to_string()),
        ("SOAK_ONLY", only),
    ];
    let test = match charts {
        true => "chart::generated::a_generated_chart_lives_as_under_helm",
        false => "random_edits::any_edit_gives_what_a_fresh_create_gives",
    };
    cargo::run_with(&["test", "--workspace", "--test", "e2e", "--", "--exact", test, "--nocapture"], &variables)
}

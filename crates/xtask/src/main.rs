//! The project's chores, one to a file. Run them as `cargo xtask <command>`.

mod bench;
mod cargo;
mod cluster;
mod demo;
mod dist;
mod docs;
mod result;
mod soak;
mod test;

use std::process::ExitCode;

use clap::Parser;

use self::result::Result;

/// The project's chores. Each downloads the tools that it needs.
#[derive(Parser)]
#[command(bin_name = "cargo xtask")]
enum Command {
    /// Show the provider at work on a throw-away cluster
    Demo(demo::Arguments),
    /// Run the tests, and record the time that each takes
    Test(test::Arguments),
    /// Search for an edit whose result differs from a fresh create, and print the smallest failing pair
    Soak(soak::Arguments),
    /// Run a throw-away cluster until Ctrl-C, and print the environment in which to use it
    Cluster(cluster::Arguments),
    /// Measure Keelson and hashicorp/kubernetes in turn on one cluster
    Bench(bench::Arguments),
    /// Write the reference pages in docs/, and the examples and output in the guides
    Docs(docs::Arguments),
    /// Build the release archive and its checksums
    Dist(dist::Arguments),
    /// Run a program and note what it used, for the benchmark
    #[command(hide = true)]
    Meter(bench::meter::Arguments),
}

fn main() -> ExitCode {
    let outcome = match Command::parse() {
        Command::Demo(arguments) => demo::run(arguments),
        Command::Test(arguments) => test::run(arguments),
        Command::Soak(arguments) => soak::run(arguments),
        Command::Cluster(arguments) => cluster::run(arguments),
        Command::Bench(arguments) => bench::run(arguments),
        Command::Docs(arguments) => docs::run(arguments),
        Command::Dist(arguments) => dist::run(arguments),
        Command::Meter(arguments) => bench::meter::run(arguments),
    };
    match outcome {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("error: {error}");
            ExitCode::FAILURE
        }
    }
}

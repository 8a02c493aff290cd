//! The project's chores, one to a file. Run them as `cargo xtask <command>`.

mod cargo;
mod cluster;
mod demo;
mod test;

use std::process::ExitCode;

use clap::Parser;

type Result<T = ()> = std::result::Result<T, Box<dyn std::error::Error>>;

/// The project's chores. Each downloads the tools that it needs.
#[derive(Parser)]
#[command(bin_name = "cargo xtask")]
enum Command {
    /// Show the provider at work on a throw-away cluster
    Demo(demo::Arguments),
    /// Run every test of the workspace
    Test(test::Arguments),
    /// Run a throw-away cluster until Ctrl-C, and print the environment in which to use it
    Cluster(cluster::Arguments),
}

fn main() -> ExitCode {
    let outcome = match Command::parse() {
        Command::Demo(arguments) => demo::run(arguments),
        Command::Test(arguments) => test::run(arguments),
        Command::Cluster(arguments) => cluster::run(arguments),
    };
    match outcome {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("error: {error}");
            ExitCode::FAILURE
        }
    }
}

//! `cargo xtask test`.

use testbed::tools;

use crate::{Result, cargo};

#[derive(clap::Args)]
pub struct Arguments {
    /// Passed on to `cargo test`, such as a part of a test's name
    #[arg(trailing_var_arg = true, allow_hyphen_values = true)]
    cargo_arguments: Vec<String>,
}

pub fn run(arguments: Arguments) -> Result {
    // Tests would fetch these themselves, but then a download would count against their deadlines.
    for package in tools::ALL {
        package.directory();
    }
    // A test spends much of its time waiting for a controller or a retry. The user's own variable wins over this.
    let threads = format!("env.RUST_TEST_THREADS='{}'", 2 * std::thread::available_parallelism()?.get());
    let mut command = vec!["test", "--workspace", "--config", &threads];
    command.extend(arguments.cargo_arguments.iter().map(String::as_str));
    cargo::run(&command)
}

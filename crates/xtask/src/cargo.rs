//! Runs Cargo on this workspace.

use std::env;
use std::path::Path;
use std::process::Command;

use crate::result::Result;

pub fn workspace_root() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).ancestors().nth(2).expect("this crate is two levels below the root")
}

pub fn run(arguments: &[&str]) -> Result {
    run_with(arguments, &[])
}

pub fn run_with(arguments: &[&str], variables: &[(&str, String)]) -> Result {
    let status = command().envs(variables.iter().cloned()).args(arguments).status()?;
    if status.success() { Ok(()) } else { Err(format!("`cargo {}` ended with {status}", arguments.join(" ")).into()) }
}

pub fn command() -> Command {
    let mut command = Command::new(env::var_os("CARGO").unwrap_or("cargo".into()));
    // `cargo run` describes this package in variables that some build scripts watch, which would force rebuilds.
    for (name, _) in env::vars_os() {
        if name.to_str().is_some_and(|name| name.starts_with("CARGO_PKG_") || name.starts_with("CARGO_MANIFEST_")) {
            command.env_remove(name);
        }
    }
    command.current_dir(workspace_root());
    command
}

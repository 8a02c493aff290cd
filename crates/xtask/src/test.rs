//! `cargo xtask test`: runs the tests, and records the time that each takes.

use std::io::{BufRead, BufReader};
use std::process::Stdio;
use std::{env, fs};

use testbed::tools;

use crate::cargo;
use crate::result::Result;

/// The end-to-end tests of `--quick`.
const QUICK: &str = include_str!("../../keelson/tests/quick.txt");
const SLOWEST: usize = 15;
/// Cargo's flags that choose what to test.
const SELECTORS: [&str; 7] = ["--lib", "--bin", "--bins", "--test", "--tests", "--all-targets", "--doc"];
/// The harness reports times only with this variable. A runner keeps it from the build, which would start afresh.
const RUNNER: &str = "target.'cfg(unix)'.runner=['env', 'RUSTC_BOOTSTRAP=1']";

#[derive(clap::Args)]
pub struct Arguments {
    /// Run the tests that need no cluster, and a few end-to-end tests of each subject
    #[arg(long, conflicts_with = "cargo_arguments")]
    quick: bool,
    /// Passed on to `cargo test`, such as a part of a test's name
    #[arg(trailing_var_arg = true, allow_hyphen_values = true)]
    cargo_arguments: Vec<String>,
}

/// Seconds, and the name of the test.
type Times = Vec<(f64, String)>;

pub fn run(arguments: Arguments) -> Result {
    // Tests would fetch these themselves, but then a download would count against their deadlines.
    for package in tools::ALL {
        package.directory();
    }
    let mut times = Times::new();
    let outcome = match arguments.quick {
        true => quick(&mut times),
        false => chosen(&Vec::from_iter(arguments.cargo_arguments.iter().map(String::as_str)), &mut times),
    };
    report(times)?;
    outcome
}

fn quick(times: &mut Times) -> Result {
    timed(&["--lib", "--test", "properties", "--test", "floors"], times)?;
    let names: Vec<&str> = QUICK.lines().filter(|line| !line.is_empty() && !line.starts_with('#')).collect();
    timed(&[&["--test", "e2e", "--"], names.as_slice()].concat(), times)?;
    match names.iter().find(|name| !times.iter().any(|(_, test)| test.contains(*name))) {
        Some(name) => Err(format!("crates/keelson/tests/quick.txt names {name}, but there is no such test").into()),
        None => Ok(()),
    }
}

/// The examples in doc comments are run apart, because rustdoc does not take the flag that reports times.
fn chosen(arguments: &[&str], times: &mut Times) -> Result {
    let is_selector = |argument: &&str| SELECTORS.contains(&argument.split('=').next().unwrap_or_default());
    if arguments.contains(&"--doc") {
        cargo::run(&[&["test", "--workspace"], arguments].concat())
    } else if arguments.iter().any(is_selector) {
        timed(arguments, times)
    } else {
        timed(&[&["--tests"], arguments].concat(), times)?;
        cargo::run(&[&["test", "--workspace", "--doc"], arguments].concat())
    }
}

fn timed(arguments: &[&str], times: &mut Times) -> Result {
    // A test spends much of its time waiting for a controller or a retry. The user's own variable wins over this.
    let threads = format!("env.RUST_TEST_THREADS='{}'", 2 * std::thread::available_parallelism()?.get());
    let mut command = cargo::command();
    command.args(["test", "--workspace", "--config", &threads, "--config", RUNNER]).args(arguments);
    if !arguments.contains(&"--") {
        command.arg("--");
    }
    let mut child = command.args(["-Zunstable-options", "--report-time"]).stdout(Stdio::piped()).spawn()?;
    for line in BufReader::new(child.stdout.take().ok_or("Cargo has no output")?).split(b'\n') {
        let line = String::from_utf8_lossy(&line?).into_owned();
        println!("{line}");
        times.extend(time_in(&line));
    }
    let status = child.wait()?;
    if status.success() { Ok(()) } else { Err(format!("`cargo test` ended with {status}").into()) }
}

/// Reads a line such as `test a::b ... ok <1.250s>`.
fn time_in(line: &str) -> Option<(f64, String)> {
    let (name, result) = line.strip_prefix("test ")?.split_once(" ... ")?;
    let seconds = result.strip_suffix("s>")?.rsplit_once('<')?.1;
    Some((seconds.parse().ok()?, name.to_owned()))
}

fn report(mut times: Times) -> Result {
    if times.is_empty() {
        return Ok(());
    }
    times.sort_by(|a, b| b.0.total_cmp(&a.0));
    let lines: Vec<String> = times.iter().map(|(seconds, name)| format!("{seconds:8.2} s  {name}\n")).collect();
    // This program is in `target/<profile>`.
    let file = env::current_exe()?.ancestors().nth(2).ok_or("there is no target directory")?.join("test-times.txt");
    fs::write(&file, lines.concat())?;
    println!("The slowest tests:\n{}", lines[..SLOWEST.min(lines.len())].concat());
    println!("The times of all {} are in {}.", lines.len(), file.display());
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::time_in;

    #[test]
    fn only_a_finished_test_has_a_time() {
        for (line, time) in [
            ("test a::b ... ok <1.250s>", Some((1.25, "a::b"))),
            ("test a ... FAILED <60.000s>", Some((60.0, "a"))),
            ("test a ... ignored, it needs gpg", None),
            ("test a has been running for over 60 seconds", None),
            ("test result: ok. 1 passed; finished in 0.01s", None),
        ] {
            assert_eq!(time_in(line), time.map(|(seconds, name)| (seconds, name.to_owned())), "{line}");
        }
    }
}

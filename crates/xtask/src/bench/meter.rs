//! Measures programs that something else starts, by standing between the two.

use std::ffi::OsString;
use std::fs::{self, OpenOptions};
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{self, Command};

use nix::sys::resource::{UsageWho, getrusage};
use nix::sys::time::TimeValLike;

use crate::result::Result;

#[derive(clap::Args)]
pub struct Arguments {
    /// The file that gets a line when the program ends
    ledger: PathBuf,
    program: OsString,
    #[arg(trailing_var_arg = true, allow_hyphen_values = true)]
    arguments: Vec<OsString>,
}

pub fn run(Arguments { ledger, program, arguments }: Arguments) -> Result {
    let status = Command::new(program).args(arguments).status()?;
    let (theirs, ours) = (getrusage(UsageWho::RUSAGE_CHILDREN)?, getrusage(UsageWho::RUSAGE_SELF)?);
    let [cpu, overhead] = [theirs, ours].map(|usage| (usage.user_time() + usage.system_time()).num_microseconds());
    let line = format!("{cpu} {overhead} {}\n", theirs.max_rss());
    OpenOptions::new().create(true).append(true).open(ledger)?.write_all(line.as_bytes())?;
    process::exit(status.code().unwrap_or(1))
}

#[derive(Default)]
pub struct Usage {
    /// Of the programs and all that they waited for, in seconds.
    pub cpu: f64,
    /// Of the meters themselves.
    pub overhead: f64,
    /// Of the largest process.
    pub peak_mebibytes: f64,
}

/// Sums a ledger up and starts it afresh.
pub fn take(ledger: &Path) -> Result<Usage> {
    let mut total = Usage::default();
    for line in fs::read_to_string(ledger)?.lines() {
        let numbers: Vec<f64> = line.split(' ').map(str::parse).collect::<std::result::Result<_, _>>()?;
        let [cpu, overhead, kibibytes] = numbers[..] else { return Err(format!("not a meter's line: {line}").into()) };
        total.cpu += cpu / 1e6;
        total.overhead += overhead / 1e6;
        total.peak_mebibytes = total.peak_mebibytes.max(kibibytes / 1024.0);
    }
    fs::remove_file(ledger)?;
    Ok(total)
}

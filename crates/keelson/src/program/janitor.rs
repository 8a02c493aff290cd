//! Ends the programs that the provider has started, and removes their files, if the provider is killed.
//!
//! The janitor is a second process of this binary. It is told of each program and directory through a pipe, which the
//! system closes however the provider ends.

use std::collections::BTreeSet;
use std::io::{self, BufRead, Write};
use std::path::PathBuf;
use std::process::{Child, Command, Stdio};
use std::sync::{Mutex, OnceLock, PoisonError};
use std::{env, fs};

use serde::{Deserialize, Serialize};

/// The argument that makes this binary the janitor.
pub const ARGUMENT: &str = "--janitor";

/// Unset in a program that only links the provider, and so has no [`ARGUMENT`].
static JANITOR: OnceLock<Mutex<Option<Child>>> = OnceLock::new();

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Leftover {
    /// By the id of its leader. These sort first, so that nothing writes to a directory that is being removed.
    ProcessGroup(u32),
    Directory(PathBuf),
}

/// The janitor answers for a leftover until this is dropped.
pub struct Watch(Leftover);

pub fn allow() {
    JANITOR.get_or_init(Mutex::default);
}

pub fn watch(leftover: Leftover) -> Watch {
    tell(&leftover, true);
    Watch(leftover)
}

impl Drop for Watch {
    fn drop(&mut self) {
        tell(&self.0, false);
    }
}

/// The work goes on without a janitor that cannot be started.
fn tell(leftover: &Leftover, exists: bool) {
    let Some(janitor) = JANITOR.get() else { return };
    let mut janitor = janitor.lock().unwrap_or_else(PoisonError::into_inner);
    if janitor.is_none() {
        *janitor = start().inspect_err(|error| log::warn!("The janitor cannot be started: {error}")).ok();
    }
    if let Some(pipe) = janitor.as_mut().and_then(|janitor| janitor.stdin.as_mut())
        && let Ok(line) = serde_json::to_string(&(leftover, exists))
    {
        _ = pipe.write_all((line + "\n").as_bytes());
    }
}

fn start() -> io::Result<Child> {
    let mut command = Command::new(env::current_exe()?);
    command.arg(ARGUMENT).stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::null());
    // A cancelled CI job kills the provider's whole group.
    #[cfg(unix)]
    std::os::unix::process::CommandExt::process_group(&mut command, 0);
    command.spawn()
}

/// The janitor's `main`.
pub fn serve() {
    let mut leftovers = BTreeSet::new();
    for line in io::stdin().lock().lines().map_while(Result::ok) {
        match serde_json::from_str(&line) {
            Ok((leftover, true)) => drop(leftovers.insert(leftover)),
            Ok((leftover, false)) => drop(leftovers.remove(&leftover)),
            Err(_) => {}
        }
    }
    for leftover in leftovers {
        match leftover {
            Leftover::ProcessGroup(leader) => kill_group(leader),
            Leftover::Directory(path) => drop(fs::remove_dir_all(path)),
        }
    }
}

#[cfg(unix)]
pub fn kill_group(leader: u32) {
    use rustix::process::{Pid, Signal, kill_process_group};
    if let Some(leader) = leader.try_into().ok().and_then(Pid::from_raw) {
        _ = kill_process_group(leader, Signal::KILL);
    }
}

#[cfg(windows)]
pub fn kill_group(leader: u32) {
    _ = Command::new("taskkill").args(["/F", "/T", "/PID", &leader.to_string()]).output();
}

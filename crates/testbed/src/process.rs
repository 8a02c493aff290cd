//! A child process in a group of its own, which dies with its handle or with us.

use std::fs::{self, File};
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::{Child, Command, ExitStatus, Stdio};
use std::time::Duration;

use rustix::process::{Pid, Signal, kill_process_group};
use tempfile::TempDir;

use crate::{janitor, wait};

pub(crate) struct Process {
    child: Child,
    /// Files rather than pipes: they never fill up, and can be read while the process runs.
    output: TempDir,
}

impl Process {
    pub fn spawn(command: &mut Command) -> Self {
        let output = janitor::temp_dir("output");
        let file = |name| File::create(output.path().join(name)).expect("cannot create an output file");
        command.stdin(Stdio::null()).stdout(file("stdout")).stderr(file("stderr")).process_group(0);
        let child = command.spawn().unwrap_or_else(|error| panic!("cannot start {:?}: {error}", command.get_program()));
        janitor::watch_group(child.id());
        Self { child, output }
    }

    pub fn id(&self) -> u32 {
        self.child.id()
    }

    pub fn signal_group(&self, signal: Signal) {
        // It fails only when the whole group has ended already.
        let _ = kill_process_group(Pid::from_child(&self.child), signal);
    }

    pub fn exit_status(&mut self) -> Option<ExitStatus> {
        self.child.try_wait().expect("cannot wait for a child process")
    }

    pub fn wait(&mut self, timeout: Duration) -> Option<ExitStatus> {
        wait::poll(timeout, Duration::from_millis(5), || self.exit_status())
    }

    pub fn stdout(&self) -> String {
        read_lossily(&self.output.path().join("stdout"))
    }

    pub fn stderr(&self) -> String {
        read_lossily(&self.output.path().join("stderr"))
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        self.signal_group(Signal::KILL);
        janitor::forget_group(self.child.id());
        let _ = self.child.wait();
    }
}

/// A file that was never written reads as empty.
pub(crate) fn read_lossily(path: &Path) -> String {
    String::from_utf8_lossy(&fs::read(path).unwrap_or_default()).into_owned()
}

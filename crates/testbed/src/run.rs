//! One run of a command-line program: while it lasts, and what it said.

use std::path::Path;
use std::process::Command;
use std::time::Duration;

use rustix::process::Signal;
use tempfile::NamedTempFile;

use crate::process::{Process, read_lossily};
use crate::{readable, wait};

/// A finished run.
#[derive(Clone, Debug)]
pub struct Run {
    pub success: bool,
    /// `None` if a signal ended it.
    pub code: Option<i32>,
    /// Both streams, with Terraform's boxes and line wrapping undone and its `dev_overrides` warning left out.
    pub text: String,
    pub stdout: String,
    pub stderr: String,
    /// Terraform's log: its core's warnings, and more if the test sets `TF_LOG` or `TF_LOG_PROVIDER`.
    pub log: String,
    pub(crate) command_line: String,
}

impl Run {
    /// Whether the output holds `words`, however either is spaced.
    pub fn says(&self, words: &str) -> bool {
        let squeeze = |text: &str| text.split_whitespace().collect::<Vec<_>>().join(" ");
        squeeze(&self.text).contains(&squeeze(words))
    }

    #[track_caller]
    pub fn assert_says(&self, words: &str) -> &Self {
        assert!(self.says(words), "`{}` did not say {words:?}:\n{}", self.command_line, self.text);
        self
    }

    #[track_caller]
    pub fn assert_does_not_say(&self, words: &str) -> &Self {
        assert!(!self.says(words), "`{}` said {words:?}:\n{}", self.command_line, self.text);
        self
    }

    /// Panics with the output unless the run succeeded.
    #[track_caller]
    pub fn succeeded(self) -> Self {
        assert!(self.success, "`{}` failed:\n{}", self.command_line, self.text);
        self
    }

    /// Panics with the output unless the run failed.
    #[track_caller]
    pub fn failed(self) -> Self {
        assert!(!self.success, "`{}` should have failed:\n{}", self.command_line, self.text);
        self
    }
}

/// A run in progress. Dropping it kills the program and all that it started.
pub struct Running {
    process: Process,
    command_line: String,
    timeout: Duration,
    pub(crate) log: Option<NamedTempFile>,
    pub(crate) find_violation: fn(&Run) -> Option<String>,
}

impl Running {
    /// Starts any program, under the same guarantees as the CLI: a timeout, and nothing left behind.
    pub fn start(command: &mut Command, timeout: Duration) -> Self {
        let program = Path::new(command.get_program()).file_name().unwrap_or_default();
        let words: Vec<_> =
            [program].into_iter().chain(command.get_args()).map(|word| word.to_string_lossy()).collect();
        let command_line = words.join(" ");
        Self { process: Process::spawn(command), command_line, timeout, log: None, find_violation: |_| None }
    }

    /// The id of both the process and its group.
    pub fn id(&self) -> u32 {
        self.process.id()
    }

    /// Sends SIGINT to the whole process group, as Ctrl-C in a terminal does.
    pub fn interrupt(&self) {
        self.process.signal_group(Signal::INT);
    }

    pub fn is_running(&mut self) -> bool {
        self.process.exit_status().is_none()
    }

    pub fn text_so_far(&self) -> String {
        readable::text(&format!("{}{}", self.process.stdout(), self.process.stderr()))
    }

    #[track_caller]
    pub fn wait_until_it_says(&mut self, words: &str) {
        wait::poll(self.timeout, Duration::from_millis(20), || {
            (!self.is_running() || self.text_so_far().contains(words)).then_some(())
        });
        let text = self.text_so_far();
        assert!(text.contains(words), "`{}` never said {words:?}:\n{text}", self.command_line);
    }

    #[track_caller]
    pub fn wait(mut self) -> Run {
        let Some(status) = self.process.wait(self.timeout) else {
            panic!("`{}` did not end within {:?}:\n{}", self.command_line, self.timeout, self.text_so_far());
        };
        let run = Run {
            success: status.success(),
            code: status.code(),
            text: self.text_so_far(),
            stdout: self.process.stdout(),
            stderr: self.process.stderr(),
            log: self.log.map(|log| read_lossily(log.path())).unwrap_or_default(),
            command_line: self.command_line,
        };
        if let Some(violation) = (self.find_violation)(&run) {
            panic!("in `{}`, {violation}\n\nThe output was:\n{}", run.command_line, run.text);
        }
        run
    }
}

//! Runs one of the user's own programs, such as `helm`.

pub mod janitor;

use std::io;
use std::process::{Output, Stdio};
use std::time::Duration;

use tokio::io::AsyncWriteExt;
use tokio::process::Command;

use self::janitor::{Leftover, Watch};

/// Long enough to download a large repository's index over a slow line.
const TIME_LIMIT: Duration = Duration::from_secs(600);

pub enum Failure {
    NotFound,
    Other {
        /// The program's own, if it ran.
        words: String,
        /// Its standard output.
        output: String,
    },
}

/// Ends a program and all that it has started, unless it has ended by itself.
struct Running(Option<(u32, Watch)>);

impl Drop for Running {
    fn drop(&mut self) {
        self.0.iter().for_each(|(leader, _)| janitor::kill_group(*leader));
    }
}

/// Gives the standard output. The program ends when the future is dropped, or the provider ends.
pub async fn run(command: &mut Command, input: &[u8]) -> Result<String, Failure> {
    let work = async {
        #[cfg(unix)]
        command.process_group(0);
        let piped = command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        let mut child = piped.kill_on_drop(true).spawn()?;
        let mut running = Running(child.id().map(|id| (id, janitor::watch(Leftover::ProcessGroup(id)))));
        let stdin = child.stdin.take();
        // A program that ends without reading says why itself.
        let feed = async move { stdin?.write_all(input).await.ok() };
        let output = tokio::join!(feed, child.wait_with_output()).1;
        running.0 = None;
        output
    };
    let failure = |words: String| Failure::Other { words, output: String::new() };
    let Output { status, stdout, stderr } = match tokio::time::timeout(TIME_LIMIT, work).await {
        Ok(Ok(output)) => output,
        Ok(Err(error)) if error.kind() == io::ErrorKind::NotFound => return Err(Failure::NotFound),
        Ok(Err(error)) => return Err(failure(format!("It could not be run: {error}."))),
        Err(_) => return Err(failure(format!("It did not finish within {TIME_LIMIT:?}."))),
    };
    let output = String::from_utf8_lossy(&stdout).into_owned();
    match String::from_utf8_lossy(&stderr).trim() {
        _ if status.success() => Ok(output),
        "" => Err(Failure::Other { words: format!("It ended with {status}."), output }),
        words => Err(Failure::Other { words: words.to_owned(), output }),
    }
}

//! Runs one of the user's own programs, such as `helm`.

use std::io;
use std::process::Stdio;
use std::time::Duration;

use tokio::io::AsyncWriteExt;
use tokio::process::Command;

/// Long enough to download a large repository's index over a slow line.
const TIME_LIMIT: Duration = Duration::from_secs(600);

pub enum Failure {
    NotFound,
    /// In the program's own words, if it ran.
    Other(String),
}

/// Gives the standard output. Dropping the future ends the program.
pub async fn run(command: &mut Command, input: &[u8]) -> Result<String, Failure> {
    let work = async {
        let piped = command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        let mut child = piped.kill_on_drop(true).spawn()?;
        let stdin = child.stdin.take();
        // A program that ends without reading says why itself.
        let feed = async move { stdin?.write_all(input).await.ok() };
        tokio::join!(feed, child.wait_with_output()).1
    };
    let output: std::process::Output = match tokio::time::timeout(TIME_LIMIT, work).await {
        Ok(Ok(output)) => output,
        Ok(Err(error)) if error.kind() == io::ErrorKind::NotFound => return Err(Failure::NotFound),
        Ok(Err(error)) => return Err(Failure::Other(format!("It could not be run: {error}."))),
        Err(_) => return Err(Failure::Other(format!("It did not finish within {TIME_LIMIT:?}."))),
    };
    match String::from_utf8_lossy(&output.stderr).trim() {
        _ if output.status.success() => Ok(String::from_utf8_lossy(&output.stdout).into_owned()),
        "" => Err(Failure::Other(format!("It ended with {}.", output.status))),
        words => Err(Failure::Other(words.to_owned())),
    }
}

//! Runs a credential plugin. Its arguments and standard output may hold secrets, so no message quotes them.

use std::fs::OpenOptions;
use std::io::{ErrorKind, Write};
use std::pin::pin;
use std::process::Stdio;
use std::time::{Duration, SystemTime};

use serde_json::{Value, json};
use tokio::io::AsyncReadExt;
use tokio::process::{ChildStderr, Command};
use tokio::time::timeout;

use crate::config::Identity;
use crate::{Error, Exec};

/// Long enough for a person to sign in through a browser.
const TIME_LIMIT: Duration = Duration::from_secs(300);
const SILENCE: Duration = Duration::from_secs(1);
const LAST_WORDS: Duration = Duration::from_millis(500);
const TERMINAL: &str = if cfg!(windows) { "CONOUT$" } else { "/dev/tty" };

pub(crate) struct Plugin {
    pub exec: Exec,
    pub install_hint: Option<String>,
    /// For a plugin that asks to be told of the cluster.
    pub cluster: Option<Value>,
}

pub(crate) struct Issued {
    pub token: Option<String>,
    pub identity: Option<Identity>,
    pub expires: Option<SystemTime>,
}

impl Plugin {
    pub async fn run(&self) -> Result<Issued, Error> {
        log::debug!("running the credential plugin {}", self.exec.command);
        let issued = self.output().await.and_then(|output| parse(&output, &self.exec.api_version));
        issued.map_err(|problem| Error::Plugin { command: self.exec.command.clone(), problem })
    }

    async fn output(&self) -> Result<Vec<u8>, String> {
        let mut request =
            json!({"apiVersion": self.exec.api_version, "kind": "ExecCredential", "spec": {"interactive": false}});
        if let Some(cluster) = &self.cluster {
            request["spec"]["cluster"] = cluster.clone();
        }
        let not_found = || {
            format!("was not found. {}", self.install_hint.as_deref().unwrap_or("Install it, or give its full path."))
        };
        // In our own PATH, as in client-go, and only then in the one that the plugin is given.
        let program = which::which(&self.exec.command).unwrap_or_else(|_| self.exec.command.clone().into());
        let mut child = Command::new(program)
            .args(&self.exec.args)
            .envs(&self.exec.env)
            .env("KUBERNETES_EXEC_INFO", request.to_string())
            .stdin(Stdio::null())
            .stdout(Stdio::piped())
            .stderr(Stdio::piped())
            .kill_on_drop(true)
            .spawn()
            .map_err(|error| match error.kind() {
                ErrorKind::NotFound => not_found(),
                _ => format!("could not be started: {error}."),
            })?;
        let (Some(mut out), Some(err)) = (child.stdout.take(), child.stderr.take()) else { return Err(not_found()) };
        let (mut printed, mut said) = (Vec::new(), Vec::new());
        let status = {
            let mut reading = pin!(async { tokio::join!(out.read_to_end(&mut printed), relay(err, &mut said)) });
            let mut exit = pin!(timeout(TIME_LIMIT, child.wait()));
            tokio::select! {
                _ = &mut reading => exit.await,
                status = &mut exit => {
                    // A browser that it started may hold its pipes for hours.
                    _ = timeout(LAST_WORDS, reading).await;
                    status
                }
            }
        };
        let said = String::from_utf8_lossy(&said);
        match status {
            Ok(Ok(status)) if status.success() => Ok(printed),
            Ok(Ok(status)) => Err(format!("failed ({status}).\n\n{}", said.trim())),
            Ok(Err(error)) => Err(format!("could not be awaited: {error}.")),
            Err(_) => Err(format!("did not finish within {TIME_LIMIT:?}.\n\n{}", said.trim())),
        }
    }
}

/// Collects what the plugin says. Once it falls silent without ending, it is waiting for a person, who must see where to
/// sign in. The CLI shows nothing of a provider's output, so that goes to the terminal.
async fn relay(mut stderr: ChildStderr, said: &mut Vec<u8>) {
    let mut shown = 0;
    loop {
        match timeout(SILENCE, stderr.read_buf(said)).await {
            Ok(Ok(0) | Err(_)) => return,
            Err(_) if shown < said.len() => {
                log::warn!("the credential plugin is waiting, and says: {}", String::from_utf8_lossy(&said[shown..]));
                _ = OpenOptions::new().write(true).open(TERMINAL).and_then(|mut it| it.write_all(&said[shown..]));
                shown = said.len();
            }
            _ => {}
        }
    }
}

fn parse(output: &[u8], api_version: &str) -> Result<Issued, String> {
    // YAML, which takes in JSON, because kubectl accepts both.
    let options = serde_saphyr::options! { duplicate_keys: serde_saphyr::DuplicateKeyPolicy::LastWins };
    let credential: Value = serde_saphyr::from_slice_with_options(output, options).unwrap_or_default();
    let (Some(printed_version), Some(status)) = (credential["apiVersion"].as_str(), credential.get("status")) else {
        return Err("did not print an ExecCredential with an apiVersion and a status.".into());
    };
    if printed_version != api_version {
        return Err(format!("is configured for {api_version} but printed {printed_version}. Make the two agree."));
    }
    let field = |name: &str| status[name].as_str().filter(|text| !text.is_empty());
    let identity = match (field("clientCertificateData"), field("clientKeyData")) {
        (Some(certificate), Some(key)) => Some(Identity { certificate: certificate.into(), key: key.into() }),
        (None, None) if field("token").is_some() => None,
        _ => return Err("printed neither a token nor a client certificate with its key.".into()),
    };
    let malformed = "printed an expirationTimestamp that is not in RFC 3339 form.";
    let expires = field("expirationTimestamp").map(|text| moment(text).ok_or(malformed)).transpose()?;
    Ok(Issued { token: field("token").map(str::to_owned), identity, expires })
}

/// Plugins write "never" as the first or the last day of the calendar, which not every clock can hold.
fn moment(text: &str) -> Option<SystemTime> {
    let pieces = jiff::fmt::temporal::Pieces::parse(text).ok()?;
    let local = pieces.date().to_datetime(pieces.time()?);
    let moment = pieces.to_numeric_offset()?.to_timestamp(local).unwrap_or(jiff::Timestamp::MAX);
    SystemTime::UNIX_EPOCH.checked_add(moment.as_duration().try_into().unwrap_or_default())
}

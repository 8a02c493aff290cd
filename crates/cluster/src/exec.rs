//! Runs a credential plugin. Its arguments and standard output may hold secrets, so no message quotes them.

use std::io::ErrorKind;
use std::process::Stdio;
use std::time::{Duration, SystemTime};

use serde_json::{Value, json};
use tokio::process::Command;

use crate::config::Identity;
use crate::{Error, Exec};

/// Long enough for a person to sign in through a browser.
const TIME_LIMIT: Duration = Duration::from_secs(300);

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
        let running = Command::new(&self.exec.command)
            .args(&self.exec.args)
            .envs(&self.exec.env)
            .env("KUBERNETES_EXEC_INFO", request.to_string())
            .stdin(Stdio::null())
            .kill_on_drop(true)
            .output();
        match tokio::time::timeout(TIME_LIMIT, running).await {
            Ok(Ok(output)) if output.status.success() => Ok(output.stdout),
            Ok(Ok(output)) => {
                Err(format!("failed ({}).\n\n{}", output.status, String::from_utf8_lossy(&output.stderr).trim()))
            }
            Ok(Err(error)) if error.kind() == ErrorKind::NotFound => Err(format!(
                "was not found. {}",
                self.install_hint.as_deref().unwrap_or("Install it, or give its full path.")
            )),
            Ok(Err(error)) => Err(format!("could not be started: {error}.")),
            Err(_) => Err(format!("did not finish within {TIME_LIMIT:?}.")),
        }
    }
}

fn parse(output: &[u8], api_version: &str) -> Result<Issued, String> {
    // YAML, which takes in JSON, because kubectl accepts both.
    let credential: Value = serde_saphyr::from_slice(output).unwrap_or_default();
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
    let expires = field("expirationTimestamp").map(str::parse::<jiff::Timestamp>).transpose();
    let expires = expires.map_err(|_| "printed an expirationTimestamp that is not in RFC 3339 form.")?;
    Ok(Issued { token: field("token").map(str::to_owned), identity, expires: expires.map(SystemTime::from) })
}

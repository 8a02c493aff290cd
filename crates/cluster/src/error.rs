//! What can go wrong. Each error prints as a sentence for users, and never holds a credential.

use std::fmt;
use std::path::PathBuf;
use std::time::{Duration, SystemTime};

use serde_json::Value;

#[derive(Clone, Debug, thiserror::Error)]
pub enum Error {
    /// The API server refused the request.
    #[error("{0}")]
    Api(Box<Status>),

    #[error("{object} already exists{}.", if *terminating { " and is being deleted" } else { "" })]
    AlreadyExists { object: String, name: String, terminating: bool },

    /// A 404 about the path, which says nothing of any object.
    #[error("The API server does not serve {path}.")]
    NotServed { path: String },

    /// A create that may or may not have happened, at the latest at `by`.
    #[error("It is not known whether {name:?} was created. {source}")]
    Uncertain { name: String, by: SystemTime, source: Box<Error> },

    #[error("{server} did not accept the credentials (401 Unauthorized).{said} {advice}")]
    Unauthorized { server: String, advice: &'static str, said: Said },

    /// A reply that is not the API server's, such as a gateway's error page.
    #[error(
        "{server} answered {path} with HTTP {code}, but not as a Kubernetes API server would.{said} \
         Check the address, and any proxy or load balancer in between."
    )]
    Foreign { server: String, path: String, code: u16, said: Said },

    /// No connection was made, so nothing was sent.
    #[error("Could not connect to {server}: {cause}.")]
    Unreachable { server: String, cause: String },

    #[error("Could not connect to {server}: it did not answer within {after:?}.")]
    ConnectTimeout { server: String, after: Duration },

    #[error("Could not set up TLS with {server}: {cause}.")]
    Tls { server: String, cause: String },

    #[error("The connection to {server} broke: {cause}.")]
    Interrupted { server: String, cause: String },

    #[error("{server} did not answer within {after:?}.")]
    Timeout { server: String, after: Duration },

    #[error("{server} sent a reply of more than {mebibytes} MiB.")]
    TooLarge { server: String, mebibytes: usize },

    #[error("{server} sent a reply that is nested more than {} levels deep.", crate::json::MAX_DEPTH)]
    TooDeep { server: String },

    #[error("{value:?} is not a valid {what}: it must not be empty, \".\" or \"..\", nor contain \"/\" or \"%\".")]
    BadName { what: &'static str, value: String },

    #[error("No cluster is configured.")]
    NotConfigured,

    #[error("Could not read the {what} {}: {cause}.", path.display())]
    File { what: &'static str, path: PathBuf, cause: String },

    /// Settings or a kubeconfig that cannot work.
    #[error("{0}")]
    Config(String),

    #[error("The credential plugin {command:?} {problem}")]
    Plugin { command: String, problem: String },
}

impl Error {
    pub fn status(&self) -> Option<&Status> {
        match self {
            Error::Api(status) => Some(status),
            _ => None,
        }
    }

    /// The words of the server, or of a gateway before it, that the error repeats.
    pub(crate) fn remark(&self) -> Option<&str> {
        match self {
            Error::Api(status) => Some(&status.message),
            Error::Unauthorized { said, .. } | Error::Foreign { said, .. } => Some(&said.0),
            _ => None,
        }
    }

    /// Whether the write carried a stale `resourceVersion`. A dispute between field managers is not that.
    pub fn is_conflict(&self) -> bool {
        self.status().is_some_and(|status| status.reason == "Conflict") && !self.is_field_conflict()
    }

    /// Whether a server-side apply would take fields from another manager.
    pub fn is_field_conflict(&self) -> bool {
        self.status().is_some_and(|status| status.causes.iter().any(|cause| cause.reason == "FieldManagerConflict"))
    }

    /// Whether the API server itself said that the object, or its namespace, does not exist.
    pub fn is_not_found(&self) -> bool {
        self.status().is_some_and(|status| status.code == 404 && status.reason == "NotFound")
    }

    /// Whether validation, the server's own or a policy's, refused the object.
    pub fn is_invalid(&self) -> bool {
        self.status().is_some_and(|status| status.code == 422)
    }

    pub fn is_forbidden(&self) -> bool {
        self.status().is_some_and(|status| status.code == 403)
    }

    /// Whether the same request might succeed later.
    pub fn is_transient(&self) -> bool {
        let is_passing = |code| matches!(code, 408 | 429 | 500 | 502..=504);
        match self {
            Error::Api(status) => is_passing(status.code) && !self.is_about_body() && !self.violates_schema(),
            Error::Foreign { code, .. } => is_passing(*code),
            Error::Unreachable { .. } | Error::ConnectTimeout { .. } => true,
            Error::Interrupted { .. } | Error::Timeout { .. } => true,
            _ => false,
        }
    }

    /// Whether the server may have carried out the request all the same.
    pub(crate) fn is_ambiguous(&self) -> bool {
        match self {
            Error::Api(status) => self.is_transient() && status.code != 429,
            Error::Foreign { code, .. } => matches!(code, 200..300 | 408 | 500..),
            Error::Interrupted { .. } | Error::Timeout { .. } | Error::TooDeep { .. } => true,
            _ => false,
        }
    }
}

/// A gateway's reason for turning us away.
#[derive(Clone, Debug, Default)]
pub struct Said(String);

impl Said {
    const LONGEST: usize = 300;

    pub(crate) fn of(body: &[u8]) -> Said {
        let mut text = String::from_utf8_lossy(body);
        if text.trim_start().starts_with('<') {
            let is_code = |tag: &str| ["style", "script"].iter().any(|name| tag.to_lowercase().starts_with(name));
            let pieces = text.split('<').filter_map(|piece| piece.split_once('>')).filter(|(tag, _)| !is_code(tag));
            text = pieces.flat_map(|(_, words)| [words, " "]).collect();
        }
        let words =
            text.split(|letter: char| letter.is_whitespace() || letter.is_control()).filter(|it| !it.is_empty());
        Said(words.take(Said::LONGEST).collect::<Vec<_>>().join(" ").chars().take(Said::LONGEST).collect())
    }
}

impl fmt::Display for Said {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.0.is_empty() { Ok(()) } else { write!(out, " It said: {}.", self.0.trim_end_matches('.')) }
    }
}

/// The API server's account of a failure.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Status {
    pub code: u16,
    pub reason: String,
    pub message: String,
    pub causes: Vec<Cause>,
    /// The name of the object that it is about, or empty.
    pub name: String,
    /// That object's API group.
    pub group: String,
    /// For a list whose own token has expired, one that goes on from the same place.
    pub continue_token: Option<String>,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Cause {
    pub reason: String,
    pub message: String,
    pub field: String,
}

impl Status {
    pub(crate) fn parse(code: u16, body: &[u8]) -> Option<Status> {
        let status = serde_json::from_slice::<Value>(body).ok().filter(|body| body["kind"] == "Status")?;
        let text = |value: &Value| value.as_str().unwrap_or_default().to_owned();
        let causes = status["details"]["causes"].as_array().into_iter().flatten().map(|cause| Cause {
            reason: text(&cause["reason"]),
            message: text(&cause["message"]),
            field: text(&cause["field"]),
        });
        Some(Status {
            code,
            reason: text(&status["reason"]),
            message: text(&status["message"]),
            causes: causes.collect(),
            name: text(&status["details"]["name"]),
            group: text(&status["details"]["group"]),
            continue_token: Some(text(&status["metadata"]["continue"])).filter(|token| !token.is_empty()),
        })
    }
}

impl fmt::Display for Status {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "The API server answered {}", self.code)?;
        if !self.reason.is_empty() {
            write!(out, " {}", self.reason)?;
        }
        match self.message.trim_end_matches('.') {
            "" => write!(out, "."),
            message => write!(out, ": {message}."),
        }
    }
}

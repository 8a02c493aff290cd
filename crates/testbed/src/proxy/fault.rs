//! What a rule sees, and what it can make the proxy do.

use std::time::Duration;

use hyper::StatusCode;
use serde_json::{Value, json};

#[derive(Clone, Debug)]
pub struct Request {
    /// The HTTP method, in capitals.
    pub verb: String,
    /// The path with its query.
    pub path: String,
    pub headers: hyper::HeaderMap,
    pub body: String,
    /// In a record, the status that the client was sent, if it has been sent one.
    pub status: Option<u16>,
}

impl Request {
    /// Whether it could change the cluster, which a dry run cannot.
    pub fn is_write(&self) -> bool {
        self.verb != "GET" && !self.has_parameter("dryRun=All")
    }

    pub fn is_watch(&self) -> bool {
        self.has_parameter("watch=true") || self.has_parameter("watch=1")
    }

    pub fn bearer_token(&self) -> Option<&str> {
        self.headers.get("authorization")?.to_str().ok()?.strip_prefix("Bearer ")
    }

    /// The body, or null if it is not JSON.
    pub fn json(&self) -> Value {
        serde_json::from_str(&self.body).unwrap_or_default()
    }

    fn has_parameter(&self, parameter: &str) -> bool {
        self.path.split_once('?').is_some_and(|(_, query)| query.split('&').any(|candidate| candidate == parameter))
    }
}

#[derive(Clone, Debug)]
pub enum Fault {
    Pass,
    /// Answers without asking the API server.
    Answer {
        status: u16,
        headers: Vec<(String, String)>,
        body: String,
    },
    /// Resets the connection without asking the API server.
    Reset,
    /// Lets the API server act, then resets the connection in place of its reply.
    LoseReply,
    /// Keeps the connection open and says nothing.
    NeverAnswer,
    /// Passes the reply on, but resets the connection if it is still streaming after this long.
    CutAfter(Duration),
    /// Answers a watch as the API server does when its resource version is too old: 200, then an error event with 410.
    ExpireWatch,
}

impl Fault {
    /// A refusal in the API server's own form, a `Status` object.
    pub fn status(code: u16) -> Self {
        let reason = match code {
            500 => "InternalError".to_owned(),
            _ => phrase(code).replace(' ', ""),
        };
        Self::answer(code, "application/json", status_object(code, &reason).to_string())
    }

    /// A 429 with `Retry-After`.
    pub fn too_many_requests(retry_after_seconds: u32) -> Self {
        Self::status(429).with_header("Retry-After", &retry_after_seconds.to_string())
    }

    /// An error page, as from a gateway in front of the API server.
    pub fn html(code: u16) -> Self {
        Self::answer(code, "text/html", format!("<html><body><h1>{code} {}</h1></body></html>\n", phrase(code)))
    }

    pub fn answer(status: u16, content_type: &str, body: impl Into<String>) -> Self {
        Self::Answer { status, headers: Vec::new(), body: body.into() }.with_header("Content-Type", content_type)
    }

    #[track_caller]
    pub fn with_header(mut self, name: &str, value: &str) -> Self {
        let Self::Answer { headers, .. } = &mut self else { panic!("{self:?} has no headers") };
        headers.push((name.into(), value.into()));
        self
    }
}

pub(super) fn expired_event() -> String {
    format!("{}\n", json!({"type": "ERROR", "object": status_object(410, "Expired")}))
}

fn phrase(code: u16) -> &'static str {
    StatusCode::from_u16(code).ok().and_then(|code| code.canonical_reason()).unwrap_or_default()
}

fn status_object(code: u16, reason: &str) -> Value {
    json!({
        "apiVersion": "v1",
        "kind": "Status",
        "metadata": {},
        "status": "Failure",
        "code": code,
        "reason": reason,
        "message": format!("the fault proxy answered {code}"),
    })
}

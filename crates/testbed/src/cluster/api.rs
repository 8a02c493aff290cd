//! A small JSON client, with which tests look at the cluster behind the provider's back.

use std::io::{BufRead, BufReader};
use std::sync::Arc;

use serde_json::Value;
use ureq::http;
use ureq::tls::{Certificate, RootCerts, TlsConfig};

use crate::wait::TIMEOUT;

/// Takes URL paths such as `/api/v1/namespaces/default/pods`. All but `request` and `try_request` panic on a refusal.
#[derive(Clone)]
pub struct Api {
    agent: ureq::Agent,
    url: String,
    token: String,
}

#[derive(Debug)]
pub struct Response {
    pub status: u16,
    pub headers: http::HeaderMap,
    /// A body that is not JSON comes as a JSON string.
    pub body: Value,
}

impl Response {
    pub fn is_success(&self) -> bool {
        (200..300).contains(&self.status)
    }

    #[track_caller]
    fn accepted(self, method: &str, path: &str) -> Value {
        assert!(self.is_success(), "{method} {path} answered {}: {:#}", self.status, self.body);
        self.body
    }
}

impl Api {
    pub(crate) fn new(url: &str, ca: &str, token: &str) -> Self {
        let ca = Certificate::from_pem(ca.as_bytes()).expect("the CA's certificate is PEM");
        let tls = TlsConfig::builder()
            .root_certs(RootCerts::new_with_certs(&[ca]))
            .unversioned_rustls_crypto_provider(Arc::new(rustls::crypto::aws_lc_rs::default_provider()))
            .build();
        let config = ureq::Agent::config_builder()
            .tls_config(tls)
            .proxy(None)
            .http_status_as_error(false)
            // The server names the field manager after this.
            .user_agent("testbed");
        Self { agent: config.build().new_agent(), url: url.into(), token: token.into() }
    }

    /// The same server, as someone else.
    pub fn with_token(&self, token: &str) -> Self {
        Self { token: token.into(), ..self.clone() }
    }

    #[track_caller]
    pub fn get(&self, path: &str) -> Value {
        self.request("GET", path, None).accepted("GET", path)
    }

    #[track_caller]
    pub fn try_get(&self, path: &str) -> Option<Value> {
        match self.request("GET", path, None) {
            Response { status: 404, .. } => None,
            response => Some(response.accepted("GET", path)),
        }
    }

    #[track_caller]
    pub fn list(&self, collection: &str) -> Vec<Value> {
        match self.get(collection)["items"].take() {
            Value::Array(items) => items,
            _ => panic!("{collection} is not a collection"),
        }
    }

    #[track_caller]
    pub fn create(&self, collection: &str, object: &Value) -> Value {
        self.request("POST", collection, Some(object)).accepted("POST", collection)
    }

    /// Sends a JSON merge patch, or a JSON patch if `patch` is an array.
    #[track_caller]
    pub fn patch(&self, path: &str, patch: &Value) -> Value {
        self.request("PATCH", path, Some(patch)).accepted("PATCH", path)
    }

    #[track_caller]
    pub fn delete(&self, path: &str) -> Value {
        self.request("DELETE", path, None).accepted("DELETE", path)
    }

    /// Returns any answer, and panics only if there is none.
    #[track_caller]
    pub fn request(&self, method: &str, path: &str, body: Option<&Value>) -> Response {
        match self.try_request(method, path, body) {
            Ok(response) => response,
            Err(error) => panic!("{method} {}{path} got no answer: {error}", self.url),
        }
    }

    pub fn try_request(&self, method: &str, path: &str, body: Option<&Value>) -> Result<Response, ureq::Error> {
        let content_type = match (method, body) {
            ("PATCH", Some(Value::Array(_))) => "application/json-patch+json",
            ("PATCH", _) => "application/merge-patch+json",
            _ => "application/json",
        };
        self.send(method, path, content_type, &body.map(Value::to_string).unwrap_or_default())
    }

    /// For other content types, such as that of a server-side apply.
    pub fn send(&self, method: &str, path: &str, content_type: &str, body: &str) -> Result<Response, ureq::Error> {
        let request = self.start_request(method, path).header("Content-Type", content_type).body(body)?;
        let request = self.agent.configure_request(request).timeout_global(Some(TIMEOUT)).build();
        let (head, body) = self.agent.run(request)?.into_parts();
        let bytes = body.into_with_config().read_to_vec()?;
        let body = serde_json::from_slice(&bytes).unwrap_or_else(|_| String::from_utf8_lossy(&bytes).into());
        Ok(Response { status: head.status.as_u16(), headers: head.headers, body })
    }

    /// An event for each object that exists, then one for each change, until the connection ends.
    pub fn watch(&self, collection: &str) -> Result<impl Iterator<Item = Value> + use<>, ureq::Error> {
        // With no version, the server first waits for its cache to reach etcd's. Under this etcd, only a write does that.
        let request = self.start_request("GET", &format!("{collection}?watch=true&resourceVersion=0")).body(())?;
        let response = self.agent.run(request)?;
        if !response.status().is_success() {
            return Err(ureq::Error::StatusCode(response.status().as_u16()));
        }
        let lines = BufReader::new(response.into_body().into_reader()).lines();
        Ok(lines.map_while(|line| serde_json::from_str(&line.ok()?).ok()))
    }

    fn start_request(&self, method: &str, path: &str) -> http::request::Builder {
        http::Request::builder()
            .method(method)
            .uri(format!("{}{path}", self.url))
            .header("Authorization", format!("Bearer {}", self.token))
    }
}

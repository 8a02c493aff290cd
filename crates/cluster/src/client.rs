//! The client, and the one path that every request takes: credentials, time limits, logging, warnings, retries.

use std::io::Read;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};
use std::time::{Duration, Instant, SystemTime};

use bytes::Bytes;
use flate2::read::MultiGzDecoder;
use http::header::{
    ACCEPT, ACCEPT_ENCODING, AUTHORIZATION, CONTENT_ENCODING, CONTENT_TYPE, DATE, RETRY_AFTER, WARNING,
};
use http::{HeaderMap, HeaderValue, Method, Response};
use http_body_util::{BodyExt, Full};
use hyper::body::Incoming;
use serde_json::Value;
use tokio::sync::Semaphore;
use tokio::time::{sleep, timeout};

use crate::config::Config;
use crate::credentials::{Credential, Credentials};
use crate::discovery::DiscoveryCache;
use crate::redirect::{MOST_REDIRECTS, is_same_origin, redirected};
use crate::retry::{Failure, Retries};
use crate::target::escape;
use crate::throttle::Throttle;
use crate::{Error, Said, Settings, Status, Timeouts, json, transport, warning};

pub(crate) const JSON: &str = "application/json";
/// Watches aside. Each takes a connection, and about 100 KiB with it.
const MOST_IN_FLIGHT: usize = 112;
/// How many requests of one batch the server and its webhooks should be working on.
const AT_THE_SERVER: usize = 16;
const REPLY_LIMIT_MIB: usize = 256;

type TextHandler = dyn Fn(&str) + Send + Sync;

/// Clones share connections, credentials and caches.
#[derive(Clone)]
pub struct Client {
    shared: Arc<Shared>,
    on_warning: Option<Arc<TextHandler>>,
    on_remark: Option<Arc<TextHandler>>,
}

struct Shared {
    server: String,
    ca_certificates: Vec<Vec<u8>>,
    headers: HeaderMap,
    timeouts: Timeouts,
    credentials: Credentials,
    has_answered: AtomicBool,
    answers: AtomicU64,
    in_flight: Semaphore,
    throttle: Option<Throttle>,
    /// The quickest answer so far, in milliseconds.
    round_trip: AtomicU64,
    discovered: DiscoveryCache,
}

pub(crate) struct Request {
    method: Method,
    path: String,
    query: String,
    body: Option<(&'static str, Bytes)>,
    accept: &'static str,
    /// In MiB.
    reply_limit: usize,
    /// Not worth many retries.
    pub is_brief: bool,
}

impl Request {
    pub fn new(method: Method, path: impl Into<String>) -> Request {
        Request {
            method,
            path: path.into(),
            query: String::new(),
            body: None,
            accept: JSON,
            reply_limit: REPLY_LIMIT_MIB,
            is_brief: false,
        }
    }

    pub fn get(path: impl Into<String>) -> Request {
        Request::new(Method::GET, path)
    }

    pub fn query(mut self, name: &str, value: Option<&str>) -> Request {
        if let Some(value) = value.filter(|value| !value.is_empty()) {
            let separator = if self.query.is_empty() { '?' } else { '&' };
            self.query += &format!("{separator}{name}={}", escape(value));
        }
        self
    }

    pub fn accept(self, accept: &'static str) -> Request {
        Request { accept, ..self }
    }

    pub fn reply_limit(self, mebibytes: usize) -> Request {
        Request { reply_limit: mebibytes, ..self }
    }

    pub fn brief(self, is_brief: bool) -> Request {
        Request { is_brief, ..self }
    }

    pub fn body(self, content_type: &'static str, body: &Value) -> Request {
        Request { body: Some((content_type, for_yaml_too(body.to_string()).into())), ..self }
    }
}

/// The server reads an apply as YAML, which refuses these characters or takes them for line breaks.
fn for_yaml_too(json: String) -> String {
    let is_awkward = |letter: char| {
        matches!(letter, '\u{7f}'..='\u{9f}' | '\u{2028}' | '\u{2029}' | '\u{feff}' | '\u{fffe}' | '\u{ffff}')
    };
    if !json.contains(is_awkward) {
        return json;
    }
    json.chars().map(|it| if is_awkward(it) { format!("\\u{:04x}", u32::from(it)) } else { it.to_string() }).collect()
}

/// A successful reply.
pub(crate) struct Reply<T = Value> {
    pub body: T,
    pub code: u16,
    date: Option<HeaderValue>,
}

impl Reply {
    /// The server's clock when it replied, rounded down to a second.
    pub fn date(&self) -> Option<SystemTime> {
        httpdate::parse_http_date(self.date.as_ref()?.to_str().ok()?).ok()
    }
}

/// Every object, list and `Status` has a kind, which tells it from a gateway's JSON.
pub(crate) fn kubernetes_json(body: &[u8]) -> Option<Value> {
    json::parse::<Value>(body).filter(|body| body["kind"].is_string())
}

impl Client {
    /// Reads the files that the settings name. Makes no request and runs no plugin.
    pub fn new(settings: Settings) -> Result<Client, Error> {
        let throttle = settings.rate_limit.map(Throttle::new);
        let mut config = Config::resolve(settings)?;
        let headers = std::mem::take(&mut config.headers);
        let shared = Shared {
            server: config.endpoint.server.clone(),
            ca_certificates: config.endpoint.trust.authorities(),
            headers,
            timeouts: config.endpoint.timeouts,
            credentials: Credentials::new(config)?,
            has_answered: AtomicBool::new(false),
            answers: AtomicU64::new(0),
            in_flight: Semaphore::new(MOST_IN_FLIGHT),
            throttle,
            round_trip: AtomicU64::new(u64::MAX),
            discovered: DiscoveryCache::default(),
        };
        Ok(Client { shared: Arc::new(shared), on_warning: None, on_remark: None })
    }

    /// A handle that passes the API server's warnings about its own requests to `handler`.
    pub fn on_warning(&self, handler: impl Fn(&str) + Send + Sync + 'static) -> Client {
        Client { on_warning: Some(Arc::new(handler)), ..self.clone() }
    }

    /// A handle that also shows `handler` the API server's own words, in each warning and each refusal.
    pub fn on_remark(&self, handler: impl Fn(&str) + Send + Sync + 'static) -> Client {
        Client { on_remark: Some(Arc::new(handler)), ..self.clone() }
    }

    pub fn without_warnings(&self) -> Client {
        Client { on_warning: None, ..self.clone() }
    }

    /// The server's URL.
    pub fn server(&self) -> &str {
        &self.shared.server
    }

    /// In DER. Empty if the system's CAs are trusted, or any certificate is.
    pub fn ca_certificates(&self) -> &[Vec<u8>] {
        &self.shared.ca_certificates
    }

    /// How many requests have had an answer that is not an overloaded or failing server's.
    pub fn answers(&self) -> u64 {
        self.shared.answers.load(Ordering::Relaxed)
    }

    /// The time of the quickest answer so far.
    pub fn round_trip(&self) -> Option<Duration> {
        Some(self.shared.round_trip.load(Ordering::Relaxed)).filter(|it| *it != u64::MAX).map(Duration::from_millis)
    }

    /// How many requests of a batch to have under way. From far off, most of them are on the wire: one a millisecond.
    pub fn width(&self) -> usize {
        let on_the_wire = self.round_trip().unwrap_or_default().as_millis();
        (AT_THE_SERVER as u128 + on_the_wire).min(MOST_IN_FLIGHT as u128) as usize
    }

    pub(crate) fn discovered(&self) -> &DiscoveryCache {
        &self.shared.discovered
    }

    /// Sends a request that is safe to repeat, until it succeeds or the retries run out.
    pub(crate) async fn send(&self, request: &Request) -> Result<Reply, Error> {
        self.send_for(request, kubernetes_json).await
    }

    /// As [`Client::send`], for a reply that `parse` recognises.
    pub(crate) async fn send_for<T>(
        &self,
        request: &Request,
        parse: fn(&[u8]) -> Option<T>,
    ) -> Result<Reply<T>, Error> {
        let mut retries = Retries::new(request.is_brief);
        loop {
            match self.attempt(request, parse).await {
                Ok(reply) => return Ok(reply),
                Err(failure) if failure.error.is_transient() => self.pause(&mut retries, failure).await?,
                Err(failure) => return Err(failure.error),
            }
        }
    }

    /// Waits for the next attempt, or returns the failure if there have been enough.
    pub(crate) async fn pause(&self, retries: &mut Retries, failure: Failure) -> Result<(), Error> {
        let has_answered = self.shared.has_answered.load(Ordering::Relaxed);
        sleep(retries.next_pause(&failure, has_answered).ok_or(failure.error)?).await;
        Ok(())
    }

    pub(crate) async fn attempt<T>(
        &self,
        request: &Request,
        parse: fn(&[u8]) -> Option<T>,
    ) -> Result<Reply<T>, Failure> {
        let _turn = self.shared.in_flight.acquire().await;
        let (mut head, body) = self.open(request).await?.into_parts();
        let code = head.status.as_u16();
        let bytes = self.read_to_end(request, &head.headers, body).await?;
        let body = parse(&bytes).ok_or_else(|| match json::is_too_deep(&bytes) {
            true => Error::TooDeep { server: self.server().into() },
            false => self.foreign(request, code),
        })?;
        Ok(Reply { body, code, date: head.headers.remove(DATE) })
    }

    /// Returns a successful response, with its body still to be read.
    pub(crate) async fn open(&self, request: &Request) -> Result<Response<Incoming>, Failure> {
        if let Some(throttle) = &self.shared.throttle {
            sleep(throttle.delay(tokio::time::Instant::now())).await;
        }
        let credentials = &self.shared.credentials;
        let credential = credentials.current(None).await?;
        let mut response = self.exchange(request, &credential).await?;
        if response.status() == 401 && credentials.is_renewable() {
            let renewed = credentials.current(Some(&credential)).await?;
            response = self.exchange(request, &renewed).await?;
        }
        if response.status().is_success() {
            return Ok(response);
        }
        let (head, body) = response.into_parts();
        let seconds = head.headers.get(RETRY_AFTER).and_then(|value| value.to_str().ok()?.parse().ok());
        let error = self.refusal(request, head.status.as_u16(), &self.read_to_end(request, &head.headers, body).await?);
        if let Some((handler, remark)) = self.on_remark.as_ref().zip(error.remark()) {
            handler(remark);
        }
        Err(Failure { error, retry_after: seconds.map(Duration::from_secs) })
    }

    /// Follows redirects that keep the method, and do not leave TLS.
    async fn exchange(&self, request: &Request, credential: &Credential) -> Result<Response<Incoming>, Error> {
        let mut url = [self.server(), &request.path, &request.query].concat();
        let mut is_home = true;
        for _ in 0..MOST_REDIRECTS {
            let anonymous = (!is_home).then(|| self.shared.credentials.anonymous()).transpose()?;
            let response = self.exchange_with(&url, request, anonymous.as_ref().unwrap_or(credential)).await?;
            match redirected(&request.method, &url, &response) {
                Some(next) => url = next,
                None => return Ok(response),
            }
            is_home &= is_same_origin(&url, self.server());
        }
        Err(Error::Config(format!("{} redirected {} more than {MOST_REDIRECTS} times.", self.server(), request.path)))
    }

    async fn exchange_with(
        &self,
        url: &str,
        request: &Request,
        credential: &Credential,
    ) -> Result<Response<Incoming>, Error> {
        let Shared { server, timeouts, has_answered, .. } = &*self.shared;
        let Request { method, path, query, .. } = request;
        let started = Instant::now();
        let result =
            match timeout(timeouts.reply, credential.pool.request(self.encode(url, request, credential)?)).await {
                Ok(Ok(response)) => Ok(response),
                Ok(Err(error)) => Err(transport::classify(&error, error.is_connect(), server, timeouts.connect)),
                Err(_) => Err(Error::Timeout { server: server.clone(), after: timeouts.reply }),
            };
        let milliseconds = started.elapsed().as_millis();
        let response =
            result.inspect_err(|error| log::debug!("{method} {path}{query} failed in {milliseconds} ms: {error}"))?;
        log::debug!("{method} {path}{query} {} in {milliseconds} ms", response.status().as_u16());
        has_answered.store(true, Ordering::Relaxed);
        self.shared.round_trip.fetch_min(milliseconds.try_into().unwrap_or(u64::MAX), Ordering::Relaxed);
        let is_answer = !response.status().is_server_error() && response.status() != 429;
        self.shared.answers.fetch_add(is_answer.into(), Ordering::Relaxed);

        for handler in self.on_remark.iter().chain(&self.on_warning) {
            for header in response.headers().get_all(WARNING) {
                warning::texts(&String::from_utf8_lossy(header.as_bytes())).iter().for_each(|text| handler(text));
            }
        }
        Ok(response)
    }

    fn encode(
        &self,
        url: &str,
        request: &Request,
        credential: &Credential,
    ) -> Result<http::Request<Full<Bytes>>, Error> {
        let (content_type, body) = request.body.clone().unzip();
        let mut encoded = http::Request::builder()
            .method(&request.method)
            .uri(url)
            .body(Full::new(body.unwrap_or_default()))
            .map_err(|error| Error::Config(format!("The request cannot be sent: {error}.")))?;
        let headers = encoded.headers_mut();
        headers.clone_from(&self.shared.headers);
        headers.insert(ACCEPT, HeaderValue::from_static(request.accept));
        // A watch is read piece by piece.
        if !request.query.contains("watch=") {
            headers.insert(ACCEPT_ENCODING, HeaderValue::from_static("gzip"));
        }
        headers.extend(credential.authorization.clone().map(|value| (AUTHORIZATION, value)));
        headers.extend(content_type.map(|value| (CONTENT_TYPE, HeaderValue::from_static(value))));
        Ok(encoded)
    }

    async fn read_to_end(&self, request: &Request, headers: &HeaderMap, mut body: Incoming) -> Result<Vec<u8>, Error> {
        let (mut bytes, limit) = (Vec::new(), request.reply_limit << 20);
        let too_large = || Error::TooLarge { server: self.server().into(), mebibytes: request.reply_limit };
        while self.read_more(&mut body, &mut bytes, self.shared.timeouts.reply).await? {
            if bytes.len() > limit {
                return Err(too_large());
            }
        }
        if headers.get(CONTENT_ENCODING).is_none_or(|encoding| !encoding.as_bytes().eq_ignore_ascii_case(b"gzip")) {
            return Ok(bytes);
        }
        let (server, mut plain) = (self.server().to_owned(), Vec::new());
        match MultiGzDecoder::new(bytes.as_slice()).take(limit as u64 + 1).read_to_end(&mut plain) {
            Ok(length) if length > limit => Err(too_large()),
            Ok(_) => Ok(plain),
            Err(error) => Err(Error::Interrupted { server, cause: error.to_string() }),
        }
    }

    /// Adds the next piece of a body to `bytes`. False at its end.
    pub(crate) async fn read_more(
        &self,
        body: &mut Incoming,
        bytes: &mut Vec<u8>,
        limit: Duration,
    ) -> Result<bool, Error> {
        let Shared { server, timeouts, .. } = &*self.shared;
        let frame = timeout(limit, body.frame()).await;
        let Some(frame) = frame.map_err(|_| Error::Timeout { server: server.clone(), after: limit })? else {
            return Ok(false);
        };
        let frame = frame.map_err(|error| transport::classify(&error, false, server, timeouts.connect))?;
        bytes.extend_from_slice(&frame.into_data().unwrap_or_default());
        if bytes.len() > REPLY_LIMIT_MIB << 20 {
            return Err(Error::TooLarge { server: server.clone(), mebibytes: REPLY_LIMIT_MIB });
        }
        Ok(true)
    }

    fn refusal(&self, request: &Request, code: u16, body: &[u8]) -> Error {
        let not_served = || Error::NotServed { path: request.path.clone() };
        let server = self.server().into();
        match (code, Status::parse(code, body)) {
            (401, status) => {
                let said = Said::of(
                    status.as_ref().map_or(body, |it| it.message.trim_start_matches("Unauthorized").as_bytes()),
                );
                Error::Unauthorized { server, advice: self.shared.credentials.advice, said }
            }
            (403 | 407 | 429, None) => {
                Error::Foreign { server, path: request.path.clone(), code, said: Said::of(body) }
            }
            (404, Some(status)) if status.name.is_empty() => not_served(),
            (404, None) if body.trim_ascii() == b"404 page not found" => not_served(),
            (_, Some(status)) => Error::Api(Box::new(status)),
            (_, None) => self.foreign(request, code),
        }
    }

    pub(crate) fn foreign(&self, request: &Request, code: u16) -> Error {
        Error::Foreign { server: self.server().into(), path: request.path.clone(), code, said: Said::default() }
    }
}

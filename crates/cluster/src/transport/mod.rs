//! Connections to the server: TCP, a proxy if there is one, then TLS.
//!
//! They speak HTTP/1.1, so a connection that breaks or stalls takes only one request with it.

mod marked_as_ca;
mod proxy;
mod route;
mod tls;

use std::error::Error as StdError;
use std::io;
use std::pin::Pin;
use std::sync::Arc;
use std::task::{Context, Poll};
use std::time::Duration;

use bytes::Bytes;
use http::Uri;
use http_body_util::Full;
use hyper_rustls::{DefaultServerNameResolver, MaybeHttpsStream, ResolveServerName};
use hyper_util::client::legacy::Client;
use hyper_util::rt::{TokioExecutor, TokioIo, TokioTimer};
use rustls::pki_types::ServerName;
use tokio::time::error::Elapsed;
use tokio::time::timeout;
use tokio_rustls::TlsConnector;
use tower_service::Service;

pub use self::proxy::check_proxy_url;
use self::route::{BoxError, ProxyError, Route, RouteStream};
use self::tls::Verifier;
use crate::config::{Endpoint, Identity, Trust};
use crate::{Error, Timeouts};

pub(crate) type Pool = Client<Connector, Full<Bytes>>;

type Connecting<T> = Pin<Box<dyn Future<Output = Result<T, BoxError>> + Send>>;

/// Below the minute after which common load balancers drop an idle connection.
const IDLE_LIMIT: Duration = Duration::from_secs(50);
/// Each of the server's warnings is one.
const MOST_HEADERS: usize = 1000;

pub(crate) struct Dialer {
    route: Route,
    verifier: Arc<Verifier>,
    server_name: Option<ServerName<'static>>,
    timeouts: Timeouts,
}

impl Dialer {
    pub fn new(endpoint: &Endpoint) -> Result<Dialer, Error> {
        let server = endpoint.server.parse().map_err(|_| Error::Config("The server address is not a URL.".into()))?;
        let proxy = proxy::choose(&server, endpoint.proxy_url.as_deref(), &endpoint.ambient_proxy)?;
        let verifier = Verifier::new(if endpoint.is_encrypted() { &endpoint.trust } else { &Trust::Anyone })?;
        let server_name = endpoint.tls_server_name.as_ref().map(|name| {
            ServerName::try_from(name.trim_matches(['[', ']']).to_owned())
                .map_err(|_| Error::Config(format!("The TLS server name {name:?} is not a host name or an address.")))
        });
        Ok(Dialer {
            route: Route::new(proxy, &endpoint.trust, endpoint.timeouts.connect)?,
            verifier,
            server_name: server_name.transpose()?,
            timeouts: endpoint.timeouts,
        })
    }

    pub fn pool(&self, identity: Option<&Identity>) -> Result<Pool, Error> {
        let tls = TlsConnector::from(Arc::new(tls::client_config(self.verifier.clone(), identity)?));
        let Dialer { route, server_name, timeouts, .. } = self;
        let connector = Connector { route: route.clone(), tls, server_name: server_name.clone(), timeouts: *timeouts };
        Ok(Client::builder(TokioExecutor::new())
            .pool_timer(TokioTimer::new())
            .pool_idle_timeout(IDLE_LIMIT)
            .http1_max_headers(MOST_HEADERS)
            .build(connector))
    }
}

/// Opens a route and then TLS, each within its own time.
#[derive(Clone)]
pub(crate) struct Connector {
    route: Route,
    tls: TlsConnector,
    server_name: Option<ServerName<'static>>,
    timeouts: Timeouts,
}

#[derive(Debug, thiserror::Error)]
#[error("no TLS handshake within {0:?}")]
struct SlowHandshake(Duration);

impl Service<Uri> for Connector {
    type Response = MaybeHttpsStream<RouteStream>;
    type Error = BoxError;
    type Future = Connecting<Self::Response>;

    fn poll_ready(&mut self, _: &mut Context<'_>) -> Poll<Result<(), BoxError>> {
        Poll::Ready(Ok(()))
    }

    fn call(&mut self, server: Uri) -> Self::Future {
        let Connector { route, tls, server_name, timeouts } = self.clone();
        Box::pin(async move {
            let stream = timeout(timeouts.connect, route.open(server.clone())).await??;
            if server.scheme_str() != Some("https") {
                return Ok(MaybeHttpsStream::Http(stream));
            }
            let name = server_name.map_or_else(|| DefaultServerNameResolver::default().resolve(&server), Ok)?;
            let secured = timeout(timeouts.handshake, tls.connect(name, TokioIo::new(stream))).await;
            Ok(MaybeHttpsStream::Https(TokioIo::new(secured.map_err(|_| SlowHandshake(timeouts.handshake))??)))
        })
    }
}

/// Sorts a failed exchange by what may be done about it.
pub(crate) fn classify(
    error: &(dyn StdError + 'static),
    while_connecting: bool,
    server: &str,
    connect_limit: Duration,
) -> Error {
    let server = server.to_owned();
    // An `io::Error` leaves the error that it wraps out of the chain of sources.
    let chain: Vec<_> = std::iter::successors(Some(error), |&error| match error.downcast_ref::<io::Error>() {
        Some(wrapper) => wrapper.get_ref().map(|inner| inner as _),
        None => error.source(),
    })
    .collect();
    let root = chain.last().copied().unwrap_or(error);
    if let Some(&SlowHandshake(after)) = root.downcast_ref() {
        return Error::ConnectTimeout { server, after };
    }
    let timed_out = root.is::<Elapsed>()
        || root.downcast_ref::<io::Error>().is_some_and(|error| error.kind() == io::ErrorKind::TimedOut);
    let cause = match chain.iter().find_map(|error| error.downcast_ref::<ProxyError>()) {
        Some(proxy) => format!("{proxy}: {root}"),
        None => root.to_string(),
    };
    match root.downcast_ref::<rustls::Error>() {
        // In TLS 1.3, the refusal of a client certificate arrives after the handshake.
        Some(tls) if while_connecting || matches!(tls, rustls::Error::AlertReceived(_)) => {
            Error::Tls { server, cause: tls::explain(tls) }
        }
        _ if while_connecting && timed_out => Error::ConnectTimeout { server, after: connect_limit },
        _ if while_connecting => Error::Unreachable { server, cause },
        _ => Error::Interrupted { server, cause },
    }
}

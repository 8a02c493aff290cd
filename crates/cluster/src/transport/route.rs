//! Opens a stream of bytes to the server, directly or through a proxy.

use std::time::Duration;

use base64::prelude::{BASE64_STANDARD, Engine};
use bytes::Bytes;
use http::header::{HOST, PROXY_AUTHORIZATION};
use http::{Request, Uri};
use http_body_util::Empty;
use hyper::ext::ReasonPhrase;
use hyper_rustls::{HttpsConnector, MaybeHttpsStream};
use hyper_util::client::legacy::connect::HttpConnector;
use hyper_util::client::legacy::connect::proxy::SocksV5;
use hyper_util::rt::TokioIo;
use tokio::net::TcpStream;
use tower_service::Service;

use super::proxy::Proxy;
use super::tls::{self, Verifier};
use crate::Error;
use crate::config::Trust;

pub(super) type BoxError = Box<dyn std::error::Error + Send + Sync>;

pub(super) type RouteStream = MaybeHttpsStream<TokioIo<TcpStream>>;

const KEEPALIVE: Duration = Duration::from_secs(30);

#[derive(Clone)]
pub(super) enum Route {
    Direct(HttpConnector),
    Tunnel(Proxy, HttpsConnector<HttpConnector>),
    Socks(Proxy, HttpConnector),
}

#[derive(Debug, thiserror::Error)]
#[error("through the proxy {0}")]
pub(super) struct ProxyError(Uri, #[source] BoxError);

impl Route {
    pub fn new(proxy: Option<Proxy>, trust: &Trust, time_limit: Duration) -> Result<Route, Error> {
        let mut tcp = HttpConnector::new();
        tcp.enforce_http(false);
        tcp.set_nodelay(true);
        tcp.set_keepalive(Some(KEEPALIVE));
        // Shared out among the host's addresses, so that one dead address does not use it all.
        tcp.set_connect_timeout(Some(time_limit));

        let Some(proxy) = proxy else { return Ok(Route::Direct(tcp)) };
        let trust = match proxy.address.scheme_str() {
            // As in kubectl, an https proxy is held to the same CA as the server.
            Some("https") => trust,
            Some("http") => &Trust::Anyone,
            _ => return Ok(Route::Socks(proxy, tcp)),
        };
        Ok(Route::Tunnel(proxy, HttpsConnector::from((tcp, tls::client_config(Verifier::new(trust)?, None)?))))
    }

    pub async fn open(self, server: Uri) -> Result<RouteStream, BoxError> {
        let (opened, proxy) = match self {
            Route::Direct(mut tcp) => return Ok(tcp.call(server).await?.into()),
            Route::Tunnel(proxy, connector) => (Box::pin(tunnel(&proxy, connector, server)).await, proxy),
            Route::Socks(proxy, tcp) => (socks(&proxy, tcp, server).await, proxy),
        };
        opened.map_err(|error| ProxyError(proxy.address, error).into())
    }
}

/// hyper-util's own `Tunnel` drops a refusal's status and reason.
async fn tunnel(
    proxy: &Proxy,
    mut to_proxy: HttpsConnector<HttpConnector>,
    server: Uri,
) -> Result<RouteStream, BoxError> {
    let port = server.port_u16().unwrap_or(if server.scheme_str() == Some("https") { 443 } else { 80 });
    let target = format!("{}:{port}", server.host().unwrap_or_default());
    let mut request = Request::connect(&target).header(HOST, &target);
    if let Some(login) = &proxy.login {
        request = request.header(PROXY_AUTHORIZATION, format!("Basic {}", BASE64_STANDARD.encode(login.join(&b':'))));
    }
    let request = request.body(Empty::<Bytes>::new())?;
    let stream = to_proxy.call(proxy.address.clone()).await?;
    let (mut sender, connection) =
        hyper::client::conn::http1::Builder::new().title_case_headers(true).handshake(stream).await?;
    // It ends with the upgrade, or once the sender is dropped.
    tokio::spawn(connection.with_upgrades());
    let reply = sender.send_request(request).await?;
    if !reply.status().is_success() {
        let own_words = reply.extensions().get::<ReasonPhrase>().map(|it| String::from_utf8_lossy(it.as_bytes()));
        let reason = own_words.as_deref().or(reply.status().canonical_reason()).unwrap_or_default();
        return Err(format!("it answered {} {reason}", reply.status().as_u16()).into());
    }
    // The server says nothing until we have, so no byte of its has been read.
    Ok(hyper::upgrade::on(reply).await?.downcast().map_err(|_| "the tunnel was lost")?.io)
}

/// `SocksV5` offers a proxy one way to sign in, where Go offers the login or none.
async fn socks(proxy: &Proxy, tcp: HttpConnector, server: Uri) -> Result<RouteStream, BoxError> {
    let mut anonymous = SocksV5::new(proxy.address.clone(), tcp);
    let Some(login) = &proxy.login else { return Ok(anonymous.call(server).await?.into()) };
    let [user, password] = login.each_ref().map(|bytes| String::from_utf8_lossy(bytes).into_owned());
    match anonymous.clone().with_auth(user, password).call(server.clone()).await {
        Ok(stream) => Ok(stream.into()),
        Err(refusal) => Ok(anonymous.call(server).await.map_err(|_| refusal)?.into()),
    }
}

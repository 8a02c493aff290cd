//! An HTTPS server on loopback, under the proxies and the webhook.

use std::error::Error;
use std::sync::Arc;

use http_body_util::combinators::BoxBody;
use http_body_util::{BodyExt, Full};
use hyper::body::{Bytes, Incoming};
use hyper::server::conn::http1;
use hyper::service::service_fn;
use hyper_util::rt::TokioIo;
use rustls::ServerConfig;
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, PrivateKeyDer};
use tokio::net::{TcpListener, TcpStream};
use tokio::runtime::{self, Runtime};
use tokio_rustls::TlsAcceptor;

use crate::Identity;

/// From a handler or a body, this resets the connection.
pub(crate) type Failure = Box<dyn Error + Send + Sync>;
pub(crate) type Body = BoxBody<Bytes, Failure>;
pub(crate) type Reply = Result<hyper::Response<Body>, Failure>;

pub(crate) struct Server {
    pub url: String,
    /// Dropping it closes the port and every connection.
    _runtime: Runtime,
}

impl Server {
    pub fn start<Handler, Replying>(identity: &Identity, handler: Handler) -> Self
    where
        Handler: Fn(hyper::Request<Incoming>) -> Replying + Clone + Send + 'static,
        Replying: Future<Output = Reply> + Send + 'static,
    {
        let acceptor = acceptor(identity).expect("the server's certificate is valid");
        Self::on_loopback(move |socket| serve(socket, acceptor.clone(), handler.clone()))
    }

    /// Gives each connection to `connect`, which must speak TLS or pass it on.
    pub fn on_loopback<Connection>(connect: impl Fn(TcpStream) -> Connection + Send + 'static) -> Self
    where
        Connection: Future<Output = std::io::Result<()>> + Send + 'static,
    {
        let runtime = runtime::Builder::new_multi_thread().worker_threads(1).enable_all().build();
        let runtime = runtime.expect("cannot start a runtime");
        let listener = runtime.block_on(TcpListener::bind("127.0.0.1:0")).expect("cannot listen on loopback");
        let url = format!("https://{}", listener.local_addr().expect("a listener has an address"));
        runtime.spawn(async move {
            loop {
                if let Ok((socket, _)) = listener.accept().await {
                    tokio::spawn(connect(socket));
                }
            }
        });
        Self { url, _runtime: runtime }
    }
}

pub(crate) fn whole_body(bytes: impl Into<Bytes>) -> Body {
    Full::new(bytes.into()).map_err(Failure::from).boxed()
}

fn acceptor(identity: &Identity) -> Result<TlsAcceptor, Failure> {
    let chain = vec![CertificateDer::from_pem_slice(identity.certificate.as_bytes())?];
    let key = PrivateKeyDer::from_pem_slice(identity.key.as_bytes())?;
    let config = ServerConfig::builder_with_provider(Arc::new(rustls::crypto::aws_lc_rs::default_provider()))
        .with_safe_default_protocol_versions()?
        .with_no_client_auth()
        .with_single_cert(chain, key)?;
    Ok(Arc::new(config).into())
}

async fn serve<Replying: Future<Output = Reply>>(
    socket: TcpStream,
    acceptor: TlsAcceptor,
    handler: impl Fn(hyper::Request<Incoming>) -> Replying,
) -> std::io::Result<()> {
    socket.set_nodelay(true)?;
    let mut stream = acceptor.accept(socket).await?;
    let served = http1::Builder::new().serve_connection(TokioIo::new(&mut stream), service_fn(handler)).await;
    if served.is_err() {
        stream.get_ref().0.set_zero_linger()?;
    }
    Ok(())
}

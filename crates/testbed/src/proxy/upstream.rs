//! The proxy's connections to the API server.

use std::sync::{Arc, Mutex, PoisonError};

use hyper::body::Incoming;
use hyper::client::conn::http1::{self, SendRequest};
use hyper_util::rt::TokioIo;
use rustls::pki_types::CertificateDer;
use rustls::pki_types::pem::PemObject;
use rustls::{ClientConfig, RootCertStore};
use tokio::net::TcpStream;
use tokio_rustls::TlsConnector;

use crate::Cluster;
use crate::server::{Body, Failure};

pub(super) struct Upstream {
    address: String,
    connector: TlsConnector,
    /// Reused, so that a benchmark through the proxy does not measure handshakes.
    connections: Mutex<Vec<SendRequest<Body>>>,
}

impl Upstream {
    pub fn new(cluster: &Cluster) -> Result<Self, Failure> {
        let mut roots = RootCertStore::empty();
        roots.add(CertificateDer::from_pem_slice(cluster.ca().as_bytes())?)?;
        let config = ClientConfig::builder_with_provider(Arc::new(rustls::crypto::aws_lc_rs::default_provider()))
            .with_safe_default_protocol_versions()?
            .with_root_certificates(roots)
            .with_no_client_auth();
        let address = cluster.url().trim_start_matches("https://").to_owned();
        Ok(Self { address, connector: Arc::new(config).into(), connections: Mutex::default() })
    }

    pub async fn send(&self, request: hyper::Request<Body>) -> Result<hyper::Response<Incoming>, Failure> {
        let mut connection = match self.take_idle_connection() {
            Some(connection) => connection,
            None => self.connect().await?,
        };
        let response = connection.send_request(request).await?;
        self.connections.lock().unwrap_or_else(PoisonError::into_inner).push(connection);
        Ok(response)
    }

    fn take_idle_connection(&self) -> Option<SendRequest<Body>> {
        let mut connections = self.connections.lock().unwrap_or_else(PoisonError::into_inner);
        connections.retain(|connection| !connection.is_closed());
        let idle = connections.iter().rposition(SendRequest::is_ready)?;
        Some(connections.remove(idle))
    }

    async fn connect(&self) -> Result<SendRequest<Body>, Failure> {
        let socket = TcpStream::connect(&self.address).await?;
        socket.set_nodelay(true)?;
        let stream = self.connector.connect(socket.peer_addr()?.ip().into(), socket).await?;
        let (sender, connection) = http1::handshake(TokioIo::new(stream)).await?;
        tokio::spawn(connection);
        Ok(sender)
    }
}

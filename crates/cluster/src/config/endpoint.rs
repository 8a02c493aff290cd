//! Which server to call, whom to trust, and the certificate that says who we are.

use rustls::pki_types::CertificateDer;
use rustls::pki_types::pem::PemObject;

use super::settings::{AmbientProxy, Timeouts};

pub(crate) struct Endpoint {
    /// With any path prefix, and without a trailing slash.
    pub server: String,
    pub trust: Trust,
    pub tls_server_name: Option<String>,
    pub proxy_url: Option<String>,
    pub ambient_proxy: AmbientProxy,
    pub timeouts: Timeouts,
}

impl Endpoint {
    pub fn is_encrypted(&self) -> bool {
        self.server.starts_with("https://")
    }
}

pub(crate) enum Trust {
    System,
    /// PEM.
    Authority(Vec<u8>),
    Anyone,
}

/// A client certificate and its key, in PEM.
pub(crate) struct Identity {
    pub certificate: Vec<u8>,
    pub key: Vec<u8>,
}

impl Trust {
    /// In DER, sorted, so that neither their order nor the text around them matters.
    pub fn authorities(&self) -> Vec<Vec<u8>> {
        let Trust::Authority(pem) = self else { return Vec::new() };
        let mut found: Vec<_> = CertificateDer::pem_slice_iter(pem).flatten().map(|der| der.to_vec()).collect();
        found.sort();
        found.dedup();
        found
    }
}

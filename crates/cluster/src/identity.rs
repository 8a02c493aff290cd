//! What tells one cluster from another.

use rustls::pki_types::CertificateDer;
use rustls::pki_types::pem::PemObject;

use crate::client::Request;
use crate::config::Trust;
use crate::{Client, Error};

/// In DER, sorted, so that neither their order nor the text around them matters.
pub(crate) fn authorities(trust: &Trust) -> Vec<Vec<u8>> {
    let Trust::Authority(pem) = trust else { return Vec::new() };
    let mut found: Vec<_> = CertificateDer::pem_slice_iter(pem).flatten().map(|der| der.to_vec()).collect();
    found.sort();
    found.dedup();
    found
}

impl Client {
    /// The uid of the Namespace `kube-system`, which lasts as long as the cluster. `None` if the server will not say.
    pub async fn kube_system_uid(&self) -> Result<Option<String>, Error> {
        match self.send(&Request::get("/api/v1/namespaces/kube-system").brief(true)).await {
            Ok(reply) => Ok(reply.body["metadata"]["uid"].as_str().map(str::to_owned)),
            Err(error) if error.is_transient() => Err(error),
            Err(Error::Api(_) | Error::NotServed { .. } | Error::Foreign { .. }) => Ok(None),
            Err(error) => Err(error),
        }
    }
}

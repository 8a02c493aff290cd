//! Mutual TLS with throw-away certificates. Each side learns the other's in the handshake and trusts only that one.

use std::io;
use std::sync::Arc;

use base64::Engine;
use base64::prelude::BASE64_STANDARD_NO_PAD;
use rustls::client::danger::HandshakeSignatureValid;
use rustls::crypto::{self, WebPkiSupportedAlgorithms};
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, PrivatePkcs8KeyDer, UnixTime};
use rustls::server::danger::{ClientCertVerified, ClientCertVerifier};
use rustls::{CertificateError, DigitallySignedStruct, DistinguishedName, Error, ServerConfig, SignatureScheme};
use tokio_rustls::TlsAcceptor;

pub(super) struct Tls {
    pub acceptor: TlsAcceptor,
    /// Our certificate, in the form that the handshake line takes.
    pub announced_certificate: String,
}

impl Tls {
    pub fn new(client_pem: &str) -> io::Result<Tls> {
        let client = CertificateDer::from_pem_slice(client_pem.as_bytes())
            .map_err(|error| io::Error::other(format!("PLUGIN_CLIENT_CERT holds no certificate: {error}")))?;
        let ours = rcgen::generate_simple_self_signed(["localhost".to_owned()]).map_err(io::Error::other)?;
        let key = PrivatePkcs8KeyDer::from(ours.signing_key.serialize_der());

        let provider = Arc::new(crypto::aws_lc_rs::default_provider());
        let verifier = Pinned { certificate: client, algorithms: provider.signature_verification_algorithms };
        let mut config = ServerConfig::builder_with_provider(provider)
            .with_safe_default_protocol_versions()
            .map_err(io::Error::other)?
            .with_client_cert_verifier(Arc::new(verifier))
            .with_single_cert(vec![ours.cert.der().clone()], key.into())
            .map_err(io::Error::other)?;
        config.alpn_protocols = vec![b"h2".to_vec()];
        config.send_tls13_tickets = 0;
        Ok(Tls {
            acceptor: Arc::new(config).into(),
            announced_certificate: BASE64_STANDARD_NO_PAD.encode(ours.cert.der()),
        })
    }
}

/// Accepts the holder of one certificate. The CLI marks its own as a CA, which chain verification would refuse.
#[derive(Debug)]
struct Pinned {
    certificate: CertificateDer<'static>,
    algorithms: WebPkiSupportedAlgorithms,
}

impl ClientCertVerifier for Pinned {
    fn root_hint_subjects(&self) -> &[DistinguishedName] {
        &[]
    }

    fn verify_client_cert(
        &self,
        presented: &CertificateDer<'_>,
        _intermediates: &[CertificateDer<'_>],
        _now: UnixTime,
    ) -> Result<ClientCertVerified, Error> {
        match *presented == self.certificate {
            true => Ok(ClientCertVerified::assertion()),
            false => Err(CertificateError::UnknownIssuer.into()),
        }
    }

    fn verify_tls12_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer<'_>,
        signature: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, Error> {
        crypto::verify_tls12_signature(message, certificate, signature, &self.algorithms)
    }

    fn verify_tls13_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer<'_>,
        signature: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, Error> {
        crypto::verify_tls13_signature(message, certificate, signature, &self.algorithms)
    }

    fn supported_verify_schemes(&self) -> Vec<SignatureScheme> {
        self.algorithms.supported_schemes()
    }
}

#[cfg(test)]
mod tests {
    use rcgen::{CertifiedKey, KeyPair};
    use rustls::{ClientConfig, RootCertStore};
    use tokio_rustls::TlsConnector;

    use super::*;

    async fn admits(tls: &Tls, client: Option<&CertifiedKey<KeyPair>>) -> bool {
        let mut roots = RootCertStore::empty();
        roots.add(BASE64_STANDARD_NO_PAD.decode(&tls.announced_certificate).unwrap().into()).unwrap();
        let config = ClientConfig::builder_with_provider(Arc::new(crypto::aws_lc_rs::default_provider()));
        let config = config.with_safe_default_protocol_versions().unwrap().with_root_certificates(roots);
        let config = match client {
            None => config.with_no_client_auth(),
            Some(client) => {
                let key = PrivatePkcs8KeyDer::from(client.signing_key.serialize_der());
                config.with_client_auth_cert(vec![client.cert.der().clone()], key.into()).unwrap()
            }
        };
        let (near, far) = tokio::io::duplex(1 << 16);
        let connecting = TlsConnector::from(Arc::new(config)).connect("localhost".try_into().unwrap(), far);
        tokio::join!(tls.acceptor.accept(near), connecting).0.is_ok()
    }

    #[tokio::test]
    async fn only_the_cli_that_started_us_is_admitted() {
        let [cli, other] = [(); 2].map(|()| rcgen::generate_simple_self_signed(["localhost".to_owned()]).unwrap());
        let encoded = base64::prelude::BASE64_STANDARD.encode(cli.cert.der());
        let tls = Tls::new(&format!("-----BEGIN CERTIFICATE-----\n{encoded}\n-----END CERTIFICATE-----\n")).unwrap();

        assert!(admits(&tls, Some(&cli)).await);
        assert!(!admits(&tls, Some(&other)).await);
        assert!(!admits(&tls, None).await);
    }
}

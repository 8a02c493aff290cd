//! TLS that accepts the keys and certificates that kubectl does, some of which rustls refuses as it comes.

use std::sync::{Arc, LazyLock};

use rustls::client::danger::{HandshakeSignatureValid, ServerCertVerified, ServerCertVerifier};
use rustls::client::{WebPkiServerVerifier, verify_server_name};
use rustls::crypto::{CryptoProvider, aws_lc_rs};
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, PrivateKeyDer, ServerName, UnixTime};
use rustls::server::ParsedCertificate;
use rustls::sign::{CertifiedKey, SigningKey, SingleCertAndKey};
use rustls::{
    AlertDescription, CertificateError, ClientConfig, DigitallySignedStruct, InconsistentKeys, RootCertStore,
    SignatureScheme,
};

use super::marked_as_ca;
use crate::Error;
use crate::config::{Identity, Trust};

static CRYPTO: LazyLock<Arc<CryptoProvider>> = LazyLock::new(|| Arc::new(aws_lc_rs::default_provider()));

pub(super) fn client_config(verifier: Arc<Verifier>, identity: Option<&Identity>) -> Result<ClientConfig, Error> {
    let builder = ClientConfig::builder_with_provider(CRYPTO.clone())
        .with_safe_default_protocol_versions()
        .map_err(|error| Error::Config(format!("TLS is not available: {error}.")))?
        .dangerous()
        .with_custom_certificate_verifier(verifier);
    Ok(match identity {
        Some(identity) => builder.with_client_cert_resolver(Arc::new(SingleCertAndKey::from(certified(identity)?))),
        None => builder.with_no_client_auth(),
    })
}

fn certified(identity: &Identity) -> Result<CertifiedKey, Error> {
    let chain = certificates("client certificate", &identity.certificate)?;
    let certified = CertifiedKey::new(chain, signing_key(&identity.key)?);
    // Any other failure is of a certificate that rustls cannot parse, such as X.509 v1. The server judges those.
    if certified.keys_match() == Err(InconsistentKeys::KeyMismatch.into()) {
        return Err(Error::Config("The client key does not belong to the client certificate.".into()));
    }
    Ok(certified)
}

fn signing_key(pem: &[u8]) -> Result<Arc<dyn SigningKey>, Error> {
    let key = PrivateKeyDer::from_pem_slice(pem).map_err(|_| not_pem("client key"))?;
    CRYPTO.key_provider.load_private_key(key).map_err(|_| {
        Error::Config("The client key is not an RSA (2048 bits or more), ECDSA or Ed25519 private key.".into())
    })
}

fn certificates(what: &str, pem: &[u8]) -> Result<Vec<CertificateDer<'static>>, Error> {
    let found: Vec<_> = CertificateDer::pem_slice_iter(pem).filter_map(Result::ok).collect();
    if found.is_empty() { Err(not_pem(what)) } else { Ok(found) }
}

fn not_pem(what: &str) -> Error {
    Error::Config(format!(
        "The {what} is not unencrypted PEM text, which has a line that starts with -----BEGIN. \
         If it is base64 or the name of a file, give the decoded text or the file's contents."
    ))
}

#[derive(Debug)]
pub(super) enum Verifier {
    Roots { chains: Arc<WebPkiServerVerifier>, store: Arc<RootCertStore>, roots: Vec<CertificateDer<'static>> },
    Anyone,
}

impl Verifier {
    pub fn new(trust: &Trust) -> Result<Arc<Verifier>, Error> {
        let (roots, complaint) = match trust {
            Trust::Anyone => return Ok(Arc::new(Verifier::Anyone)),
            Trust::Authority(pem) => (certificates("CA certificate", pem)?, "The CA certificate is malformed."),
            Trust::System => (
                rustls_native_certs::load_native_certs().certs,
                "No CA certificate is given, and this system has no trusted ones.",
            ),
        };
        let mut store = RootCertStore::empty();
        store.add_parsable_certificates(roots.iter().cloned());
        let store = Arc::new(store);
        let chains = WebPkiServerVerifier::builder_with_provider(store.clone(), CRYPTO.clone())
            .build()
            .map_err(|_| Error::Config(complaint.into()))?;
        Ok(Arc::new(Verifier::Roots { chains, store, roots }))
    }
}

impl ServerCertVerifier for Verifier {
    fn verify_server_cert(
        &self,
        certificate: &CertificateDer<'_>,
        intermediates: &[CertificateDer<'_>],
        name: &ServerName<'_>,
        ocsp: &[u8],
        now: UnixTime,
    ) -> Result<ServerCertVerified, rustls::Error> {
        let Verifier::Roots { chains, store, roots } = self else { return Ok(ServerCertVerified::assertion()) };
        let algorithms = CRYPTO.signature_verification_algorithms.all;
        match chains.verify_server_cert(certificate, intermediates, name, ocsp, now) {
            // A certificate that is itself trusted needs no issuer, and may be marked as a CA. Its dates are checked
            // before either of these errors can arise.
            Err(rustls::Error::InvalidCertificate(CertificateError::UnknownIssuer | CertificateError::Other(_)))
                if roots.contains(certificate)
                    || marked_as_ca::is_signed(certificate, intermediates, store, algorithms, now) =>
            {
                verify_server_name(&ParsedCertificate::try_from(certificate)?, name)?;
                Ok(ServerCertVerified::assertion())
            }
            verdict => verdict,
        }
    }

    fn verify_tls12_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer<'_>,
        signature: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, rustls::Error> {
        match self {
            Verifier::Roots { chains, .. } => chains.verify_tls12_signature(message, certificate, signature),
            Verifier::Anyone => Ok(HandshakeSignatureValid::assertion()),
        }
    }

    fn verify_tls13_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer<'_>,
        signature: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, rustls::Error> {
        match self {
            Verifier::Roots { chains, .. } => chains.verify_tls13_signature(message, certificate, signature),
            Verifier::Anyone => Ok(HandshakeSignatureValid::assertion()),
        }
    }

    fn supported_verify_schemes(&self) -> Vec<SignatureScheme> {
        CRYPTO.signature_verification_algorithms.supported_schemes()
    }
}

/// A handshake's failure in a user's terms.
pub(super) fn explain(error: &rustls::Error) -> String {
    match error {
        rustls::Error::InvalidCertificate(
            CertificateError::UnknownIssuer | CertificateError::BadSignature | CertificateError::Other(_),
        ) => format!("its certificate is not signed by a trusted CA ({error}). Check the cluster's CA certificate"),
        rustls::Error::InvalidCertificate(CertificateError::NotValidForNameContext { .. }) => {
            format!("{error}. Use one of those names in the address, or as the TLS server name")
        }
        rustls::Error::AlertReceived(AlertDescription::HandshakeFailure) | rustls::Error::PeerIncompatible(_) => {
            format!(
                "{error}. It must offer TLS 1.2 or later with an AES-GCM or ChaCha20 cipher: CBC ciphers are refused"
            )
        }
        _ => error.to_string(),
    }
}

//! Checks a server certificate that is marked `CA:TRUE`, which Go accepts and webpki will not look at.
//!
//! webpki gets a copy with that one flag cleared, and the issuer's signature is checked against the original.

use rustls::RootCertStore;
use rustls::client::verify_server_cert_signed_by_trust_anchor;
use rustls::pki_types::{
    AlgorithmIdentifier, CertificateDer, InvalidSignature, SignatureVerificationAlgorithm, UnixTime,
};
use rustls::server::ParsedCertificate;

const BASIC_CONSTRAINTS: &[u8] = b"\x06\x03\x55\x1d\x13";
const TRUE: &[u8] = b"\x01\x01\xff";

/// Whether it is such a certificate, and a root has signed it, and it is in date. Its names are not checked.
pub fn is_signed(
    certificate: &CertificateDer<'_>,
    intermediates: &[CertificateDer<'_>],
    roots: &RootCertStore,
    algorithms: &[&dyn SignatureVerificationAlgorithm],
    now: UnixTime,
) -> bool {
    let Some(flag) = position_of_flag(certificate) else { return false };
    let mut copy = certificate.to_vec();
    copy[flag] = 0;
    let wrapped: Vec<_> =
        algorithms.iter().map(|&inner| OverOriginal { inner, original: certificate, copy: &copy }).collect();
    let wrapped: Vec<_> = wrapped.iter().map(|it| it as &dyn SignatureVerificationAlgorithm).collect();
    ParsedCertificate::try_from(&CertificateDer::from(&copy[..]))
        .and_then(|parsed| verify_server_cert_signed_by_trust_anchor(&parsed, roots, intermediates, now, &wrapped))
        .is_ok()
}

fn position_of_flag(der: &[u8]) -> Option<usize> {
    let extension = der.windows(BASIC_CONSTRAINTS.len()).position(|bytes| bytes == BASIC_CONSTRAINTS)?;
    let rest = &der[extension + BASIC_CONSTRAINTS.len()..];
    // Whether it is critical, then an octet string around a sequence.
    let [0x04, _, 0x30, _, value @ ..] = rest.strip_prefix(TRUE).unwrap_or(rest) else { return None };
    Some(der.len() - value.strip_prefix(TRUE)?.len() - 1)
}

#[derive(Debug)]
struct OverOriginal<'a> {
    inner: &'a dyn SignatureVerificationAlgorithm,
    original: &'a [u8],
    copy: &'a [u8],
}

impl SignatureVerificationAlgorithm for OverOriginal<'_> {
    fn verify_signature(&self, key: &[u8], message: &[u8], signature: &[u8]) -> Result<(), InvalidSignature> {
        // An intermediate's message is no part of the copy.
        let start = self.copy.windows(message.len().max(1)).position(|part| part == message);
        self.inner.verify_signature(key, start.map_or(message, |at| &self.original[at..at + message.len()]), signature)
    }

    fn public_key_alg_id(&self) -> AlgorithmIdentifier {
        self.inner.public_key_alg_id()
    }

    fn signature_alg_id(&self) -> AlgorithmIdentifier {
        self.inner.signature_alg_id()
    }
}

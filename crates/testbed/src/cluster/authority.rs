//! The cluster's certificate authority.

use rcgen::{
    BasicConstraints, CertificateParams, CertifiedIssuer, DistinguishedName, DnType, ExtendedKeyUsagePurpose, IsCa,
    KeyPair, KeyUsagePurpose,
};

/// A certificate and its PKCS#8 key, both in PEM.
#[derive(Clone)]
pub struct Identity {
    pub certificate: String,
    pub key: String,
}

pub(crate) struct Authority {
    issuer: CertifiedIssuer<'static, KeyPair>,
    pub identity: Identity,
}

impl Authority {
    pub fn new() -> Self {
        let mut params = named("testbed-ca");
        params.is_ca = IsCa::Ca(BasicConstraints::Unconstrained);
        params.key_usages = vec![KeyUsagePurpose::KeyCertSign, KeyUsagePurpose::DigitalSignature];
        let key = new_key();
        let key_pem = key.serialize_pem();
        let issuer = CertifiedIssuer::self_signed(params, key).expect("cannot sign the CA's certificate");
        Self { identity: Identity { certificate: issuer.pem(), key: key_pem }, issuer }
    }

    pub fn loopback_server(&self) -> Identity {
        let hosts = ["127.0.0.1", "localhost", "kubernetes.default.svc"].map(String::from);
        let mut params = named("testbed-server");
        params.subject_alt_names = CertificateParams::new(hosts).expect("the names are valid").subject_alt_names;
        self.issue(params, ExtendedKeyUsagePurpose::ServerAuth)
    }

    pub fn client(&self, user: &str, group: &str) -> Identity {
        let mut params = named(user);
        params.distinguished_name.push(DnType::OrganizationName, group);
        self.issue(params, ExtendedKeyUsagePurpose::ClientAuth)
    }

    fn issue(&self, mut params: CertificateParams, purpose: ExtendedKeyUsagePurpose) -> Identity {
        params.extended_key_usages = vec![purpose];
        let key = new_key();
        let certificate = params.signed_by(&key, &self.issuer).expect("cannot sign a certificate");
        Identity { certificate: certificate.pem(), key: key.serialize_pem() }
    }
}

pub(super) fn new_key() -> KeyPair {
    KeyPair::generate().expect("cannot generate a key")
}

fn named(common_name: &str) -> CertificateParams {
    let mut params = CertificateParams::default();
    params.distinguished_name = DistinguishedName::new();
    params.distinguished_name.push(DnType::CommonName, common_name);
    params
}

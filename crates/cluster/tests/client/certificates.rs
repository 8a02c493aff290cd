//! Keys and certificates in the forms that tools write them.

use aws_lc_rs::encoding::{AsDer, EcPrivateKeyRfc5915Der};
use aws_lc_rs::signature::{ECDSA_P256_SHA256_ASN1_SIGNING, EcdsaKeyPair};
use cluster::{Client, Error, Settings};
use rcgen::{BasicConstraints, CertificateParams, DnType, IsCa, KeyPair, PublicKeyData, SigningKey, date_time_ymd};
use rustls::pki_types::CertificateDer;
use rustls::pki_types::pem::PemObject;
use serde_json::json;
use testbed::{Cluster, Identity, temp_dir};

use crate::servers::Server;
use crate::support::*;

fn pem(label: &str, der: &[u8]) -> String {
    let lines: String = der.chunks(48).map(|chunk| base64(chunk) + "\n").collect();
    format!("-----BEGIN {label}-----\n{lines}-----END {label}-----\n")
}

fn members(sequence: &[u8]) -> Vec<Vec<u8>> {
    yasna::parse_der(sequence, |reader| reader.collect_sequence_of(|member| member.read_der())).unwrap()
}

fn sequence(members: &[Vec<u8>]) -> Vec<u8> {
    yasna::construct_der(|writer| {
        writer.write_sequence(|writer| members.iter().for_each(|member| writer.next().write_der(member)));
    })
}

/// Carol's certificate for `key`, as `openssl x509 -req` makes it: version 1, with no extensions.
fn version_1_certificate(key: &KeyPair) -> String {
    let cluster = Cluster::shared();
    let model = cluster.client_certificate("carol", "crew").certificate;
    let model = members(&CertificateDer::from_pem_slice(model.as_bytes()).unwrap());
    let serial_to_subject = &members(&model[0])[1..6];
    let signed = sequence(&[serial_to_subject, &[key.subject_public_key_info()]].concat());
    let signature = KeyPair::from_pem(cluster.ca_key()).unwrap().sign(&signed).unwrap();
    let signature = yasna::construct_der(|writer| writer.write_bitvec_bytes(&signature, signature.len() * 8));
    pem("CERTIFICATE", &sequence(&[signed, model[1].clone(), signature]))
}

fn pkcs1(key: &KeyPair) -> String {
    let wrapped = &members(key.serialized_der())[2];
    pem("RSA PRIVATE KEY", &yasna::parse_der(wrapped, |reader| reader.read_bytes()).unwrap())
}

fn sec1(key: &KeyPair) -> String {
    let key = EcdsaKeyPair::from_pkcs8(&ECDSA_P256_SHA256_ASN1_SIGNING, key.serialized_der()).unwrap();
    let der: EcPrivateKeyRfc5915Der = key.private_key().as_der().unwrap();
    pem("EC PRIVATE KEY", der.as_ref())
}

#[tokio::test]
async fn client_certificates_that_kubectl_takes_work_in_a_kubeconfig_and_as_settings() {
    let Identity { certificate, key } = Cluster::shared().client_certificate("carol", "crew");
    let elliptic = KeyPair::generate_for(&rcgen::PKCS_ECDSA_P256_SHA256).unwrap();
    let [rsa, edwards] = [&rcgen::PKCS_RSA_SHA256, &rcgen::PKCS_ED25519].map(|it| KeyPair::generate_for(it).unwrap());
    let curve = "-----BEGIN EC PARAMETERS-----\nBggqhkjOPQMBBw==\n-----END EC PARAMETERS-----\n";
    let both = |change: fn(&str) -> String| (change(&certificate), change(&key));
    let directory = temp_dir("certificates");
    for (case, (certificate, key), expected) in [
        ("PKCS#8", both(str::to_owned), Some("carol")),
        (
            "SEC1, after its curve",
            (version_1_certificate(&elliptic), curve.to_owned() + &sec1(&elliptic)),
            Some("carol"),
        ),
        ("X.509 v1, PKCS#1", (version_1_certificate(&rsa), pkcs1(&rsa)), Some("carol")),
        ("X.509 v1, RSA in PKCS#8", (version_1_certificate(&rsa), rsa.serialize_pem()), Some("carol")),
        ("X.509 v1, Ed25519", (version_1_certificate(&edwards), edwards.serialize_pem()), Some("carol")),
        ("CRLF", both(|text| text.replace('\n', "\r\n")), Some("carol")),
        ("leading text", both(|text| format!("Bag Attributes\n    friendlyName: é\n{text}")), Some("carol")),
        ("no final newline", both(|text| text.trim_end().to_owned()), Some("carol")),
        ("one file", (key.clone() + &certificate, certificate.clone() + &key), Some("carol")),
        ("another's key", (certificate.clone(), rsa.serialize_pem()), None),
        ("another's key, X.509 v1", (version_1_certificate(&edwards), key.clone()), None),
        ("base64 twice", both(|text| base64(text)), None),
    ] {
        let user = json!({"client-certificate-data": base64(&certificate), "client-key-data": base64(&key)});
        assert_signs_in(case, &[write(&directory, "config", kubeconfig(user).to_string())], expected).await;

        let (client_certificate, client_key) = (Some(certificate), Some(key));
        let outcome = username(Settings { token: None, client_certificate, client_key, ..admin_settings() }).await;
        assert_eq!(outcome.as_deref().ok(), expected, "{case}: {outcome:?}");
    }
}

fn self_signed(host: &str, is_ca: bool, last_year: i32) -> Identity {
    let key = KeyPair::generate().unwrap();
    let mut params = CertificateParams::new([host.to_owned()]).unwrap();
    params.distinguished_name.push(DnType::CommonName, "self-signed");
    params.is_ca = if is_ca { IsCa::Ca(BasicConstraints::Unconstrained) } else { IsCa::NoCa };
    params.not_after = date_time_ymd(last_year, 1, 1);
    Identity { certificate: params.self_signed(&key).unwrap().pem(), key: key.serialize_pem() }
}

/// A certificate that is marked as a CA, and that of the CA which signed it.
fn marked_and_signed(host: &str) -> (Identity, String) {
    let params = |name: &str| {
        let mut params = CertificateParams::new([host.to_owned()]).unwrap();
        params.distinguished_name.push(DnType::CommonName, name);
        params.is_ca = IsCa::Ca(BasicConstraints::Unconstrained);
        params
    };
    let [ca_key, key] = [(); 2].map(|()| KeyPair::generate().unwrap());
    let ca = params("authority").self_signed(&ca_key).unwrap().pem();
    let certificate = params("server").signed_by(&key, &rcgen::Issuer::new(params("authority"), ca_key)).unwrap().pem();
    (Identity { certificate, key: key.serialize_pem() }, ca)
}

#[tokio::test]
async fn a_server_is_trusted_exactly_when_kubectl_trusts_it() {
    let cluster = Cluster::shared();
    let signed = cluster.server_certificate();
    let marked = self_signed("127.0.0.1", true, 4000);
    let its_own_ca = |identity: Identity| (identity.clone(), identity.certificate);
    let bundle = format!("A bundle\r\n{}{}", marked.certificate, cluster.ca().trim_end().replace('\n', "\r\n"));
    let directory = temp_dir("certificates");
    for (case, (identity, ca), is_trusted) in [
        ("signed by one of a bundle", (signed.clone(), bundle), true),
        ("self-signed, marked as a CA", its_own_ca(marked.clone()), true),
        ("signed, and marked as a CA", marked_and_signed("127.0.0.1"), true),
        ("the same, for another name", marked_and_signed("other.test"), false),
        (
            "the same, by another CA of the same name",
            (marked_and_signed("127.0.0.1").0, marked_and_signed("127.0.0.1").1),
            false,
        ),
        ("self-signed", its_own_ca(self_signed("127.0.0.1", false, 4000)), true),
        ("trusted without its issuer", its_own_ca(signed.clone()), true),
        ("self-signed, for another name", its_own_ca(self_signed("other.test", true, 4000)), false),
        ("self-signed, expired", its_own_ca(self_signed("127.0.0.1", true, 2001)), false),
        ("another CA of the same name", (self_signed("127.0.0.1", true, 4000), marked.certificate.clone()), false),
        ("signed by another CA", (signed, marked.certificate), false),
    ] {
        let server = Server::https(&identity);
        let mut config = kubeconfig(json!({"token": "token"}));
        config["clusters"][0]["cluster"] = json!({"server": server.url, "certificate-authority-data": base64(ca)});
        let files = [write(&directory, "config", config.to_string())];

        assert_eq!(kubectl(&files, &["get", "--raw", "/version"]).success, is_trusted, "kubectl, {case}");
        match Client::new(from_files(&files)).unwrap().version().await {
            Ok(_) => assert!(is_trusted, "{case}"),
            Err(error) => assert!(!is_trusted && matches!(error, Error::Tls { .. }), "{case}: {error}"),
        }
        assert_eq!(server.heard().is_empty(), !is_trusted, "{case}");
    }
}

#[tokio::test]
async fn a_refused_server_is_named_with_the_reason() {
    let url = Cluster::shared().url().to_owned();
    let wrong_name = Settings { tls_server_name: Some("wrong.test".into()), ..admin_settings() };
    assert_says(username(wrong_name).await, &[&url, "wrong.test", "localhost"]);
    let wrong_ca = Some(self_signed("127.0.0.1", true, 4000).certificate);
    let wrong_ca = Settings { cluster_ca_certificate: wrong_ca, ..admin_settings() };
    assert_says(username(wrong_ca).await, &[&url, "not signed by a trusted CA"]);
}

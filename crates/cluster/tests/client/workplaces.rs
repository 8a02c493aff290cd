//! What stands between a client and its cluster in company networks.

use base64::prelude::{BASE64_URL_SAFE_NO_PAD, Engine};
use cluster::{Client, Exec, ObjectRef, Settings};
use serde_json::json;
use testbed::{Cluster, Identity, temp_dir};

use crate::servers::{Server, VERSION};
use crate::support::*;

fn plain(server: &Server) -> Client {
    Client::new(Settings { host: Some(server.url.clone()), ..Settings::default() }).unwrap()
}

#[tokio::test]
async fn a_gateways_reason_is_in_the_error() {
    let page = "<html><style>p {}</style><p>your access <b>request</b> has expired</p></html>";
    for (code, body) in
        [(401, "your access request\nhas expired"), (403, "your access request has expired"), (403, page)]
    {
        let server = Server::http(move |_| (code, body.into()));
        assert_says(plain(&server).version().await, &["said: your access request has expired."]);
    }
}

#[tokio::test]
async fn a_redirect_is_followed_but_credentials_stay_with_their_host() {
    let made = rcgen::generate_simple_self_signed(["127.0.0.1".to_owned()]).unwrap();
    let identity = Identity { certificate: made.cert.pem(), key: made.signing_key.serialize_pem() };
    let version = async |server: &Server| {
        let settings = Settings { cluster_ca_certificate: Some(identity.certificate.clone()), ..admin_at(&server.url) };
        Client::new(settings).unwrap().version().await
    };
    let has_token = |server: &Server| server.heard().iter().map(|head| head.contains("Bearer")).collect::<Vec<_>>();

    let same_host = Server::redirect(&identity, "/moved");
    version(&same_host).await.unwrap();
    assert_eq!(has_token(&same_host), [true, true]);

    let other = Server::https(&identity);
    version(&Server::redirect(&identity, &other.url)).await.unwrap();
    assert_eq!(has_token(&other), [false]);

    let unencrypted = Server::http(|_| (200, String::new()));
    assert_says(version(&Server::redirect(&identity, &unencrypted.url)).await, &["HTTP 307"]);
    assert_eq!(unencrypted.heard().len(), 0);
    assert_says(version(&Server::redirect(&identity, "")).await, &["more than 10 times"]);
}

#[tokio::test]
async fn large_and_awkward_values_arrive_unchanged() {
    let (client, object) = (admin(), config_maps().object("large"));
    let value = "a\u{2028}b\u{2029}c\u{7f}d\u{85}e\u{feff}".to_owned() + &"tide".repeat(50_000);

    client.create_by_apply(&object, &config_map("large", &value), &as_manager("us")).await.unwrap();

    assert!(client.get(&object).await.unwrap().unwrap()["data"]["tide"] == value);
    // The server compresses a reply of that size if it is asked to.
    let server = Server::http(|_| (200, VERSION.into()));
    plain(&server).version().await.unwrap();
    assert!(server.heard()[0].contains("accept-encoding: gzip"));
}

#[tokio::test]
async fn an_aggregated_api_may_name_another_of_its_objects() {
    let details = json!({"name": "web", "group": "image.sea.test", "kind": "imagestreams"});
    let server =
        Server::http(move |_| (404, json!({"kind": "Status", "reason": "NotFound", "details": details}).to_string()));
    let tag = ObjectRef::new(resource("image.sea.test/v1", "ImageStreamTag", true), Some("default"), "web:1");
    assert_eq!(plain(&server).get(&tag).await.unwrap(), None);
}

#[tokio::test]
async fn a_plugin_is_found_in_our_path_and_done_when_it_exits() {
    let api_version = "client.authentication.k8s.io/v1".to_owned();
    let credential = json!({"apiVersion": api_version, "status": {"token": Cluster::shared().token()}});
    let home = temp_dir("plugin");
    let hold = write(&home, "hold", "");
    let script = format!("(while [ -e '{}' ]; do /bin/sleep 0.1; done) & echo '{credential}'", hold.display());
    let env = [("PATH".to_owned(), "/nowhere".to_owned())].into();
    let exec = Exec { api_version, command: "sh".into(), args: vec!["-c".into(), script], env };
    assert_eq!(username(Settings { token: None, exec: Some(exec), ..admin_settings() }).await.unwrap(), "admin");
}

#[tokio::test]
async fn an_expired_oidc_token_is_renewed_and_stored() {
    let reply = json!({"id_token": Cluster::shared().token(), "refresh_token": "second-refresh"}).to_string();
    let tokens = Server::http(move |path| if path == "/moved" { (200, reply.clone()) } else { (307, "/moved".into()) });
    let endpoint = json!({"token_endpoint": tokens.url}).to_string();
    let issuer = Server::http(move |_| (200, endpoint.clone()));
    let expired = format!("e30.{}.e30", BASE64_URL_SAFE_NO_PAD.encode(r#"{"exp": 1000000000}"#));
    let config =
        json!({"idp-issuer-url": issuer.url, "client-id": "us", "id-token": expired, "refresh-token": "first-refresh"});
    let directory = temp_dir("oidc");
    let text = kubeconfig(json!({"auth-provider": {"name": "oidc", "config": config}})).to_string();
    let renewed = text.replace("first-refresh", "second-refresh").replace(&expired, Cluster::shared().token());
    let utf8: fn(&str) -> Vec<u8> = |text| text.into();
    let utf16 = |text: &str| format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_le_bytes).collect();

    for encode in [utf8, utf16] {
        let (file, before) = (write(&directory, "config", encode(&text)), tokens.heard().len());
        for _ in 0..2 {
            assert_eq!(username(from_files(std::slice::from_ref(&file))).await.unwrap(), "admin");
        }
        assert_eq!(tokens.heard().len() - before, 2, "one request, and its redirect");
        assert_eq!(std::fs::read(&file).unwrap(), encode(&renewed));
    }
}

#[tokio::test]
async fn rotated_certificate_files_are_read_again() {
    let directory = temp_dir("rotation");
    let place = |Identity { certificate, key }| (write(&directory, "crt", certificate), write(&directory, "key", key));
    let stranger = rcgen::generate_simple_self_signed(["stranger".to_owned()]).unwrap();
    place(Identity { certificate: stranger.cert.pem(), key: stranger.signing_key.serialize_pem() });
    let config = kubeconfig(json!({"client-certificate": "crt", "client-key": "key"})).to_string();
    let client = Client::new(from_files(&[write(&directory, "config", config)])).unwrap();
    assert_says(user_info(&client).await, &["401"]);

    place(Cluster::shared().client_certificate("carol", "crew"));

    assert_eq!(user_info(&client).await.unwrap()["username"], "carol");
}

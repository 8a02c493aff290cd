//! Kubeconfigs as people save them, and how settings are laid over them.

use cluster::{Client, Error, InCluster, Settings};
use serde_json::{Value, json};
use testbed::{Cluster, temp_dir};

use crate::servers::{Server, VERSION};
use crate::support::*;

fn as_admin() -> Value {
    kubeconfig(json!({"token": Cluster::shared().token()}))
}

fn with_cluster(field: &str, value: impl Into<Value>) -> Value {
    let mut config = as_admin();
    config["clusters"][0]["cluster"][field] = value.into();
    config
}

#[tokio::test]
async fn spellings_mean_what_they_mean_to_kubectl() {
    let cluster = Cluster::shared();
    let yaml = std::fs::read_to_string(cluster.kubeconfig()).unwrap();
    let utf16 = format!("\u{feff}{yaml}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    let token = format!("token: {}", cluster.token());
    let wrapped: Vec<_> = base64(cluster.ca()).as_bytes().chunks(64).map(<[u8]>::to_vec).collect();
    let wrapped = String::from_utf8(wrapped.join(&b"\r\n"[..])).unwrap();
    let broken = "  - name: broken\n    context: {cluster: gone, user: gone}\n  - name: bare\n    context:\n";
    let broken_user = "users:\n  - {name: broken, user: {client-key: /missing, tokenFile: /missing}}\n";
    let directory = temp_dir("kubeconfig");
    for (case, text) in [
        ("CRLF", yaml.replace('\n', "\r\n").into_bytes()),
        ("a BOM", format!("\u{feff}{yaml}").into()),
        ("UTF-16, as PowerShell redirects", utf16),
        ("JSON", as_admin().to_string().into()),
        ("JSON with tabs", format!("{:#}", as_admin()).replace("  ", "\t").into()),
        ("separators and comments", format!("# é\n---\n{yaml}\n---\n").into()),
        ("no final newline", yaml.trim_end().into()),
        ("unknown keys", format!("{yaml}      colour: [1]\npreferences: {{}}\nextensions: null\nx: y\n").into()),
        ("a repeated key", format!("current-context: other\n{yaml}").into()),
        ("a merge key", format!("shared: &shared {{{token}}}\n{}", yaml.replace(&token, "<<: *shared")).into()),
        ("empty fields", yaml.replace(&token, &format!("{token}\n      username: \"\"\n      exec: null")).into()),
        ("broken entries not in use", (yaml.replace("users:\n", broken_user) + broken).into()),
        (
            "nulls in lists",
            yaml.replace("users:\n", "users:\n  -\n  - {name: z, user: {exec: {args: [null]}}}\n").into(),
        ),
        ("a key on the wrong level", yaml.replace("users:\n", "users:\n  - {name: z, user: {}, cluster: c}\n").into()),
        ("a trailing slash", with_cluster("server", format!("{}/", cluster.url())).to_string().into()),
        ("wrapped base64", with_cluster("certificate-authority-data", wrapped).to_string().into()),
    ] {
        assert_signs_in(case, &[write(&directory, "config", text)], Some("admin")).await;
    }
}

#[tokio::test]
async fn users_mean_what_they_mean_to_kubectl() {
    let cluster = Cluster::shared();
    let directory = temp_dir("kubeconfig");
    let identity = cluster.client_certificate("carol", "crew");
    write(&directory, "secrets/token", format!("{}\r\n", cluster.token()));
    write(&directory, "secrets/carol.crt", &identity.certificate);
    write(&directory, "secrets/carol.key", &identity.key);
    let impersonation = json!({
        "token": cluster.token(),
        "as": "dana",
        "as-uid": "7",
        "as-groups": ["a", "b"],
        "as-user-extra": {"example.com/scope": ["x", "y"]},
    });
    for (user, expected) in [
        (json!({"tokenFile": "../secrets/token"}), Some("admin")),
        (json!({"tokenFile": "../secrets/token", "token": cluster.user_token()}), Some("admin")),
        (json!({"tokenFile": "missing", "token": cluster.user_token()}), Some("user")),
        (json!({"tokenFile": "missing"}), None),
        (json!({"client-certificate": "../secrets/carol.crt", "client-key": "../secrets/carol.key"}), Some("carol")),
        (json!({"client-certificate": "../secrets/carol.crt"}), None),
        (json!({"token": cluster.token(), "username": "a", "password": "b"}), None),
        (json!({"token": "wrong"}), None),
        (impersonation, Some("dana")),
        (json!({"token": cluster.token(), "as": "josé", "as-groups": ["Développeurs"]}), Some("josé")),
    ] {
        let file = write(&directory, "configs/config", kubeconfig(user.clone()).to_string());
        assert_signs_in(&user.to_string(), &[file], expected).await;
    }
}

#[tokio::test]
async fn a_token_file_that_is_not_utf_8_is_named() {
    let directory = temp_dir("kubeconfig");
    write(&directory, "token", b"to\xffken");
    let file = write(&directory, "config", kubeconfig(json!({"tokenFile": "token"})).to_string());
    assert_says(username(from_files(&[file])).await, &["token file", "/token", "it is not UTF-8 text"]);
}

#[tokio::test]
async fn of_the_auth_providers_only_oidc_signs_in() {
    let directory = temp_dir("kubeconfig");
    let with_provider = |name| {
        let user = json!({"auth-provider": {"name": name, "config": {"id-token": Cluster::shared().token()}}});
        from_files(&[write(&directory, "config", kubeconfig(user).to_string())])
    };
    assert_eq!(username(with_provider("oidc")).await.unwrap(), "admin");
    assert_says(username(with_provider("gcp")).await, &["\"gcp\"", "exec plugin"]);
}

#[tokio::test]
async fn files_merge_with_the_first_winning_and_paths_relative_to_each() {
    let cluster = Cluster::shared();
    let directory = temp_dir("kubeconfig");
    let file = |name, config: Value| write(&directory, name, config.to_string());
    write(&directory, "second/ca.crt", cluster.ca());
    let files = [
        write(&directory, "empty", ""),
        directory.path().join("missing"),
        write(&directory, "nulls", "# nothing\nclusters: null\ncontexts:\nusers: ~\ncurrent-context: \"\"\n"),
        file(
            "first",
            json!({"current-context": "main", "users": [{"name": "main", "user": {"token": cluster.user_token()}}]}),
        ),
        file(
            "second/config",
            json!({"clusters": [{"name": "main", "cluster": {"server": cluster.url(), "certificate-authority": "ca.crt"}}]}),
        ),
        file("last", json!({"current-context": "other"})),
        file("losing", with_cluster("tls-server-name", "wrong.test")),
    ];
    assert_signs_in("merged", &files, Some("user")).await;
}

#[tokio::test]
async fn a_path_prefix_is_kept() {
    for (prefix, sent) in [("/k8s/c-1/", "/k8s/c-1"), ("//a/../b//./c", "/b/c"), ("/a b/é", "/a%20b/%C3%A9")] {
        let (server, directory) = (Server::https(&Cluster::shared().server_certificate()), temp_dir("kubeconfig"));
        let files = [write(&directory, "config", with_cluster("server", server.url.clone() + prefix).to_string())];
        kubectl(&files, &["version"]).succeeded();
        Client::new(from_files(&files)).unwrap().version().await.unwrap();
        let (heard, start) = (server.heard(), format!("GET {sent}/version"));
        assert!(heard.len() >= 2 && heard.iter().all(|head| head.starts_with(&start)), "{heard:?}");
    }
}

#[tokio::test]
async fn settings_are_laid_over_the_file() {
    let cluster = Cluster::shared();
    let directory = temp_dir("kubeconfig");
    let mut config = with_cluster("tls-server-name", "wrong.test");
    let mut add = |list: &str, entry| config[list].as_array_mut().unwrap().push(entry);
    add("clusters", json!({"name": "good", "cluster": as_admin()["clusters"][0]["cluster"]}));
    add("clusters", json!({"name": "lax", "cluster": {"server": cluster.url(), "insecure-skip-tls-verify": true}}));
    add("users", json!({"name": "plain", "user": {"token": cluster.user_token()}}));
    add("contexts", json!({"name": "plain", "context": {"cluster": "good", "user": "plain"}}));
    let file = from_files(&[write(&directory, "config", config.to_string())]);
    let text = |text: &str| Some(text.to_owned());
    let plain = || Settings { config_context: text("plain"), ..file.clone() };
    let lax = || Settings { config_context_cluster: text("lax"), ..file.clone() };
    let other_ca = rcgen::generate_simple_self_signed([]).unwrap().cert.pem();

    for (case, settings, expected) in [
        ("the file's server name is wrong", file.clone(), None),
        ("a host drops it", Settings { host: text(cluster.url()), ..file.clone() }, Some("admin")),
        ("a server name", Settings { tls_server_name: text("localhost"), ..file.clone() }, Some("admin")),
        ("insecure displaces the CA", Settings { insecure: true, ..file.clone() }, Some("admin")),
        ("a cluster", lax(), Some("admin")),
        ("a CA displaces insecure", Settings { cluster_ca_certificate: Some(other_ca), ..lax() }, None),
        ("a context", plain(), Some("user")),
        ("a user", Settings { config_context_auth_info: text("main"), ..plain() }, Some("admin")),
        ("a token", Settings { token: text(cluster.token()), ..plain() }, Some("admin")),
        ("a CA implies https", admin_at(cluster.url().trim_start_matches("https://")), Some("admin")),
    ] {
        let outcome = username(settings).await;
        assert_eq!(outcome.as_deref().ok(), expected, "{case}: {outcome:?}");
    }
}

#[test]
fn errors_name_what_is_wrong_and_quote_no_secret() {
    let directory = temp_dir("kubeconfig");
    let good = from_files(&[write(&directory, "good", as_admin().to_string())]);
    let typo = Some("typo".to_owned());
    let file = |name, text: &str| from_files(&[write(&directory, name, text)]);
    for (settings, words) in [
        (Settings { config_context: typo.clone(), ..good.clone() }, &["no context \"typo\"", "main", "good"][..]),
        (Settings { config_context_cluster: typo.clone(), ..good.clone() }, &["no cluster \"typo\""]),
        (Settings { config_context_auth_info: typo.clone(), ..good.clone() }, &["no user \"typo\""]),
        (Settings { config_paths: vec![directory.path().join("absent")], ..admin_settings() }, &["absent"]),
        (file("empty", ""), &["empty", "no server"]),
        (file("malformed", "kind: Config\nusers: hunter2\n"), &["malformed", "line 2"]),
        (file("unclosed", "users:\n- user: {token: \"hunter2\n"), &["unclosed", "malformed"]),
        (admin_at("https://me:hunter2@host:port"), &["host:port", "not a URL"]),
        (Settings { insecure: true, ..admin_settings() }, &["Remove one"]),
    ] {
        assert!(!assert_says(Client::new(settings), words).contains("hunter2"));
    }
}

#[tokio::test]
async fn a_pod_uses_its_service_account_and_rereads_a_refused_token() {
    let cluster = Cluster::shared();
    let directory = temp_dir("account");
    let pod = InCluster {
        host: "127.0.0.1".into(),
        port: cluster.url().rsplit(':').next().unwrap().into(),
        service_account_directory: directory.path().into(),
    };
    let settings = Settings { in_cluster: Some(pod), ..Settings::default() };
    assert!(matches!(Client::new(settings.clone()), Err(Error::NotConfigured)), "there is no token yet");

    write(&directory, "ca.crt", cluster.ca());
    write(&directory, "token", "expired");
    let client = Client::new(settings.clone()).unwrap();
    assert_says(user_info(&client).await, &["401", cluster.url()]);
    write(&directory, "token", cluster.user_token());
    assert_eq!(user_info(&client).await.unwrap()["username"], "user");

    let with_file = Settings { config_paths: vec![cluster.kubeconfig()], ..settings };
    assert_eq!(username(with_file).await.unwrap(), "admin");
}

#[tokio::test]
async fn credentials_go_only_over_tls() {
    let plain = Server::http(|_| (200, VERSION.into()));
    let secure = Server::https(&Cluster::shared().server_certificate());
    for (server, is_sent) in [(plain, false), (secure, true)] {
        let (username, password) = (Some("me".into()), Some("hunter2".into()));
        let settings = Settings { token: None, username, password, ..admin_at(&server.url) };
        Client::new(settings).unwrap().version().await.unwrap();
        assert_eq!(server.heard()[0].contains(&format!("Basic {}", base64("me:hunter2"))), is_sent);
    }
}

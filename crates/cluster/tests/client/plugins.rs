//! Credential plugins.

use std::fs;
use std::os::unix::fs::symlink;
use std::path::Path;
use std::time::Duration;

use cluster::{Client, Error, Exec, Settings};
use serde_json::{Value, json};
use testbed::{Cluster, temp_dir};
use tokio::task::JoinSet;

use crate::support::*;

const V1: &str = "client.authentication.k8s.io/v1";

/// Prints the file `1` on its first run, `2` on its second, and so on.
const SCRIPT: &str = r#"cd "$PLUGIN_HOME"; echo $KUBERNETES_EXEC_INFO >> runs; cat $(wc -l < runs)"#;

fn plugin(home: &Path, statuses: &[Value]) -> Settings {
    for (status, run) in statuses.iter().zip(1..) {
        write(
            home,
            &format!("{run}"),
            json!({"apiVersion": V1, "kind": "ExecCredential", "status": status}).to_string(),
        );
    }
    let env = [("PLUGIN_HOME".to_owned(), home.display().to_string())].into();
    let exec = Exec { env, ..shell(SCRIPT) };
    Settings { token: None, exec: Some(exec), ..admin_settings() }
}

fn shell(script: &str) -> Exec {
    Exec { api_version: V1.into(), command: "sh".into(), args: vec!["-c".into(), script.into()], ..Exec::default() }
}

fn runs(home: &Path) -> Vec<Value> {
    let log = fs::read_to_string(home.join("runs")).unwrap_or_default();
    log.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

async fn ten_at_once(client: &Client) -> Vec<Result<Value, Error>> {
    let calls = std::iter::repeat_n(client.clone(), 10).map(|client| async move { user_info(&client).await });
    calls.collect::<JoinSet<_>>().join_all().await
}

#[tokio::test]
async fn a_plugin_runs_once_and_once_more_for_all_callers_when_refused() {
    let good = json!({"token": Cluster::shared().token()});
    let identity = Cluster::shared().client_certificate("admin", "crew");
    let certificate = json!({"clientCertificateData": identity.certificate, "clientKeyData": identity.key});
    let born_expired = json!({"token": good["token"], "expirationTimestamp": "2001-01-01T00:00:00Z"});
    let refused = json!({"token": "refused"});
    for statuses in [vec![good.clone()], vec![born_expired], vec![refused.clone(), good], vec![refused, certificate]] {
        let home = temp_dir("plugin");
        let client = Client::new(plugin(home.path(), &statuses)).unwrap();
        assert!(runs(home.path()).is_empty());
        for _ in 0..2 {
            assert!(ten_at_once(&client).await.into_iter().all(|info| info.unwrap()["username"] == "admin"));
        }
        assert_eq!(runs(home.path()).len(), statuses.len());
    }
}

#[tokio::test]
async fn an_expired_credential_is_replaced_before_it_is_refused() {
    let (cluster, home) = (Cluster::shared(), temp_dir("plugin"));
    let lifetime = Duration::from_secs(3);
    let expiry = jiff::Timestamp::now() + lifetime;
    let first = json!({"token": cluster.user_token(), "expirationTimestamp": expiry.to_string()});
    let client = Client::new(plugin(home.path(), &[first, json!({"token": cluster.token()})])).unwrap();
    assert_eq!(user_info(&client).await.unwrap()["username"], "user");
    tokio::time::sleep(lifetime).await;
    assert!(ten_at_once(&client).await.into_iter().all(|info| info.unwrap()["username"] == "admin"));
    assert_eq!(runs(home.path()).len(), 2);
}

#[tokio::test]
async fn a_credential_may_never_expire() {
    for never in ["9999-12-31T23:59:59Z", "0001-01-01T00:00:00Z"] {
        let (home, status) =
            (temp_dir("plugin"), json!({"token": Cluster::shared().token(), "expirationTimestamp": never}));
        let client = Client::new(plugin(home.path(), &[status])).unwrap();
        for _ in 0..2 {
            assert_eq!(user_info(&client).await.unwrap()["username"], "admin");
        }
        assert_eq!(runs(home.path()).len(), 1);
    }
}

#[tokio::test]
async fn callers_share_a_failure_and_a_later_one_tries_again() {
    let home = temp_dir("plugin");
    let client = Client::new(plugin(home.path(), &[json!({}), json!({"token": Cluster::shared().token()})])).unwrap();
    assert!(ten_at_once(&client).await.iter().all(Result::is_err));
    assert_eq!(user_info(&client).await.unwrap()["username"], "admin");
}

#[tokio::test]
async fn a_token_beats_a_plugin() {
    let home = temp_dir("plugin");
    let settings = Settings { token: Some(Cluster::shared().user_token().into()), ..plugin(home.path(), &[]) };
    assert_eq!(username(settings).await.unwrap(), "user");
    assert!(runs(home.path()).is_empty());
}

#[tokio::test]
async fn a_kubeconfigs_plugin_is_found_and_told_what_kubectl_tells_it() {
    let home = temp_dir("plugin");
    plugin(home.path(), &vec![json!({"token": Cluster::shared().token()}); 2]);
    symlink("/bin/sh", home.path().join("sh")).unwrap();
    let mut config = kubeconfig(json!({"exec": {
        "apiVersion": V1,
        "command": "./sh",
        "args": ["-c", SCRIPT],
        "env": [{"name": "PLUGIN_HOME", "value": home.path()}],
        "interactiveMode": "IfAvailable",
        "provideClusterInfo": true,
    }}));
    config["clusters"][0]["cluster"]["extensions"] =
        json!([{"name": "client.authentication.k8s.io/exec", "extension": {"audience": "harbour"}}]);
    assert_signs_in("exec", &[write(&home, "config", config.to_string())], Some("admin")).await;
    let runs = runs(home.path());
    assert_eq!(runs[1], runs[0]);
}

#[tokio::test]
async fn a_plugins_failure_is_explained_without_its_output() {
    let prints = |version, status| shell(&format!("echo '{}'", json!({"apiVersion": version, "status": status})));
    for (exec, words) in [
        (Exec { command: "no-such-plugin".into(), ..shell("") }, &["no-such-plugin", "not found"][..]),
        (shell("echo hunter2; echo please log in >&2; exit 3"), &["3", "please log in"]),
        (shell("echo hunter2"), &["did not print an ExecCredential"]),
        (prints("client.authentication.k8s.io/v1beta1", json!({"token": "hunter2"})), &["printed client.auth"]),
        (prints(V1, json!({"clientKeyData": "hunter2"})), &["neither a token nor"]),
        (prints(V1, json!({"token": "hunter2"})), &["401", "run again"]),
    ] {
        let outcome = username(Settings { token: None, exec: Some(exec), ..admin_settings() }).await;
        assert!(!assert_says(outcome, words).contains("hunter2"));
    }
}

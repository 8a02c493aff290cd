//! Clients for the testbed's cluster, and kubectl as the judge of what a kubeconfig means.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

use base64::prelude::{BASE64_STANDARD, Engine};
use cluster::{ApiResource, Client, Collection, Error, Settings, WriteOptions};
use serde_json::{Value, json};
use testbed::{Cluster, Run, Running, tools};

pub fn resource(api_version: &str, kind: &str, namespaced: bool) -> ApiResource {
    ApiResource { api_version: api_version.into(), kind: kind.into(), plural: kind.to_lowercase() + "s", namespaced }
}

/// The config maps of a fresh namespace.
pub fn config_maps() -> Collection {
    Collection::new(resource("v1", "ConfigMap", true), Some(&Cluster::shared().fresh_namespace()))
}

pub fn config_map(name: &str, tide: &str) -> Value {
    json!({"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": name}, "data": {"tide": tide}})
}

pub fn as_manager(name: &str) -> WriteOptions {
    WriteOptions { field_manager: name.into(), ..WriteOptions::default() }
}

/// The administrator's settings, for the cluster or for something that stands in front of it.
pub fn admin_at(url: &str) -> Settings {
    let cluster = Cluster::shared();
    Settings {
        host: Some(url.into()),
        token: Some(cluster.token().into()),
        cluster_ca_certificate: Some(cluster.ca().into()),
        ..Settings::default()
    }
}

pub fn admin_settings() -> Settings {
    admin_at(Cluster::shared().url())
}

pub fn admin() -> Client {
    Client::new(admin_settings()).unwrap()
}

pub fn from_files(paths: &[PathBuf]) -> Settings {
    Settings { config_paths: paths.to_vec(), ..Settings::default() }
}

pub fn write(directory: impl AsRef<Path>, name: &str, contents: impl AsRef<[u8]>) -> PathBuf {
    let path = directory.as_ref().join(name);
    fs::create_dir_all(path.parent().unwrap()).unwrap();
    fs::write(&path, contents).unwrap();
    path
}

pub fn base64(text: impl AsRef<[u8]>) -> String {
    BASE64_STANDARD.encode(text)
}

/// A kubeconfig for the testbed's cluster, to be edited.
pub fn kubeconfig(user: Value) -> Value {
    let cluster = Cluster::shared();
    json!({
        "apiVersion": "v1",
        "kind": "Config",
        "current-context": "main",
        "contexts": [{"name": "main", "context": {"cluster": "main", "user": "main"}}],
        "clusters": [{
            "name": "main",
            "cluster": {"server": cluster.url(), "certificate-authority-data": base64(cluster.ca())},
        }],
        "users": [{"name": "main", "user": user}],
    })
}

/// Who the server takes us for.
pub async fn user_info(client: &Client) -> Result<Value, Error> {
    let reviews = Collection::new(resource("authentication.k8s.io/v1", "SelfSubjectReview", false), None);
    let review = client.create(&reviews, &json!({"metadata": {"name": "me"}}), &WriteOptions::default()).await?;
    Ok(review["status"]["userInfo"].clone())
}

pub async fn username(settings: Settings) -> Result<String, Error> {
    Ok(user_info(&Client::new(settings)?).await?["username"].as_str().unwrap().to_owned())
}

pub fn kubectl(files: &[PathBuf], arguments: &[&str]) -> Run {
    let home = testbed::temp_dir("kubectl");
    let mut command = Command::new(tools::KUBECTL.program());
    command.args(arguments).current_dir(&home).env_clear().env("HOME", home.path());
    command.env("PATH", std::env::var_os("PATH").unwrap()).env("KUBECONFIG", std::env::join_paths(files).unwrap());
    // Where kubectl turns if the files name no server, instead of to localhost:8080.
    command.env("KUBERNETES_MASTER", Cluster::shared().url());
    Running::start(&mut command, Duration::from_secs(120)).wait()
}

/// Asserts that with these files, kubectl and our client are both the `expected` user, or both fail.
pub async fn assert_signs_in(case: &str, files: &[PathBuf], expected: Option<&str>) {
    let run = kubectl(files, &["auth", "whoami", "--output=json"]);
    let theirs = run.success.then(|| serde_json::from_str::<Value>(&run.stdout).unwrap()["status"]["userInfo"].take());
    assert_eq!(theirs.as_ref().and_then(|info| info["username"].as_str()), expected, "kubectl, {case}: {}", run.text);

    let ours = async { user_info(&Client::new(from_files(files))?).await }.await;
    assert_eq!(ours.as_ref().ok(), theirs.as_ref(), "{case}: {ours:?}");
}

#[track_caller]
pub fn assert_says<T>(result: Result<T, Error>, words: &[&str]) -> String {
    let Err(error) = result else { panic!("expected an error that says {words:?}") };
    let text = error.to_string();
    assert!(words.iter().all(|word| text.contains(word)), "expected {words:?} in: {text}");
    text
}

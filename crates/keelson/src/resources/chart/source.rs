//! Gets a chart's files from wherever `chart` and `repository` say. Helm does the downloading.

use std::fs;
use std::path::Path;

use serde_json::json;
use tfplugin::{Diagnostic, Result, Value};
use tokio::process::Command;

use super::dependencies;
use super::files::Files;
use super::helm::{Helm, Login, unwritable};
use super::schema::{is_set, text_of};
use crate::Json;

pub const ARGUMENTS: [&str; 14] = [
    "chart",
    "repository",
    "version",
    "repository_username",
    "repository_password",
    "repository_ca_file",
    "repository_cert_file",
    "repository_key_file",
    "pass_credentials",
    "plain_http",
    "dependency_update",
    "devel",
    "verify",
    "keyring",
];
const FAILED: &str = "The chart cannot be downloaded";

pub enum Source {
    Local(String),
    Registry(String),
    Url(String),
    Repository {
        url: String,
        name: String,
    },
    /// In a repository that the user has added to Helm.
    Listed {
        repository: String,
        name: String,
    },
}

impl Source {
    pub fn of(config: &Value) -> Source {
        let is_oci = |text: &str| text.starts_with("oci://");
        let chart = config.get("chart").as_str().unwrap_or_default();
        let whole = match config.get("repository").as_text().filter(|_| !chart.contains("://")) {
            Some(url) if url.contains("://") && !is_oci(url) => {
                return Source::Repository { url: url.to_owned(), name: chart.to_owned() };
            }
            Some(repository) => format!("{}/{chart}", repository.trim_end_matches('/')),
            None => chart.to_owned(),
        };
        let is_path = whole.starts_with('.') || Path::new(&whole).has_root() || Path::new(&whole).exists();
        match whole.split_once('/') {
            _ if is_oci(&whole) => Source::Registry(whole),
            _ if whole.contains("://") => Source::Url(whole),
            Some((repository, name)) if !is_path && !name.contains('/') => {
                Source::Listed { repository: repository.to_owned(), name: name.to_owned() }
            }
            _ => Source::Local(whole),
        }
    }

    pub async fn fetch(&self, helm: &Helm, config: &Value, version: Option<&str>) -> Result<Files> {
        let mut pull = helm.command();
        pull.args(["pull", "--destination"]).arg(helm.path("pulled"));
        let (reference, version) = match self {
            Source::Local(path) => {
                if is_set(config, "verify") {
                    verify_archive(helm, config, path).await?;
                }
                return load_local(config, path);
            }
            Source::Registry(reference) => {
                sign_in(helm, config, reference, &mut pull)?;
                (reference.clone(), version)
            }
            Source::Listed { repository, name } => {
                let summary = format!("{repository}/{name} is neither a path nor in a repository that Helm can read");
                helm.update_index(&mut helm.command(), repository, &summary).await?;
                (format!("{repository}/{name}"), version)
            }
            Source::Repository { url, name } => {
                let mut update = helm.command();
                add_repository(helm, config, url, &mut [&mut update, &mut pull])?;
                helm.update_index(&mut update, "repository", FAILED).await?;
                (format!("repository/{name}"), version)
            }
            // Helm takes credentials from a file only for a repository, so this is one with a single chart.
            Source::Url(url) => {
                add_repository(helm, config, url, &mut [&mut pull])?;
                let entry = json!({"apiVersion": "v2", "name": "chart", "version": "1.0.0", "urls": [url]});
                let index = json!({"apiVersion": "v1", "entries": {"chart": [entry]}});
                fs::create_dir_all(helm.path("HELM_REPOSITORY_CACHE")).map_err(unwritable)?;
                write(helm, "HELM_REPOSITORY_CACHE/repository-index.yaml", &index)?;
                ("repository/chart".to_owned(), None)
            }
        };
        fs::create_dir(helm.path("pulled")).map_err(unwritable)?;
        pull.args(version.map(|version| format!("--version={version}")));
        pull.args((is_set(config, "devel") && version.is_none()).then_some("--devel"));
        if is_set(config, "verify") {
            pull.arg("--verify").args(keyring(config));
        }
        helm.run(pull.args(["--", &reference]), &[], FAILED).await?;
        let mut saved = fs::read_dir(helm.path("pulled")).map_err(unwritable)?.flatten();
        let archive = saved.find(|file| file.path().extension().is_none_or(|extension| extension != "prov"));
        load(&archive.ok_or_else(|| Diagnostic::error(FAILED).detail("Helm saved no file."))?.path(), "The download")
    }
}

fn keyring(config: &Value) -> Option<String> {
    config.get("keyring").as_text().map(|path| format!("--keyring={path}"))
}

async fn verify_archive(helm: &Helm, config: &Value, path: &str) -> Result<()> {
    let mut verify = helm.command();
    verify.arg("verify").args(keyring(config)).args(["--", path]);
    helm.run(&mut verify, &[], "The chart cannot be verified").await.map(drop)
}

pub fn load_local(config: &Value, path: &str) -> Result<Files> {
    let mut files = load(Path::new(path), path)?;
    if is_set(config, "dependency_update") && Path::new(path).is_dir() {
        dependencies::add_local(&mut files, Path::new(path))?;
    }
    Ok(files)
}

fn load(path: &Path, label: &str) -> Result<Files> {
    Files::load(path).map_err(|error| {
        Diagnostic::error("The chart cannot be read").detail(format!(
            "{label}: {error}.\n\nchart must be a chart's directory or archive, a URL, or a name in repository."
        ))
    })
}

fn write(helm: &Helm, name: &str, content: &Json) -> Result<()> {
    fs::write(helm.path(name), content.to_string()).map_err(unwritable)
}

fn add_repository(helm: &Helm, config: &Value, url: &str, commands: &mut [&mut Command]) -> Result<()> {
    let text = |name| text_of(config, name);
    let entry = json!({
        "name": "repository",
        "url": url,
        "username": text("repository_username"),
        "password": text("repository_password"),
        "caFile": text("repository_ca_file"),
        "certFile": text("repository_cert_file"),
        "keyFile": text("repository_key_file"),
        "pass_credentials_all": config.get("pass_credentials").as_bool() == Some(true),
    });
    for command in commands {
        command.env("HELM_REPOSITORY_CONFIG", helm.path("repositories.yaml"));
    }
    write(helm, "repositories.yaml", &json!({"repositories": [entry]}))
}

/// With no credentials in the resource or the provider, those of `helm registry login` apply.
fn sign_in(helm: &Helm, config: &Value, reference: &str, pull: &mut Command) -> Result<()> {
    for file in ["ca", "cert", "key"] {
        pull.args(config.get(&format!("repository_{file}_file")).as_text().map(|path| format!("--{file}-file={path}")));
    }
    pull.args((config.get("plain_http").as_bool() == Some(true)).then_some("--plain-http"));
    let username = text_of(config, "repository_username");
    let own = config.get("repository_password").as_text().map(|password| Login { url: reference, username, password });
    if own.is_some() || helm.has_login_for(reference) { helm.use_logins(pull, own) } else { Ok(()) }
}

/// The repository's password, and what a URL may carry to the same end.
pub fn credentials(config: &Value) -> Vec<String> {
    let urls = ["repository", "chart"].into_iter().filter_map(|name| config.get(name).as_str()?.split_once("://"));
    let in_urls = urls.flat_map(|(_, rest)| {
        let login = rest.split('/').next().and_then(|authority| authority.rsplit_once('@')).map(|(login, _)| login);
        [login.and_then(|login| login.rsplit(':').next()), rest.split_once('?').map(|(_, query)| query)]
    });
    in_urls.chain([config.get("repository_password").as_text()]).flatten().map(str::to_owned).collect()
}

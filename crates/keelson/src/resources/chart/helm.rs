//! Runs `helm` with a scratch directory for its caches, and with no way to a cluster but the one that it is given.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::{env, fs};

use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::json;
use tempfile::TempDir;
use tfplugin::{Diagnostic, Result, Value};
use tokio::process::Command;
use tokio::sync::Mutex;

use crate::live::{Context, HelmSettings};
use crate::program::janitor::{self, Leftover, Watch};
use crate::program::{self, Failure};

const HOW_TO_GET: &str = "Charts need Helm 3.13 or later. A release archive of Keelson has one. Otherwise install it as \
                          https://helm.sh/docs/intro/install/ says, and put it in PATH or set helm_path in the provider block.";

pub struct Helm {
    program: PathBuf,
    /// The provider's.
    registries: Value,
    variables: Vec<(&'static str, String)>,
    /// Only its owner can enter it, and it goes with this value.
    scratch: TempDir,
    _watch: Watch,
}

/// The one that a release archive has beside the provider.
fn pinned() -> Option<PathBuf> {
    Some(env::current_exe().and_then(fs::canonicalize).ok()?.with_file_name(install::helm_file_name()))
        .filter(|it| it.is_file())
}

/// As Helm's file of logins names the registry of an `oci://` URL.
fn registry_of(url: &str) -> &str {
    match url.split_once("://").map_or(url, |(_, rest)| rest).split('/').next().unwrap_or_default() {
        "docker.io" | "registry-1.docker.io" => "https://index.docker.io/v1/",
        host => host,
    }
}

pub struct Login<'a> {
    pub url: &'a str,
    pub username: &'a str,
    pub password: &'a str,
}

impl Helm {
    pub fn new(context: &Context) -> Result<Helm> {
        let mut builder = tempfile::Builder::new();
        #[cfg(unix)]
        builder.permissions(std::os::unix::fs::PermissionsExt::from_mode(0o700));
        let scratch = builder.prefix("keelson-helm-").tempdir().map_err(unwritable)?;
        let HelmSettings { path, registries, variables, .. } = context.helm();
        let _watch = janitor::watch(Leftover::Directory(scratch.path().to_owned()));
        Ok(Helm {
            program: path.or_else(pinned).unwrap_or_else(|| "helm".into()),
            registries,
            variables,
            scratch,
            _watch,
        })
    }

    pub fn path(&self, name: impl AsRef<Path>) -> PathBuf {
        self.scratch.path().join(name)
    }

    /// The user's repositories, registry logins and plugins stay in reach, and are only read.
    pub fn command(&self) -> Command {
        let mut command = Command::new(&self.program);
        for (name, _) in env::vars_os() {
            let prefixes = ["HELM_KUBE", "HELM_DRIVER", "HELM_DEBUG", "HELM_NAMESPACE", "KUBE"];
            if prefixes.iter().any(|prefix| name.to_string_lossy().to_uppercase().starts_with(prefix)) {
                command.env_remove(name);
            }
        }
        command.envs(self.variables.clone());
        for name in ["KUBECONFIG", "KUBECACHEDIR", "HELM_CACHE_HOME", "HELM_CONTENT_CACHE", "HELM_REPOSITORY_CACHE"] {
            command.env(name, self.path(name));
        }
        command
    }

    fn logins(&self) -> impl Iterator<Item = Login<'_>> {
        self.registries.items().iter().filter_map(|login| {
            let text = |name| login.get(name).as_str();
            Some(Login { url: text("url")?, username: text("username")?, password: text("password")? })
        })
    }

    pub fn has_login_for(&self, url: &str) -> bool {
        self.logins().any(|login| registry_of(login.url) == registry_of(url))
    }

    /// Gives a command the provider's logins and `own`, which wins, in place of those from `helm registry login`.
    pub fn use_logins(&self, command: &mut Command, own: Option<Login<'_>>) -> Result<()> {
        let entry = |login: Login<'_>| {
            let auth = BASE64_STANDARD.encode(format!("{}:{}", login.username, login.password));
            (registry_of(login.url).to_owned(), json!({"auth": auth}))
        };
        let logins: BTreeMap<String, _> = self.logins().map(entry).chain(own.map(entry)).collect();
        if logins.is_empty() {
            return Ok(());
        }
        command.env("HELM_REGISTRY_CONFIG", self.path("registry.json"));
        fs::write(self.path("registry.json"), json!({"auths": logins}).to_string()).map_err(unwritable)
    }

    pub async fn run(&self, command: &mut Command, input: &[u8], summary: &str) -> Result<String> {
        program::run(command, input).await.map_err(|failure| self.explain(failure, summary, false))
    }

    /// For a command that reads a repository's index. Helm prints why that failed among its progress.
    pub async fn download(&self, command: &mut Command, summary: &str) -> Result<()> {
        program::run(command, &[]).await.map(drop).map_err(|failure| self.explain(failure, summary, true))
    }

    pub async fn lint(&self, chart: &Path, values: &str) -> Result<()> {
        let summary = "The chart fails helm lint";
        match program::run(self.command().args(["lint", "--values=-", "--"]).arg(chart), values.as_bytes()).await {
            Err(Failure::Other { output, .. }) if output.contains("[ERROR]") => {
                let errors = output.lines().filter(|line| line.starts_with("[ERROR]"));
                Err(Diagnostic::error(summary)
                    .detail(Vec::from_iter(errors).join("\n").replace(&*chart.to_string_lossy(), ".")))
            }
            outcome => outcome.map(drop).map_err(|failure| self.explain(failure, summary, false)),
        }
    }

    pub async fn update_index(&self, command: &mut Command, repository: &str, summary: &str) -> Result<()> {
        // Helm 3 would succeed, and leave no index.
        let must_fail = (major(&self.version().await?) == "3").then_some("--fail-on-repo-update-fail");
        self.download(command.args(["repo", "update"]).args(must_fail).args(["--", repository]), summary).await
    }

    fn explain(&self, failure: Failure, summary: &str, has_causes_in_output: bool) -> Diagnostic {
        let Failure::Other { words, output } = failure else {
            return Diagnostic::error("Helm is not installed")
                .detail(format!("There is no program {:?}. {HOW_TO_GET}", self.program.display().to_string()));
        };
        let words = words.split("\nUse --debug flag").next().unwrap_or_default().trim_end();
        let causes = output.lines().filter(|line| has_causes_in_output && line.starts_with('\t')).map(str::trim);
        Diagnostic::error(summary).detail(Vec::from_iter([words].into_iter().chain(causes)).join("\n"))
    }

    /// Such as `3.19.0`.
    pub async fn version(&self) -> Result<String> {
        static KNOWN: Mutex<BTreeMap<PathBuf, String>> = Mutex::const_new(BTreeMap::new());
        let mut known = KNOWN.lock().await;
        if let Some(version) = known.get(&self.program) {
            return Ok(version.clone());
        }
        let said = self.run(self.command().args(["version", "--short"]), &[], "Helm does not work").await?;
        let version = said.trim().trim_start_matches('v').split('+').next().unwrap_or_default();
        let mut numbers = version.split('.').map(|number| number.parse::<u32>().ok());
        if numbers.next().flatten().zip(numbers.next().flatten()).is_none_or(|numbers| numbers < (3, 13)) {
            let error = Diagnostic::error("This Helm cannot be used");
            return Err(error.detail(format!("It is {:?}. {HOW_TO_GET}", said.trim())));
        }
        known.insert(self.program.clone(), version.to_owned());
        Ok(version.to_owned())
    }
}

pub fn major(version: &str) -> &str {
    version.split('.').next().unwrap_or_default()
}

pub fn unwritable(error: std::io::Error) -> Diagnostic {
    Diagnostic::error("Helm's temporary files cannot be used")
        .detail(format!("In {}: {error}.", env::temp_dir().display()))
}

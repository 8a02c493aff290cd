//! Runs `helm` with a scratch directory for its caches, and with no way to a cluster but the one that it is given.

use std::env;
use std::path::{Path, PathBuf};

use tempfile::TempDir;
use tfplugin::{Diagnostic, Result};
use tokio::process::Command;

use crate::live::Context;
use crate::program::{self, Failure};

const HOW_TO_GET: &str = "kubernetes_chart needs Helm 3.13 or later. Install it as https://helm.sh/docs/intro/install/ says, \
                          and put it in PATH or set helm_path in the provider block.";

pub struct Helm {
    program: PathBuf,
    /// Only its owner can enter it, and it goes with this value.
    scratch: TempDir,
}

impl Helm {
    pub fn new(context: &Context) -> Result<Helm> {
        let mut builder = tempfile::Builder::new();
        #[cfg(unix)]
        builder.permissions(std::os::unix::fs::PermissionsExt::from_mode(0o700));
        let scratch = builder.prefix("keelson-helm-").tempdir().map_err(unwritable)?;
        Ok(Helm { program: context.helm_path().unwrap_or_else(|| "helm".into()), scratch })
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
        for name in ["KUBECONFIG", "KUBECACHEDIR", "HELM_CACHE_HOME", "HELM_CONTENT_CACHE", "HELM_REPOSITORY_CACHE"] {
            command.env(name, self.path(name));
        }
        command
    }

    pub async fn run(&self, command: &mut Command, input: &[u8], summary: &str) -> Result<String> {
        program::run(command, input).await.map_err(|failure| match failure {
            Failure::NotFound => Diagnostic::error("Helm is not installed")
                .detail(format!("There is no program {:?}. {HOW_TO_GET}", self.program.display().to_string())),
            Failure::Other(words) => {
                let words = words.split("\nUse --debug flag").next().unwrap_or_default();
                Diagnostic::error(summary).detail(words.trim_end())
            }
        })
    }

    pub async fn major_version(&self) -> Result<u32> {
        let version = self.run(self.command().args(["version", "--short"]), &[], "Helm does not work").await?;
        let mut numbers = version.trim_start_matches('v').split('.').map(|number| number.parse::<u32>().ok());
        let numbers = numbers.next().flatten().zip(numbers.next().flatten()).filter(|numbers| *numbers >= (3, 13));
        numbers.map(|(major, _)| major).ok_or_else(|| {
            Diagnostic::error("This Helm cannot be used").detail(format!("It is {:?}. {HOW_TO_GET}", version.trim()))
        })
    }
}

pub fn unwritable(error: std::io::Error) -> Diagnostic {
    Diagnostic::error("Helm's temporary files cannot be used")
        .detail(format!("In {}: {error}.", env::temp_dir().display()))
}

//! A Terraform configuration in a directory of its own, and the settings with which the CLI runs there.

mod commands;
mod contract;
mod inspect;
mod installing;
mod plan;
mod programs;
mod types;

use std::collections::{BTreeMap, BTreeSet};
use std::ffi::{OsStr, OsString};
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::{Mutex, MutexGuard, OnceLock, PoisonError};
use std::time::Duration;

use serde_json::{Map, Value};
use tempfile::TempDir;

pub use plan::{Action, Plan};
pub use programs::{Cli, Provider, dev_overrides};

use crate::process::read_lossily;
use crate::{Cluster, files, janitor, tools};

const DEFAULT_TIMEOUT: Duration = Duration::from_secs(300);
const PREAMBLE_FILE: &str = "testbed.tf";
const REQUIRED_PROVIDERS: &str = r#"terraform {
  required_providers {
    kubernetes = { source = "hashicorp/kubernetes" }
  }
}
"#;

pub struct Stack {
    cluster: Cluster,
    root: TempDir,
    namespace: OnceLock<String>,
    settings: Mutex<Settings>,
}

type IsKeelson = bool;

struct Settings {
    cli: Cli,
    provider: Provider,
    /// Each further provider by its address: its directory, and which program that holds.
    others: BTreeMap<&'static str, (PathBuf, IsKeelson)>,
    timeout: Duration,
    variables: Map<String, Value>,
    environment: BTreeMap<String, OsString>,
    /// Each that the stack has ever named, since a saved plan may still need it.
    types: BTreeSet<String>,
}

impl Stack {
    /// A stack on the shared cluster, run by Terraform and Keelson.
    pub fn new(hcl: impl AsRef<str>) -> Self {
        Self::on(&Cluster::shared(), hcl)
    }

    pub fn on(cluster: &Cluster, hcl: impl AsRef<str>) -> Self {
        let settings = Settings {
            cli: Cli::Terraform,
            provider: Provider::Keelson,
            others: BTreeMap::new(),
            timeout: DEFAULT_TIMEOUT,
            variables: Map::new(),
            environment: BTreeMap::new(),
            types: BTreeSet::new(),
        };
        let root = janitor::temp_dir("stack");
        let stack = Self { cluster: cluster.clone(), root, namespace: OnceLock::new(), settings: Mutex::new(settings) };
        fs::create_dir(stack.home()).expect("cannot create the stack's home directory");
        stack
            .env("PATH", std::env::var_os("PATH").unwrap_or_default())
            .env("HOME", stack.home())
            .env("TMPDIR", stack.root.path())
            .env("CHECKPOINT_DISABLE", "1")
            .env("TF_CLI_CONFIG_FILE", stack.cli_configuration())
            .env("KUBE_CONFIG_PATH", cluster.kubeconfig())
            .write(hcl);
        stack
    }

    pub fn cluster(&self) -> &Cluster {
        &self.cluster
    }

    /// The stack's own namespace if its configuration has mentioned `var.namespace`, and otherwise `default`.
    pub fn namespace(&self) -> &str {
        self.namespace.get().map_or("default", String::as_str)
    }

    /// Where the configuration and the state are.
    pub fn directory(&self) -> PathBuf {
        self.root.path().join("work")
    }

    pub fn home(&self) -> PathBuf {
        self.root.path().join("home")
    }

    pub fn cli(&self, cli: Cli) -> &Self {
        self.settings().cli = cli;
        self
    }

    pub fn provider(&self, provider: Provider) -> &Self {
        self.settings().provider = provider;
        self
    }

    /// Runs the provider in `package` for an address such as `hashicorp/helm`.
    pub fn original(&self, address: &'static str, package: &tools::Package) -> &Self {
        self.settings().others.insert(address, (package.directory(), false));
        self
    }

    /// Runs Keelson in its place.
    pub fn stand_in(&self, address: &'static str, package: &tools::Package) -> &Self {
        self.settings().others.insert(address, (programs::keelson_in_place_of(package), true));
        self
    }

    /// How long one run of the CLI may take.
    pub fn timeout(&self, timeout: Duration) -> &Self {
        self.settings().timeout = timeout;
        self
    }

    /// Replaces `main.tf`.
    pub fn write(&self, hcl: impl AsRef<str>) -> &Self {
        self.file("main.tf", hcl)
    }

    /// Writes a file, at a path relative to the configuration.
    pub fn file(&self, name: &str, text: impl AsRef<str>) -> &Self {
        files::write(self.directory().join(name), text.as_ref());
        if name.ends_with(".tf") {
            self.write_preamble();
        }
        self
    }

    /// Sets an input variable.
    pub fn set(&self, variable: &str, value: impl Into<Value>) -> &Self {
        let mut settings = self.settings();
        settings.variables.insert(variable.into(), value.into());
        files::write(
            self.directory().join("terraform.tfvars.json"),
            Value::from(settings.variables.clone()).to_string(),
        );
        self
    }

    pub fn env(&self, name: &str, value: impl AsRef<OsStr>) -> &Self {
        self.settings().environment.insert(name.into(), value.as_ref().into());
        self
    }

    pub fn unset_env(&self, name: &str) -> &Self {
        self.settings().environment.remove(name);
        self
    }

    /// A command for any program, in the stack's directory and with the stack's environment alone.
    #[track_caller]
    pub fn command(&self, program: impl AsRef<OsStr>) -> Command {
        let settings = self.settings();
        assert!(
            settings.provider == Provider::Keelson || settings.names_a_cluster(),
            "refusing to run hashicorp/kubernetes with no cluster, because it would send its requests to localhost: \
             set KUBE_HOST, or KUBE_CONFIG_PATH to a file that exists"
        );
        let provider = settings.provider.program();
        let directory = provider.parent().expect("a program is in a directory");
        let mut overrides = dev_overrides(directory);
        let mut others = settings.others.clone();
        if self.configuration().contains("hashicorp/helm") {
            others.entry("hashicorp/helm").or_insert_with(|| (tools::HELM_PROVIDER.directory(), false));
        }
        for (address, (directory, _)) in others {
            overrides =
                overrides.replace("dev_overrides {", &format!("dev_overrides {{\n    {address:?} = {directory:?}"));
        }
        files::write(self.cli_configuration(), overrides);

        let mut command = Command::new(program);
        command.current_dir(self.directory()).env_clear().envs(&settings.environment);
        command
    }

    fn cli_configuration(&self) -> PathBuf {
        self.root.path().join("cli.tfrc")
    }

    fn settings(&self) -> MutexGuard<'_, Settings> {
        self.settings.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Declares what the test's own files leave undeclared.
    fn write_preamble(&self) {
        let configuration = self.configuration();
        let mut preamble = String::new();
        if !configuration.contains("required_providers") {
            preamble += REQUIRED_PROVIDERS;
        }
        if self.namespace.get().is_none() && mentions_namespace_variable(&configuration) {
            self.set("namespace", self.namespace.get_or_init(|| self.cluster.fresh_namespace()).as_str());
        }
        if self.namespace.get().is_some() && !configuration.contains("variable \"namespace\"") {
            preamble += "\nvariable \"namespace\" {}\n";
        }
        files::write(self.directory().join(PREAMBLE_FILE), preamble);
    }

    fn configuration(&self) -> String {
        let entries = fs::read_dir(self.directory()).expect("cannot list the stack's directory");
        entries
            .filter_map(|entry| Some(entry.ok()?.path()))
            .filter(|path| {
                path.extension().is_some_and(|extension| extension == "tf") && !path.ends_with(PREAMBLE_FILE)
            })
            .map(|path| read_lossily(&path))
            .collect()
    }
}

impl Settings {
    fn names_a_cluster(&self) -> bool {
        let variable = |name| self.environment.get(name).filter(|value| !value.is_empty());
        variable("KUBE_HOST").is_some()
            || variable("KUBE_CONFIG_PATH").is_some_and(|path| Path::new(path).is_file())
            || variable("KUBE_CONFIG_PATHS")
                .is_some_and(|paths| std::env::split_paths(paths).all(|path| path.is_file()))
    }
}

fn mentions_namespace_variable(hcl: &str) -> bool {
    let continues_name = |next: char| next.is_alphanumeric() || next == '_';
    hcl.split("var.namespace").skip(1).any(|rest| !rest.starts_with(continues_name))
}

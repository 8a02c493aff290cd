//! A stack whose provider is installed from a filesystem mirror, and whose runs are measured.

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};
use std::{env, fmt};

use testbed::{Cli, Cluster, Running, Stack};

use super::meter;
use crate::result::Result;

const TIMEOUT: Duration = Duration::from_secs(3600);

pub struct Rig {
    pub stack: Stack,
}

#[derive(Clone, Copy)]
pub struct Figures {
    pub wall: f64,
    pub provider_cpu: f64,
    pub peak_mebibytes: f64,
    pub requests: usize,
    pub cli_cpu: f64,
}

impl Rig {
    /// The stack acts as the cluster's `user`, whose requests are counted.
    pub fn new(cluster: &Cluster, provider: &Path, hcl: &str) -> Result<Rig> {
        Rig::named(cluster, ("kubernetes", "3.1.0"), provider, None, hcl)
    }

    /// Installs the provider under this name and version, with `helm` beside it as in a release archive.
    pub fn named(
        cluster: &Cluster,
        (name, version): (&str, &str),
        provider: &Path,
        helm: Option<&Path>,
        hcl: &str,
    ) -> Result<Rig> {
        let rig = Rig { stack: Stack::on(cluster, hcl) };
        let mirror = rig.file("mirror");
        // The real binary is in the package too, so that the CLI checksums it on every run as it would anywhere.
        let package = mirror.join(format!("registry.terraform.io/hashicorp/{name}/{version}/linux_amd64"));
        // The CLI runs only the launcher. The program needs the same file name, which tells it which provider it is.
        let (program, measured) = (format!("terraform-provider-{name}_v{version}"), package.join("measured"));
        fs::create_dir_all(&measured)?;
        fs::copy(provider, measured.join(&program))?;
        helm.map(|helm| fs::copy(helm, measured.join(install::HELM))).transpose()?;
        let launcher = package.join(&program);
        let (xtask, ledger) = (env::current_exe()?, rig.file("provider.ledger"));
        fs::write(
            &launcher,
            format!("#!/bin/sh\nexec {} meter {} \"${{0%/*}}/measured/{program}\"\n", quoted(&xtask), quoted(&ledger)),
        )?;
        fs::set_permissions(&launcher, fs::Permissions::from_mode(0o755))?;

        let settings = rig.file("mirror.tfrc");
        fs::write(
            &settings,
            format!("provider_installation {{\n  filesystem_mirror {{\n    path = {mirror:?}\n  }}\n}}\n"),
        )?;
        rig.stack.env("TF_CLI_CONFIG_FILE", settings).env("KUBE_CONFIG_PATH", cluster.user_kubeconfig());
        Running::start(rig.stack.command(Cli::Terraform.program()).arg("init"), TIMEOUT).wait().succeeded();
        Ok(rig)
    }

    fn file(&self, name: &str) -> PathBuf {
        self.stack.home().join(name)
    }

    pub fn measure(&self, arguments: &[&str]) -> Result<Figures> {
        let cluster = self.stack.cluster();
        let mut command = self.stack.command(env::current_exe()?);
        command
            .arg("meter")
            .arg(self.file("cli.ledger"))
            .arg(Cli::Terraform.program())
            .args(arguments)
            .arg("-no-color");

        let (requests, start) = (cluster.requests_by_user(), Instant::now());
        Running::start(&mut command, TIMEOUT).wait().succeeded();
        let wall = start.elapsed().as_secs_f64();

        let (all, provider) = (meter::take(&self.file("cli.ledger"))?, meter::take(&self.file("provider.ledger"))?);
        Ok(Figures {
            wall,
            provider_cpu: provider.cpu,
            peak_mebibytes: provider.peak_mebibytes,
            requests: cluster.requests_by_user() - requests,
            cli_cpu: all.cpu - provider.cpu - provider.overhead,
        })
    }

    pub fn median(&self, runs: usize, arguments: &[&str]) -> Result<Figures> {
        Ok(median((0..runs.max(1)).map(|_| self.measure(arguments)).collect::<Result<_>>()?))
    }
}

/// The run with the median wall time, of at least one.
pub fn median(mut runs: Vec<Figures>) -> Figures {
    runs.sort_by(|a, b| a.wall.total_cmp(&b.wall));
    runs[runs.len() / 2]
}

fn quoted(path: &Path) -> String {
    format!("'{}'", path.to_string_lossy().replace('\'', r"'\''"))
}

/// As the cells of a Markdown row.
impl fmt::Display for Figures {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Figures { wall, provider_cpu, peak_mebibytes, requests, cli_cpu } = self;
        write!(out, "{wall:.2} | {provider_cpu:.2} | {peak_mebibytes:.0} | {requests} | {cli_cpu:.2}")
    }
}

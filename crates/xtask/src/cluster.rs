//! `cargo xtask cluster`.

use std::path::PathBuf;
use std::{env, fs, thread};

use testbed::{Cluster, Kubernetes, tools};

use crate::result::Result;

#[derive(clap::Args)]
pub struct Arguments {
    /// Run the oldest supported Kubernetes
    #[arg(long)]
    oldest: bool,
}

pub fn run(arguments: Arguments) -> Result {
    let programs = env::join_paths(tool_directories())?;
    eprintln!("Starting a control plane...");
    let cluster = Cluster::start(if arguments.oldest { Kubernetes::Oldest } else { Kubernetes::Current });

    // Not a snapshot, as tests use: here each `cargo build` should take effect.
    let build_directory = env::current_exe()?.with_file_name("");
    let scratch = testbed::temp_dir("cli");
    let cli_configuration = scratch.path().join("cli.tfrc");
    fs::write(&cli_configuration, testbed::dev_overrides(&build_directory))?;

    println!("export KUBECONFIG='{}'", cluster.kubeconfig().display());
    println!("export KUBE_CONFIG_PATH=\"$KUBECONFIG\"");
    println!("export TF_CLI_CONFIG_FILE='{}'", cli_configuration.display());
    println!("export PATH='{}':\"$PATH\"", programs.display());
    eprintln!(
        "\nThe cluster is at {}. Paste those lines into another shell: there kubectl, terraform and tofu\n\
         use it, with the provider that `cargo build` made last. Press Ctrl-C to stop and remove it.",
        cluster.url()
    );
    loop {
        thread::park();
    }
}

pub fn tool_directories() -> [PathBuf; 4] {
    [tools::KUBECTL, tools::TERRAFORM, tools::OPENTOFU, tools::HELM].map(|package| package.directory())
}

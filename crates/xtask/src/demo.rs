//! `cargo xtask demo`. Everything that it shows is the real CLI's output.

use std::{env, fs};

use testbed::{Cluster, Kubernetes, Provider, Run, Stack, tools};

use crate::result::Result;
use crate::{cargo, cluster};

#[derive(clap::Args)]
pub struct Arguments {
    /// Before cleaning up, open a shell in which terraform and kubectl work against the cluster
    #[arg(long)]
    keep: bool,
    /// Run hashicorp/kubernetes in Keelson's place, to compare the two
    #[arg(long)]
    hashicorp: bool,
}

pub fn run(arguments: Arguments) -> Result {
    if !arguments.hashicorp && env::var_os("KEELSON_PROVIDER").is_none() {
        heading("Building the provider");
        cargo::run(&["build", "--package", "keelson"])?;
    }

    heading("Starting a throw-away cluster: a real control plane with a simulated node");
    let cluster = Cluster::start(Kubernetes::Current);
    println!("Kubernetes is ready at {}.", cluster.url());
    let stack = Stack::on(&cluster, fs::read_to_string(cargo::workspace_root().join("examples/demo/main.tf"))?);
    if arguments.hashicorp {
        stack.provider(Provider::Hashicorp);
    }

    heading("Applying examples/demo/main.tf");
    show("terraform apply", || stack.apply(), "Plan:");
    kubectl(&stack, "get deployments,pods,services,cronjobs,networkpolicies");

    heading("The next plan is empty, although the server has filled in defaults and respelled quantities");
    show("terraform plan", || stack.assert_plan_is_empty(), "No changes.");

    heading("A one-field edit plans that one field");
    stack.set("replicas", 3);
    show("terraform apply   # with replicas = 3", || stack.apply(), "Terraform will perform");

    heading("A hand edit is found and undone");
    kubectl(&stack, "set image deployment/storefront storefront=storefront:hotfix");
    show("terraform apply", || stack.apply(), "Terraform will perform");
    kubectl(&stack, "get deployment/storefront --output=wide");
    show("terraform plan", || stack.assert_plan_is_empty(), "No changes.");

    if !arguments.hashicorp {
        chart(&stack)?;
        release(&stack)?;
    }

    if arguments.keep {
        open_shell(&stack)?;
    } else {
        heading("Cleaning up");
        show("terraform destroy", || stack.destroy(), "Plan:");
    }
    drop((stack, cluster));
    println!("The cluster is stopped and its files are removed.");
    Ok(())
}

fn chart(stack: &Stack) -> Result {
    for name in ["chart.tf", "cache/Chart.yaml", "cache/templates/cache.yaml"] {
        stack.file(name, fs::read_to_string(cargo::workspace_root().join("examples/demo/chart").join(name))?);
    }
    stack.env("PATH", tools::HELM.directory());
    heading("A Helm chart, from examples/demo/chart, shows its images and hooks before it is installed");
    show("terraform apply", || stack.apply(), "Terraform will perform");

    heading("Its upgrade plans the field that changes, runs its hook and keeps its random password");
    stack.set("cache_tag", "7.4");
    show("terraform apply   # with cache_tag = 7.4", || stack.apply(), "Terraform will perform");
    kubectl(stack, "get job/cache-snapshot deployment/cache");
    Ok(())
}

fn release(stack: &Stack) -> Result {
    stack.file("release.tf", fs::read_to_string(cargo::workspace_root().join("examples/demo/chart/release.tf"))?);
    heading("hashicorp/helm installs the same chart as a helm_release");
    stack.original("hashicorp/helm", &tools::HELM_PROVIDER);
    show("terraform apply", || stack.apply(), "Plan:");

    heading("Keelson takes that provider's place, with no edit and an empty plan");
    stack.stand_in("hashicorp/helm", &tools::HELM_PROVIDER);
    show("terraform plan", || stack.assert_plan_is_empty(), "No changes.");

    heading("From then on, the plan of a helm_release shows the fields that change");
    stack.set("sessions_tag", "7.4");
    show("terraform apply   # with sessions_tag = 7.4", || stack.apply(), "Terraform will perform");
    Ok(())
}

fn heading(text: &str) {
    println!("\n==> {text}\n");
}

/// Prints the command, runs it, and prints its output from `start` on.
fn show(command_line: &str, command: impl FnOnce() -> Run, start: &str) {
    println!("$ {command_line}");
    let text = command().text;
    println!("{}\n", text[text.find(start).unwrap_or(0)..].trim_end());
}

fn kubectl(stack: &Stack, arguments: &str) {
    let arguments = format!("-n shop {arguments}");
    show(&format!("kubectl {arguments}"), || stack.kubectl(&arguments.split(' ').collect::<Vec<_>>()), "");
}

fn open_shell(stack: &Stack) -> Result {
    let inherited = env::var_os("PATH").unwrap_or_default();
    let path = env::join_paths(cluster::tool_directories().into_iter().chain(env::split_paths(&inherited)))?;
    stack.env("PATH", path).env("KUBECONFIG", stack.cluster().kubeconfig());
    for name in ["TERM", "LANG", "EDITOR"] {
        if let Some(value) = env::var_os(name) {
            stack.env(name, value);
        }
    }

    heading("Over to you");
    println!("This shell is in a copy of the stack. Edit main.tf, run `terraform plan` or `kubectl -n shop get all`.");
    println!("Leave it with `exit`, which removes the cluster and the copy.\n");
    stack.command(env::var_os("SHELL").unwrap_or("/bin/sh".into())).status()?;
    Ok(())
}

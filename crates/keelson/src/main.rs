use std::ffi::OsString;
use std::io::{self, Write};
use std::path::Path;
use std::process::ExitCode;

use clap::{CommandFactory, Parser, Subcommand};
use install::{Options, Reach, Release};
use keelson::janitor;
use tfplugin::Provider;

const ABOUT: &str = "\
Keelson, a Terraform and OpenTofu provider for Kubernetes.

This program is a plugin, which Terraform or OpenTofu starts. To use it in place of hashicorp/kubernetes,
run its `install` command in a stack's directory, and then `terraform init` or `tofu init`. With --helm
and --kubectl, it takes the place of those providers too.";

#[derive(Parser)]
#[command(name = "Keelson", bin_name = install::PROGRAM, version, about = ABOUT)]
struct Arguments {
    #[command(subcommand)]
    command: Option<Command>,
}

#[derive(Subcommand)]
enum Command {
    /// Make Keelson stand in for hashicorp/kubernetes in the stack in this directory
    Install {
        /// Install for all of this user's stacks
        #[arg(long)]
        user: bool,
        /// Install as keelson.local/keelson/kubernetes, and leave hashicorp/kubernetes alone
        #[arg(long)]
        own_address: bool,
        /// Also write keelson.tf, which makes a plan fail if the CLI has taken the original provider
        #[arg(long, conflicts_with = "own_address")]
        guard: bool,
        /// Also stand in for hashicorp/helm
        #[arg(long, conflicts_with = "own_address")]
        helm: bool,
        /// Also stand in for gavinbunney/kubectl and alekc/kubectl
        #[arg(long, conflicts_with = "own_address")]
        kubectl: bool,
    },
    /// Remove what install made, and put back the lock entries that it took out
    Uninstall {
        /// Undo `install --user`
        #[arg(long)]
        user: bool,
    },
}

fn main() -> ExitCode {
    if std::env::args_os().nth(1).is_some_and(|argument| argument == janitor::ARGUMENT) {
        janitor::serve();
        return ExitCode::SUCCESS;
    }
    janitor::allow();
    let outcome = match tfplugin::launched_by_cli() {
        true => serve(),
        false => run_by_hand(),
    };
    match outcome {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("error: {error}");
            ExitCode::FAILURE
        }
    }
}

fn serve() -> Result<(), String> {
    // Not `current_exe`, which follows the links that have the provider's name and version.
    let release = Release::started_as(Path::new(&std::env::args_os().next().unwrap_or_default()))?;
    let provider = keelson::provider_for(release);
    let provider = if release.provider == install::Provider::Kubernetes { narrowed(provider) } else { provider };
    tfplugin::serve(provider).map_err(|error| error.to_string())
}

/// Two thirds of a CLI run go into schemas, so tests name the types that they use. A release build ignores that.
fn narrowed(mut provider: Provider) -> Provider {
    if let Some(names) = std::env::var("KEELSON_TEST_TYPES").ok().filter(|_| cfg!(debug_assertions)) {
        let is_used = |name: &str| names.split(',').any(|used| used == name);
        provider.resources.retain(|name, _| is_used(name));
        provider.data_sources.retain(|name, _| is_used(name));
        provider.lists.retain(|name, _| is_used(name));
    }
    provider
}

/// Terraform's flags have one dash, and clap would take `-helm` for `-h`.
fn with_two_dashes(argument: OsString) -> OsString {
    match argument.to_str() {
        Some(flag) if flag.len() > 2 && flag.starts_with('-') && !flag.starts_with("--") => format!("-{flag}").into(),
        _ => argument,
    }
}

fn run_by_hand() -> Result<(), String> {
    // A reader that has gone away is no reason to stop half way.
    let say = |line: &str| drop(writeln!(io::stdout(), "{line}"));
    let reach = |user| if user { Reach::User } else { Reach::Stack };
    match Arguments::parse_from(std::env::args_os().map(with_two_dashes)).command {
        Some(Command::Install { user, own_address, guard, helm, kubectl }) => {
            install::install(Options { reach: reach(user), own_address, guard, helm, kubectl }, &say)
        }
        Some(Command::Uninstall { user }) => install::uninstall(reach(user), &say),
        None => {
            say(Arguments::command().render_help().to_string().trim_end());
            Ok(())
        }
    }
}

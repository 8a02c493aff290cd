use std::io::{self, Write};
use std::process::ExitCode;

use clap::{CommandFactory, Parser, Subcommand};
use install::{Address, Reach};
use keelson::janitor;
use tfplugin::Provider;

const ABOUT: &str = "\
Keelson, a Terraform and OpenTofu provider for Kubernetes.

This program is a plugin, which Terraform or OpenTofu starts. To use it in place of hashicorp/kubernetes,
run its `install` command in a stack's directory, and then `terraform init` or `tofu init`.";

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
        /// Also write keelson.tf, which makes a plan fail if the CLI has taken hashicorp/kubernetes itself
        #[arg(long, conflicts_with = "own_address")]
        guard: bool,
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
        true => tfplugin::serve(narrowed(keelson::provider())).map_err(|error| error.to_string()),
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

fn run_by_hand() -> Result<(), String> {
    // A reader that has gone away is no reason to stop half way.
    let say = |line: &str| drop(writeln!(io::stdout(), "{line}"));
    let reach = |user| if user { Reach::User } else { Reach::Stack };
    match Arguments::parse().command {
        Some(Command::Install { user, own_address, guard }) => {
            install::install(reach(user), if own_address { Address::Own } else { Address::Hashicorp }, guard, &say)
        }
        Some(Command::Uninstall { user }) => install::uninstall(reach(user), &say),
        None => {
            say(Arguments::command().render_help().to_string().trim_end());
            Ok(())
        }
    }
}

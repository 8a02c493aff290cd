//! What `install` says when it has finished.

use super::address::{Address, OWN_ADDRESS};
use super::cli_config::CliConfig;
use super::configuration::Needs;
use super::files;
use super::mirror::{Mirror, Reach};
use super::output::{Result, Say};
use super::versions::{Offer, VERSION};

pub const NO_CONFIGURATION: &str = "this directory has no Terraform or OpenTofu configuration. \
    Run install where you run init, or add --user to install for all your stacks.";
pub const TERRAGRUNT: &str = "Terragrunt runs the CLI in a copy of this directory, where an install made here does not work. \
    Run install from a before_hook on init, plan and apply.";

/// How the CLI could still take hashicorp/kubernetes without an error.
fn gap(reach: Reach, needs: &Needs, offer: &Offer) -> Option<String> {
    let is_local = reach == Reach::Stack;
    let gap = match &offer.to_lock {
        _ if is_local && needs.is_terragrunt_unit => return Some(format!("Warning: {TERRAGRUNT}")),
        None if is_local && !needs.is_complete() => {
            "Warning: until init has run in this directory, -chdir and `providers lock` take hashicorp/kubernetes \
             itself, and a plugin cache gets a link to this directory. To prevent that, run `terraform get`, and then \
             install again."
        }
        _ if needs.is_guarded => return None,
        None if is_local && !needs.uses_provider => {
            "Warning: nothing here uses the provider yet, so it is not locked, and -chdir will take hashicorp/kubernetes \
             itself. Run install again once something does."
        }
        None => return None,
        Some(version) if !version.is_made_up() => {
            "Under this exact pin, the CLI can take hashicorp/kubernetes itself after `providers lock`, a new pin, \
             an earlier lock file, or a move to OpenTofu. `install --guard` makes the plan fail then."
        }
        Some(_) if is_local => {
            "With -chdir, or on a machine without Keelson, `init -upgrade` takes hashicorp/kubernetes itself. \
             `install --guard` makes the plan fail then, and `install --user` works with -chdir."
        }
        Some(_) => {
            "On a machine without Keelson, `init -upgrade` takes hashicorp/kubernetes itself. `install --guard` makes \
             the plan fail there."
        }
    };
    Some(gap.into())
}

pub fn say_what_is_next(
    reach: Reach,
    address: Address,
    needs: &Needs,
    offer: &Offer,
    mirror: &Mirror,
    cli_config: &CliConfig,
    say: Say<'_>,
) -> Result {
    let place = if reach == Reach::Stack { "in this stack" } else { "in all your stacks" };
    say("");
    if address == Address::Own {
        say(&format!("Keelson {VERSION} is installed {place}. Name it in required_providers:\n"));
        say(&format!("  kubernetes = {{ source = \"{OWN_ADDRESS}\" }}\n"));
    } else {
        say(&format!("Keelson {VERSION} stands in for hashicorp/kubernetes {place}."));
        if let Some(version) = offer.selected.as_ref().filter(|_| reach == Reach::Stack) {
            say(&format!(
                "The CLI will call it hashicorp/kubernetes v{version}, or another number that a module asks for."
            ));
        }
        gap(reach, needs, offer).iter().for_each(|gap| say(gap));
    }
    if reach == Reach::User {
        say("In each other stack whose lock file already names this provider, run this command once too.");
    }
    let pinned = offer.selected.as_ref().filter(|version| address == Address::Hashicorp && !version.is_made_up());
    if let (Some(version), Some(cache)) = (pinned, cli_config.plugin_cache()) {
        say(&format!(
            "\nWarning: this stack pins {version}. If you delete .terraform or change the lock file, run install before init, \
             or init puts Keelson in that version's place in the plugin cache {}, which other stacks share.\n",
            cache.display()
        ));
    }
    cli_config.advice(&files::absolute(&mirror.plugins())?, address.in_full()).iter().for_each(|advice| say(advice));
    say("Next, run `terraform init` or `tofu init`.");
    Ok(())
}

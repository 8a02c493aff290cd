//! What `install` says when it has finished.

use super::address::{Address, OWN_ADDRESS};
use super::cli_config::CliConfig;
use super::configuration::Needs;
use super::files;
use super::mirror::{Mirror, Reach};
use super::output::{Result, Say};
use super::provider::Provider;
use super::versions::{Offer, VERSION};

pub const NO_CONFIGURATION: &str = "this directory has no Terraform or OpenTofu configuration. \
    Run install where you run init, or add --user to install for all your stacks.";
pub const TERRAGRUNT: &str = "Terragrunt runs the CLI in a copy of this directory, where an install made here does not work. \
    Run install from a before_hook on init, plan and apply.";
pub const HELM_FROM_PATH: &str = "This build has no Helm of its own. Before you change a release, put helm in PATH. \
    Helm 3 renders charts as hashicorp/helm does.";

/// How the CLI could still take the original provider without an error.
fn gap(reach: Reach, provider: Provider, needs: &Needs, offer: &Offer) -> Option<String> {
    let is_local = reach == Reach::Stack;
    let gap = match &offer.to_lock {
        _ if is_local && needs.is_terragrunt_unit => return Some(format!("Warning: {TERRAGRUNT}")),
        None if is_local && !needs.is_complete() => {
            "Warning: until init has run in this directory, -chdir and `providers lock` take the original \
             PROVIDER, and a plugin cache gets a link to this directory. To prevent that, run `terraform get`, and then \
             install again."
        }
        _ if needs.is_guarded => return None,
        None if is_local && !needs.uses_provider => {
            "Warning: nothing here uses the provider yet, so it is not locked, and -chdir will take the original \
             PROVIDER. Run install again once something does."
        }
        None => return None,
        Some(version) if !version.is_made_up() => {
            "Under this exact pin, the CLI can take the original PROVIDER after `providers lock`, a new pin, \
             an earlier lock file, or a move to OpenTofu. `install --guard` makes the plan fail then."
        }
        Some(_) if is_local => {
            "With -chdir, or on a machine without Keelson, `init -upgrade` takes the original PROVIDER. \
             `install --guard` makes the plan fail then, and `install --user` works with -chdir."
        }
        Some(_) => {
            "On a machine without Keelson, `init -upgrade` takes the original PROVIDER. `install --guard` makes \
             the plan fail there."
        }
    };
    Some(gap.replace("PROVIDER", &provider.to_string()))
}

/// What has been installed for one address.
pub fn say_what_is_done(
    reach: Reach,
    address: Address,
    needs: &Needs,
    offer: &Offer,
    cli_config: &CliConfig,
    say: Say<'_>,
) {
    let (place, provider) =
        (if reach == Reach::Stack { "in this stack" } else { "in all your stacks" }, address.provider());
    say("");
    if address == Address::Own {
        say(&format!("Keelson {VERSION} is installed {place}. Name it in required_providers:\n"));
        say(&format!("  kubernetes = {{ source = \"{OWN_ADDRESS}\" }}\n"));
    } else {
        say(&format!("Keelson {VERSION} stands in for {provider} {place}."));
        if let Some(version) = offer.selected.as_ref().filter(|_| reach == Reach::Stack) {
            say(&format!("The CLI will call it {provider} v{version}, or another number that a module asks for."));
        }
        gap(reach, provider, needs, offer).iter().for_each(|gap| say(gap));
    }
    let pinned = offer.selected.as_ref().filter(|version| address != Address::Own && !version.is_made_up());
    if let (Some(version), Some(cache)) = (pinned, cli_config.plugin_cache()) {
        say(&format!(
            "\nWarning: this stack pins {version}. If you delete .terraform or change the lock file, run install before init, \
             or init puts Keelson in that version's place in the plugin cache {}, which other stacks share.\n",
            cache.display()
        ));
    }
}

/// `others` are the providers that the stack uses, and that Keelson could stand in for too.
pub fn say_what_is_next(
    reach: Reach,
    installed: &[Address],
    others: &[Provider],
    mirror: &Mirror,
    cli_config: &CliConfig,
    say: Say<'_>,
) -> Result {
    if reach == Reach::User {
        say("In each other stack whose lock file already names this provider, run this command once too.");
    }
    for provider in others {
        say(&format!(
            "This stack also uses {provider}. `install --{}` makes Keelson stand in for it.",
            provider.name()
        ));
    }
    let addresses: Vec<String> = installed.iter().flat_map(|address| address.in_full()).collect();
    let providers: Vec<Provider> = installed.iter().map(|address| address.provider()).collect();
    cli_config
        .advice(&files::absolute(&mirror.plugins())?, &addresses, &providers)
        .iter()
        .for_each(|advice| say(advice));
    say("Next, run `terraform init` or `tofu init`.");
    Ok(())
}

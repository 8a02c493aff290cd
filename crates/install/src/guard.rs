//! `install --guard`: a file of configuration that only Keelson accepts.
//!
//! With `-upgrade` the CLIs ignore the lock file, and under `-chdir` our mirror. Only the configuration is always read.

use std::path::Path;

use super::files;
use super::output::{Result, Say};
use super::provider::Provider;

const FILE: &str = "keelson.tf";
const HEADING: &str =
    "# Written by `terraform-provider-kubernetes install --guard`. It makes nothing, and only Keelson accepts it.\n";

fn written() -> Option<String> {
    files::read_text(Path::new(FILE)).ok().flatten().filter(|text| text.contains("\"keelson_guard"))
}

/// `local_name` is the stack's own for the provider.
pub fn write(provider: Provider, local_name: Option<&str>, say: Say<'_>) -> Result {
    let (path, own_name) = (Path::new(FILE), provider.name());
    if path.symlink_metadata().is_ok() && written().is_none() {
        return Err(format!("{FILE} is already there, and install did not make it. Rename it and run install again."));
    }
    if local_name.is_none() && provider.namespace() != "hashicorp" {
        say(&format!(
            "Warning: to guard {provider}, name it in this directory's required_providers, and install again."
        ));
        return Ok(());
    }
    let name = local_name.filter(|name| name.chars().all(|letter| letter.is_alphanumeric() || letter == '-'));
    let name = name.filter(|name| *name != own_name);
    let (opening, arguments) = match provider {
        Provider::Kubernetes => {
            ("resource \"kubernetes_bundle\" \"keelson_guard\"".to_owned(), "  yaml     = each.key\n")
        }
        _ => (format!("data \"{own_name}_keelson_version\" \"keelson_guard_{}\"", provider.namespace()), ""),
    };
    let text = written().unwrap_or(HEADING.to_owned());
    if text.contains(&opening) {
        return Ok(());
    }
    // The CLIs quote the first line of the block in their error.
    let (gap, choice) = (if text == HEADING { "" } else { "\n" }, name.map(|name| format!("  provider = {name}\n")));
    let block = format!(
        "{opening} {{ # needs Keelson: run its install\n{}  for_each = toset([])\n{arguments}}}\n",
        choice.unwrap_or_default()
    );
    files::replace(path, format!("{text}{gap}{block}").as_bytes(), path)?;
    say(&format!(
        "Wrote {FILE}, which makes a plan fail with any other provider than Keelson for {own_name}. Commit it."
    ));
    Ok(())
}

/// By now it is the team's file, so `uninstall` leaves it.
pub fn remind(say: Say<'_>) {
    if written().is_some() {
        say(&format!("Delete {FILE}, or the original providers will refuse this stack."));
    }
}

//! `install --guard`: a file of configuration that only Keelson accepts.
//!
//! With `-upgrade` the CLIs ignore the lock file, and under `-chdir` our mirror. Only the configuration is always read.

use std::path::Path;

use super::files;
use super::output::{Result, Say};

const FILE: &str = "keelson.tf";
/// The CLIs quote the first line of the block in their error.
const TEXT: &str = r#"# Written by `terraform-provider-kubernetes install --guard`. It makes nothing, and only Keelson accepts it.
resource "kubernetes_bundle" "keelson_guard" { # needs Keelson: run its install
  for_each = toset([])
  yaml     = each.key
}
"#;

fn is_written() -> bool {
    files::read_text(Path::new(FILE)).is_ok_and(|text| text.is_some_and(|text| text.contains("\"keelson_guard\"")))
}

/// `other_name` is the stack's own for the provider.
pub fn write(other_name: Option<&str>, say: Say<'_>) -> Result {
    let path = Path::new(FILE);
    if is_written() {
        return Ok(());
    }
    if path.symlink_metadata().is_ok() {
        return Err(format!("{FILE} is already there, and install did not make it. Rename it and run install again."));
    }
    let name = other_name.filter(|name| name.chars().all(|letter| letter.is_alphanumeric() || letter == '-'));
    let text = name.map_or(TEXT.into(), |name| TEXT.replace("  for_each", &format!("  provider = {name}\n  for_each")));
    files::replace(path, text.as_bytes(), path)?;
    say(&format!("Wrote {FILE}, which makes a plan fail with any other provider. Commit it."));
    Ok(())
}

/// By now it is the team's file, so `uninstall` leaves it.
pub fn remind(say: Say<'_>) {
    if is_written() {
        say(&format!("Delete {FILE}, or hashicorp/kubernetes will refuse this stack."));
    }
}

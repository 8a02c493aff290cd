//! Hides the copies of an original provider in a stack's `.terraform`, and brings them back.
//!
//! With an earlier lock file, as after a change of branch, the CLI would run such a copy without any `init`.

use std::fs;
use std::path::{Path, PathBuf};

use super::files::{self, cannot};
use super::mirror::{file_name, platform};
use super::output::{Result, Say};
use super::provider::Provider;

/// Each version's package for this platform, and its hiding place, which the CLIs take for another platform's.
fn places(provider: &Path) -> impl Iterator<Item = (PathBuf, PathBuf)> {
    let packages = files::list(provider).into_iter().map(|version| version.join(platform()));
    packages.map(|package| (package.clone(), package.with_extension("aside")))
}

/// The original's program has its version in its name.
fn is_keelsons(package: &Path) -> bool {
    Provider::ALL.iter().any(|provider| package.join(file_name(*provider)).exists())
}

pub fn put(provider: &Path, say: Say<'_>) -> Result {
    for (package, aside) in places(provider).filter(|(package, _)| package.exists() && !is_keelsons(package)) {
        files::remove_tree(&aside)?;
        fs::rename(&package, &aside).map_err(cannot("move", &package))?;
        say(&format!("Moved {} out of the CLI's sight; uninstall puts it back.", package.display()));
    }
    Ok(())
}

/// A place that another provider has taken stays as it is.
pub fn put_back(provider: &Path) -> Result {
    for (package, aside) in places(provider) {
        // `init` would unpack the original beside a copy of ours, and the CLI would go on running ours.
        if !package.is_symlink() && is_keelsons(&package) {
            files::remove_tree(&package)?;
        }
        if package.symlink_metadata().is_err() && aside.symlink_metadata().is_ok() {
            fs::rename(&aside, &package).map_err(cannot("move", &aside))?;
        }
    }
    Ok(())
}

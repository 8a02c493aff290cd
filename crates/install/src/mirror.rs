//! Our files: one copy of the binary, and a link to it for each address and version that it answers to.
//!
//! ```text
//! ROOT/keelson/record.json
//! ROOT/keelson/package/terraform-provider-kubernetes
//! ROOT/plugins/HOST/NAMESPACE/kubernetes/VERSION/PLATFORM -> ../../../../../keelson/package
//! ```

use std::collections::BTreeSet;
use std::env::{self, consts};
use std::fs;
use std::path::{Path, PathBuf};

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use sha2::{Digest, Sha256};

use super::address::ALL_ADDRESSES;
use super::files::{self, cannot};
use super::link::{self, is_ours};
use super::output::{Result, Say};
use super::record::Record;
use super::versions::{VERSION, Version};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Reach {
    /// The stack in the current directory.
    Stack,
    User,
}

pub const PROGRAM: &str = "terraform-provider-kubernetes";

/// As Go names it, such as `linux_amd64`.
pub fn platform() -> String {
    let system = if consts::OS == "macos" { "darwin" } else { consts::OS };
    let processor = match consts::ARCH {
        "x86_64" => "amd64",
        "aarch64" => "arm64",
        "x86" => "386",
        other => other,
    };
    format!("{system}_{processor}")
}

pub fn file_name() -> String {
    format!("{PROGRAM}{}", consts::EXE_SUFFIX)
}

/// The `h1:` checksum that the CLIs compute for a package of this one file.
pub fn package_hash(binary: &[u8]) -> String {
    format!("h1:{}", BASE64_STANDARD.encode(Sha256::digest(format!("{}  {}\n", sha256(binary), file_name()))))
}

/// In hexadecimal.
pub fn sha256(bytes: &[u8]) -> String {
    Sha256::digest(bytes).iter().map(|byte| format!("{byte:02x}")).collect()
}

pub struct Mirror {
    root: PathBuf,
}

impl Mirror {
    pub fn of(reach: Reach) -> Result<Mirror> {
        let root = match reach {
            Reach::Stack => Some("terraform.d".into()),
            Reach::User if cfg!(windows) => files::from_variable("APPDATA").map(|data| data.join("terraform.d")),
            Reach::User if cfg!(target_os = "macos") => env::home_dir().map(|home| home.join(".terraform.d")),
            // Not ~/.terraform.d: once that exists, OpenTofu stops looking for credentials in $XDG_CONFIG_HOME.
            Reach::User => files::from_variable("XDG_DATA_HOME")
                .filter(|data| data.is_absolute())
                .or_else(|| Some(env::home_dir()?.join(".local/share")))
                .map(|data| data.join("terraform")),
        };
        Ok(Mirror { root: root.ok_or("cannot find your home directory. Set HOME.")? })
    }

    pub fn plugins(&self) -> PathBuf {
        self.root.join("plugins")
    }

    pub fn record_file(&self) -> PathBuf {
        self.root.join("keelson").join("record.json")
    }

    fn package(&self) -> PathBuf {
        self.root.join("keelson").join("package")
    }

    fn link(&self, address: &str, version: &Version) -> PathBuf {
        link_in(&self.plugins(), address, version)
    }

    /// Those under which we are linked.
    pub fn versions(&self, address: &str) -> BTreeSet<Version> {
        let directories = files::list(&self.plugins().join(address));
        let versions = directories.iter().filter_map(|directory| Version::parse(directory.file_name()?.to_str()?));
        versions.filter(|version| is_ours(&self.link(address, version))).collect()
    }

    /// A tool that copies a stack may follow links, and leave a copy of the binary in place of each.
    pub fn relink_copies(&self) -> Result {
        let binary = self.package().join(file_name());
        let versions = ALL_ADDRESSES.iter().flat_map(|address| files::list(&self.plugins().join(address)));
        for link in versions.map(|version| version.join(platform())).filter(|it| !it.is_symlink() && !is_ours(it)) {
            let copy = link.join(file_name());
            if files::list(&link) == [copy.clone()] && fs::read(copy).is_ok_and(|it| fs::read(&binary).ok() == Some(it))
            {
                files::remove_tree(&link)?;
                link::make(&link, &binary)?;
            }
        }
        Ok(())
    }

    pub fn check_is_free(&self, address: &str, version: &Version) -> Result {
        let link = self.link(address, version);
        if link.symlink_metadata().is_err() || is_ours(&link) {
            return Ok(());
        }
        Err(format!(
            "this stack needs version {version}, but {} is already there, and install did not make it. \
             Move it away and run install again.",
            link.display()
        ))
    }

    pub fn place(&self, binary: &[u8], record: &mut Record, say: Say<'_>) -> Result {
        let path = self.package().join(file_name());
        self.remove_strays()?;
        let earlier = fs::read(&path).ok();
        if earlier.as_deref() == Some(binary) {
            say(&format!("{} is already this build.", path.display()));
            return Ok(());
        }
        make_directory(&self.package(), record)?;
        files::replace(&path, binary, &env::current_exe().map_err(cannot("find", Path::new(PROGRAM)))?)?;
        let replacing = if earlier.is_some() { ", replacing an earlier build" } else { "" };
        say(&format!("Copied Keelson {VERSION} to {}{replacing}.", path.display()));
        Ok(())
    }

    /// OpenTofu unpacks hashicorp/kubernetes through a link to our package, which changes its checksum.
    fn remove_strays(&self) -> Result {
        let mut strays = files::list(&self.package());
        strays.retain(|path| !path.ends_with(file_name()) && path.is_file());
        strays.iter().try_for_each(|path| files::remove(path))
    }

    /// A place that is taken stays as it is.
    pub fn offer(&self, address: &str, versions: &BTreeSet<Version>, record: &mut Record, say: Say<'_>) -> Result {
        let (binary, mut linked) = (self.package().join(file_name()), Vec::new());
        for earlier in self.versions(address).iter().map(|version| self.link(address, version)) {
            if link::is_hard(&earlier) {
                link::make(&earlier, &binary)?;
            }
        }
        for version in versions {
            let link = self.link(address, version);
            if link.symlink_metadata().is_err() {
                link.parent().map_or(Ok(()), |directory| make_directory(directory, record))?;
                link::make(&link, &binary)?;
                linked.push(version.to_string());
            } else if !is_ours(&link) {
                say(&format!("Left {} alone. A stack that pins {version} gets that, not Keelson.", link.display()));
            }
        }
        let numbers = match linked.as_slice() {
            [] => return Ok(()),
            [first, _, _, .., last] => format!("{} versions from {first} to {last}", linked.len()),
            few => few.join(", "),
        };
        say(&format!("Linked it into {} as {numbers}.", self.plugins().join(address).display()));
        Ok(())
    }

    /// Or `init` would put a link to this mirror there, and other stacks would break when this one moved.
    pub fn copy_to_cache(&self, cache: &Path, address: &str, version: &Version, binary: &[u8], say: Say<'_>) -> Result {
        let package = link_in(cache, address, version);
        if package.is_symlink() {
            files::remove(&package)?;
        }
        let path = package.join(file_name());
        if cache.is_dir() && fs::read(&path).ok().as_deref() != Some(binary) {
            fs::create_dir_all(&package).map_err(cannot("make the directory", &package))?;
            files::replace(&path, binary, &self.package().join(file_name()))?;
            say(&format!("Copied it to the plugin cache, as {}.", package.display()));
        }
        Ok(())
    }

    /// Does the part of `init` that would go through a plugin cache, which we may not know of and other stacks share.
    pub fn link_for_init(
        &self,
        providers: &Path,
        address: &str,
        version: &Version,
        record: &mut Record,
        say: Say<'_>,
    ) -> Result {
        let link = link_in(providers, address, version);
        let Some(directory) = link.parent().filter(|_| cfg!(unix)) else { return Ok(()) };
        make_directory(directory, record)?;
        if link::make_to(&link, &self.package())? {
            say(&format!("Linked it into {}.", directory.display()));
        }
        Ok(())
    }

    /// Removes the links that lead to our package from this version's place in each of the directories.
    pub fn unlink(&self, directories: &[PathBuf], address: &str, version: &Version) -> Result {
        let package = fs::canonicalize(self.package()).ok();
        let mut links = directories.iter().map(|base| link_in(base, address, version));
        links.try_for_each(|link| match link.is_symlink() && fs::canonicalize(&link).ok() == package {
            true => files::remove(&link),
            false => Ok(()),
        })
    }

    /// Also removes the links that `init` made to these in `provider_directories`, which would lead nowhere.
    pub fn withdraw(
        &self,
        address: &str,
        versions: &BTreeSet<Version>,
        provider_directories: &[PathBuf],
        record: &mut Record,
    ) -> Result {
        for version in versions {
            self.unlink(provider_directories, address, version)?;
            link::remove(&self.link(address, version))?;
        }
        remove_empty_directories(record);
        Ok(())
    }

    pub fn remove(&self, record: &mut Record, say: Say<'_>) -> Result {
        let binary = self.package().join(file_name());
        self.remove_strays()?;
        files::remove(&binary)?;
        files::remove(&self.record_file())?;
        remove_empty_directories(record);
        say(&format!("Removed {}.", binary.display()));
        Ok(())
    }
}

/// Mirrors, plugin caches and `.terraform/providers` share this layout.
fn link_in(base: &Path, address: &str, version: &Version) -> PathBuf {
    base.join(address).join(version.to_string()).join(platform())
}

fn make_directory(path: &Path, record: &mut Record) -> Result {
    let missing = path.ancestors().take_while(|ancestor| !ancestor.as_os_str().is_empty() && !ancestor.exists());
    record.directories.extend(missing.map(Path::to_owned));
    fs::create_dir_all(path).map_err(cannot("make the directory", path))
}

/// Of those that we made. One that holds anything refuses to go.
fn remove_empty_directories(record: &mut Record) {
    let deepest_first = std::mem::take(&mut record.directories).into_iter().rev();
    record.directories =
        deepest_first.filter(|directory| fs::remove_dir(directory).is_err() && directory.exists()).collect();
}

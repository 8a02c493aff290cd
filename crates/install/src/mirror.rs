//! Our files: one copy of the binary, and a link to it for each address and version that it answers to.
//!
//! ```text
//! ROOT/keelson/record.json
//! ROOT/keelson/package/terraform-provider-kubernetes
//! ROOT/keelson/package/keelson-helm, from a release archive
//! ROOT/keelson/package-helm/ and package-kubectl/, with the binary under those providers' names
//! ROOT/plugins/HOST/NAMESPACE/kubernetes/VERSION/PLATFORM -> ../../../../../keelson/package
//! ```

use std::collections::{BTreeMap, BTreeSet};
use std::env::{self, consts};
use std::fs;
use std::path::{Path, PathBuf};

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use sha2::{Digest, Sha256};

use super::address::Address;
use super::files::{self, cannot};
use super::link::{self, is_ours};
use super::output::{Result, Say};
use super::provider::Provider;
use super::record::Record;
use super::versions::{VERSION, Version};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Reach {
    /// The stack in the current directory.
    Stack,
    User,
}

pub const PROGRAM: &str = "terraform-provider-kubernetes";
pub const HELM: &str = "keelson-helm";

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

pub fn file_name(provider: Provider) -> String {
    format!("{}{}", provider.program(), consts::EXE_SUFFIX)
}

/// The Helm that a release archive has beside the provider. The name keeps it from passing for the user's own.
pub fn helm_file_name() -> String {
    format!("{HELM}{}", consts::EXE_SUFFIX)
}

/// The files that the CLI gets as the provider, by name.
#[derive(PartialEq)]
pub struct Package(BTreeMap<String, Vec<u8>>);

impl Package {
    /// This program, and the Helm beside it if there is one.
    pub fn running(provider: Provider) -> Result<Package> {
        let program = env::current_exe().and_then(fs::canonicalize);
        let program = program.map_err(cannot("find", Path::new(PROGRAM)))?;
        let mut package =
            Package([(file_name(provider), fs::read(&program).map_err(cannot("read", &program))?)].into());
        let helm = program.with_file_name(helm_file_name());
        if helm.is_file() && provider.renders_charts() {
            package.0.insert(helm_file_name(), fs::read(&helm).map_err(cannot("read", &helm))?);
        }
        Ok(package)
    }

    pub fn has_helm(&self) -> bool {
        self.0.contains_key(&helm_file_name())
    }

    /// What a directory has of our files.
    fn found_in(directory: &Path, provider: Provider) -> Package {
        let read = |name: String| fs::read(directory.join(&name)).ok().map(|bytes| (name, bytes));
        Package([file_name(provider), helm_file_name()].into_iter().filter_map(read).collect())
    }

    /// The `h1:` checksum that the CLIs compute.
    pub fn hash(&self) -> String {
        let lines: String = self.0.iter().map(|(name, bytes)| format!("{}  {name}\n", sha256(bytes))).collect();
        format!("h1:{}", BASE64_STANDARD.encode(Sha256::digest(lines)))
    }

    fn write_to(&self, directory: &Path) -> Result {
        let program = env::current_exe().map_err(cannot("find", Path::new(PROGRAM)))?;
        if !self.has_helm() {
            files::remove(&directory.join(helm_file_name()))?;
        }
        self.0.iter().try_for_each(|(name, bytes)| files::replace(&directory.join(name), bytes, &program))
    }
}

/// In hexadecimal.
pub fn sha256(bytes: &[u8]) -> String {
    Sha256::digest(bytes).iter().map(|byte| format!("{byte:02x}")).collect()
}

/// As far as it concerns one provider.
pub struct Mirror {
    root: PathBuf,
    provider: Provider,
}

impl Mirror {
    pub fn of(reach: Reach, provider: Provider) -> Result<Mirror> {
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
        Ok(Mirror { root: root.ok_or("cannot find your home directory. Set HOME.")?, provider })
    }

    pub fn plugins(&self) -> PathBuf {
        self.root.join("plugins")
    }

    pub fn record_file(&self) -> PathBuf {
        self.root.join("keelson").join("record.json")
    }

    fn package(&self) -> PathBuf {
        self.root.join("keelson").join(link::package_name(self.provider.name()))
    }

    pub fn has_package(&self) -> bool {
        self.package().join(file_name(self.provider)).exists()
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
        let binary = self.package().join(file_name(self.provider));
        let versions = Address::sharing_program(self.provider)
            .into_iter()
            .flat_map(|address| files::list(&self.plugins().join(address)));
        for link in versions.map(|version| version.join(platform())).filter(|it| !it.is_symlink() && !is_ours(it)) {
            let copy = Package::found_in(&link, self.provider);
            if !copy.0.is_empty()
                && files::list(&link).len() == copy.0.len()
                && copy == Package::found_in(&self.package(), self.provider)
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

    pub fn place(&self, package: &Package, record: &mut Record, say: Say<'_>) -> Result {
        let path = self.package().join(file_name(self.provider));
        self.remove_strays()?;
        let earlier = Package::found_in(&self.package(), self.provider);
        if earlier == *package {
            say(&format!("{} is already this build.", path.display()));
            return Ok(());
        }
        make_directory(&self.package(), record)?;
        package.write_to(&self.package())?;
        let replacing = if !earlier.0.is_empty() { ", replacing an earlier build" } else { "" };
        say(&format!("Copied Keelson {VERSION} to {}{replacing}.", path.display()));
        Ok(())
    }

    /// OpenTofu unpacks the original provider through a link to our package, which changes its checksum.
    fn remove_strays(&self) -> Result {
        let mut strays = files::list(&self.package());
        strays.retain(|path| {
            !path.ends_with(file_name(self.provider)) && !path.ends_with(helm_file_name()) && path.is_file()
        });
        strays.iter().try_for_each(|path| files::remove(path))
    }

    /// A place that is taken stays as it is.
    pub fn offer(&self, address: &str, versions: &BTreeSet<Version>, record: &mut Record, say: Say<'_>) -> Result {
        let (binary, mut linked) = (self.package().join(file_name(self.provider)), Vec::new());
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
    pub fn copy_to_cache(
        &self,
        cache: &Path,
        address: &str,
        version: &Version,
        ours: &Package,
        say: Say<'_>,
    ) -> Result {
        let package = link_in(cache, address, version);
        if package.is_symlink() {
            files::remove(&package)?;
        }
        if cache.is_dir() && Package::found_in(&package, self.provider) != *ours {
            fs::create_dir_all(&package).map_err(cannot("make the directory", &package))?;
            ours.write_to(&package)?;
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

    pub fn remove(&self, say: Say<'_>) -> Result {
        let binary = self.package().join(file_name(self.provider));
        self.remove_strays()?;
        files::remove(&binary)?;
        files::remove(&self.package().join(helm_file_name()))?;
        say(&format!("Removed {}.", binary.display()));
        Ok(())
    }

    pub fn remove_record(&self, record: &mut Record) -> Result {
        files::remove(&self.record_file())?;
        remove_empty_directories(record);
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

//! The CLIs and the providers that a stack can run.

use std::env;
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use tempfile::TempDir;

use crate::{janitor, tools};

const PROVIDER_NAME: &str = "terraform-provider-kubernetes";

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Cli {
    Terraform,
    OldestTerraform,
    OpenTofu,
}

impl Cli {
    pub fn program(self) -> PathBuf {
        match self {
            Self::Terraform => tools::TERRAFORM.program(),
            Self::OldestTerraform => tools::OLDEST_TERRAFORM.program(),
            Self::OpenTofu => tools::OPENTOFU.program(),
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Provider {
    Keelson,
    /// hashicorp/kubernetes 3.1.0.
    Hashicorp,
    Hashicorp2_38,
    Hashicorp2_25,
}

impl Provider {
    /// The provider's binary, which is alone in its directory.
    pub fn program(self) -> PathBuf {
        static KEELSON: LazyLock<TempDir> = LazyLock::new(snapshot_keelson);
        match self {
            Self::Keelson => KEELSON.path().join(PROVIDER_NAME),
            Self::Hashicorp => tools::HASHICORP.program(),
            Self::Hashicorp2_38 => tools::HASHICORP_2_38.program(),
            Self::Hashicorp2_25 => tools::HASHICORP_2_25.program(),
        }
    }
}

/// A directory in which Keelson has the file name of another provider's program.
pub(super) fn keelson_in_place_of(package: &tools::Package) -> PathBuf {
    static LINKS: LazyLock<TempDir> = LazyLock::new(|| janitor::temp_dir("stand-ins"));
    let name = package.program().file_name().expect("a program has a name").to_owned();
    let directory = LINKS.path().join(&name);
    fs::create_dir_all(&directory).expect("cannot make the stand-in's directory");
    // Another test may have made it.
    _ = fs::hard_link(Provider::Keelson.program(), directory.join(name));
    directory
}

/// A CLI configuration that loads the provider in `directory` as `hashicorp/kubernetes`, with no `init`.
pub fn dev_overrides(directory: &Path) -> String {
    format!("provider_installation {{\n  dev_overrides {{\n    \"hashicorp/kubernetes\" = {directory:?}\n  }}\n}}\n")
}

/// Keeps the binary as it is now, so that a rebuild cannot change it under a running test.
fn snapshot_keelson() -> TempDir {
    let built = env::var_os("KEELSON_PROVIDER").map_or_else(built_beside_us, PathBuf::from);
    let directory = janitor::temp_dir("provider");
    let snapshot = directory.path().join(PROVIDER_NAME);
    let kept = fs::canonicalize(&built)
        .and_then(|built| fs::hard_link(&built, &snapshot).or_else(|_| fs::copy(&built, &snapshot).map(drop)));
    if let Err(error) = kept {
        panic!("no provider at {}: {error}. Run `cargo build`, or set KEELSON_PROVIDER.", built.display());
    }
    directory
}

/// Programs are in `target/<profile>`, and tests in `deps` below it.
fn built_beside_us() -> PathBuf {
    let mut directory = env::current_exe().expect("cannot find our own executable");
    directory.pop();
    if directory.ends_with("deps") {
        directory.pop();
    }
    directory.join(PROVIDER_NAME)
}

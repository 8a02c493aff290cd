use std::collections::BTreeMap;
use std::fs;
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};

use testbed::{Cli, Provider, Run, Stack};

pub const LOCK: &str = ".terraform.lock.hcl";
pub const HOSTS: [&str; 2] = ["registry.terraform.io", "registry.opentofu.org"];

/// Only Keelson has this field, so a plan that passes was made by it.
pub const NEEDS_KEELSON: &str = r#"
resource "kubernetes_pod_v1" "proof" {
  metadata { name = "proof" }
  spec {
    host_users = false
    container {
      name  = "main"
      image = "main"
    }
  }
}
"#;

pub fn requires(constraint: &str) -> String {
    let entry = format!("kubernetes = {{ source = \"hashicorp/kubernetes\", version = \"{constraint}\" }}");
    format!("terraform {{\n  required_providers {{\n    {entry}\n  }}\n}}\n")
}

pub fn stack(hcl: impl AsRef<str>) -> Stack {
    let stack = Stack::new(hcl);
    stack.with_nothing_installed();
    stack
}

pub fn keelson(stack: &Stack, arguments: &[&str]) -> Run {
    stack.run_program(Provider::Keelson.program(), arguments)
}

#[track_caller]
pub fn init(stack: &Stack) -> Run {
    stack.run(&["init"]).succeeded()
}

pub fn lock(stack: &Stack) -> String {
    fs::read_to_string(stack.directory().join(LOCK)).unwrap()
}

/// Calls a module that `init` must fetch, as it would one from a registry.
pub fn third_party_module(stack: &Stack, name: &str, hcl: &str) -> String {
    stack.file(&format!("../{name}/main.tf"), hcl);
    format!("module \"{name}\" {{\n  source = {:?}\n}}\n", stack.directory().with_file_name(name))
}

/// Everything below a directory, with each file's size.
pub fn tree(directory: &Path) -> BTreeMap<PathBuf, u64> {
    let mut found = BTreeMap::new();
    for entry in fs::read_dir(directory).unwrap().map(Result::unwrap) {
        let metadata = entry.metadata().unwrap();
        found.insert(entry.path(), if metadata.is_file() { metadata.len() } else { 0 });
        if metadata.is_dir() {
            found.extend(tree(&entry.path()));
        }
    }
    found
}

/// A lock file as a registry's provider leaves it.
pub fn registry_lock(host: &str, version: &str) -> String {
    format!(
        "# This file is maintained automatically.\n\nprovider \"{host}/hashicorp/kubernetes\" {{\n  version = \"{version}\"\n  \
         hashes = [\n    \"h1:{}=\",\n    \"zh:{}\",\n  ]\n}}\n",
        "A".repeat(43),
        "0".repeat(64)
    )
}

/// Runs `init` as if a registry served hashicorp/kubernetes 2.38.0.
pub fn init_with_hashicorp(stack: &Stack) {
    init(with_registry(stack));
    stack.with_nothing_installed();
}

/// A mirror that holds hashicorp/kubernetes 2.38.0.
pub fn registry(stack: &Stack) -> PathBuf {
    let mirror = stack.directory().with_file_name("registry");
    for host in HOSTS {
        let version = mirror.join(host).join("hashicorp/kubernetes/2.38.0");
        if !version.exists() {
            fs::create_dir_all(&version).unwrap();
            symlink(Provider::Hashicorp2_38.program().parent().unwrap(), version.join("linux_amd64")).unwrap();
        }
    }
    mirror
}

pub fn with_registry(stack: &Stack) -> &Stack {
    let mirror = registry(stack);
    stack.file("../registry.tfrc", format!("provider_installation {{\n filesystem_mirror {{ path = {mirror:?} }}\n}}"));
    stack.env("TF_CLI_CONFIG_FILE", mirror.with_extension("tfrc"))
}

pub fn from_above(stack: &Stack, cli: Cli, arguments: &str) -> Run {
    let script = format!(r#"cd .. && "$0" "-chdir=$OLDPWD" {arguments} -no-color"#);
    stack.run_program("sh", &["-c", &script, &cli.program().to_string_lossy()])
}

/// The same program with another checksum.
pub fn another_build(stack: &Stack) -> String {
    let script = r#"cp "$0" ../newer && echo >> ../newer"#;
    stack.run_program("sh", &["-c", script, &Provider::Keelson.program().to_string_lossy()]).succeeded();
    stack.directory().with_file_name("newer").to_string_lossy().into()
}

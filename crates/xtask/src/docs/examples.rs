//! A page's example: the real files in `examples/`, or else one that follows from the type's table.

use std::fs;
use std::path::PathBuf;

use keelson::catalog::{self, Scope};

use super::section::Section;
use crate::cargo;
use crate::result::Result;

pub fn directory(below: &str) -> PathBuf {
    cargo::workspace_root().join("examples").join(below)
}

/// The files in a directory below `examples/`, sorted.
pub fn files(below: &str) -> Vec<PathBuf> {
    let entries = fs::read_dir(directory(below)).into_iter().flatten().flatten();
    let mut paths: Vec<_> = entries.map(|entry| entry.path()).filter(|path| path.is_file()).collect();
    paths.sort();
    paths
}

/// The text of the configuration and query files among them.
pub fn real(below: &str) -> Result<Vec<String>> {
    let is_hcl = |path: &&PathBuf| path.extension().is_some_and(|ending| ending == "tf" || ending == "hcl");
    files(below).iter().filter(is_hcl).map(|path| Ok(fs::read_to_string(path)?.replace("\r\n", "\n"))).collect()
}

/// `None` for a type that needs a real one.
pub fn generated(section: Section, name: &str, successor: Option<&str>) -> Option<String> {
    let kind = || catalog::named(name).map(|table| table.kind);
    match section {
        Section::Resource => Some(format!("moved {{\n  from = {name}.example\n  to   = {}.example\n}}\n", successor?)),
        Section::DataSource => {
            let metadata = match kind()?.scope {
                Scope::Namespace => "name      = \"example\"\n    namespace = \"default\"",
                Scope::Cluster => "name = \"example\"",
            };
            let name = successor.unwrap_or(name);
            Some(format!("data \"{name}\" \"example\" {{\n  metadata {{\n    {metadata}\n  }}\n}}\n"))
        }
        Section::List => {
            kind()?;
            Some(format!("list \"{}\" \"all\" {{\n  provider = kubernetes\n}}\n", successor.unwrap_or(name)))
        }
        Section::Ephemeral | Section::Action | Section::Function => None,
    }
}

//! `cargo xtask docs`: the reference pages, from the provider's schema, its tables and `examples/`.
//!
//! `rows` turns fields into rows, `shared` finds the blocks that recur, `tables` writes rows as Markdown, and `pages`
//! puts a page together.

mod examples;
mod openapi;
mod pages;
mod rows;
mod shared;
mod tables;
#[cfg(test)]
mod tests;

use std::collections::BTreeMap;
use std::fs;
use std::path::Path;

use testbed::{Cluster, Kubernetes};

use self::openapi::OpenApi;
use crate::{Result, cargo};

/// Text by path below `docs/`.
type Pages = BTreeMap<String, String>;

#[derive(clap::Args)]
pub struct Arguments {
    /// Change nothing, and fail if a page is stale
    #[arg(long)]
    check: bool,
}

/// A sort of thing that a provider offers.
#[derive(Clone, Copy, PartialEq)]
enum Section {
    Resource,
    DataSource,
    Ephemeral,
    List,
    Action,
    Function,
}

impl Section {
    const ALL: [Section; 6] =
        [Self::Resource, Self::DataSource, Self::Ephemeral, Self::List, Self::Action, Self::Function];

    /// In `docs/` and in `examples/`. All that the former holds is generated.
    fn directory(self) -> &'static str {
        match self {
            Self::Resource => "resources",
            Self::DataSource => "data-sources",
            Self::Ephemeral => "ephemeral-resources",
            Self::List => "list-resources",
            Self::Action => "actions",
            Self::Function => "functions",
        }
    }

    fn title(self) -> &'static str {
        match self {
            Self::Resource => "Resource",
            Self::DataSource => "Data source",
            Self::Ephemeral => "Ephemeral resource",
            Self::List => "List resource",
            Self::Action => "Action",
            Self::Function => "Function",
        }
    }

    fn names(self, provider: &tfplugin::Provider) -> Vec<&'static str> {
        match self {
            Self::Resource => provider.resources.keys().copied().collect(),
            Self::DataSource => provider.data_sources.keys().copied().collect(),
            Self::Ephemeral => provider.ephemeral_resources.keys().copied().collect(),
            Self::List => provider.lists.keys().copied().collect(),
            Self::Action => provider.actions.keys().copied().collect(),
            Self::Function => provider.functions.keys().copied().collect(),
        }
    }

    fn page(self, name: &str) -> String {
        format!("{}/{}.md", self.directory(), name.trim_start_matches("kubernetes_"))
    }
}

pub fn run(arguments: Arguments) -> Result {
    let docs = cargo::workspace_root().join("docs");
    let pages = generate()?;
    if arguments.check {
        return check(&docs, &pages);
    }
    let stale = stale(&docs, &pages);
    for name in &stale {
        let path = docs.join(name);
        match pages.get(name) {
            Some(text) => fs::create_dir_all(path.with_file_name("")).and_then(|()| fs::write(&path, text))?,
            None => fs::remove_file(&path)?,
        }
    }
    println!("{} pages; {} written or removed.", pages.len(), stale.len());
    Ok(())
}

fn generate() -> Result<Pages> {
    pages::all(&keelson::provider(), &OpenApi::fetch(&Cluster::start(Kubernetes::Current)))
}

fn check(docs: &Path, pages: &Pages) -> Result {
    match stale(docs, pages).as_slice() {
        [] => Ok(()),
        stale => Err(format!("run `cargo xtask docs`, because these are stale: {}", stale.join(", ")).into()),
    }
}

/// The pages that are missing, different or left over.
fn stale(docs: &Path, pages: &Pages) -> Vec<String> {
    let is_current = |name: &str| {
        fs::read_to_string(docs.join(name)).is_ok_and(|text| pages.get(name) == Some(&text.replace("\r\n", "\n")))
    };
    let on_disk = Section::ALL.into_iter().flat_map(|section| {
        let entries = fs::read_dir(docs.join(section.directory())).into_iter().flatten().flatten();
        entries.map(move |entry| format!("{}/{}", section.directory(), entry.file_name().display()))
    });
    let left_over = on_disk.filter(|name| name.ends_with(".md") && !pages.contains_key(name));
    pages.keys().filter(|name| !is_current(name)).cloned().chain(left_over).collect()
}

//! `cargo xtask docs`: the reference pages, from the provider's schema, its tables and `examples/`.
//!
//! `rows` turns fields into rows, `shared` finds the blocks that recur, `tables` writes rows as Markdown, and `pages`
//! puts a page together. `guides` puts the examples, and the real output that `outputs` gets for them, into the written pages.

mod examples;
mod guides;
mod openapi;
mod outputs;
mod pages;
mod rows;
mod section;
mod shared;
mod tables;
#[cfg(test)]
mod tests;

use std::fs;
use std::path::{Path, PathBuf};

use testbed::{Cluster, Kubernetes};

use self::openapi::OpenApi;
use self::section::{Pages, Section};
use crate::cargo;
use crate::result::Result;

#[derive(clap::Args)]
pub struct Arguments {
    /// Change nothing, and fail if a page is stale
    #[arg(long)]
    check: bool,
}

pub fn run(arguments: Arguments) -> Result {
    if std::env::var_os("KEELSON_PROVIDER").is_none() {
        cargo::run(&["build", "--package", "keelson"])?;
    }
    let docs = cargo::workspace_root().join("docs");
    let pages = generate()?;
    let guides = guides::stale(&outputs::generate()?)?;
    if arguments.check {
        return check(&docs, &pages).and(check_guides(&guides));
    }
    guides.iter().try_for_each(|(path, text)| fs::write(path, text))?;
    let stale = stale(&docs, &pages);
    for name in &stale {
        let path = docs.join(name);
        match pages.get(name) {
            Some(text) => fs::create_dir_all(path.with_file_name("")).and_then(|()| fs::write(&path, text))?,
            None => fs::remove_file(&path)?,
        }
    }
    println!("{} pages were written or removed.", stale.len() + guides.len());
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

fn check_guides(stale: &[(PathBuf, String)]) -> Result {
    let Some((path, wanted)) = stale.first() else { return Ok(()) };
    let present = fs::read_to_string(path)?;
    let line = wanted.lines().zip(present.lines()).find(|(wanted, present)| wanted != present).unwrap_or_default();
    Err(format!("run `cargo xtask docs`, because {} has {:?} for {:?}", path.display(), line.1, line.0).into())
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

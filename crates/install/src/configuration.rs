//! Finds the version constraints that a stack and its modules put on a provider.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::{Path, PathBuf};

use hcl_edit::expr::{Expression, ObjectKey};
use hcl_edit::structure::{Body, Structure};
use serde_json::{Value as Json, json};

use super::address::{Address, OWN_ADDRESS};
use super::files;
use super::output::Result;
use super::provider::Provider;
use super::versions::Constraint;

const TEST_ENDINGS: [&str; 4] = [".tftest.hcl", ".tftest.json", ".tofutest.hcl", ".tofutest.json"];

#[derive(Default)]
pub struct Needs {
    pub requirements: Vec<Requirement>,
    /// A sentence for each file that could not be understood.
    pub unreadable: Vec<String>,
    /// A lock entry for a provider that nothing needs would fail a read-only `init`.
    pub uses_provider: bool,
    /// The configuration has something that only Keelson accepts, of the two that the manual offers for this.
    pub is_guarded: bool,
    /// What the stack itself calls the provider, if its `required_providers` has it.
    pub local_name: Option<String>,
    pub has_files: bool,
    /// Terragrunt will copy this directory, perhaps over a module, and run the CLI there.
    pub is_terragrunt_unit: bool,
    lacks_modules: bool,
}

pub struct Requirement {
    pub constraint: Constraint,
    pub file: PathBuf,
}

impl Needs {
    /// Whether there can be no constraints but those found.
    pub fn is_complete(&self) -> bool {
        self.has_files && self.unreadable.is_empty() && !self.lacks_modules
    }
}

pub fn read(root: &Path, provider: Provider) -> Needs {
    let mut search =
        Search { provider, needs: Needs::default(), downloaded: downloaded_modules(root), seen: BTreeSet::new() };
    let has_files = search.module(root, "");
    search.tests(root);
    // The copy has that file too.
    let is_copy = files::from_variable("TG_CTX_COMMAND").is_some()
        || files::absolute(&root.join(".")).is_ok_and(|path| path.iter().any(|part| part == ".terragrunt-cache"));
    Needs { has_files, is_terragrunt_unit: root.join("terragrunt.hcl").is_file() && !is_copy, ..search.needs }
}

/// Where `init` keeps modules and providers.
pub fn data_directory() -> PathBuf {
    files::from_variable("TF_DATA_DIR").unwrap_or(".terraform".into())
}

/// Directories by the dotted path of the module call.
fn downloaded_modules(root: &Path) -> BTreeMap<String, PathBuf> {
    let manifest = fs::read(root.join(data_directory()).join("modules/modules.json")).unwrap_or_default();
    let manifest: Json = serde_json::from_slice(&manifest).unwrap_or_default();
    let modules = manifest["Modules"].as_array().into_iter().flatten();
    modules.filter_map(|module| Some((module["Key"].as_str()?.into(), root.join(module["Dir"].as_str()?)))).collect()
}

struct Search {
    provider: Provider,
    needs: Needs,
    downloaded: BTreeMap<String, PathBuf>,
    seen: BTreeSet<PathBuf>,
}

impl Search {
    /// Says whether the directory holds any configuration.
    fn module(&mut self, directory: &Path, key_prefix: &str) -> bool {
        let provider = self.provider;
        let (own_name, is_provider) = (provider.name(), |source: &str| is_source_of(provider, source));
        let mut paths = files::list(directory);
        paths.retain(|path| stem(path).is_some() && path.is_file());
        // Override files come last, and replace what others have said under the same name.
        paths.sort_by_key(|path| stem(path).is_some_and(|stem| stem == "override" || stem.ends_with("_override")));
        if paths.is_empty() || !self.seen.insert(fs::canonicalize(directory).unwrap_or_default()) {
            return !paths.is_empty();
        }

        let mut parsed = Vec::new();
        for path in &paths {
            match parse(path) {
                Ok(json) => parsed.push((path, json)),
                Err(problem) => self.needs.unreadable.push(problem),
            }
        }
        let (mut required, mut in_provider_blocks, mut calls) = (BTreeMap::new(), Vec::new(), BTreeMap::new());
        for (path, json) in &parsed {
            for (name, entry) in inside(json, &["terraform", "required_providers"]) {
                // OpenTofu reads the one in place of the other, and each CLI has a lock entry of its own.
                if let Some((twin, other)) = required.insert(name, (*path, entry))
                    && stem(twin) == stem(path)
                    && other != entry
                    && is_provider(entry["source"].as_str().unwrap_or(name))
                {
                    let [twin, path] = [twin, path].map(|it| it.display());
                    self.needs.unreadable.push(format!("{path} disagrees with {twin} about the provider."));
                    required.remove(name);
                }
            }
            for (name, block) in inside(json, &["provider"]) {
                in_provider_blocks.extend(texts(block, "version").map(|version| (name, *path, version)));
            }
            for (name, block) in inside(json, &["module"]) {
                calls.extend(members(block).into_iter().filter(|(key, _)| *key == "source").map(|(_, it)| (name, it)));
            }
        }

        let has_types = |json: &Json| {
            ["provider", "resource", "data", "ephemeral", "action"].iter().any(|block| {
                inside(json, &[block]).into_iter().any(|(name, _)| name.split('_').next() == Some(own_name))
            })
        };
        let is_required =
            |(name, (_, entry)): (&&str, &(_, &Json))| is_provider(entry["source"].as_str().unwrap_or(name));
        self.needs.uses_provider |= required.iter().any(is_required)
            || is_provider(own_name)
                && !required.contains_key(own_name)
                && parsed.iter().any(|(_, json)| has_types(json));

        if key_prefix.is_empty() {
            let is_keelson = |source: &str| {
                is_provider(source) || provider == Provider::Kubernetes && source.eq_ignore_ascii_case(OWN_ADDRESS)
            };
            let named =
                required.iter().filter(|(name, (_, entry))| is_keelson(entry["source"].as_str().unwrap_or(name)));
            self.needs.local_name = named.min_by_key(|(name, _)| **name != own_name).map(|(name, _)| name.to_string());
        }

        let guard = format!("{own_name}_keelson_version");
        self.needs.is_guarded |= parsed.iter().any(|(_, json)| {
            provider == Provider::Kubernetes && !inside(json, &["resource", "kubernetes_bundle"]).is_empty()
                || !inside(json, &["data", &guard]).is_empty()
                || inside(json, &["provider", own_name]).iter().any(|(name, _)| *name == "dry_run")
        });

        let declared = required
            .iter()
            .filter_map(|(name, (path, entry))| Some((*name, *path, entry.as_str().or(entry["version"].as_str())?)));
        for (name, path, version) in declared.chain(in_provider_blocks) {
            let source = required.get(name).and_then(|(_, entry)| entry["source"].as_str());
            if is_provider(source.unwrap_or(name)) {
                self.require(path, version);
            }
        }
        for (name, source) in calls {
            self.call(directory, source, &format!("{key_prefix}{name}"));
        }
        true
    }

    fn call(&mut self, directory: &Path, source: &Json, key: &str) {
        let called = match source.as_str().filter(|source| source.starts_with("./") || source.starts_with("../")) {
            Some(local) => Some(directory.join(local.trim_start_matches("./"))),
            None => self.downloaded.get(key).cloned(),
        };
        if !called.is_some_and(|called| self.module(&called, &format!("{key}."))) {
            self.needs.lacks_modules = true;
        }
    }

    /// `init` also holds the provider to the constraints of the modules that tests run.
    fn tests(&mut self, root: &Path) {
        for (directory, key_prefix) in [(root.to_owned(), "test"), (root.join("tests"), "test.tests")] {
            for path in files::list(&directory) {
                let Some(file) = without_ending(&path, TEST_ENDINGS) else { continue };
                let json = parse(&path).unwrap_or_default();
                for (name, run) in inside(&json, &["run"]) {
                    for (_, source) in inside(run, &["module"]).into_iter().filter(|(key, _)| *key == "source") {
                        self.call(root, source, &format!("{key_prefix}.{file}.{name}"));
                    }
                }
            }
        }
    }

    fn require(&mut self, file: &Path, text: &str) {
        match Constraint::parse(text) {
            Some(constraint) => self.needs.requirements.push(Requirement { constraint, file: file.to_owned() }),
            None => self.needs.unreadable.push(format!("{text:?} in {} is not a version constraint.", file.display())),
        }
    }
}

/// A name alone is one of HashiCorp's.
fn is_source_of(provider: Provider, source: &str) -> bool {
    let source = source.to_lowercase();
    let mut spellings = Address::Of(provider).in_full().into_iter().chain([provider.to_string()]);
    spellings.any(|spelling| spelling == source || spelling == format!("hashicorp/{source}"))
}

/// The name of a configuration file, without its ending.
fn stem(path: &Path) -> Option<&str> {
    without_ending(path, [".tf", ".tf.json", ".tofu", ".tofu.json"])
}

/// The CLIs skip hidden files.
fn without_ending<'a>(path: &'a Path, endings: [&str; 4]) -> Option<&'a str> {
    let name = path.file_name()?.to_str().filter(|name| !name.starts_with('.'))?;
    endings.iter().find_map(|ending| name.strip_suffix(ending))
}

/// A file in either syntax, as the JSON syntax would have it.
fn parse(path: &Path) -> Result<Json> {
    let text = files::read_text(path)?.unwrap_or_default();
    if path.extension().is_some_and(|extension| extension == "json") {
        serde_json::from_str(text.trim_start_matches(files::BYTE_ORDER_MARK))
            .map_err(|error| format!("cannot read {}: {error}.", path.display()))
    } else {
        files::parse_hcl(path, &text).map(|body| body_as_json(&body))
    }
}

fn body_as_json(body: &Body) -> Json {
    let member = |structure: &Structure| match structure {
        Structure::Attribute(attribute) => json!({attribute.key.as_str(): expression_as_json(&attribute.value)}),
        Structure::Block(block) => {
            let labels = block.labels.iter().rev();
            let labelled = labels.fold(body_as_json(&block.body), |inner, label| json!({label.as_str(): inner}));
            json!({block.ident.as_str(): labelled})
        }
    };
    body.iter().map(member).collect()
}

/// Only strings and objects of them matter here.
fn expression_as_json(expression: &Expression) -> Json {
    let Some(object) = expression.as_object() else { return expression.as_str().into() };
    let members = object.iter().filter_map(|(key, value)| {
        let name = match key {
            ObjectKey::Ident(name) => name.as_str(),
            ObjectKey::Expression(name) => name.as_str()?,
        };
        Some((name, expression_as_json(value.expr())))
    });
    members.collect()
}

/// The JSON syntax lets a list of objects stand for one, at every level of a block.
fn members(json: &Json) -> Vec<(&str, &Json)> {
    match json {
        Json::Array(items) => items.iter().flat_map(members).collect(),
        Json::Object(object) => object.iter().map(|(name, member)| (name.as_str(), member)).collect(),
        _ => Vec::new(),
    }
}

fn inside<'a>(json: &'a Json, blocks: &[&str]) -> Vec<(&'a str, &'a Json)> {
    blocks.iter().fold(members(json), |outer, block| {
        outer.into_iter().filter(|(name, _)| name == block).flat_map(|(_, inner)| members(inner)).collect()
    })
}

fn texts<'a>(block: &'a Json, attribute: &'a str) -> impl Iterator<Item = &'a str> {
    members(block).into_iter().filter(move |(name, _)| *name == attribute).filter_map(|(_, value)| value.as_str())
}

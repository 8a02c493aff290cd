//! The data sources that read files: `kubectl_file_documents`, `kubectl_path_documents`, `kubectl_filename_list` and
//! `kubectl_kustomize_documents`.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Component, PathBuf};

use async_trait::async_trait;
use install::sha256;
use tfplugin::schema::{Attribute, Block, Schema};
use tfplugin::{Call, Diagnostic, Reader, Result, Type, Value};

use super::template;
use crate::data::kustomization;
use crate::object::Address;
use crate::resources::kubectl::body::self_link;
use crate::resources::stand_in::{flag, text};
use crate::yaml;

#[derive(Clone, Copy)]
pub enum Documents {
    InText,
    InFiles,
    Names,
    OfKustomization,
}

/// Each document's text, and its object. Any line that starts with `---` separates two, unless it is the first.
fn split(text: &str, label: &str) -> Result<Vec<(String, crate::Json)>> {
    let (mut documents, mut line) = (Vec::new(), 0);
    for (index, part) in text.split("\n---").enumerate() {
        let (rest_of_separator, part) =
            if index == 0 { ("", part) } else { part.split_once('\n').unwrap_or((part, "")) };
        line += usize::from(index > 0);
        // The original parses the trimmed text, so a block scalar at its end loses its last newline.
        let parsed = yaml::first_document(part.trim_end()).map_err(|error| {
            let detail = format!("At line {}: {}.", line + error.line, error.problem);
            Diagnostic::error(format!("{label} is not valid YAML")).detail(detail)
        })?;
        line += part.lines().count() + rest_of_separator.matches('\n').count();
        documents.extend(parsed.map(|object| (part.trim().to_owned(), object)));
    }
    Ok(documents)
}

/// Sets `documents` and `manifests`.
fn store(documents: Vec<(String, crate::Json)>, result: &mut Value) -> Result<()> {
    let mut manifests = BTreeMap::new();
    for (number, (_, object)) in (1..).zip(&documents) {
        let address = Address::of(object);
        if address.kind.is_empty() {
            return Err(Diagnostic::error(format!("Document {number} has no kind"))
                .detail("Each document must be a Kubernetes object. Give it a kind, or take it out."));
        }
        if manifests.insert(self_link(&address), yaml::to_string(object).into()).is_some() {
            return Err(Diagnostic::error(format!("Two documents describe {address}")).detail("Keep one of them."));
        }
    }
    result.set("manifests", Value::Map(manifests));
    result.set("documents", Vec::from_iter(documents.into_iter().map(|(text, _)| text.into())));
    Ok(())
}

/// As Go's `filepath.Glob` finds them: `**` is `*`, and a path that a wildcard has matched is cleaned.
fn matches(pattern: &str) -> Result<Vec<String>> {
    if !pattern.contains(['*', '?', '[']) {
        return Ok(Vec::from_iter(fs::symlink_metadata(pattern).is_ok().then(|| pattern.to_owned())));
    }
    let mut simple = pattern.replace("[^", "[!");
    while simple.contains("**") {
        simple = simple.replace("**", "*");
    }
    let found = glob::glob(&simple).map_err(|error| Diagnostic::error("Invalid pattern").detail(error.msg))?;
    let cleaned = |path: PathBuf| {
        let mut clean = PathBuf::new();
        for part in path.components().filter(|part| *part != Component::CurDir) {
            if part != Component::ParentDir || clean.file_name().is_none() || !clean.pop() {
                clean.push(part);
            }
        }
        clean.to_string_lossy().into_owned()
    };
    let mut paths: Vec<String> = found.flatten().map(cleaned).collect();
    paths.sort();
    Ok(paths)
}

fn read_files(config: &Value) -> Result<Vec<(String, crate::Json)>> {
    let variables = ["vars", "sensitive_vars"].into_iter().filter_map(|name| config.get(name).as_map()).flatten();
    let variables = variables.map(|(name, value)| (name.as_str(), value.as_str().unwrap_or_default())).collect();
    let mut documents = Vec::new();
    for path in matches(config.get("pattern").as_str().unwrap_or_default())? {
        let unusable = |why: String| Diagnostic::error(format!("{path} cannot be read")).detail(why);
        let mut text = fs::read_to_string(&path).map_err(|error| unusable(format!("{error}.")))?;
        if config.get("disable_template").as_bool() != Some(true) {
            text = template::render(&text, &variables).map_err(|why| {
                unusable(format!(
                    "{why}\n\nThe file is read as a template. If it is none, set disable_template = true."
                ))
            })?;
        }
        documents.extend(split(&text, &path)?);
    }
    Ok(documents)
}

async fn build(config: &Value) -> Result<Vec<Value>> {
    let mut flags = Vec::new();
    if config.get("load_restrictor").as_str() == Some("none") {
        flags.push("--load-restrictor=LoadRestrictionsNone");
    }
    let built = kustomization::build(config.get("target").as_str().unwrap_or_default(), &flags).await?;
    let documents = split(&built, "The kustomization")?.into_iter();
    Ok(documents.map(|(text, _)| format!("{text}\n").into()).collect())
}

#[async_trait]
impl Reader for Documents {
    fn schema(&self) -> Schema {
        let required = |name| Attribute::required(name, Type::String);
        let list = |name| Attribute::computed(name, Type::list(Type::String));
        let manifests = Attribute::computed("manifests", Type::map(Type::String));
        let variables = |name| Attribute::optional(name, Type::map(Type::String));
        let mut attributes = match self {
            Documents::InText => vec![required("content"), list("documents"), manifests],
            Documents::Names => vec![required("pattern"), list("matches"), list("basenames")],
            Documents::InFiles => vec![
                required("pattern"),
                list("documents"),
                manifests,
                Attribute::optional_computed("disable_template", Type::Bool),
                variables("vars"),
                variables("sensitive_vars").sensitive(),
            ],
            Documents::OfKustomization => {
                vec![required("target"), list("documents"), text("load_restrictor"), flag("add_managed_by_label")]
            }
        };
        attributes.push(Attribute::optional_computed("id", Type::String));
        Block::new(attributes).into()
    }

    fn validate(&self, call: &Call, config: &Value) {
        if config.get("load_restrictor").as_text().is_some_and(|it| !["none", "rootOnly"].contains(&it)) {
            call.report(Diagnostic::error("Invalid load_restrictor").detail("It must be none or rootOnly."));
        }
        if config.get("add_managed_by_label").as_bool() == Some(true) {
            call.report(Diagnostic::error("add_managed_by_label is not supported").detail(
                "The label would have the version of the kustomize that runs here, and so change every object. Add the \
                 label in kustomization.yaml instead.",
            ));
        }
    }

    async fn read(&self, call: &Call, mut config: Value) -> Result<Value> {
        let joined = |texts: &Value| String::from_iter(texts.items().iter().filter_map(Value::as_str));
        let identifying = match self {
            Documents::InText => {
                let content = config.get("content").as_str().unwrap_or_default().to_owned();
                store(split(&content, "content")?, &mut config)?;
                content
            }
            Documents::InFiles => {
                store(read_files(&config)?, &mut config)?;
                config.set("disable_template", config.get("disable_template").as_bool().unwrap_or(false));
                joined(config.get("documents"))
            }
            Documents::Names => {
                let paths = matches(config.get("pattern").as_str().unwrap_or_default())?;
                let name = |path: &String| path.rsplit(std::path::is_separator).next().into();
                config.set("basenames", Vec::from_iter(paths.iter().map(name)));
                config.set("matches", Vec::from_iter(paths.iter().map(|path| path.as_str().into())));
                paths.iter().enumerate().map(|(index, path)| format!("{index}{path}")).collect()
            }
            Documents::OfKustomization => {
                let documents = tokio::select! {
                    documents = build(&config) => documents?,
                    () = call.stopped() => return Err(Diagnostic::error("Interrupted")),
                };
                config.set("documents", documents);
                joined(config.get("documents"))
            }
        };
        config.set("id", sha256(identifying.as_bytes()));
        Ok(config)
    }
}

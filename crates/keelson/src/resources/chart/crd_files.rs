//! The files in a chart's `crds/` directories. They are often megabytes, and the same in every rendering.

use std::collections::BTreeSet;

use cluster::ApiResource;
use tfplugin::{Diagnostic, Result};

use super::files::{Files, within_chart};
use crate::catalog::lifecycle;
use crate::object::Address;
use crate::object::key::Key;
use crate::resources::bundle::FROM_CRDS;
use crate::{Json, yaml};

struct Definition {
    key: Key,
    /// As `yaml` has it.
    document: String,
    kinds: Vec<ApiResource>,
}

/// The definitions in a file, or what is wrong with it.
type Parsed = Result<Vec<Definition>, yaml::Error>;

/// Each file by its content, since Helm has other names for a subchart's.
pub struct CrdFiles(Vec<(Vec<u8>, Parsed)>);

pub fn is_crd_file(name: &str) -> bool {
    within_chart(name).starts_with("crds/")
}

fn defined_kinds(definition: &Json) -> Vec<ApiResource> {
    let name = |name: &str| definition["spec"]["names"][name].as_str().unwrap_or_default().to_owned();
    let namespaced = definition["spec"]["scope"] == "Namespaced";
    let kind = |api_version| ApiResource { api_version, kind: name("kind"), plural: name("plural"), namespaced };
    lifecycle::defined_versions(definition).into_iter().map(kind).collect()
}

/// As `yaml` has an object from `crds/`.
pub fn document(object: &Json) -> String {
    format!("---\n# Source: {FROM_CRDS}\n{object}\n")
}

fn parse(bytes: &[u8]) -> Parsed {
    let mut definitions = Vec::new();
    yaml::for_each_document(&String::from_utf8_lossy(bytes), |yaml::Document { object, .. }| {
        let (key, document) = (Key::of(&Address::of(&object)), document(&object));
        definitions.push(Definition { key, document, kinds: defined_kinds(&object) });
    })?;
    Ok(definitions)
}

impl CrdFiles {
    pub fn of(files: &Files) -> CrdFiles {
        let own = files.0.iter().filter(|(name, _)| is_crd_file(name));
        CrdFiles(own.map(|(_, bytes)| (bytes.clone(), parse(bytes))).collect())
    }

    /// Even those of a subchart that the values turn off.
    pub fn kinds(&self) -> Vec<ApiResource> {
        self.0.iter().flat_map(|(_, parsed)| parsed.iter().flatten()).flat_map(|it| it.kinds.clone()).collect()
    }

    /// The documents and the kinds of the files that Helm has `written`. Where two have one object, the first wins, and a
    /// chart comes before its subcharts.
    pub fn chosen(&self, written: &Files) -> Result<(String, Vec<ApiResource>)> {
        let mut files: Vec<_> = written.0.iter().filter(|(name, _)| is_crd_file(name)).collect();
        files.sort_by_key(|(name, _)| (&name[..name.len() - within_chart(name).len()], *name));
        let (mut yaml, mut kinds, mut seen) = (String::new(), Vec::new(), BTreeSet::new());
        for (name, bytes) in files {
            // Helm puts two lines before the content.
            let content = bytes.splitn(3, |byte| *byte == b'\n').nth(2).unwrap_or_default().trim_ascii_end();
            let (known, parsed_now) =
                (self.0.iter().find(|(own, _)| own.trim_ascii_end() == content), std::cell::OnceCell::new());
            let parsed = known.map_or_else(|| parsed_now.get_or_init(|| parse(bytes)), |(_, parsed)| parsed).as_ref();
            let invalid = |error| {
                Diagnostic::error("The chart cannot be read").detail(format!("{name} is not valid, at {error}."))
            };
            for definition in parsed.map_err(invalid)?.iter().filter(|it| seen.insert(it.key.clone())) {
                yaml += &definition.document;
                kinds.extend(definition.kinds.iter().cloned());
            }
        }
        Ok((yaml, kinds))
    }
}

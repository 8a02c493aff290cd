//! One object of a bundle's `yaml`.

use std::collections::BTreeMap;
use std::fmt;
use std::sync::{Arc, OnceLock};

use tfplugin::Diagnostic;

use super::fields::{Content, Fields};
use super::packed::Packed;
use super::redaction::Redaction;
use super::text_diff;
use crate::Json;
use crate::manifest::content::{self, PLACEHOLDER};
use crate::object::key::Key;
use crate::object::{Address, items, members};

pub type Documents = BTreeMap<Key, Arc<Document>>;

/// The source that a chart's `yaml` names for the objects in any `crds/` directory.
pub const FROM_CRDS: &str = "crds/";

const MOST_LINES_OF_DRIFT: usize = 40;

/// Where a document is in `yaml`. `number` counts the documents from 1.
#[derive(Clone, PartialEq)]
pub enum Location {
    Line {
        number: usize,
        line: usize,
    },
    /// In a chart's `yaml`.
    Template {
        number: usize,
        line: usize,
        name: String,
    },
    /// It was applied from an earlier `yaml`.
    Earlier,
}

impl Location {
    /// Where its author finds the document. A chart's author has never seen the rendered text.
    pub fn for_author(&self) -> String {
        match self {
            Location::Template { name, .. } => name.to_string(),
            _ => format!("{self} of yaml"),
        }
    }

    pub fn is_in_crds(&self) -> bool {
        matches!(self, Location::Template { name, .. } if name == FROM_CRDS)
    }
}

impl fmt::Display for Location {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Location::Line { number, line } => write!(out, "document {number} (line {line})"),
            Location::Template { number, name, .. } => write!(out, "document {number} (from {name})"),
            Location::Earlier => out.write_str("an earlier version"),
        }
    }
}

pub struct Document {
    pub key: Key,
    pub address: Address,
    pub manifest: Arc<Packed>,
    pub location: Location,
    pub redaction: Arc<Redaction>,
    fields: OnceLock<Fields>,
}

impl Document {
    pub fn new(key: Key, manifest: Arc<Packed>, location: Location) -> Document {
        let address =
            Address { namespace: key.namespace.clone(), name: key.name.clone(), ..Address::of(manifest.outline()) };
        Document { key, address, manifest, location, redaction: Arc::default(), fields: OnceLock::new() }
    }

    pub fn with_redaction(&self, redaction: Arc<Redaction>) -> Document {
        Document { redaction, ..Document::new(self.key.clone(), self.manifest.clone(), self.location.clone()) }
    }

    /// `content` as its lines have it. `desired` is its own content.
    pub fn content<'a>(&'a self, desired: &Json, content: &'a Json) -> Content<'a> {
        Content::new(self.manifest.outline(), &self.redaction, desired, content)
    }

    pub fn fields(&self) -> &Fields {
        self.fields.get_or_init(|| {
            let desired = content::of(&self.manifest.with_stubs());
            self.content(&desired, &desired).leaves().into_iter().map(|(path, leaf)| (path, leaf.text())).collect()
        })
    }

    /// The lines of the object's content `live`. Drift that a line cannot show reads [`PLACEHOLDER`].
    pub fn fields_of(&self, desired: &Json, live: &Json) -> Fields {
        let (desired, live) = (self.content(desired, desired), self.content(desired, live));
        let (desired, mut fields) = (desired.leaves(), Fields::new());
        for (path, leaf) in live.leaves() {
            let text = match desired.get(&path).filter(|desired| desired.value != leaf.value) {
                Some(&desired) if leaf.beside(desired).differs_unseen(desired) => {
                    let diff = text_diff::between(desired, leaf);
                    let diff = diff.map(|diff| format!("\n{}", text_diff::shortened(&diff.text, MOST_LINES_OF_DRIFT)));
                    format!("{PLACEHOLDER}{}", diff.unwrap_or_default())
                }
                Some(&desired) => leaf.beside(desired).text(),
                None => leaf.text(),
            };
            fields.insert(path, text);
        }
        fields
    }

    /// Whether its spec names an object of its namespace, as a workload does the ConfigMaps that it reads.
    pub fn mentions(&self, other: &Key) -> bool {
        fn has(json: &Json, name: &str) -> bool {
            json == name
                || items(json).iter().chain(members(json).map(|(_, member)| member)).any(|part| has(part, name))
        }
        self.key.namespace == other.namespace && has(&self.manifest.outline()["spec"], &other.name)
    }

    /// Whether a controller gives it an address outside the cluster.
    pub fn is_exposed(&self) -> bool {
        match self.key.group_kind() {
            ("", "Service") => self.manifest.outline()["spec"]["type"] == "LoadBalancer",
            kind => kind == ("networking.k8s.io", "Ingress"),
        }
    }

    /// A chart writes these only as [`super::crds`] allows, and never deletes them.
    pub fn is_from_crds(&self) -> bool {
        self.location.is_in_crds()
    }

    /// Says which document a failure is about.
    pub fn blame(&self, failure: impl Into<Diagnostic>) -> Diagnostic {
        let failure = failure.into();
        let detail = format!("{}\n\n{}", failure.detail, self.whereabouts());
        failure.detail(detail.trim_start())
    }

    pub fn whereabouts(&self) -> String {
        format!("This is {}, in {}.", self.address, self.location.for_author())
    }
}

/// A manifest, and where it is in the text.
pub type Placed = (Arc<Packed>, Location);

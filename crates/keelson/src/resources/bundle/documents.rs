//! One object of a bundle's `yaml`.

use std::collections::BTreeMap;
use std::fmt;
use std::sync::{Arc, OnceLock};

use tfplugin::{Diagnostic, Value};

use super::fields::{self, Fields};
use super::packed::Packed;
use crate::Json;
use crate::arguments::patterns;
use crate::live::Secrets;
use crate::manifest::content;
use crate::object::field_path::Pattern;
use crate::object::key::Key;
use crate::object::{Address, items, members};

pub type Documents = BTreeMap<Key, Arc<Document>>;

/// The source that a chart's `yaml` names for the objects in any `crds/` directory.
pub const FROM_CRDS: &str = "crds/";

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
        name: String,
    },
    /// It was applied from an earlier `yaml`.
    Earlier,
}

impl fmt::Display for Location {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Location::Line { number, line } => write!(out, "document {number} (line {line})"),
            Location::Template { number, name } => write!(out, "document {number} (from {name})"),
            Location::Earlier => out.write_str("an earlier version"),
        }
    }
}

pub struct Document {
    pub key: Key,
    pub address: Address,
    pub manifest: Arc<Packed>,
    pub location: Location,
    pub sensitive: Arc<[Pattern]>,
    /// Values that are hidden wherever they stand.
    pub sensitive_texts: Arc<Secrets>,
    fields: OnceLock<Fields>,
}

impl Document {
    pub fn new(key: Key, manifest: Arc<Packed>, location: Location) -> Document {
        let address =
            Address { namespace: key.namespace.clone(), name: key.name.clone(), ..Address::of(manifest.outline()) };
        Document {
            key,
            address,
            manifest,
            location,
            sensitive: Arc::new([]),
            sensitive_texts: Arc::default(),
            fields: OnceLock::new(),
        }
    }

    pub fn fields(&self) -> &Fields {
        self.fields.get_or_init(|| {
            let desired = content::of(&self.manifest.whole());
            self.fields_of(&desired, &desired)
        })
    }

    /// The lines of the content `shown`. `desired` is its own content.
    pub fn fields_of(&self, desired: &Json, shown: &Json) -> Fields {
        let lines = |content| fields::of(self.manifest.outline(), desired, content, &self.sensitive);
        match self.sensitive_texts.is_empty() {
            true => lines(shown),
            false => fields::without_texts(&lines(desired), lines(shown), &self.sensitive_texts),
        }
    }

    /// Whether its spec names an object of its namespace, as a workload does the ConfigMaps that it reads.
    pub fn mentions(&self, other: &Key) -> bool {
        fn has(json: &Json, name: &str) -> bool {
            json == name
                || items(json).iter().chain(members(json).map(|(_, member)| member)).any(|part| has(part, name))
        }
        self.key.namespace == other.namespace && has(&self.manifest.outline()["spec"], &other.name)
    }

    /// A chart writes these only as [`super::crds`] allows, and never deletes them.
    pub fn is_from_crds(&self) -> bool {
        matches!(&self.location, Location::Template { name, .. } if name == FROM_CRDS)
    }

    /// Says which document a failure is about.
    pub fn blame(&self, failure: impl Into<Diagnostic>) -> Diagnostic {
        let failure = failure.into();
        let detail = format!("{}\n\n{}", failure.detail, self.whereabouts());
        failure.detail(detail.trim_start())
    }

    pub fn whereabouts(&self) -> String {
        format!("This is {}, in {} of yaml.", self.address, self.location)
    }
}

/// A manifest, and where it is in the text.
pub type Placed = (Arc<Packed>, Location);

pub fn with_sensitive(mut documents: Documents, bundle: &Value, texts: Secrets) -> Documents {
    let (sensitive, texts): (Arc<[Pattern]>, _) = (patterns::sensitive(bundle).into(), Arc::new(texts));
    for document in documents.values_mut().filter(|_| !sensitive.is_empty() || !texts.is_empty()) {
        let plain = Document::new(document.key.clone(), document.manifest.clone(), document.location.clone());
        *document = Arc::new(Document { sensitive: sensitive.clone(), sensitive_texts: texts.clone(), ..plain });
    }
    documents
}

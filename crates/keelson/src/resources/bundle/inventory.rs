//! The objects that a bundle holds, and how state stores them. The JSON form of [`BundlePrivate`] is a promise.
//!
//! The keys of `objects` are the list. Private state only adds detail, because the destroy step of a replacement does
//! not get it.

use std::collections::BTreeMap;
use std::sync::Arc;

use serde::{Deserialize, Serialize};
use serde_json::json;
use tfplugin::{Diagnostic, Instance, Result, Value};

use super::annotations::{self, INSTALLING};
use super::documents::{Document, Documents, Location};
use super::fields::Fields;
use super::holders::Holders;
use crate::Json;
use crate::catalog::lifecycle;
use crate::live::apply::Objects;
use crate::live::{Evidence, Found, StoredObject, Subject};
use crate::manifest::{Memory, content};
use crate::object::key::Key;
use crate::object::secret;
use crate::private::{Envelope, Private};
use crate::provenance::{Provenance, has_uid, is_kept_by_helm, is_marked_keep};
use crate::timeouts::now;

/// Lines in `objects` that are about the object and not of it.
pub const NOT_READY: &str = "(wait)";
pub const NAMESAKE: &str = "(replaced)";
pub const REORDERED: &str = "(order of a list)";
pub const REMAKING: &str = "(made again)";
pub const UNFINISHED: &str = "(unfinished)";
/// These two are only in an incomplete bundle, whose replacement gets no private state.
const UNCONFIRMED: &str = "(unconfirmed since)";
const UID: &str = "(uid)";

#[derive(Default, Serialize, Deserialize)]
pub struct BundlePrivate {
    #[serde(default)]
    objects: BTreeMap<String, Record>,
    /// Set by the plan of a create, so a delete that finds it is the first half of a replacement.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub successor: Option<Successor>,
    /// Set by the plan of a destroy that was made only during the apply, so that nobody has seen what it names.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub is_unplanned: bool,
}

#[derive(Serialize, Deserialize)]
pub struct Successor {
    /// `None` if the plan did not know them.
    pub keys: Option<Vec<String>>,
    /// Of the objects that it makes again, by key, without a Secret's values.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub manifests: BTreeMap<String, Json>,
    /// A chart's `namespace/name`, if the plan knew it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub release: Option<String>,
}

#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default)]
struct Record {
    memory: Memory,
    /// The manifest that was last applied, without a Secret's values, if `yaml` has since moved on.
    #[serde(skip_serializing_if = "Option::is_none")]
    applied: Option<Json>,
    #[serde(skip_serializing_if = "Option::is_none")]
    expires_from: Option<u64>,
    #[serde(skip_serializing_if = "Holders::is_unmarked")]
    holders: Holders,
    #[serde(flatten)]
    recorded: Recorded,
}

/// The random ids in the annotations that state has taken account of. Any other is from an apply that was killed.
#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Recorded {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub added_fields: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub added_objects: Option<String>,
}

impl Private for BundlePrivate {
    const ENVELOPE: Envelope = Envelope::None;
}

impl BundlePrivate {
    pub fn open(bytes: &[u8]) -> Result<BundlePrivate> {
        Ok(BundlePrivate::decode(bytes)?.unwrap_or_default())
    }

    pub fn has(&self, key: &Key) -> bool {
        self.objects.contains_key(&key.to_string())
    }

    /// Passes on to the deletes what their plan has named, by the keys of the owners.
    pub fn name_dependents(&mut self, dependents: Vec<(Key, Vec<String>)>) {
        for (key, names) in dependents {
            self.objects.entry(key.to_string()).or_default().memory.provenance.dependents = names;
        }
    }

    pub fn with_successor(self, successor: Option<Successor>) -> Vec<u8> {
        BundlePrivate { successor, ..self }.encode()
    }

    /// The names and uids in `state`, without the cost of parsing its `yaml`.
    pub fn stored_objects(&self, state: &Value) -> Vec<StoredObject> {
        let unrecorded = Provenance::default();
        let stored = |(text, lines): (&String, &Value)| {
            let provenance = self.objects.get(text).map_or(&unrecorded, |record| &record.memory.provenance);
            Some(StoredObject { key: Key::parse(text)?, uids: provenance.seen_uids(lines.get(UID).as_text()) })
        };
        state.get("objects").as_map().into_iter().flatten().filter_map(stored).collect()
    }
}

pub type Inventory = BTreeMap<Key, Held>;

/// An object that the bundle has made or adopted.
#[derive(Clone)]
pub struct Held {
    /// What was last applied.
    pub document: Arc<Document>,
    pub fields: Fields,
    pub memory: Memory,
    /// The earliest that a Job's TTL can remove it, in seconds since 1970.
    pub expires_from: Option<u64>,
    /// As last seen.
    pub holders: Holders,
    pub recorded: Recorded,
    /// This call has seen the annotation of a first install on it.
    pub says_installing: bool,
    /// In a replacement: the id of the old bundle, if that could not be taken off the object.
    pub predecessor_id: Option<String>,
}

impl Held {
    pub fn new(document: &Arc<Document>, memory: Memory) -> Held {
        Held {
            document: document.clone(),
            fields: document.fields().clone(),
            memory,
            expires_from: None,
            holders: Holders::default(),
            recorded: Recorded::default(),
            says_installing: false,
            predecessor_id: None,
        }
    }

    /// Whether the document has changed, or the object has drifted or is unfinished.
    pub fn differs_from(&self, document: &Document) -> bool {
        self.document.manifest != document.manifest || self.fields != *document.fields()
    }

    pub fn is(&self, key: &Key) -> bool {
        self.document.key.is_same_object(key, self.memory.cluster_scoped)
    }

    /// Its key, as the cluster has it.
    pub fn key(&self) -> Key {
        let key = self.document.key.clone();
        Key { namespace: key.namespace.filter(|_| !self.memory.cluster_scoped), ..key }
    }

    pub fn subject(&self) -> Subject<'_> {
        Subject { key: self.key(), stored: self.document.manifest.outline(), provenance: &self.memory.provenance }
    }

    pub fn evidence<'a>(&'a self, objects: Objects<'a>, found: &Found) -> Evidence<'a> {
        Evidence::of(None, &self.memory.provenance, false, || {
            objects.creation(&self.document.manifest.whole(), &found.object)
        })
    }

    /// Whether `live` is the object that the bundle `id` made or adopted, and no other bundle has taken it over.
    pub fn is_own(&self, id: &str, live: &Json) -> bool {
        let provenance = &self.memory.provenance;
        let is_same =
            provenance.uid.as_deref().map_or(provenance.unconfirmed_since.is_none(), |uid| has_uid(live, uid));
        is_same && !Holders::of(live).excludes(id)
    }

    /// Notes what only a bundle heeds in an object, after each read or write.
    pub fn see(&mut self, live: &Json) {
        self.holders = Holders::of(live);
        self.says_installing = annotations::get(live, INSTALLING).is_some() && !self.document.is_from_crds();
        let (provenance, manifest) = (&mut self.memory.provenance, self.document.manifest.outline());
        provenance.kept_live = is_kept(live);
        provenance.kept_in_config = is_kept(manifest);
    }

    /// Whether deleting it would delete that object too.
    pub fn contains(&self, key: &Key) -> bool {
        lifecycle::contains(self.document.manifest.outline(), key.group_kind(), key.namespace.as_deref())
    }

    /// Its entry in a map, where a change of `namespace` may have given the same object another key.
    pub fn among<'a, T>(&self, map: &'a BTreeMap<Key, T>) -> Option<&'a T> {
        map.get(&self.document.key).or_else(|| map.iter().find(|(key, _)| self.is(key)).map(|(_, found)| found))
    }

    /// Whether its absence is the work of its TTL. A Job can finish and go between two runs, so we need not have seen
    /// it finish.
    pub fn may_have_expired(&self) -> bool {
        lifecycle::time_to_live(self.document.manifest.outline()).is_some()
            && self.expires_from.is_none_or(|earliest| earliest <= now())
            && self.memory.provenance.unconfirmed_since.is_none()
            && !self.fields.contains_key(NOT_READY)
    }
}

pub fn is_kept(object: &Json) -> bool {
    is_marked_keep(object) || is_kept_by_helm(object)
}

/// `documents` are those of `state`.
pub fn load(state: &Value, private: &BundlePrivate, documents: &Documents) -> Result<Inventory> {
    let held = |(text, lines): (&String, &Value)| {
        let key = Key::parse(text).ok_or_else(|| {
            Diagnostic::error("The bundle's state is damaged").detail(format!("{text:?} is not the key of an object."))
        })?;
        let lines = lines.as_map().into_iter().flatten();
        let mut fields: Fields = lines.filter_map(|(path, text)| Some((path.clone(), text.as_str()?.into()))).collect();
        let Record { mut memory, applied, expires_from, holders, recorded } =
            private.objects.get(text).cloned().unwrap_or_default();
        let (provenance, window) = (&mut memory.provenance, fields.remove(UNCONFIRMED).unwrap_or_default());
        let mut times = window.split(" to ").map(|seconds| seconds.parse().ok());
        (provenance.unconfirmed_since, provenance.unconfirmed_until) = (times.next().flatten(), times.next().flatten());
        provenance.uid = fields.remove(UID).or(provenance.uid.take());
        let document = match (applied, documents.get(&key)) {
            (None, Some(document)) => document.clone(),
            (applied, _) => {
                let heading = || json!({"apiVersion": fields.get("apiVersion"), "kind": key.kind, "metadata": {"name": key.name}});
                Arc::new(Document::new(
                    key.clone(),
                    Arc::new(applied.unwrap_or_else(heading).into()),
                    Location::Earlier,
                ))
            }
        };
        Ok((
            key,
            Held {
                document,
                fields,
                memory,
                expires_from,
                holders,
                recorded,
                says_installing: false,
                predecessor_id: None,
            },
        ))
    };
    state.get("objects").as_map().into_iter().flatten().map(held).collect()
}

/// `state` with this inventory. `documents` are those of `state`.
pub fn store(mut state: Value, inventory: Inventory, documents: &Documents) -> Instance {
    let (mut objects, mut private) = (BTreeMap::new(), BundlePrivate::default());
    for (key, Held { document, mut fields, mut memory, expires_from, holders, recorded, .. }) in inventory {
        let is_current = documents.get(&key).is_some_and(|current| current.manifest == document.manifest);
        let applied = (!is_current).then(|| {
            let manifest = document.manifest.whole().into_owned();
            let data = &content::of(&manifest)["data"];
            if secret::is_secret(&manifest) && !data.is_null() {
                memory.withhold(data);
            }
            content::lean(manifest)
        });
        let Provenance { uid, unconfirmed_since: since, unconfirmed_until: until, .. } = &memory.provenance;
        let window = since.iter().chain(until).map(u64::to_string).reduce(|since, until| format!("{since} to {until}"));
        fields.extend(window.map(|window| (UNCONFIRMED.to_owned(), window)));
        fields.extend(
            uid.clone().filter(|_| state.get("complete").as_bool() == Some(false)).map(|uid| (UID.to_owned(), uid)),
        );
        objects.insert(key.to_string(), lines(fields));
        private.objects.insert(key.to_string(), Record { memory, applied, expires_from, holders, recorded });
    }
    state.set("objects", Value::Map(objects));
    Instance { value: state, private: private.with_successor(None) }
}

pub fn lines(fields: Fields) -> Value {
    Value::Map(fields.into_iter().map(|(path, text)| (path, text.into())).collect())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_newer_format_is_refused() {
        assert!(BundlePrivate::open(br#"{"format": 1, "objects": {"core/Namespace/a": {"later": 1}}}"#).is_ok());
        let refusal = BundlePrivate::open(br#"{"format": 99, "objects": {}}"#).err().unwrap();
        assert!(refusal.summary.contains("newer Keelson"));
    }
}

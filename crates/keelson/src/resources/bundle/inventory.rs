//! The objects that a bundle holds, and how state stores them. The JSON form of [`BundlePrivate`] must stay readable.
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
use super::owners::BundleOwners;
use crate::Json;
use crate::catalog::{lifecycle, readiness};
use crate::live::apply::Objects;
use crate::live::{Evidence, Found, StoredObject, Subject};
use crate::manifest::{PrivateState, content};
use crate::object::key::Key;
use crate::object::secret;
use crate::ownership_record::{OwnershipRecord, has_uid, is_kept_by_helm, is_marked_keep};
use crate::private::{Envelope, Private};
use crate::timeouts::now;

/// The attribute that has [`InventoryEntry::addresses`].
pub const ADDRESSES: &str = "addresses";

/// Lines in `objects` that are about the object and not of it.
pub const NOT_READY: &str = "(wait)";
pub const OTHER_UID: &str = "(replaced)";
pub const REORDERED: &str = "(order of a list)";
pub const RECREATING: &str = "(made again)";
pub const UNFINISHED: &str = "(unfinished)";
/// These two are only in an incomplete bundle, whose replacement gets no private state.
const UNCONFIRMED: &str = "(unconfirmed since)";
const UID: &str = "(uid)";

#[derive(Default, Serialize, Deserialize)]
pub struct BundlePrivate {
    #[serde(default)]
    objects: BTreeMap<String, Record>,
    /// Set by the plan of a create, so a delete that finds it is the first half of a replacement.
    #[serde(rename = "successor", default, skip_serializing_if = "Option::is_none")]
    pub replacement: Option<Replacement>,
    /// Set by the plan of a destroy that was made only during the apply, so that nobody has seen what it names.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub is_unplanned: bool,
}

#[derive(Serialize, Deserialize)]
pub struct Replacement {
    /// `None` if the plan did not know them.
    pub keys: Option<Vec<String>>,
    /// Of the objects that it makes again, by key, without a Secret's values.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub manifests: BTreeMap<String, Json>,
    /// The plan had neither private state nor a refresh, so nothing has shown that this is the cluster in state.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub is_unverified: bool,
    /// A chart's `namespace/name`, if the plan knew it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub release: Option<String>,
}

#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default)]
struct Record {
    #[serde(rename = "memory")]
    private_state: PrivateState,
    /// The manifest that was last applied, without a Secret's values, if `yaml` has since moved on.
    #[serde(skip_serializing_if = "Option::is_none")]
    applied: Option<Json>,
    #[serde(skip_serializing_if = "Option::is_none")]
    expires_from: Option<u64>,
    #[serde(rename = "holders", skip_serializing_if = "BundleOwners::is_unmarked")]
    owners: BundleOwners,
    #[serde(flatten)]
    recorded: Recorded,
}

/// What state has taken account of.
#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Recorded {
    /// The random ids in two annotations. Any other is from an apply that was killed.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub added_fields: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub added_objects: Option<String>,
    /// Of a CRD from `crds/`: its uid and a generation at which it lacked nothing that the chart's copy has.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub sufficient: Option<String>,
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
            self.objects.entry(key.to_string()).or_default().private_state.ownership_record.dependents = names;
        }
    }

    /// Lets `edit` change each manifest that is stored here, and each object's private state.
    pub fn edit(&mut self, mut edit: impl FnMut(Option<&mut Json>, &mut PrivateState)) {
        self.objects.values_mut().for_each(|record| edit(record.applied.as_mut(), &mut record.private_state));
    }

    pub fn with_replacement(self, replacement: Option<Replacement>) -> Vec<u8> {
        BundlePrivate { replacement, ..self }.encode()
    }

    /// The names and uids in `state`, without the cost of parsing its `yaml`.
    pub fn stored_objects(&self, state: &Value) -> Vec<StoredObject> {
        let unrecorded = OwnershipRecord::default();
        let stored = |(text, lines): (&String, &Value)| {
            let ownership_record =
                self.objects.get(text).map_or(&unrecorded, |record| &record.private_state.ownership_record);
            Some(StoredObject { key: Key::parse(text)?, uids: ownership_record.seen_uids(lines.get(UID).as_text()) })
        };
        state.get("objects").as_map().into_iter().flatten().filter_map(stored).collect()
    }
}

pub type Inventory = BTreeMap<Key, InventoryEntry>;

/// An object that the bundle has made or adopted.
#[derive(Clone)]
pub struct InventoryEntry {
    /// What was last applied.
    pub document: Arc<Document>,
    pub fields: Fields,
    pub private_state: PrivateState,
    /// The earliest that a Job's TTL can remove it, in seconds since 1970.
    pub expires_from: Option<u64>,
    /// As last seen.
    pub owners: BundleOwners,
    pub recorded: Recorded,
    /// This call has seen the annotation of a first install on it.
    pub says_installing: bool,
    /// This call has created it, and state had no object of its name.
    pub is_new: bool,
    /// In a replacement: the id of the old bundle, if that could not be taken off the object.
    pub predecessor_id: Option<String>,
    /// Of a load balancer or an Ingress, as last seen.
    pub addresses: Vec<String>,
}

impl InventoryEntry {
    pub fn new(document: &Arc<Document>, private_state: PrivateState) -> InventoryEntry {
        InventoryEntry {
            document: document.clone(),
            fields: document.fields().clone(),
            private_state,
            expires_from: None,
            owners: BundleOwners::default(),
            recorded: Recorded::default(),
            says_installing: false,
            is_new: false,
            predecessor_id: None,
            addresses: Vec::new(),
        }
    }

    /// Whether the document has changed, or the object has drifted or is unfinished.
    pub fn differs_from(&self, document: &Document) -> bool {
        self.document.manifest != document.manifest || self.fields != *document.fields()
    }

    pub fn is(&self, key: &Key) -> bool {
        self.document.key.is_same_object(key, self.private_state.cluster_scoped)
    }

    /// Its key, as the cluster has it.
    pub fn key(&self) -> Key {
        let key = self.document.key.clone();
        Key { namespace: key.namespace.filter(|_| !self.private_state.cluster_scoped), ..key }
    }

    pub fn subject(&self) -> Subject<'_> {
        Subject {
            key: self.key(),
            stored: self.document.manifest.outline(),
            ownership_record: &self.private_state.ownership_record,
        }
    }

    pub fn evidence<'a>(&'a self, objects: Objects<'a>, found: &Found) -> Evidence<'a> {
        Evidence::of(None, &self.private_state.ownership_record, false, || {
            objects.creation(&self.document.manifest.whole(), &found.object)
        })
    }

    /// Whether `live` is the object that the bundle `id` made or adopted, and no other bundle has taken it over.
    pub fn is_own(&self, id: &str, live: &Json) -> bool {
        let ownership_record = &self.private_state.ownership_record;
        let is_same = ownership_record
            .uid
            .as_deref()
            .map_or(ownership_record.unconfirmed_since.is_none(), |uid| has_uid(live, uid));
        is_same && !BundleOwners::of(live).excludes(id)
    }

    /// Notes what only a bundle heeds in an object, after each read or write.
    pub fn see(&mut self, live: &Json) {
        self.owners = BundleOwners::of(live);
        self.addresses = readiness::addresses(live);
        self.says_installing = annotations::get(live, INSTALLING).is_some() && !self.document.is_from_crds();
        let (ownership_record, manifest) = (&mut self.private_state.ownership_record, self.document.manifest.outline());
        ownership_record.kept_live = is_kept(live);
        ownership_record.kept_in_config = is_kept(manifest);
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
            && self.private_state.ownership_record.unconfirmed_since.is_none()
            && !self.fields.contains_key(NOT_READY)
    }
}

pub fn is_kept(object: &Json) -> bool {
    is_marked_keep(object) || is_kept_by_helm(object)
}

/// `documents` are those of `state`.
pub fn load(state: &Value, private: &BundlePrivate, documents: &Documents) -> Result<Inventory> {
    let entry = |(text, lines): (&String, &Value)| {
        let key = Key::parse(text).ok_or_else(|| {
            Diagnostic::error("The bundle's state is damaged").detail(format!("{text:?} is not the key of an object."))
        })?;
        let (mut fields, addresses) = (fields_in(lines), state.get(ADDRESSES).get(text).items());
        let Record { mut private_state, applied, expires_from, owners, recorded } =
            private.objects.get(text).cloned().unwrap_or_default();
        let (ownership_record, window) =
            (&mut private_state.ownership_record, fields.remove(UNCONFIRMED).unwrap_or_default());
        let mut times = window.split(" to ").map(|seconds| seconds.parse().ok());
        (ownership_record.unconfirmed_since, ownership_record.unconfirmed_until) =
            (times.next().flatten(), times.next().flatten());
        ownership_record.uid = fields.remove(UID).or(ownership_record.uid.take());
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
            InventoryEntry {
                document,
                fields,
                private_state,
                expires_from,
                owners,
                recorded,
                says_installing: false,
                is_new: false,
                predecessor_id: None,
                addresses: addresses.iter().filter_map(Value::as_str).map(str::to_owned).collect(),
            },
        ))
    };
    state.get("objects").as_map().into_iter().flatten().map(entry).collect()
}

/// `state` with this inventory. `documents` are those of `state`.
pub fn store(mut state: Value, inventory: Inventory, documents: &Documents) -> Instance {
    let (mut objects, mut private) = (BTreeMap::new(), BundlePrivate::default());
    let list = |entry: &InventoryEntry| Value::List(entry.addresses.iter().map(|it| it.as_str().into()).collect());
    let exposed = inventory.iter().filter(|(_, entry)| entry.document.is_exposed());
    state.set(ADDRESSES, Value::Map(exposed.map(|(key, entry)| (key.to_string(), list(entry))).collect()));
    for (key, InventoryEntry { document, mut fields, mut private_state, expires_from, owners, recorded, .. }) in
        inventory
    {
        let is_current = documents.get(&key).is_some_and(|current| current.manifest == document.manifest);
        let applied = (!is_current).then(|| {
            let manifest = document.manifest.whole().into_owned();
            let data = &content::of(&manifest)["data"];
            if secret::is_secret(&manifest) && !data.is_null() {
                private_state.withhold(data);
            }
            content::lean(manifest)
        });
        let OwnershipRecord { uid, unconfirmed_since: since, unconfirmed_until: until, .. } =
            &private_state.ownership_record;
        let window = since.iter().chain(until).map(u64::to_string).reduce(|since, until| format!("{since} to {until}"));
        fields.extend(window.map(|window| (UNCONFIRMED.to_owned(), window)));
        fields.extend(
            uid.clone().filter(|_| state.get("complete").as_bool() == Some(false)).map(|uid| (UID.to_owned(), uid)),
        );
        objects.insert(key.to_string(), lines(fields));
        private.objects.insert(key.to_string(), Record { private_state, applied, expires_from, owners, recorded });
    }
    state.set("objects", Value::Map(objects));
    Instance { value: state, private: private.with_replacement(None) }
}

pub fn fields_in(lines: &Value) -> Fields {
    let lines = lines.as_map().into_iter().flatten();
    lines.filter_map(|(path, text)| Some((path.clone(), text.as_str()?.into()))).collect()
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

//! Proof that a state is up to date with one edition of its object, so that the object's metadata can stand in for a read.
//! It is in private state, so its JSON form is a promise. Any release may drop it, at the cost of that read.

use serde::{Deserialize, Serialize};
use serde_json::json;
use tfplugin::{Instance, Value};

use crate::Json;
use crate::catalog::lifecycle;
use crate::object::meaning::digest;
use crate::ownership::owners;
use crate::ownership::tags::Ignored;
use crate::private::{Envelope, Private};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Stamp {
    /// Of all that a refresh goes by, apart from the object.
    state: String,
    pub edition: Edition,
}

/// A digest of metadata that changes whenever the rest of the object does.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Edition(String);

/// How much of an object a family's state shows.
#[derive(Clone, Copy, PartialEq)]
pub enum Shown {
    All,
    AllButStatus,
}

/// A family's private state, and the stamp beside it.
#[derive(Serialize, Deserialize)]
pub struct Stamped<P> {
    #[serde(flatten)]
    pub private: P,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub stamp: Option<Stamp>,
}

impl<P: Private> Private for Stamped<P> {
    const ENVELOPE: Envelope = P::ENVELOPE;
}

impl Stamp {
    /// `instance` has no stamp in it.
    pub fn new(instance: &Instance, ignored: &Ignored, edition: Edition) -> Stamp {
        let patterns =
            [&ignored.labels, &ignored.annotations].map(|all| Vec::from_iter(all.iter().map(|it| it.as_str())));
        let private = String::from_utf8_lossy(&instance.private);
        let state = digest(&json!([env!("CARGO_PKG_VERSION"), patterns, private, as_stored(&instance.value)]));
        Stamp { state, edition }
    }

    pub fn is_on(&self, instance: &Instance, ignored: &Ignored) -> bool {
        *self == Stamp::new(instance, ignored, self.edition.clone())
    }
}

/// The same before and after the CLI has stored a value, which reorders sets and fills in absent blocks.
fn as_stored(value: &Value) -> Json {
    match value.untyped() {
        Value::List(items) if items.is_empty() => Json::Null,
        Value::List(items) => {
            let mut items: Vec<Json> = items.iter().map(as_stored).collect();
            items.sort_by_cached_key(Json::to_string);
            items.into()
        }
        Value::Map(members) => {
            let members = members.iter().map(|(name, member)| (name, as_stored(member)));
            members.filter(|(_, member)| !member.is_null()).map(|(name, member)| (name.clone(), member)).collect()
        }
        scalar => scalar.to_json().unwrap_or_default(),
    }
}

impl Edition {
    /// `None` if the metadata does not tell, or the object is on its way out.
    pub fn of(kind: (&str, &str), metadata: &Json, shown: Shown) -> Option<Edition> {
        let (uid, version) = metadata["uid"].as_str().zip(metadata["resourceVersion"].as_str())?;
        if !metadata["deletionTimestamp"].is_null() {
            return None;
        }
        let generation = metadata["generation"].as_u64().filter(|_| lifecycle::counts_generations(kind));
        Some(Edition(digest(&match generation.filter(|_| shown == Shown::AllButStatus) {
            None => json!([uid, version]),
            // A field can change hands, and so become drift, without changing its value.
            Some(generation) => {
                let writers = owners::entries_of(metadata).iter().filter(|entry| entry["subresource"] != "status");
                json!([uid, generation, Vec::from_iter(writers)])
            }
        })))
    }
}

#[cfg(test)]
mod tests {
    use regex::Regex;

    use super::*;

    #[test]
    fn an_edition_changes_with_all_that_a_state_shows() {
        let ours = json!({"manager": "Terraform", "fieldsV1": {"f:spec": {}}});
        let before = json!({"uid": "a", "resourceVersion": "1", "generation": 1, "managedFields": [ours]});
        let (deployment, service) = (("apps", "Deployment"), ("", "Service"));
        let status = json!({"resourceVersion": "2", "managedFields": [ours, {"subresource": "status"}]});
        for (kind, shown, change, is_same) in [
            (deployment, Shown::All, json!({}), true),
            (deployment, Shown::All, status.clone(), false),
            (service, Shown::AllButStatus, status.clone(), false),
            (deployment, Shown::AllButStatus, status, true),
            (deployment, Shown::AllButStatus, json!({"generation": 2}), false),
            (deployment, Shown::AllButStatus, json!({"uid": "b"}), false),
            (deployment, Shown::AllButStatus, json!({"managedFields": [ours, {"subresource": "scale"}]}), false),
            (deployment, Shown::AllButStatus, json!({"deletionTimestamp": "2026-01-01T00:00:00Z"}), false),
            (service, Shown::All, json!({"uid": "b"}), false),
            (service, Shown::All, json!({"resourceVersion": null}), false),
        ] {
            let mut after = before.clone();
            json_patch::merge(&mut after, &change);
            let [before, after] = [&before, &after].map(|metadata| Edition::of(kind, metadata, shown));
            assert_eq!(before.is_some() && before == after, is_same, "{kind:?} {change}");
        }
    }

    #[test]
    fn a_stamp_is_on_one_state_under_one_provider_block() {
        let instance =
            |value: Json, private: &str| Instance { value: Value::from_json(&value), private: private.into() };
        let (stamped, nothing) = (instance(json!({"set": ["a", "b"], "block": null}), "p"), Ignored::default());
        let stamp = Stamp::new(&stamped, &nothing, Edition("e".into()));
        assert!(stamp.is_on(&instance(json!({"set": ["b", "a"], "block": []}), "p"), &nothing));
        assert!(!stamp.is_on(&instance(json!({"set": ["a", "c"]}), "p"), &nothing));
        assert!(!stamp.is_on(&instance(json!({"set": ["a", "b"]}), "q"), &nothing));
        assert!(!stamp.is_on(&stamped, &Ignored { labels: vec![Regex::new("x").unwrap()], annotations: vec![] }));
    }
}

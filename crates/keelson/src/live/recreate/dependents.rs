//! The objects that name a StatefulSet as their owner. Deleting the StatefulSet alone takes that reference from them.

use serde::{Deserialize, Serialize};
use serde_json::json;

use crate::Json;
use crate::catalog::recreate::MANAGER;
use crate::live::{Edit, Failure, Found, ObjectError, Session};
use crate::object::{Address, group_kind, items, put, uid};

/// The new StatefulSet's controller adopts these by itself.
const ADOPTED: [(&str, &str); 2] = [("", "Pod"), ("apps", "ControllerRevision")];

/// It is in the journal, so its JSON form must stay readable.
#[derive(Clone, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Dependent {
    api_version: String,
    kind: String,
    name: String,
    uid: String,
    /// Its owner reference to the old StatefulSet.
    reference: Json,
}

fn references(object: &Json) -> &[Json] {
    items(&object["metadata"]["ownerReferences"])
}

impl Dependent {
    fn of(object: &Json, stateful_set: &Json) -> Option<Dependent> {
        let reference = references(object).iter().find(|it| it["uid"] == stateful_set["metadata"]["uid"])?.clone();
        if reference["controller"] == true && ADOPTED.contains(&group_kind(object)) {
            return None;
        }
        let Address { api_version, kind, name, .. } = Address::of(object);
        Some(Dependent { api_version, kind, name, uid: uid(object)?.to_owned(), reference })
    }

    /// The owner references that `live` should have, if it lacks the one to `stateful_set`.
    fn reattached(&self, live: &Json, stateful_set: &Json) -> Option<Vec<Json>> {
        let mut reference = self.reference.clone();
        put(&mut reference, &["uid"], stateful_set["metadata"]["uid"].clone());
        let mut all = references(live).to_vec();
        all.retain(|it| it["uid"] != self.reference["uid"]);
        let is_in_the_way =
            |it: &Json| it["uid"] == reference["uid"] || it["controller"] == true && reference["controller"] == true;
        if uid(live) != Some(&self.uid) || all.iter().any(is_in_the_way) {
            return None;
        }
        all.push(reference);
        Some(all)
    }
}

impl Session<'_> {
    /// Of every kind that the account may list.
    pub(super) async fn direct_dependents(&self, stateful_set: &Json) -> Result<Vec<Dependent>, ObjectError> {
        let namespace = json!({"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": stateful_set["metadata"]["namespace"]}});
        Ok(self.contents(&namespace).await?.iter().filter_map(|object| Dependent::of(object, stateful_set)).collect())
    }

    /// Has each name `stateful_set` as its owner. With the old StatefulSet, a dry run of this shows whether the server
    /// will allow it.
    pub(super) async fn reattach(&self, dependents: &[Dependent], stateful_set: &Json) -> Result<(), ObjectError> {
        let edits = dependents.iter().map(|dependent| self.reattach_one(dependent, stateful_set));
        self.concurrently(edits).await.into_iter().collect()
    }

    async fn reattach_one(&self, dependent: &Dependent, stateful_set: &Json) -> Result<(), ObjectError> {
        let Dependent { api_version, kind, name, .. } = dependent.clone();
        let address = Address { api_version, kind, name, namespace: Address::of(stateful_set).namespace };
        let Some(Found { object, live }) = self.find(&address).await? else { return Ok(()) };
        let decide = |live: &Json| {
            Ok(match dependent.reattached(live, stateful_set) {
                Some(references) => Edit::Patch(json!({"metadata": {"ownerReferences": references}})),
                None => Edit::Nothing,
            })
        };
        match self.edit(&object, Some(live), MANAGER, decide).await {
            Ok(_) | Err(Failure::Absent) => Ok(()),
            Err(failure) => Err(failure.explain("keep the owner reference of", &object)),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// A reference that ends in `!` is to a controller.
    fn object(kind: &str, uid: &str, owners: &[&str]) -> Json {
        let reference = |it: &&str| json!({"uid": it.trim_end_matches('!'), "controller": it.ends_with('!')});
        let metadata =
            json!({"name": "it", "uid": uid, "ownerReferences": Json::from_iter(owners.iter().map(reference))});
        json!({"apiVersion": "v1", "kind": kind, "metadata": metadata})
    }

    #[test]
    fn a_reference_comes_back_once_and_only_on_the_object_that_had_it() {
        let [old, new] = ["old", "new"].map(|uid| object("StatefulSet", uid, &[]));
        assert!(Dependent::of(&object("Pod", "a", &["old!"]), &old).is_none());
        assert!(Dependent::of(&object("ConfigMap", "a", &["other"]), &old).is_none());
        for (before, uid, now, expected) in [
            ("old", "a", &[][..], Some(&["new"][..])),
            ("old", "a", &["other!"], Some(&["other!", "new"])),
            ("old!", "a", &["old!"], Some(&["new!"])),
            ("old", "a", &["new"], None),
            ("old!", "a", &["other!"], None),
            ("old", "b", &[], None),
        ] {
            let dependent = Dependent::of(&object("ConfigMap", "a", &[before]), &old).unwrap();
            let expected = expected.map(|owners| references(&object("ConfigMap", uid, owners)).to_vec());
            assert_eq!(dependent.reattached(&object("ConfigMap", uid, now), &new), expected, "{before}, {now:?}");
        }
    }
}

//! What goes with an object when it is deleted: the contents of a Namespace or a CRD, and what it owns.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::PoisonError;

use super::owned_data::Owned;
use super::{ObjectError, Session};
use crate::Json;
use crate::catalog::lifecycle::{self, CRD, NAMESPACE, STATEFUL_SET};
use crate::object::key::Key;
use crate::object::{self, Address, group_kind, items, uid};
use crate::ownership_record::{is_kept_by_helm, is_marked_keep};

/// Only metadata, and only of the kinds that the account may list.
#[derive(Default)]
pub struct Dependents {
    /// All that is in it if it is a Namespace or a CRD, and in those that it owns.
    pub contents: Vec<Json>,
    /// The objects that hold data, and that the garbage collector reaches from it through any chain of owners.
    pub owned: Vec<Json>,
}

impl Dependents {
    /// The owned objects that a plan must name. The PVCs of a StatefulSet's templates are part of its own loss.
    pub fn names(&self, owner: &Key) -> Vec<String> {
        let owned = self.owned.iter().filter(|object| !is_from_template(owner, object));
        owned.map(|object| Address::of(object).to_string()).collect()
    }

    pub fn are_among(&self, owner: &Key, named: &[String]) -> bool {
        self.names(owner).iter().all(|name| named.contains(name))
    }

    /// All that is lost with `owner`, whose `own` loss the catalog knows.
    pub fn loss(&self, owner: &Key, own: Option<&str>) -> Option<String> {
        let names = self.names(owner);
        let owned = (!names.is_empty()).then(|| format!("the data that it owns: {}", names.join(", ")));
        own.map(str::to_owned).into_iter().chain(owned).reduce(|own, owned| format!("{own}, and {owned}"))
    }

    /// The first that is annotated to be kept.
    pub fn kept(&self, heeds_helm_keep: bool) -> Option<Key> {
        // A controller copies annotations to what it makes.
        let stands_alone = |object: &&Json| {
            lifecycle::may_hold_data(group_kind(object)) || items(&object["metadata"]["ownerReferences"]).is_empty()
        };
        let is_kept = |object: &&Json| {
            object["metadata"]["deletionTimestamp"].is_null()
                && (is_marked_keep(object) || heeds_helm_keep && is_kept_by_helm(object))
        };
        let mut all = self.contents.iter().filter(stands_alone).chain(&self.owned);
        all.find(is_kept).map(|object| Key::of(&Address::of(object)))
    }
}

/// Whether the object is a PVC that the StatefulSet `owner` has made, which it names `TEMPLATE-SET-ORDINAL`.
fn is_from_template(owner: &Key, object: &Json) -> bool {
    let is_named = Address::of(object)
        .name
        .rsplit_once('-')
        .is_some_and(|(start, ordinal)| start.ends_with(&format!("-{}", owner.name)) && ordinal.parse::<u32>().is_ok());
    let is_its_owner = |reference: &Json| reference["kind"] == STATEFUL_SET.1 && reference["name"] == owner.name;
    owner.group_kind() == STATEFUL_SET
        && is_named
        && items(&object["metadata"]["ownerReferences"]).iter().any(is_its_owner)
}

impl Session<'_> {
    /// `object` may be as state has it. `uid` is `None` if that is not known.
    pub async fn dependents(&self, key: &Key, object: &Json, uid: Option<&str>) -> Result<Dependents, ObjectError> {
        let mut contents = self.contents(object).await?;
        let Some(uid) = uid else { return Ok(Dependents { contents, owned: Vec::new() }) };
        // The objects of a CRD go with it, and so does what they own. All that those in a Namespace own is in it too.
        let instances = contents.iter().filter(|_| key.group_kind() == CRD).filter_map(object::uid);
        let deleted: BTreeSet<String> = instances.chain([uid]).map(str::to_owned).collect();
        let owned_in = |survey: &[Owned]| -> Vec<Json> {
            survey.iter().filter(|it| !it.owners.is_disjoint(&deleted)).map(|it| it.object.clone()).collect()
        };
        let survey = {
            let mut surveys = self.context.owned_data.0.lock().unwrap_or_else(PoisonError::into_inner);
            surveys.entry(key.namespace.clone()).or_default().clone()
        };
        let namespace = key.namespace.as_deref();
        // The first survey may be old by now. That matters where it finds something, and where PVCs come and go.
        let may_own = key.group_kind() == STATEFUL_SET
            || !owned_in(survey.get_or_try_init(|| self.survey_owned_data(namespace)).await?).is_empty();
        let owned = if may_own { owned_in(&self.survey_owned_data(namespace).await?) } else { Vec::new() };
        for container in owned.iter().filter(|it| [NAMESPACE, CRD].contains(&group_kind(it))) {
            // The survey has only metadata, and a CRD's spec says which kind it contains.
            if let Some(found) = self.find(&Address::of(container)).await? {
                contents.extend(self.contents(&found.live).await?);
            }
        }
        Ok(Dependents { contents, owned })
    }

    /// For an object that may have come to own data since the first survey, as a hook that has just run.
    pub fn forget_owned_data(&self, key: &Key) {
        self.context.owned_data.0.lock().unwrap_or_else(PoisonError::into_inner).remove(&key.namespace);
    }

    async fn survey_owned_data(&self, namespace: Option<&str>) -> Result<Vec<Owned>, ObjectError> {
        let crds = format!("{}/v1", CRD.0);
        let mut kinds = vec![("v1", "PersistentVolumeClaim")];
        // An object in a namespace can own only objects in that namespace.
        if namespace.is_none() {
            kinds.extend([("v1", "PersistentVolume"), ("v1", "Namespace"), (crds.as_str(), CRD.1)]);
        }
        let (mut survey, mut known) = (Vec::new(), BTreeMap::new());
        for (api_version, kind) in kinds {
            for object in self.metadata_of_kind(api_version, kind, namespace).await?.unwrap_or_default() {
                let references = items(&object["metadata"]["ownerReferences"]);
                // A pod's PVC is scratch space, or already on its way out after a scale-down.
                let is_owned = references.iter().any(|owner| owner["kind"] != "Pod");
                if is_owned && object["metadata"]["deletionTimestamp"].is_null() {
                    survey.push(Owned { owners: self.owners_above(&object, &mut known).await?, object });
                }
            }
        }
        Ok(survey)
    }

    /// `known` has the owner references of the owners that have been read, by uid.
    async fn owners_above(
        &self,
        object: &Json,
        known: &mut BTreeMap<String, Json>,
    ) -> Result<BTreeSet<String>, ObjectError> {
        let (mut owners, mut open) = (BTreeSet::new(), items(&object["metadata"]["ownerReferences"]).to_vec());
        while let Some(reference) = open.pop() {
            let text = |name: &str| reference[name].as_str().unwrap_or_default().to_owned();
            let owner = text("uid");
            if !owners.insert(owner.clone()) {
                continue;
            }
            if !known.contains_key(&owner) {
                let namespace = Address::of(object).namespace;
                let address =
                    Address { api_version: text("apiVersion"), kind: text("kind"), namespace, name: text("name") };
                // The chain ends at an owner that cannot be read.
                let found = self.find(&address).await.ok().flatten().filter(|it| uid(&it.live) == Some(&owner));
                let references = found.map(|it| it.live["metadata"]["ownerReferences"].clone()).unwrap_or_default();
                known.insert(owner.clone(), references);
            }
            open.extend(known.get(&owner).into_iter().flat_map(items).cloned());
        }
        Ok(owners)
    }
}

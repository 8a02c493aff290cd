//! What every family stores about an object in order to delete it safely: which object is ours, and what it was when
//! we last saw it. Plans go by this, so they need no request. It is in private state, so its JSON form must stay
//! readable.

use std::ops::Not;

use serde::{Deserialize, Serialize};

use crate::Json;
use crate::catalog::lifecycle::{self, PVC_REQUEST};
use crate::catalog::recreate;
use crate::object::uid;
use crate::ownership::{Owners, TYPED_MANAGER};

pub const KEEP: &str = "keelson/keep";

/// Whether an object or a manifest has the annotation that forbids deleting it. When in doubt, it has.
pub fn is_marked_keep(object: &Json) -> bool {
    match &object["metadata"]["annotations"][KEEP] {
        Json::Null | Json::Bool(false) => false,
        Json::String(text) => !text.trim().eq_ignore_ascii_case("false"),
        _ => true,
    }
}

/// The same in Helm's words, which only bundles heed.
pub fn is_kept_by_helm(object: &Json) -> bool {
    let policy = object["metadata"]["annotations"]["helm.sh/resource-policy"].as_str();
    policy.is_some_and(|policy| policy.trim().eq_ignore_ascii_case("keep"))
}

/// Whether it is the object that had this uid. A StatefulSet that we have recreated still is.
pub fn has_uid(live: &Json, own: &str) -> bool {
    uid(live) == Some(own) || recreate::succeeds(live, own)
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct OwnershipRecord {
    /// Of the object that we made or imported. `None` until we have seen it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub uid: Option<String>,
    /// The uid of another object that has taken its name.
    #[serde(rename = "namesake", skip_serializing_if = "Option::is_none")]
    pub other_uid: Option<String>,
    /// Between when a create whose outcome we never learned may have been stored, in seconds since 1970.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub unconfirmed_since: Option<u64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub unconfirmed_until: Option<u64>,
    /// What would be lost with it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub loss: Option<String>,
    /// The objects with data that it owns, as the plan of its delete has named them.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub dependents: Vec<String>,
    /// Where [`KEEP`] stands. A destroy is not told the configuration, and a hand edit may have removed it since.
    #[serde(skip_serializing_if = "Not::not")]
    pub kept_live: bool,
    #[serde(skip_serializing_if = "Not::not")]
    pub kept_in_config: bool,
    /// A PersistentVolumeClaim's request, and whether someone else raised it to that.
    #[serde(skip_serializing_if = "Json::is_null")]
    pub size: Json,
    #[serde(skip_serializing_if = "Not::not")]
    pub grown: bool,
    /// The size of its volume.
    #[serde(skip_serializing_if = "Json::is_null")]
    pub capacity: Json,
    /// An apply may have ended while it recreated a StatefulSet, so the next must go over it.
    #[serde(rename = "remaking", skip_serializing_if = "Not::not")]
    pub recreating: bool,
    /// A refresh has passed since the last write.
    #[serde(skip_serializing_if = "Not::not")]
    pub refreshed: bool,
}

impl OwnershipRecord {
    pub fn is_kept(&self) -> bool {
        self.kept_live || self.kept_in_config
    }

    /// Goes by `stored`, the object as state has it, if an earlier release or another provider last saw it.
    pub fn loss(&self, stored: &Json) -> Option<&str> {
        if self.uid.is_some() { self.loss.as_deref() } else { lifecycle::loss(stored) }
    }

    /// The uid of our object. `in_state` is the one that an attribute has, which follows another object of that name.
    pub fn own_uid<'a>(&'a self, in_state: Option<&'a str>) -> Option<&'a str> {
        in_state.filter(|_| self.other_uid.is_none()).or(self.uid.as_deref())
    }

    /// Every uid that state has seen under the object's name.
    pub fn seen_uids(&self, in_state: Option<&str>) -> Vec<String> {
        [in_state, self.uid.as_deref(), self.other_uid.as_deref()].into_iter().flatten().map(str::to_owned).collect()
    }

    /// After a read.
    pub fn see(&mut self, live: &Json, uid_in_state: Option<&str>, manager: &str) {
        let is_recreated = self.own_uid(uid_in_state).is_some_and(|own| recreate::succeeds(live, own));
        self.recreating |= is_recreated || recreate::is_interrupted(live) || recreate::is_marked(live);
        let own = self.own_uid(uid_in_state).filter(|_| !is_recreated).or(uid(live)).map(str::to_owned);
        self.other_uid = uid(live).map(str::to_owned).filter(|found| Some(found) != own.as_ref());
        self.uid = own;
        let size = lifecycle::pvc_request(live).unwrap_or(&Json::Null);
        self.grown = self.grown && *size == self.size
            || lifecycle::is_smaller(&self.size, size)
            || !size.is_null() && is_resized_by_others(live, manager);
        self.note(live);
    }

    /// After the server has accepted `desired`. An update takes over another object of that name, unless that holds data.
    pub fn wrote(&mut self, desired: &Json, reply: &Json) {
        if self.uid.as_deref().is_none_or(|own| recreate::succeeds(reply, own))
            || self.other_uid.is_some() && lifecycle::loss(reply).is_none()
        {
            self.take_over(reply);
        }
        let sizes = lifecycle::pvc_request(desired).zip(lifecycle::pvc_request(reply));
        self.grown =
            sizes.is_some_and(|(desired, got)| lifecycle::is_smaller(desired, got) || self.grown && *got == self.size);
        (self.kept_in_config, self.refreshed, self.recreating) = (is_marked_keep(desired), false, false);
        self.note(reply);
    }

    pub fn take_over(&mut self, live: &Json) {
        (self.uid, self.other_uid) = (uid(live).map(str::to_owned), None);
    }

    fn note(&mut self, live: &Json) {
        (self.unconfirmed_since, self.unconfirmed_until) = (None, None);
        self.loss = lifecycle::loss(live).map(str::to_owned);
        self.dependents.clear();
        self.kept_live = is_marked_keep(live);
        self.size = lifecycle::pvc_request(live).cloned().unwrap_or_default();
        self.capacity = lifecycle::capacity(live).clone();
    }
}

/// Whether the request has an owner that is neither we nor whoever made the PVC.
fn is_resized_by_others(pvc: &Json, manager: &str) -> bool {
    let owners = Owners::of(pvc);
    let makers: Vec<&str> = owners.member("spec").member("accessModes").managers().collect();
    let of_request = PVC_REQUEST.iter().fold(owners, |owners, name| owners.member(name));
    of_request.managers().any(|other| ![manager, TYPED_MANAGER].contains(&other) && !makers.contains(&other))
}

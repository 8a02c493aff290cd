//! Which cluster a resource's state belongs to, and whether the configured cluster may stand in for it. Pure.
//!
//! [`ClusterId`] is in private state, so its JSON form must stay readable.

use std::fmt;

use serde::{Deserialize, Serialize};
use serde_json::json;

use crate::Json;
use crate::object::{Address, group_kind};
use crate::ownership::{DEFAULT_MANAGER, Owners, PATCH_MANAGER, TYPED_MANAGER, is_kubectl};
use crate::ownership_record::has_uid;

/// It stands beside whatever the resource itself keeps in private state. Earlier releases ignore it.
const MEMBER: &str = "keelson_cluster";

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct ClusterId {
    /// The uid of the Namespace `kube-system`, if the account may read it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub kube_system: Option<String>,
    /// The SHA-256 fingerprint of the configured CA, if there is one.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub ca: Option<String>,
    pub server: String,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Relation {
    Same,
    Other,
    /// One cluster can have several CAs and addresses, so only the objects can tell.
    Undecided,
}

/// What the configured cluster has under the name of one of a resource's objects.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Presence {
    SameUid,
    OtherUid,
    /// Nothing, or only what every new cluster has.
    Empty,
}

impl ClusterId {
    pub fn relation(&self, other: &ClusterId) -> Relation {
        match (&self.kube_system, &other.kube_system) {
            (Some(ours), Some(theirs)) if ours == theirs => Relation::Same,
            (Some(_), Some(_)) => Relation::Other,
            _ if self.ca.is_some() && self.ca == other.ca => Relation::Same,
            _ if self.has_same_endpoint(other) => Relation::Same,
            _ => Relation::Undecided,
        }
    }

    pub fn has_same_endpoint(&self, other: &ClusterId) -> bool {
        self.ca == other.ca && self.server == other.server
    }

    /// What to record of a cluster that is known to be the `recorded` one.
    pub fn completed_by(mut self, recorded: &ClusterId) -> ClusterId {
        // Beside a CA the address is never evidence, and a tunnel's new port should not change state.
        if self.ca.is_some() && self.ca == recorded.ca {
            self.server.clone_from(&recorded.server);
        }
        self.kube_system = self.kube_system.or_else(|| recorded.kube_system.clone());
        self
    }

    /// The word by which a user accepts this cluster.
    pub fn name(&self) -> &str {
        self.kube_system.as_ref().or(self.ca.as_ref()).unwrap_or(&self.server)
    }

    /// Takes the record out of private state, and leaves what the resource itself had stored.
    pub fn take_from(private: &mut Vec<u8>) -> Option<ClusterId> {
        let (prefix, mut members) = split(private)?;
        let recorded = members.remove(MEMBER)?;
        private.truncate(prefix);
        if !members.is_empty() {
            private.extend(Json::Object(members).to_string().bytes());
        }
        ClusterId::deserialize(recorded).ok()
    }

    /// Private state that another provider wrote may have no room for it, and is left alone.
    pub fn put_into(&self, private: &mut Vec<u8>) {
        let parts = if private.is_empty() { Some(Default::default()) } else { split(private) };
        if let Some((prefix, mut members)) = parts {
            members.insert(MEMBER.to_owned(), json!(self));
            private.truncate(prefix);
            private.extend(Json::Object(members).to_string().bytes());
        }
    }
}

/// Every private state of ours ends in a JSON object. Gives where that starts, and its members.
fn split(private: &[u8]) -> Option<(usize, serde_json::Map<String, Json>)> {
    let start = private.iter().position(|byte| *byte == b'{')?;
    let mut parser = serde_json::Deserializer::from_slice(&private[start..]);
    // Our own record of a deeply nested object, which Terraform's limits have bounded already.
    parser.disable_recursion_limit();
    let members = Deserialize::deserialize(&mut parser).ok()?;
    parser.end().ok().map(|()| (start, members))
}

impl fmt::Display for ClusterId {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match (&self.kube_system, &self.ca) {
            (Some(uid), _) => write!(out, "{} (kube-system has the uid {uid})", self.server),
            (None, Some(ca)) => write!(out, "{} (its CA has the fingerprint {ca})", self.server),
            (None, None) => write!(out, "{}", self.server),
        }
    }
}

impl Presence {
    /// `uids` are those that state knows under the object's name.
    pub fn of(live: Option<&Json>, uids: &[String]) -> Presence {
        match live {
            Some(live) if uids.iter().any(|uid| has_uid(live, uid)) => Presence::SameUid,
            Some(live) if !is_as_in_a_new_cluster(live) => Presence::OtherUid,
            _ => Presence::Empty,
        }
    }
}

/// Whether Kubernetes made the object by itself, and nobody has made it their own since.
fn is_as_in_a_new_cluster(live: &Json) -> bool {
    let owners = Owners::of(live);
    let writers: Vec<&str> = owners.writers().filter(|(_, part)| *part != "status").map(|(name, _)| name).collect();
    let is_a_user = |name: &&str| [TYPED_MANAGER, DEFAULT_MANAGER, PATCH_MANAGER].contains(name) || is_kubectl(name);
    match (group_kind(live), Address::of(live).name.as_str()) {
        // Each namespace gets these two, and some distributions' controllers add to them.
        (("", "ServiceAccount"), "default") | (("", "ConfigMap"), "kube-root-ca.crt") => !writers.iter().any(is_a_user),
        _ => !writers.is_empty() && writers.iter().all(|name| *name == "kube-apiserver"),
    }
}

/// A refresh may move state to a cluster that was rebuilt empty, but not to one that has other objects of our names.
pub fn may_refresh(relation: Relation, objects: &[Presence]) -> bool {
    relation == Relation::Same || !objects.contains(&Presence::OtherUid)
}

/// A write that no refresh has preceded on this cluster needs evidence that it is the recorded one.
pub fn may_write(relation: Relation, objects: &[Presence]) -> bool {
    match relation {
        Relation::Same => true,
        Relation::Other => false,
        Relation::Undecided => objects.contains(&Presence::SameUid) && !objects.contains(&Presence::OtherUid),
    }
}

#[cfg(test)]
mod tests {
    use super::Presence::*;
    use super::Relation::*;
    use super::*;

    /// From `uid ca server`, with `-` for what is not known.
    fn id(text: &str) -> ClusterId {
        let mut words = text.split(' ').map(|word| (word != "-").then(|| word.to_owned()));
        let mut next = || words.next().flatten();
        ClusterId { kube_system: next(), ca: next(), server: next().unwrap() }
    }

    #[test]
    fn the_strongest_evidence_that_both_sides_have_decides() {
        for (one, other, expected) in [
            ("u1 ca1 s1", "u1 ca2 s2", Same),
            ("u1 ca1 s1", "u2 ca1 s1", Other),
            ("u1 ca1 s1", "- ca1 s2", Same),
            ("u1 ca1 s1", "- ca2 s1", Undecided),
            ("- ca1 s1", "- - s1", Undecided),
            ("u1 - s1", "- - s1", Same),
            ("- - s1", "- - s2", Undecided),
        ] {
            assert_eq!([id(one).relation(&id(other)), id(other).relation(&id(one))], [expected; 2], "{one}, {other}");
        }
        assert_eq!(id("- ca2 s2").completed_by(&id("u1 ca1 s1")), id("u1 ca2 s2"));
        assert_eq!(id("u1 ca1 s2").completed_by(&id("- ca1 s1")), id("u1 ca1 s1"));
    }

    #[test]
    fn only_a_refresh_moves_state_to_an_empty_cluster() {
        for (relation, objects, refresh, write) in [
            (Same, &[OtherUid][..], true, true),
            (Other, &[Empty, OtherUid], false, false),
            (Other, &[Empty], true, false),
            (Other, &[SameUid], true, false),
            (Undecided, &[SameUid, Empty], true, true),
            (Undecided, &[SameUid, OtherUid], false, false),
            (Undecided, &[Empty], true, false),
            (Undecided, &[], true, false),
        ] {
            let allowed = (may_refresh(relation, objects), may_write(relation, objects));
            assert_eq!(allowed, (refresh, write), "{relation:?} with {objects:?}");
        }
    }

    #[test]
    fn what_every_cluster_has_is_nobodys_until_someone_writes_it() {
        for (kind, name, uid, writers, expected) in [
            ("ConfigMap", "settings", "ours", &["kubectl"][..], SameUid),
            ("ConfigMap", "settings", "theirs", &[], OtherUid),
            ("ServiceAccount", "default", "theirs", &[], Empty),
            ("ServiceAccount", "default", "theirs", &["registry-controller"], Empty),
            ("ServiceAccount", "default", "theirs", &[TYPED_MANAGER], OtherUid),
            ("ServiceAccount", "default", "theirs", &["kubectl-patch"], OtherUid),
            ("Namespace", "default", "theirs", &["kube-apiserver"], Empty),
            ("Namespace", "default", "theirs", &["kube-apiserver", DEFAULT_MANAGER], OtherUid),
            ("PersistentVolumeClaim", "data-db-0", "theirs", &["kube-controller-manager"], OtherUid),
        ] {
            let entries = Json::from_iter(writers.iter().map(|it| json!({"manager": it, "fieldsV1": {"f:data": {}}})));
            let metadata = json!({"name": name, "uid": uid, "managedFields": entries});
            let live = json!({"apiVersion": "v1", "kind": kind, "metadata": metadata});
            assert_eq!(Presence::of(Some(&live), &["ours".into()]), expected, "{live}");
        }
        assert_eq!(Presence::of(None, &[]), Empty);
    }

    #[test]
    fn a_resource_gets_back_the_private_state_that_it_stored() {
        for (stored, has_room) in [
            (&b""[..], true),
            (br#"{"keelson":{"format":2}}"#, true),
            (b"\x81\xaaIsImported\xc2{\"format\":2}", true),
            (b"\x81\xaaIsImported\xc2", false),
            (b"null", false),
            (br#"{"format":2} and damage"#, false),
        ] {
            let mut private = stored.to_vec();
            assert_eq!(ClusterId::take_from(&mut private), None);
            id("u1 - s1").put_into(&mut private);
            assert_eq!(ClusterId::take_from(&mut private), has_room.then(|| id("u1 - s1")));
            assert_eq!(private, stored);
        }
    }
}

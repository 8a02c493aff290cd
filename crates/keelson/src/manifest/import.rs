//! The manifest that an import gives.

use super::content::{ASSIGNED, lean, remove_metadata};
use super::view::View;
use super::{PrivateState, defaults};
use crate::Json;
use crate::catalog::lifecycle;
use crate::object::secret::is_secret;
use crate::object::{group_kind, without_nulls};
use crate::ownership::tags::{Ignored, is_internal, is_record};
use crate::ownership::{Manager, Owners};

/// The manifest that a person would have written for a live object, and the private state that goes with it.
pub fn import(live: &Json, ignored: &Ignored) -> (Json, PrivateState) {
    // In a custom kind, a null that the server has stored is a setting.
    let is_custom = lifecycle::is_custom(group_kind(live).0);
    let mut manifest = lean(if is_custom { live.clone() } else { without_nulls(live) });
    remove_metadata(&mut manifest, &ASSIGNED);
    remove_metadata(&mut manifest, &["finalizers", "ownerReferences"]);
    remove_others_keys(&mut manifest, &Owners::of(live), ignored);
    let mut private_state =
        PrivateState { cluster_scoped: live["metadata"]["namespace"].is_null(), ..PrivateState::imported() };
    if is_secret(live) {
        private_state.withhold(&live["data"]);
    }
    let manifest = defaults::without_defaults(manifest, live);
    // A list that is owned whole, such as a pod's tolerations, cannot lose just the cluster's items.
    let restored =
        View { manager: &Manager::default(), computed: &[], private_state: &private_state }.drift(&manifest, live);
    (restored.unwrap_or(manifest), private_state)
}

/// Takes out the labels and annotations that are ignored or that Kubernetes itself maintains, in templates too.
fn remove_others_keys(json: &mut Json, owners: &Owners<'_>, ignored: &Ignored) {
    for (name, member) in json.as_object_mut().into_iter().flatten() {
        let owners = owners.member(name);
        let ("metadata", Some(metadata)) = (name.as_str(), member.as_object_mut()) else {
            remove_others_keys(member, &owners, ignored);
            continue;
        };
        metadata.retain(|sort, metadata_map| {
            let is_ignored = match sort.as_str() {
                "labels" => Ignored::label,
                "annotations" => Ignored::annotation,
                _ => return true,
            };
            let is_maintained = |key: &str| {
                is_record(key)
                    || is_internal(key) && owners.member(sort).member(key).managers().all(|it| it.starts_with("kube-"))
            };
            metadata_map.as_object_mut().is_some_and(|metadata_map| {
                metadata_map.retain(|key, _| !is_ignored(ignored, key) && !is_maintained(key));
                !metadata_map.is_empty()
            })
        });
    }
}

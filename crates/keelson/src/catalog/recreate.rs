//! What a StatefulSet can change by being recreated around its running pods: its pod management policy, and the sizes,
//! labels and annotations of its claim templates.

use serde_json::json;

use super::lifecycle::{STATEFUL_SET, is_smaller, requested_size};
use crate::Json;
use crate::object::{group_kind, items, members, put, remove, uid};

/// The uids that the StatefulSet had before, newest first. State may have missed any of them.
const PREDECESSORS: &str = "keelson/predecessors";
const MOST_PREDECESSORS: usize = 3;
/// In `status`, which no state keeps.
const INTERRUPTED: &str = "keelson/interrupted";
/// The annotation of a StatefulSet that is about to be deleted. By it, a refresh knows that a journal may be left to
/// discard.
pub const RECREATING: &str = "keelson/recreating";
/// The field manager of what a recreation writes beside the new StatefulSet itself.
pub const MANAGER: &str = "keelson-recreate";
/// A partition that no pod's ordinal reaches.
const HOLD_ALL: u64 = i32::MAX as u64;

fn templates(stateful_set: &Json) -> &[Json] {
    items(&stateful_set["spec"]["volumeClaimTemplates"])
}

/// Whether `after` differs in such a field. Either may lack what the server fills in.
pub fn is_needed(before: &Json, after: &Json) -> bool {
    fn policy(stateful_set: &Json) -> &str {
        stateful_set["spec"]["podManagementPolicy"].as_str().filter(|it| !it.is_empty()).unwrap_or("OrderedReady")
    }
    let is_same_size =
        |a: &Json, b: &Json| a == b || is_size(a) && is_size(b) && !is_smaller(a, b) && !is_smaller(b, a);
    let entries =
        |map: &Json| map.is_string().then(|| map.clone()).or_else(|| members(map).next().map(|_| map.clone()));
    let differs = |(old, new): (&Json, &Json)| {
        let limit = |template: &Json| template["spec"]["resources"]["limits"]["storage"].clone();
        !is_same_size(requested_size(old), requested_size(new))
            || !is_same_size(&limit(old), &limit(new))
            || ["labels", "annotations"]
                .iter()
                .any(|metadata_map| entries(&old["metadata"][metadata_map]) != entries(&new["metadata"][metadata_map]))
    };
    group_kind(before) == STATEFUL_SET
        && (policy(before) != policy(after) || templates(before).iter().zip(templates(after)).any(differs))
}

fn is_size(json: &Json) -> bool {
    is_smaller(&json!(-1), json)
}

/// `live` with those fields as `target` has them, and nothing else changed.
pub fn with_changes(live: &Json, target: &Json) -> Json {
    let mut changed = live.clone();
    put(&mut changed, &["spec", "podManagementPolicy"], target["spec"]["podManagementPolicy"].clone());
    let ours = changed.pointer_mut("/spec/volumeClaimTemplates").and_then(Json::as_array_mut);
    for (template, wanted) in ours.into_iter().flatten().zip(templates(target)) {
        for [outer, inner] in [["metadata", "labels"], ["metadata", "annotations"], ["spec", "resources"]] {
            put(template, &[outer, inner], wanted[outer][inner].clone());
        }
    }
    changed
}

/// The body that creates `stateful_set` again.
pub fn replacement(stateful_set: &Json) -> Json {
    let metadata = &stateful_set["metadata"];
    let uids: Vec<&str> =
        uid(stateful_set).into_iter().chain(predecessors(stateful_set)).take(MOST_PREDECESSORS).collect();
    let mut body = json!({"apiVersion": "apps/v1", "kind": "StatefulSet", "spec": stateful_set["spec"]});
    for name in ["name", "generateName", "namespace", "labels", "annotations", "ownerReferences"] {
        put(&mut body, &["metadata", name], metadata[name].clone());
    }
    put(&mut body, &["metadata", "annotations", PREDECESSORS], uids.join(",").into());
    if let Some(annotations) = body.pointer_mut("/metadata/annotations") {
        remove(annotations, RECREATING);
    }
    let ours = body.pointer_mut("/spec/volumeClaimTemplates").and_then(Json::as_array_mut);
    ours.into_iter().flatten().for_each(|template| drop(remove(template, "status")));
    body
}

pub fn is_marked(stateful_set: &Json) -> bool {
    group_kind(stateful_set) == STATEFUL_SET && stateful_set["metadata"]["annotations"][RECREATING].is_string()
}

/// The pods whose ordinals are below it keep the StatefulSet's current revision when its template changes.
pub fn partition(stateful_set: &Json) -> u64 {
    stateful_set["spec"]["updateStrategy"]["rollingUpdate"]["partition"].as_u64().unwrap_or(0)
}

/// The name of the ControllerRevision for the pods below the partition, if that may not be the StatefulSet's own
/// template.
pub fn held_back_revision(stateful_set: &Json) -> Option<&str> {
    let status = &stateful_set["status"];
    let is_rolled_out = status["currentRevision"] == status["updateRevision"]
        && status["observedGeneration"] == stateful_set["metadata"]["generation"];
    status["currentRevision"].as_str().filter(|_| partition(stateful_set) > 0 && !is_rolled_out)
}

/// A new StatefulSet takes its first template for its current revision. So it starts with that of `revision`, and with
/// a partition that keeps every pod as it is.
pub fn starting_at(mut replacement: Json, revision: &Json) -> Json {
    let mut template = revision["data"]["spec"]["template"].clone();
    remove(&mut template, "$patch");
    put(&mut replacement, &["spec", "template"], template);
    put(&mut replacement, &["spec", "updateStrategy", "rollingUpdate", "partition"], HOLD_ALL.into());
    replacement
}

/// A StatefulSet that is still as [`starting_at`] made it, with the template and the partition of its predecessor.
pub fn resumed(stateful_set: &Json, predecessor: &Json) -> Option<Json> {
    let mut resumed = (partition(stateful_set) == HOLD_ALL).then(|| stateful_set.clone())?;
    for name in ["template", "updateStrategy"] {
        put(&mut resumed, &["spec", name], predecessor["spec"][name].clone());
    }
    Some(resumed)
}

pub fn predecessors(stateful_set: &Json) -> impl Iterator<Item = &str> {
    let uids = stateful_set["metadata"]["annotations"][PREDECESSORS]
        .as_str()
        .filter(|_| group_kind(stateful_set) == STATEFUL_SET);
    uids.into_iter().flat_map(|uids| uids.split(','))
}

pub fn succeeds(stateful_set: &Json, uid: &str) -> bool {
    predecessors(stateful_set).any(|earlier| earlier == uid)
}

/// Whether the StatefulSet has been deleted, and its replacement not yet made.
pub fn is_interrupted(stateful_set: &Json) -> bool {
    stateful_set["status"][INTERRUPTED] == true
}

pub fn interrupted(mut stateful_set: Json) -> Json {
    put(&mut stateful_set, &["status"], json!({INTERRUPTED: true}));
    stateful_set
}

/// The PVCs that one template has made, and the size that they are to have.
pub struct Growth {
    /// Their names are this and an ordinal.
    pub prefix: String,
    pub size: Json,
}

impl Growth {
    pub fn of(name: &str, before: &Json, after: &Json) -> Vec<Growth> {
        let grown = templates(before)
            .iter()
            .zip(templates(after))
            .filter(|(old, new)| is_smaller(requested_size(old), requested_size(new)));
        let growth = |(old, new): (&Json, &Json)| {
            Some(Growth {
                prefix: format!("{}-{name}-", old["metadata"]["name"].as_str()?),
                size: requested_size(new).clone(),
            })
        };
        grown.filter_map(growth).collect()
    }

    pub fn applies_to(&self, pvc: &Json) -> bool {
        let ordinal = pvc["metadata"]["name"].as_str().and_then(|name| name.strip_prefix(&self.prefix));
        ordinal.is_some_and(|text| text.parse::<u32>().is_ok_and(|number| number.to_string() == text))
            && pvc["metadata"]["deletionTimestamp"].is_null()
            && is_smaller(requested_size(pvc), &self.size)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn stateful_set(policy: Json, labels: Json, size: Json) -> Json {
        let spec = json!({"resources": {"requests": {"storage": size}}});
        let template = json!({"metadata": {"name": "data", "labels": labels}, "spec": spec});
        let spec = json!({"podManagementPolicy": policy, "volumeClaimTemplates": [template]});
        json!({"apiVersion": "apps/v1", "kind": "StatefulSet", "spec": spec})
    }

    #[test]
    fn another_spelling_is_no_reason() {
        let before = stateful_set("OrderedReady".into(), Json::Null, "1Ki".into());
        for (after, expected) in [
            (stateful_set(Json::Null, json!({}), 1024.into()), false),
            (stateful_set("Parallel".into(), Json::Null, "1Ki".into()), true),
            (stateful_set(Json::Null, json!({"a": "b"}), "1Ki".into()), true),
            (stateful_set(Json::Null, Json::Null, "2Ki".into()), true),
            (stateful_set(Json::Null, Json::Null, "not known yet".into()), true),
        ] {
            assert_eq!(is_needed(&before, &after), expected, "{after}");
        }
    }

    #[test]
    fn a_partition_keeps_the_current_revision_through_a_recreation() {
        let partitioned = |partition: u64, update: &str, observed: u64| {
            let strategy = json!({"rollingUpdate": {"partition": partition}});
            json!({
                "metadata": {"generation": 2},
                "spec": {"template": {"image": "new"}, "updateStrategy": strategy},
                "status": {"currentRevision": "old", "updateRevision": update, "observedGeneration": observed},
            })
        };
        for (stateful_set, expected) in [
            (partitioned(1, "new", 2), Some("old")),
            (partitioned(1, "old", 1), Some("old")),
            (partitioned(1, "old", 2), None),
            (partitioned(0, "new", 2), None),
        ] {
            assert_eq!(held_back_revision(&stateful_set), expected, "{stateful_set}");
        }

        let stateful_set = partitioned(1, "new", 2);
        let revision = json!({"data": {"spec": {"template": {"$patch": "replace", "image": "old"}}}});
        let started = starting_at(replacement(&stateful_set), &revision);
        assert_eq!((&started["spec"]["template"], partition(&started)), (&json!({"image": "old"}), HOLD_ALL));
        assert_eq!(resumed(&started, &stateful_set).unwrap()["spec"], stateful_set["spec"]);
        assert_eq!(resumed(&replacement(&stateful_set), &stateful_set), None);
    }

    #[test]
    fn only_its_own_smaller_pvcs_grow() {
        let [before, after] = ["1Gi", "3Gi"].map(|size| stateful_set(Json::Null, Json::Null, size.into()));
        let growth = &Growth::of("db", &before, &after)[0];
        for (name, size, expected) in [
            ("data-db-0", "1Gi", true),
            ("data-db-12", "2Gi", true),
            ("data-db-1", "4Gi", false),
            ("data-db-1-0", "1Gi", false),
            ("data-db-01", "1Gi", false),
            ("data-db-backup", "1Gi", false),
        ] {
            let pvc = json!({"metadata": {"name": name}, "spec": {"resources": {"requests": {"storage": size}}}});
            assert_eq!(growth.applies_to(&pvc), expected, "{name}");
        }
    }
}

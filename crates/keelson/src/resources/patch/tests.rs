use serde_json::json;

use super::memory::{Attempt, PatchPrivate};
use crate::Json;
use crate::manifest::content::{PLACEHOLDER, fold_string_data};
use crate::private::Private;

/// Writes to a server that changes nothing, and passes the memory through private state.
fn write(memory: &PatchPrivate, patch: &Json, live: &Json) -> (PatchPrivate, Json) {
    let mut asked = patch.clone();
    fold_string_data(&mut asked);
    let Attempt { desired, memory, .. } = memory.attempt(&asked, live);
    (PatchPrivate::open(&memory.settle(patch.clone(), asked, &desired).0.encode()).unwrap(), desired)
}

#[test]
fn a_patch_merges_maps_and_keyed_lists_and_replaces_the_rest() {
    for (live, patch, expected) in [
        (json!({"a": {"b": 1, "c": 1}}), json!({"a": {"b": 2}}), json!({"a": {"b": 2, "c": 1}})),
        (json!({"a": {"b": 1, "c": 1}}), json!({"a": {"b": null}}), json!({"a": {"c": 1}})),
        (json!({"a": {"b": 1}}), json!({"a": {}, "emptyDir": {}}), json!({"a": {"b": 1}, "emptyDir": {}})),
        (json!({"args": ["a", "b"]}), json!({"args": ["c"]}), json!({"args": ["c"]})),
        (json!({"t": [{"key": "a"}]}), json!({"t": [{"key": "b"}]}), json!({"t": [{"key": "b"}]})),
        (
            json!({"env": [{"name": "A", "v": 1, "w": 1}, {"name": "B"}]}),
            json!({"env": [{"name": "C"}, {"name": "A", "v": 2}]}),
            json!({"env": [{"name": "A", "v": 2, "w": 1}, {"name": "B"}, {"name": "C"}]}),
        ),
        (
            json!({"ports": [{"port": 53, "protocol": "UDP"}, {"port": 53, "protocol": "TCP"}]}),
            json!({"ports": [{"port": 53, "name": "a"}]}),
            json!({"ports": [{"port": 53, "protocol": "UDP"}, {"port": 53, "protocol": "TCP", "name": "a"}]}),
        ),
    ] {
        assert_eq!(write(&PatchPrivate::default(), &patch, &live).1, expected);
    }
}

#[test]
fn the_stand_in_for_a_secret_value_is_never_written() {
    let secret = |value: &str| json!({"apiVersion": "v1", "kind": "Secret", "data": {"k": value}});
    for patch in [json!({"data": {"k": "Yg=="}}), json!({"stringData": {"k": "b"}})] {
        let (memory, _) = write(&PatchPrivate::default(), &patch, &secret("YQ=="));
        let shown = memory.refresh(&secret("Yw==")).unwrap();
        assert!(shown.to_string().contains(PLACEHOLDER));
        assert_eq!(write(&memory, &shown, &secret("Yw==")).1, secret("Yw=="));
    }
}

#[test]
fn a_removal_whose_write_was_in_doubt_is_tried_again() {
    let (live, patch) = (json!({"a": 1}), json!({"a": null}));
    let in_doubt = PatchPrivate::default().attempt(&patch, &live).memory;
    assert_eq!(write(&in_doubt, &patch, &live).1, json!({}));
}

#[test]
fn a_value_that_was_ours_already_is_not_the_one_to_return_to() {
    let patch = json!({"a": "new"});
    let (memory, _) = write(&PatchPrivate::default(), &patch, &patch);
    let (memory, live) = write(&memory, &patch, &json!({"a": "old"}));
    assert_eq!(memory.attempt(&Json::Null, &live).desired, json!({"a": "old"}));
}

fn object(random: &mut fastrand::Rng, depth: u8) -> Json {
    let mut members = serde_json::Map::new();
    for name in ["a", "b"] {
        let member = match random.u8(..if depth == 0 { 3 } else { 4 }) {
            0 => continue,
            1 => random.u8(..3).into(),
            2 => json!([random.u8(..3)]),
            _ => object(random, depth - 1),
        };
        members.insert(name.into(), member);
    }
    let mut items = Vec::new();
    for name in ["x", "y"] {
        if depth > 0 && random.bool() {
            items.push(object(random, depth - 1));
            items.last_mut().unwrap()["name"] = name.into();
        }
    }
    match random.u8(..6) {
        0 => members.insert("list".into(), json!([{"keyless": 1}])),
        _ if items.is_empty() => None,
        _ => members.insert("list".into(), items.into()),
    };
    members.into()
}

#[test]
fn any_run_of_patches_shows_no_drift_and_is_undone_by_a_destroy() {
    let mut random = fastrand::Rng::with_seed(8);
    for _ in 0..500 {
        let original = object(&mut random, 2);
        let (mut memory, mut live) = (PatchPrivate::default(), original.clone());
        for _ in 0..3 {
            let mut patch = object(&mut random, 2);
            if random.bool() {
                patch["a"] = Json::Null;
            }
            (memory, live) = write(&memory, &patch, &live);
            assert_eq!(memory.refresh(&live), Some(patch), "on {live}");
        }
        assert_eq!(memory.attempt(&Json::Null, &live).desired, original);
    }
}

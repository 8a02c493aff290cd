use serde_json::json;

use super::private_state::{Attempt, PatchPrivate};
use crate::Json;
use crate::manifest::content::{PLACEHOLDER, fold_string_data};
use crate::object::members;
use crate::ownership::PATCH_MANAGER;
use crate::private::Private;

/// Writes to a server that changes nothing, and encodes and decodes the private state.
fn write(private_state: &PatchPrivate, patch: &Json, live: &Json) -> (PatchPrivate, Json) {
    let mut requested = patch.clone();
    fold_string_data(&mut requested);
    let Attempt { desired, private_state, .. } = private_state.attempt(&requested, live, &|_| false);
    (PatchPrivate::open(&private_state.settle(patch.clone(), requested, &desired).0.encode()).unwrap(), desired)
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
        let (private_state, _) = write(&PatchPrivate::default(), &patch, &secret("YQ=="));
        let shown = private_state.refresh(&secret("Yw==")).unwrap();
        assert!(shown.to_string().contains(PLACEHOLDER));
        assert_eq!(write(&private_state, &shown, &secret("Yw==")).1, secret("Yw=="));
    }
}

#[test]
fn a_removal_whose_write_was_in_doubt_is_tried_again() {
    let (live, patch) = (json!({"a": 1}), json!({"a": null}));
    let in_doubt = PatchPrivate::default().attempt(&patch, &live, &|_| false).private_state;
    assert_eq!(write(&in_doubt, &patch, &live).1, json!({}));
}

#[test]
fn a_value_that_was_ours_already_is_not_the_one_to_return_to() {
    let patch = json!({"a": "new"});
    let (private_state, _) = write(&PatchPrivate::default(), &patch, &patch);
    let (private_state, live) = write(&private_state, &patch, &json!({"a": "old"}));
    assert_eq!(private_state.attempt(&Json::Null, &live, &|_| false).desired, json!({"a": "old"}));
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
        let mut original = object(&mut random, 2);
        original["metadata"] = json!({"uid": "1"});
        let (mut private_state, mut live) = (PatchPrivate::default(), original.clone());
        for _ in 0..3 {
            let mut patch = object(&mut random, 2);
            if random.bool() {
                patch["a"] = Json::Null;
            }
            (private_state, live) = write(&private_state, &patch, &live);
            assert_eq!(private_state.refresh(&live), Some(patch), "on {live}");
        }
        assert_eq!(private_state.attempt(&Json::Null, &live, &|_| false).desired, original);
    }
}

/// As [`write`], with the `managedFields` that the server would keep for the keys of `data`.
fn write_data(private_state: &PatchPrivate, patch: &Json, live: &Json) -> (PatchPrivate, Json) {
    let (private_state, mut written) = write(private_state, patch, live);
    let was_ours =
        |key: &str| !live["metadata"]["managedFields"][0]["fieldsV1"]["f:data"][format!("f:{key}")].is_null();
    let ours = members(&written["data"]).filter(|(key, value)| live["data"][key] != **value || was_ours(key));
    let ours: Json = ours.map(|(key, _)| (format!("f:{key}"), json!({}))).chain([(".".into(), json!({}))]).collect();
    written["metadata"]["managedFields"] =
        json!([{"manager": PATCH_MANAGER, "operation": "Update", "fieldsV1": {"f:data": ours}}]);
    (private_state, written)
}

#[test]
fn patches_of_one_field_leave_in_any_order_and_the_last_restores_the_original() {
    let mut random = fastrand::Rng::with_seed(7);
    for round in 0..200 {
        let original = json!({"k": "original", "other": "x"});
        let mut live = json!({"apiVersion": "v1", "kind": "Secret", "metadata": {"uid": "1"}, "data": original});
        let removal = (round % 4 == 0).then_some(Json::Null);
        let mut patches: Vec<(PatchPrivate, Json)> = Vec::new();
        for step in 0..12 {
            if step < 6 && (patches.is_empty() || random.u8(..3) > 0) {
                let value = removal.clone().unwrap_or_else(|| ["A", "B"][random.usize(..2)].into());
                let private_state;
                (private_state, live) =
                    write_data(&PatchPrivate::default().with_key().unwrap(), &json!({"data": {"k": value}}), &live);
                patches.push((private_state, value));
            } else if !patches.is_empty() {
                live = write_data(&patches.remove(random.usize(..patches.len())).0, &Json::Null, &live).1;
            }
            assert_eq!(live["data"]["k"], *patches.last().map_or(&original["k"], |(_, value)| value), "round {round}");
            assert!(!live["metadata"].to_string().contains("original"));
        }
        assert_eq!([&live["data"], &live["metadata"]["annotations"]], [&original, &Json::Null]);
    }
}

#[test]
fn a_removal_that_another_patch_overwrites_passes_on_its_earlier_value() {
    let live = json!({"metadata": {"uid": "1"}, "data": {"k": "original", "other": "x"}});
    let fresh = || PatchPrivate::default().with_key().unwrap();
    let (first, live) = write_data(&fresh(), &json!({"data": {"k": null}}), &live);
    let (second, live) = write_data(&fresh(), &json!({"data": {"k": "new"}}), &live);
    let live = write_data(&first, &Json::Null, &live).1;
    assert_eq!(live["data"]["k"], "new");
    let live = write_data(&second, &Json::Null, &live).1;
    assert_eq!([&live["data"]["k"], &live["metadata"]["annotations"]], [&json!("original"), &Json::Null]);
}

//! Rewrites the private state of an earlier release as it is opened, so that no other code knows its spellings.

use crate::Json;
use crate::object::salted::Salted;
use crate::object::{members, remove};

pub fn upgrade(format: u64, private: &mut Json) {
    if format == 1 {
        salt_digests(private);
        // A bundle has the same for each of its objects.
        let objects = values(private.get_mut("objects"));
        objects.filter_map(|object| object.get_mut("memory")).for_each(salt_digests);
    }
    finish_import(private);
}

/// Format 1 stored the bare digests of a Secret's values.
fn salt_digests(private: &mut Json) {
    values(private.get_mut("withheld")).for_each(salt);
    for name in ["changes", "whole_changes"] {
        let changes = values(private.get_mut(name)).flat_map(|change| values(change.get_mut("members")));
        changes.filter_map(|change| change.pointer_mut("/secret/got")).for_each(salt);
    }
}

fn salt(stored: &mut Json) {
    if let Some(digest) = stored.as_str() {
        *stored = serde_json::json!(Salted::of_digest(digest));
    }
}

/// Version 0.1.0 counted the stored reads of an imported manifest. A second one meant that the configuration had all of
/// it.
fn finish_import(private: &mut Json) {
    let reads = remove(private, "reads").as_u64().unwrap_or_default();
    if reads >= 2 && members(&private["withheld"]).next().is_none() && private["loss"].is_null() {
        remove(private, "imported");
    }
}

fn values(map: Option<&mut Json>) -> impl Iterator<Item = &mut Json> {
    map.and_then(Json::as_object_mut).into_iter().flat_map(|map| map.values_mut())
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::object::meaning::digest;

    #[test]
    fn each_bare_digest_is_salted_and_still_knows_its_value() {
        let value = json!("aHVudGVyMg==");
        let change = json!({"secret": {"asked": true, "got": digest(&value)}});
        let object = json!({"withheld": {"key": digest(&value)}, "changes": {"data": {"members": {"key": change}}}});
        let bundle = json!({"objects": {"it": {"memory": object}}});
        for (mut private, prefix) in [(object, ""), (bundle, "/objects/it/memory")] {
            upgrade(1, &mut private);

            assert!(!private.to_string().contains(&digest(&value)));
            for path in ["/withheld/key", "/changes/data/members/key/secret/got"] {
                let stored = private.pointer(&format!("{prefix}{path}")).unwrap().clone();
                assert!(serde_json::from_value::<Salted>(stored).unwrap().is_of(&value), "{prefix}{path}");
            }
        }
    }

    #[test]
    fn an_import_that_0_1_0_has_read_twice_is_finished() {
        for (mut private, is_imported) in [
            (json!({"reads": 2}), false),
            (json!({"reads": 1}), true),
            (json!({}), true),
            (json!({"reads": 2, "withheld": {"key": "salt:digest"}}), true),
            (json!({"reads": 2, "loss": "the data on its volume"}), true),
        ] {
            private["imported"] = true.into();
            upgrade(2, &mut private);
            assert_eq!(private["imported"] == true, is_imported, "{private}");
        }
    }
}

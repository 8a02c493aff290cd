//! Finds the fields that an update added to an object before it was killed. A refresh compares only configured fields,
//! so it would not see them once the change is taken back. Pure.
//!
//! A write that adds fields names them in an annotation, in the same request. So does one that creates an object in an
//! update, whose uid state would otherwise take for someone else's.

use serde::{Deserialize, Serialize};
use serde_json::json;

use super::annotations::{self, ADDED_FIELDS};
use crate::Json;
use crate::manifest::added_fields::AddedFields;
use crate::manifest::content;
use crate::manifest::view::View;

#[derive(Serialize, Deserialize)]
pub struct Added {
    bundle: String,
    /// Random. State has it once it has recorded the write.
    pub write: String,
    /// The write created the object.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub created: bool,
    #[serde(default, skip_serializing_if = "AddedFields::is_empty")]
    fields: AddedFields,
}

impl Added {
    /// What the object says of the bundle `id`.
    pub fn of(id: &str, live: &Json) -> Option<Added> {
        serde_json::from_str(annotations::get(live, ADDED_FIELDS)?).ok().filter(|added: &Added| added.bundle == id)
    }

    /// The same, unless it is about the write that state has `recorded`.
    pub fn unrecorded(id: &str, recorded: Option<&str>, live: &Json) -> Option<Added> {
        Added::of(id, live).filter(|added| Some(added.write.as_str()) != recorded)
    }

    /// For a create. `before` is the manifest of the object that had the name, if state has one.
    pub fn by_create(id: &str, before: Option<&Json>, after: &Json) -> Added {
        let fields = before.map(|before| AddedFields::between(&content::of(before), &content::of(after), &Json::Null));
        Added {
            bundle: id.to_owned(),
            write: annotations::random_id(),
            created: true,
            fields: fields.unwrap_or_default(),
        }
    }

    /// `None` if the update adds nothing. What is `unrecorded` is passed on, since this apply may be killed too.
    pub fn by_update(id: &str, [before, after, live]: [&Json; 3], unrecorded: Option<Added>) -> Option<Added> {
        let fields = AddedFields::between(&content::of(before), &content::of(after), live);
        let (created, fields) = match unrecorded {
            Some(earlier) => (earlier.created, earlier.fields.union(&fields)),
            None if fields.is_empty() => return None,
            None => (false, fields),
        };
        Some(Added { bundle: id.to_owned(), write: annotations::random_id(), created, fields })
    }

    pub fn put_on(mut self, manifest: &mut Json) {
        self.fields.shorten();
        annotations::set(manifest, ADDED_FIELDS, &json!(self).to_string());
    }

    /// The stored `manifest` as the killed apply left it, so that an update removes what the configuration lacks.
    pub fn as_applied(&self, view: View<'_>, manifest: &Json, live: &Json) -> Json {
        // A new object may differ in immutable fields, so that only another replacement takes the change back.
        let drifted = if self.created { view.drift(manifest, live) } else { None };
        let mut applied = drifted.unwrap_or_else(|| manifest.clone());
        self.fields.copy_into(&mut applied, live, &|manager| view.is_own(manager));
        annotations::remove_all(&mut applied);
        applied
    }

    /// For the plan.
    pub fn line(&self) -> String {
        match self.fields.is_empty() {
            true => "created by an apply that was not recorded".to_owned(),
            false => format!("an apply that did not finish has added {}", self.fields.listed()),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::manifest::PrivateState;
    use crate::ownership::Manager;

    #[test]
    fn only_our_own_part_is_restored_even_from_a_tree_that_was_cut() {
        let keys: Vec<String> = (0..2000).map(|index| format!("key-{index}")).collect();
        let data: Json = keys.iter().map(|key| (key.clone(), "x")).collect();
        let owned: Json = keys.iter().map(|key| (format!("f:{key}"), json!({}))).collect();
        let (before, after) = (json!({"data": {"key-0": "x"}}), json!({"data": data}));
        let mut live = after.clone();
        live["data"]["theirs"] = "y".into();
        live["metadata"]["managedFields"] = json!([
            {"manager": "Terraform", "operation": "Apply", "fieldsV1": {"f:data": owned}},
            {"manager": "other", "operation": "Update", "fieldsV1": {"f:data": {"f:theirs": {}}}},
        ]);

        Added::by_update("id", [&before, &after, &before], None).unwrap().put_on(&mut live);

        assert!(annotations::get(&live, ADDED_FIELDS).unwrap().len() < 8 << 10);
        let added = Added::unrecorded("id", None, &live).unwrap();
        let view = View { manager: &Manager::default(), computed: &[], private_state: &PrivateState::default() };
        assert_eq!(added.as_applied(view, &before, &live), after);
        assert!(Added::unrecorded("id", Some(&added.write), &live).is_none() && Added::of("other", &live).is_none());
    }
}

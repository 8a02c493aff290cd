//! The CRDs that this process has planned to write, and the custom objects whose CRD it has not seen.
//!
//! Terraform plans the two in no fixed order, so whichever comes second is checked against the first. Both are kept as
//! JSON text, which is several times smaller than the parsed form.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

/// An `apiVersion` and a kind.
pub type Kind = (String, String);

/// By the words that name each.
pub type Objects = BTreeMap<String, Object>;

pub struct Object {
    pub content: String,
    /// The server will drop its unknown fields, and not refuse them.
    pub is_lenient: bool,
}

#[derive(Default)]
pub struct PlannedCrds(Mutex<Planned>);

#[derive(Default)]
struct Planned {
    /// Several resources may bring one CRD.
    schemas: BTreeMap<Kind, Vec<Definition>>,
    waiting: BTreeMap<Kind, Objects>,
    patched: BTreeSet<String>,
}

#[derive(Clone, PartialEq)]
pub struct Definition {
    /// The CRD's.
    pub name: String,
    pub schema: Arc<str>,
}

impl PlannedCrds {
    /// Adds what one resource plans. Gives the objects, its own or earlier ones, that can now be checked.
    pub fn add(
        &self,
        definitions: Vec<(Kind, Definition)>,
        objects: BTreeMap<Kind, Objects>,
    ) -> Vec<(Vec<Definition>, Objects)> {
        let Planned { schemas, waiting, patched } = &mut *self.lock();
        for (kind, definition) in definitions {
            let known = schemas.entry(kind).or_default();
            if !known.contains(&definition) {
                known.push(definition);
            }
        }
        for (kind, objects) in objects {
            waiting.entry(kind).or_default().extend(objects);
        }
        let due = waiting.extract_if(.., |kind, _| schemas.contains_key(kind));
        let due = due.filter_map(|(kind, objects)| Some((schemas.get(&kind)?.clone(), objects)));
        due.filter(|(definitions, _)| definitions.iter().all(|it| !patched.contains(&it.name))).collect()
    }

    pub fn has(&self, kind: &Kind) -> bool {
        self.lock().schemas.contains_key(kind)
    }

    /// A patch changes the CRD of this name, so no manifest tells what its schema will be.
    pub fn note_patched(&self, name: &str) {
        self.lock().patched.insert(name.to_owned());
    }

    fn lock(&self) -> MutexGuard<'_, Planned> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

//! How patches that set one field know of each other, in one stack or in several.
//!
//! The first patch of a field leaves no mark but its field manager. Each later one adds an entry to an annotation. A
//! patch that is destroyed while a later one remains restores nothing, and hands its earlier value over to that one. So
//! the last to go restores what the first had found. The annotation's JSON form must stay readable.

use serde::{Deserialize, Serialize};

use super::earlier::Earlier;
use super::seal::{Key, seal};
use crate::Json;
use crate::object::keyed_path::KeyedPath;
use crate::object::{put, remove};

pub const ANNOTATION: &str = "keelson/patches";

/// An object's annotations may have 256 KiB in all.
const MOST_BYTES: usize = 128 << 10;

#[derive(Serialize, Deserialize)]
struct Entry {
    field: KeyedPath,
    by: String,
    /// A sealed [`Earlier`].
    #[serde(rename = "bequest", default, skip_serializing_if = "Option::is_none")]
    handed_over: Option<String>,
}

/// The annotation's entries, oldest first, as one patch sees them.
pub struct SharedFields {
    all: Vec<Entry>,
    key: Key,
    us: String,
    /// Stands for the patch that has no entry.
    pub unnamed: String,
}

/// The object without the annotation.
pub fn unmarked(object: &Json) -> Json {
    let mut object = object.clone();
    if let Some(annotations) = object.pointer_mut("/metadata/annotations")
        && !remove(annotations, ANNOTATION).is_null()
        && annotations.as_object().is_some_and(|rest| rest.is_empty())
    {
        remove(&mut object["metadata"], "annotations");
    }
    object
}

impl SharedFields {
    pub fn on(object: &Json, key: &Key) -> SharedFields {
        let text = object["metadata"]["annotations"][ANNOTATION].as_str().unwrap_or_default();
        let all = cluster::json::parse(text.as_bytes()).unwrap_or_default();
        SharedFields { all, key: key.clone(), us: key.id(), unnamed: Key::default().id() }
    }

    pub fn mark(&self, object: &mut Json) {
        if !self.all.is_empty() {
            put(object, &["metadata", "annotations", ANNOTATION], self.text().into());
        }
    }

    fn text(&self) -> String {
        serde_json::to_string(&self.all).unwrap_or_default()
    }

    fn position(&self, path: &KeyedPath, by: &str) -> Option<usize> {
        self.all.iter().position(|entry| entry.by == by && is_same(&entry.field, path))
    }

    fn ours(&self, path: &KeyedPath) -> Option<usize> {
        self.position(path, &self.us).or_else(|| self.position(path, &self.unnamed))
    }

    pub fn has(&self, path: &KeyedPath) -> bool {
        self.all.iter().any(|entry| is_same(&entry.field, path))
    }

    pub fn add(&mut self, path: &KeyedPath) {
        if self.position(path, &self.us).is_none() {
            self.all.push(Entry { field: path.clone(), by: self.us.clone(), handed_over: None });
        }
    }

    pub fn withdraw(&mut self, path: &KeyedPath) {
        self.ours(path).map(|index| self.all.remove(index));
    }

    /// Withdraws from every other path.
    pub fn keep_only(&mut self, paths: &[&KeyedPath]) {
        self.all.retain(|entry| entry.by != self.us || paths.iter().any(|path| is_same(&entry.field, path)));
    }

    /// The patch that came next after us to this field, or any other that has a field in a map or an item that we made.
    pub fn next_patch(&self, earlier: &Earlier) -> Option<String> {
        let path = &earlier.path;
        let later = self.ours(path).filter(|_| !earlier.is_made()).map_or(0, |index| index + 1);
        let is_concerned = |field: &KeyedPath| match earlier.is_made() {
            true => field.0.get(..path.0.len()).is_some_and(|steps| is_same(&KeyedPath(steps.to_vec()), path)),
            false => is_same(field, path),
        };
        let mut others = self.all[later..].iter().filter(|entry| entry.by != self.us && entry.by != self.unnamed);
        others.find(|entry| is_concerned(&entry.field)).map(|entry| entry.by.clone())
    }

    /// False if there is no room for it.
    pub fn hand_over(&mut self, earlier: &Earlier, next_patch: &str) -> bool {
        let sealed = serde_json::to_vec(earlier).ok().and_then(|bytes| seal(bytes, next_patch));
        let Some(sealed) = sealed.filter(|sealed| sealed.len() + self.text().len() < MOST_BYTES) else { return false };
        match self.position(&earlier.path, next_patch) {
            Some(index) => self.all[index].handed_over = Some(sealed),
            None => self
                .all
                .insert(0, Entry { field: earlier.path.clone(), by: next_patch.into(), handed_over: Some(sealed) }),
        }
        true
    }

    /// What has been left to us. It stays on the object, since not every copy of our private state is renewed.
    pub fn handed_over(&self) -> Vec<Earlier> {
        let open = |(index, entry): (usize, &Entry)| {
            let sealed = entry.handed_over.as_deref().filter(|_| self.ours(&entry.field) == Some(index))?;
            let key = if entry.by == self.us { &self.key } else { &Key::default() };
            cluster::json::parse(&key.open(sealed)?)
        };
        self.all.iter().enumerate().filter_map(open).collect()
    }

    pub fn drop_handed_over(&mut self, path: &KeyedPath) {
        if let Some(index) = self.ours(path) {
            self.all[index].handed_over = None;
        }
    }
}

/// Two patches may spell a merge key differently, as with a port's default protocol.
pub fn is_same(a: &KeyedPath, b: &KeyedPath) -> bool {
    a == b || a.0.len() == b.0.len() && a.to_string() == b.to_string()
}

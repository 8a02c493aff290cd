//! The annotation in which a client-side apply records its manifest. The next one removes only the fields that it lists.

use cluster::ObjectRef;
use serde_json::json;

use crate::Json;
use crate::manifest::content;
use crate::object::secret::LAST_APPLIED;
use crate::object::{as_go_writes, members, put};

/// The server's limit on the keys and values of an object's annotations together.
const MOST_BYTES: usize = 256 << 10;

/// Its text as kubectl writes it, or `None` if there is no room for it among the annotations of `target`.
pub fn text(manifest: &Json, object: &ObjectRef, target: &Json) -> Option<String> {
    let mut applied = content::body(manifest.clone(), object);
    content::remove_last_applied(&mut applied);
    if applied["metadata"]["annotations"].is_null() {
        put(&mut applied, &["metadata", "annotations"], json!({}));
    }
    let text = as_go_writes(&applied) + "\n";
    let others = members(&target["metadata"]["annotations"]).filter(|(key, _)| *key != LAST_APPLIED);
    let taken: usize = others.map(|(key, value)| key.len() + value.as_str().map_or(0, str::len)).sum();
    (taken + LAST_APPLIED.len() + text.len() <= MOST_BYTES).then_some(text)
}

/// With `None`, removes an earlier one, which would no longer be true.
pub fn annotate(object: &mut Json, text: Option<&str>) {
    match text {
        Some(text) => put(object, &["metadata", "annotations", LAST_APPLIED], text.into()),
        None => content::remove_last_applied(object),
    }
}

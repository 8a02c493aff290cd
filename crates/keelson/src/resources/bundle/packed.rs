//! A manifest at rest. Most of an install file is the schemas of its CRDs, which take five times the memory once parsed.

use std::borrow::Cow;

use crate::Json;
use crate::catalog::lifecycle;

#[derive(Clone, PartialEq)]
pub struct Packed {
    outline: Json,
    /// The whole manifest as JSON, if the outline lacks anything.
    text: Option<Box<str>>,
}

impl From<Json> for Packed {
    fn from(mut manifest: Json) -> Packed {
        let text = lifecycle::has_schemas(&manifest).then(|| manifest.to_string());
        // One that is nested too deep to be read back stays as it is.
        let text = text.filter(|text| serde_json::from_str::<Json>(text).is_ok_and(|read| read == manifest));
        if text.is_some() {
            lifecycle::remove_schemas(&mut manifest);
        }
        Packed { outline: manifest, text: text.map(String::into_boxed_str) }
    }
}

impl Packed {
    /// All of it but a CRD's schemas. It tells what the object is, and must never be written or compared.
    pub fn outline(&self) -> &Json {
        &self.outline
    }

    pub fn whole(&self) -> Cow<'_, Json> {
        match &self.text {
            Some(text) => Cow::Owned(serde_json::from_str(text).unwrap_or_default()),
            None => Cow::Borrowed(&self.outline),
        }
    }

    /// How many bytes [`Packed::whole`] parses.
    pub fn bulk(&self) -> usize {
        self.text.as_deref().map_or(0, str::len)
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn nothing_is_lost_and_only_a_definition_has_a_smaller_outline() {
        let object = |kind: &str, schema: Json| {
            let versions = json!([{"name": "v1", "schema": schema}, {"name": "v2"}, "a slip"]);
            json!({"apiVersion": "apiextensions.k8s.io/v1", "kind": kind, "spec": {"versions": versions}})
        };
        let numbers = json!({"enum": [0.1, 1e300, u64::MAX, null, "é\u{2028}"]});
        let deep = (0..190).fold(json!({}), |inner, _| json!({"items": inner}));
        for (manifest, is_packed) in [
            (object("CustomResourceDefinition", numbers.clone()), true),
            (object("CustomResourceDefinition", deep), false),
            (object("Other", numbers), false),
        ] {
            let packed = Packed::from(manifest.clone());
            assert_eq!(*packed.whole(), manifest);
            assert_eq!((*packed.outline() != manifest, packed.bulk() > 0), (is_packed, is_packed));
        }
    }
}

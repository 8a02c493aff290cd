//! A manifest at rest. Most of an install file is the schemas of its CRDs, which take five times its size once parsed.

use std::borrow::Cow;
use std::io::Read;

use flate2::Compression;
use flate2::bufread::{DeflateDecoder, DeflateEncoder};

use crate::Json;
use crate::catalog::lifecycle;

#[derive(Clone, PartialEq)]
pub struct Packed {
    outline: Json,
    /// The whole manifest, if the outline lacks anything.
    whole: Option<Deflated>,
}

#[derive(Clone, PartialEq)]
struct Deflated {
    bytes: Box<[u8]>,
    /// Of the JSON.
    length: usize,
}

impl Deflated {
    fn of(json: &Json) -> Option<Deflated> {
        let (text, mut bytes) = (json.to_string(), Vec::new());
        DeflateEncoder::new(text.as_bytes(), Compression::fast()).read_to_end(&mut bytes).ok()?;
        Some(Deflated { bytes: bytes.into(), length: text.len() })
    }

    fn json(&self) -> Option<Json> {
        let mut text = Vec::with_capacity(self.length);
        DeflateDecoder::new(&*self.bytes).read_to_end(&mut text).ok()?;
        serde_json::from_slice(&text).ok()
    }
}

impl From<Json> for Packed {
    fn from(mut manifest: Json) -> Packed {
        let whole = lifecycle::has_schemas(&manifest).then(|| Deflated::of(&manifest)).flatten();
        // One that is nested too deep to be read back stays as it is.
        let whole = whole.filter(|whole| whole.json().as_ref() == Some(&manifest));
        if whole.is_some() {
            lifecycle::remove_schemas(&mut manifest);
        }
        Packed { outline: manifest, whole }
    }
}

impl Packed {
    /// All of it but a CRD's schemas. It tells what the object is, and must never be written or compared.
    pub fn outline(&self) -> &Json {
        &self.outline
    }

    pub fn whole(&self) -> Cow<'_, Json> {
        match &self.whole {
            Some(whole) => Cow::Owned(whole.json().unwrap_or_default()),
            None => Cow::Borrowed(&self.outline),
        }
    }

    /// How many bytes [`Packed::whole`] parses.
    pub fn bulk(&self) -> usize {
        self.whole.as_ref().map_or(0, |whole| whole.length)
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

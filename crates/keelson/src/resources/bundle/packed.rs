//! A manifest at rest. Most of an install file is the schemas of its CRDs, which take five times its size once parsed.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::io::Read;

use flate2::Compression;
use flate2::bufread::{DeflateDecoder, DeflateEncoder};

use serde_json::value::RawValue;

use crate::Json;
use crate::catalog::lifecycle;
use crate::object::{group_kind, put};

#[derive(Clone, PartialEq)]
pub struct Packed {
    outline: Json,
    /// The whole manifest, if the outline lacks anything.
    whole: Option<Whole>,
}

/// As JSON.
#[derive(Clone)]
enum Whole {
    Text(Box<[u8]>),
    Deflated { bytes: Box<[u8]>, length: usize },
}

impl Whole {
    fn deflated(text: &str) -> Option<Whole> {
        let mut bytes = Vec::new();
        DeflateEncoder::new(text.as_bytes(), Compression::fast()).read_to_end(&mut bytes).ok()?;
        Some(Whole::Deflated { bytes: bytes.into(), length: text.len() })
    }

    fn text(&self) -> Option<Cow<'_, [u8]>> {
        let (bytes, length) = match self {
            Whole::Text(text) => return Some(Cow::Borrowed(text)),
            Whole::Deflated { bytes, length } => (bytes, *length),
        };
        let mut text = Vec::with_capacity(length);
        DeflateDecoder::new(&**bytes).read_to_end(&mut text).ok()?;
        Some(Cow::Owned(text))
    }

    fn len(&self) -> usize {
        match self {
            Whole::Text(text) => text.len(),
            Whole::Deflated { length, .. } => *length,
        }
    }
}

impl PartialEq for Whole {
    fn eq(&self, other: &Whole) -> bool {
        match (self, other) {
            (Whole::Deflated { bytes, .. }, Whole::Deflated { bytes: others, .. }) => bytes == others,
            _ => self.len() == other.len() && self.text() == other.text(),
        }
    }
}

impl From<Json> for Packed {
    fn from(mut manifest: Json) -> Packed {
        let whole = lifecycle::has_schemas(&manifest).then(|| Whole::deflated(&manifest.to_string())).flatten();
        if whole.is_some() {
            lifecycle::remove_schemas(&mut manifest);
        }
        Packed { outline: manifest, whole }
    }
}

impl Packed {
    /// From the JSON of a CRD as `serde_json` writes it, without parsing its schemas. `None` for any other text.
    pub fn of_crd_text(text: &str) -> Option<Packed> {
        type Members<'a> = BTreeMap<String, &'a RawValue>;
        let parsed = |members: Members<'_>| -> Option<Json> {
            members.into_iter().map(|(name, it)| Some((name, serde_json::from_str::<Json>(it.get()).ok()?))).collect()
        };
        let mut top: Members<'_> = serde_json::from_str(text).ok()?;
        let mut spec: Members<'_> = serde_json::from_str(top.remove("spec")?.get()).ok()?;
        let mut versions: Vec<Members<'_>> = serde_json::from_str(spec.remove("versions")?.get()).ok()?;
        let schemas: Vec<&RawValue> = versions.iter_mut().filter_map(|version| version.remove("schema")).collect();
        let mut outline = parsed(top)?;
        outline["spec"] = parsed(spec)?;
        outline["spec"]["versions"] = versions.into_iter().map(parsed).collect::<Option<Json>>()?;
        let is_packed = group_kind(&outline) == lifecycle::CRD && schemas.iter().any(|it| it.get().starts_with('{'));
        is_packed.then(|| Packed { outline, whole: Some(Whole::Text(text.as_bytes().into())) })
    }

    /// The outline with a stub for each schema, which has the same lines in `objects` as the whole.
    pub fn with_stubs(&self) -> Cow<'_, Json> {
        let mut manifest = Cow::Borrowed(&self.outline);
        if self.whole.is_some() {
            let versions = manifest.to_mut().pointer_mut("/spec/versions").and_then(Json::as_array_mut);
            versions
                .into_iter()
                .flatten()
                .for_each(|it| put(it, &["schema", "openAPIV3Schema", "type"], "object".into()));
        }
        manifest
    }

    /// All of it but a CRD's schemas. It tells what the object is, and must never be written or compared.
    pub fn outline(&self) -> &Json {
        &self.outline
    }

    pub fn whole(&self) -> Cow<'_, Json> {
        match &self.whole {
            Some(whole) => Cow::Owned(whole.text().and_then(|text| cluster::json::parse(&text)).unwrap_or_default()),
            None => Cow::Borrowed(&self.outline),
        }
    }

    /// How many bytes [`Packed::whole`] parses.
    pub fn bulk(&self) -> usize {
        self.whole.as_ref().map_or(0, Whole::len)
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
            (object("CustomResourceDefinition", deep), true),
            (object("Other", numbers), false),
        ] {
            let packed = Packed::from(manifest.clone());
            assert_eq!(*packed.whole(), manifest);
            assert_eq!((*packed.outline() != manifest, packed.bulk() > 0), (is_packed, is_packed));
        }
    }

    #[test]
    fn a_text_gives_the_same_as_its_manifest() {
        let crd = |kind: &str, word: &str| {
            let versions = json!([{"name": "v1", "schema": {"openAPIV3Schema": {"description": word}}}]);
            json!({"apiVersion": "apiextensions.k8s.io/v1", "kind": kind, "spec": {"group": "a", "versions": versions}})
        };
        let (one, other) = (crd("CustomResourceDefinition", "one"), crd("CustomResourceDefinition", "two"));
        let packed = Packed::of_crd_text(&one.to_string()).unwrap();
        assert!(*packed.whole() == one && packed == Packed::from(one) && packed != Packed::from(other));
        assert!(Packed::of_crd_text(&crd("Other", "one").to_string()).is_none());
    }
}

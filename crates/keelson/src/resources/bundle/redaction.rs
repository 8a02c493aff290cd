//! Which strings of a bundle's objects its attributes print. [`Printable`] says which always are.

use std::collections::BTreeMap;
use std::sync::{Arc, OnceLock};

use super::packed::Packed;
use crate::Json;
use crate::catalog::{Printable, lifecycle};
use crate::live::Secrets;
use crate::manifest::content::PLACEHOLDER;
use crate::object::field_path::Pattern;
use crate::object::secret::HIDDEN as SENSITIVE;
use crate::object::{group_kind, group_version, items, members};

/// Stands for free text that `show_values` would print.
pub const HIDDEN: &str = "(hidden)";
/// The attribute that says whether the others were written under `show_values`. Version 0.1.0 had none.
pub const VALUES_SHOWN: &str = "values_shown";

/// Where a line of text in a chart's rendering comes from. The letters are stored.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[repr(u8)]
pub enum Origin {
    Chart = b'c',
    #[default]
    User = b'u',
    /// From the user, and nothing has shown that it is not from `set_sensitive`.
    MaybeSensitive = b'm',
    Sensitive = b's',
}

impl Origin {
    pub fn from_letter(letter: u8) -> Origin {
        let known = [Origin::Chart, Origin::User, Origin::Sensitive];
        known.into_iter().find(|origin| *origin as u8 == letter).unwrap_or(Origin::MaybeSensitive)
    }
}

/// What a chart knows of the text in its rendering. A bundle has the default, in which all is the user's.
#[derive(Default)]
pub struct Origins {
    /// Sorted, and without the space around them.
    pub lines: Arc<[String]>,
    /// One for each line.
    pub origins: Vec<Origin>,
    /// Of any other line, such as one that a patch or someone else has written.
    pub otherwise: Origin,
    /// The values of `set_sensitive`, which are hidden wherever they stand.
    pub secrets: Secrets,
}

impl Origins {
    pub fn get(&self, line: &str) -> Option<Origin> {
        let index = self.lines.binary_search_by(|known| known.as_str().cmp(line.trim())).ok()?;
        self.origins.get(index).copied()
    }

    pub fn of(&self, line: &str) -> Origin {
        self.get(line).unwrap_or(self.otherwise)
    }
}

#[derive(Default)]
pub struct Redaction {
    pub sensitive_fields: Vec<Pattern>,
    pub shows_values: bool,
    /// Nothing is hidden or shortened. Such lines are compared, and never stored.
    pub is_off: bool,
    /// A line has no free text at all, nor a word that depends on its length. So it is the same for a manifest that has
    /// digests in place of its text.
    pub hides_all: bool,
    pub origins: Origins,
    pub crds: Crds,
}

impl Redaction {
    /// Whether a value has, or is made from, one of `set_sensitive`.
    pub fn is_sensitive(&self, text: &str) -> bool {
        let has_sensitive_line = || text.lines().any(|line| self.origins.get(line) == Some(Origin::Sensitive));
        self.origins.secrets.show_in(text) || has_sensitive_line()
    }

    /// The word that stands for one line of a value, or `None` if the line is printed.
    pub fn word_for(&self, line: &str, is_always_printed: bool, is_in_sensitive_value: bool) -> Option<&'static str> {
        if self.is_off || line.trim().is_empty() || line == SENSITIVE || line == PLACEHOLDER {
            return None;
        }
        let origin = self.origins.of(line);
        if is_in_sensitive_value {
            return (origin != Origin::Chart || self.origins.secrets.show_in(line)).then_some(SENSITIVE);
        }
        match origin {
            _ if is_always_printed => None,
            Origin::Chart => None,
            Origin::User => (!self.shows_values).then_some(HIDDEN),
            Origin::MaybeSensitive if !self.shows_values => Some(HIDDEN),
            Origin::MaybeSensitive | Origin::Sensitive => Some(SENSITIVE),
        }
    }

    pub fn printable<'a>(&'a self, manifest: &'a Json) -> Printable<'a> {
        Printable::of(manifest, self.crds.schema_of(manifest))
    }
}

/// The CRDs in the same `yaml`, by group and kind. Those in the cluster may differ between two plans.
#[derive(Default)]
pub struct Crds(BTreeMap<(String, String), (Arc<Packed>, OnceLock<Json>)>);

impl Crds {
    pub fn among<'a>(manifests: impl Iterator<Item = &'a Arc<Packed>>) -> Crds {
        let entry = |crd: &Arc<Packed>| {
            let spec = &crd.outline()["spec"];
            let kind = (spec["group"].as_str()?.to_owned(), spec["names"]["kind"].as_str()?.to_owned());
            Some((kind, (crd.clone(), OnceLock::new())))
        };
        Crds(manifests.filter(|manifest| group_kind(manifest.outline()) == lifecycle::CRD).filter_map(entry).collect())
    }

    fn schema_of(&self, manifest: &Json) -> &Json {
        let (group, kind) = group_kind(manifest);
        let Some((crd, schemas)) = self.0.get(&(group.to_owned(), kind.to_owned())) else { return &Json::Null };
        let schemas = schemas.get_or_init(|| {
            let by_name = |version: &Json| {
                (
                    version["name"].as_str().unwrap_or_default().to_owned(),
                    fixed_sets(&version["schema"]["openAPIV3Schema"]),
                )
            };
            items(&crd.whole()["spec"]["versions"]).iter().map(by_name).collect()
        });
        &schemas[group_version(manifest["apiVersion"].as_str().unwrap_or_default()).1]
    }
}

/// The part of a schema that [`Printable`] reads, which is a small one. Null if there is none.
fn fixed_sets(schema: &Json) -> Json {
    let object = |members: Vec<(&String, Json)>| -> Json {
        let kept: Vec<(String, Json)> = members
            .into_iter()
            .filter(|(_, value)| !value.is_null())
            .map(|(name, value)| (name.clone(), value))
            .collect();
        if kept.is_empty() { Json::Null } else { kept.into_iter().collect() }
    };
    let part = |name: &str, value: &Json| match name {
        "enum" | "x-kubernetes-int-or-string" => value.clone(),
        "items" | "additionalProperties" => fixed_sets(value),
        "properties" => object(members(value).map(|(name, field)| (name, fixed_sets(field))).collect()),
        _ => Json::Null,
    };
    object(members(schema).map(|(name, value)| (name, part(name, value))).collect())
}

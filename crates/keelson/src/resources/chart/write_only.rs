//! With `set_wo` or `values_wo`, state has a salted digest in place of each text that a plan may not always print.
//!
//! Before the engine sees such a state, each digest whose text is at hand, in the cluster or in a new rendering, becomes
//! that text again. One that stays a digest is then simply a value that differs. No write starts from such a copy.

use std::collections::HashMap;

use base64::prelude::{BASE64_URL_SAFE_NO_PAD, Engine as _};
use sha2::{Digest, Sha256};
use tfplugin::{Diagnostic, Instance, Result, Value};

use super::record::Record;
use super::schema::text_of;
use super::values;
use crate::catalog::{Printable, lifecycle};
use crate::live::Session;
use crate::manifest::{PrivateState, content};
use crate::object::{edit_strings, group_kind, items, members, secret};
use crate::ownership::overrides;
use crate::ownership_record::KEEP;
use crate::resources::bundle::inventory::BundlePrivate;
use crate::resources::bundle::{Engine, Location, PATCHED, Placed, Sources};
use crate::{Json, yaml};

/// Each argument, with the one that says when it has changed.
pub const ARGUMENTS: [(&str, &str); 2] = [("values_wo", "values_wo_revision"), ("set_wo", "set_wo_revision")];
/// Starts each digest. It is stored, so it must not change.
const PREFIX: &str = "keelson-digest-";

/// State has only the revisions.
pub fn is_used(chart: &Value) -> bool {
    ARGUMENTS.iter().any(|(_, revision)| !chart.get(revision).is_null())
        || values::reuses(chart, values::WAS_WRITE_ONLY)
}

pub fn has_digests(manifest: &Json) -> bool {
    manifest.as_str().is_some_and(|text| text.starts_with(PREFIX))
        || items(manifest).iter().chain(members(manifest).map(|(_, member)| member)).any(has_digests)
}

/// The last check before a rendering is written.
pub fn refuse_digests(sources: &Sources, chart: &Value) -> Result<()> {
    match sources.get(text_of(chart, "yaml"))?.manifests().any(|manifest| has_digests(manifest.outline())) {
        true => Err(Diagnostic::error("The chart must be rendered again").detail(
            "State has only digests of its write-only values, so nothing was written. Raise set_wo_revision or \
             values_wo_revision.",
        )),
        false => Ok(()),
    }
}

/// A rendering after `patch` and `exclude`, which could not be applied to its digests. A Secret has only `data`.
pub fn patched(sources: &Sources, chart: &Value, yaml: &str) -> Result<String> {
    let fold = |manifest: &mut Json| {
        if secret::is_secret(manifest) {
            content::fold_string_data(manifest);
        }
    };
    Ok(rewritten(&sources.get(yaml)?.patched(chart)?, fold))
}

/// Nothing in `crds/` comes from the values, so `edit` is not called for it.
fn rewritten(manifests: &[Placed], mut edit: impl FnMut(&mut Json)) -> String {
    let mut text = PATCHED.to_owned();
    for (manifest, location) in manifests {
        let (mut manifest, name) = match location {
            Location::Template { name, .. } => (manifest.whole().into_owned(), name.as_str()),
            _ => (manifest.whole().into_owned(), ""),
        };
        let document = if location.is_in_crds() {
            format!("{manifest}\n")
        } else {
            edit(&mut manifest);
            yaml::to_string(&manifest)
        };
        text += &format!("---\n# Source: {name}\n{document}");
    }
    text
}

pub fn new_salt() -> String {
    format!("{:032x}", fastrand::u128(..))
}

fn digest(salt: &str, text: &str) -> String {
    let hash = Sha256::new().chain_update(salt).chain_update([0]).chain_update(text).finalize();
    format!("{PREFIX}{}", BASE64_URL_SAFE_NO_PAD.encode(&hash[..15]))
}

fn hide(salt: &str, text: &mut String) {
    if !text.is_empty() && !text.starts_with(PREFIX) {
        *text = digest(salt, text);
    }
}

fn scrub(salt: &str, manifest: &mut Json) {
    fn walk<'a>(salt: &str, name: &str, original: &'a Json, place: Printable<'a>, is_crd: bool) -> Json {
        // Keelson itself reads these.
        let is_needed = name.starts_with("helm.sh/hook")
            || ["helm.sh/resource-policy", KEEP].contains(&name)
            || is_crd && name == "type";
        match original {
            Json::String(text) if !is_needed && !place.allows(text) && !text.starts_with(PREFIX) => {
                digest(salt, text).into()
            }
            Json::Array(items) => items.iter().map(|item| walk(salt, name, item, place, is_crd)).collect(),
            Json::Object(members) => {
                let member = |(name, it): (&'a String, &'a Json)| {
                    (name.clone(), walk(salt, name, it, place.member(name), is_crd))
                };
                members.iter().map(member).collect()
            }
            other => other.clone(),
        }
    }
    if secret::is_secret(manifest) {
        content::fold_string_data(manifest);
    }
    *manifest = walk(salt, "", manifest, Printable::of(manifest, &Json::Null), group_kind(manifest) == lifecycle::CRD);
}

fn edit_overrides(private_state: &mut PrivateState, edit: &mut dyn FnMut(&mut String)) {
    private_state.changes.edit_texts(edit);
    private_state.whole_changes.iter_mut().for_each(|changes| changes.edit_texts(edit));
}

/// Puts digests in place of the text, if the chart has or has had write-only values.
pub fn close(sources: &Sources, instance: &mut Instance) -> Result<()> {
    let record = Record::of(&instance.value);
    if record.is_write_only() {
        let manifests = sources.get(text_of(&instance.value, "yaml"))?.patched(&instance.value)?;
        instance.value.set("yaml", rewritten(&manifests, |manifest| scrub(&record.salt, manifest)));
    }
    close_private(&record, &mut instance.private)
}

/// Once the write-only values have gone, only an object that is not as `yaml` has it may still have their text.
pub fn close_private(record: &Record, bytes: &mut Vec<u8>) -> Result<()> {
    let Some(salt) = record.any_salt() else { return Ok(()) };
    let mut private = BundlePrivate::open(bytes)?;
    private.edit(|applied, private_state| {
        if applied.is_some() || record.is_write_only() {
            edit_overrides(private_state, &mut |text| hide(salt, text));
        }
        applied.into_iter().for_each(|applied| scrub(salt, applied));
    });
    let replacement = private.replacement.take();
    *bytes = private.with_replacement(replacement);
    Ok(())
}

fn has_earlier_manifests(private: &[u8]) -> Result<bool> {
    let mut has_any = false;
    BundlePrivate::open(private)?.edit(|applied, _| has_any |= applied.is_some());
    Ok(has_any)
}

/// Texts by their digests.
struct Texts {
    salt: String,
    known: HashMap<String, String>,
}

impl Texts {
    /// Those that the objects and hooks of `state` have in the cluster.
    async fn in_cluster(engine: &Engine, session: Option<&Session<'_>>, state: &Value, salt: &str) -> Result<Texts> {
        let (mut texts, contents) =
            (Texts { salt: salt.to_owned(), known: HashMap::new() }, engine.sources.contents(state)?);
        let Some(session) = session else { return Ok(texts) };
        let hooks = contents.hooks.values().filter(|hook| secret::is_secret(hook.manifest.outline()));
        let documents = contents.documents.values().filter(|document| !document.is_from_crds()).chain(hooks);
        let looks: Vec<_> = documents.map(|document| session.find(&document.address)).collect();
        for found in session.concurrently(looks.into_iter()).await {
            found?.iter().for_each(|found| texts.add(&found.live));
        }
        Ok(texts)
    }

    fn add(&mut self, object: &Json) {
        let mut note = |text: &mut String| drop(self.known.insert(digest(&self.salt, text), text.clone()));
        edit_strings(&mut object.clone(), &mut note);
        overrides::item_ids(object).iter_mut().for_each(note);
    }

    fn add_rendering(&mut self, sources: &Sources, yaml: &str) -> Result<()> {
        for (manifest, _) in sources.get(yaml)?.placed().iter().filter(|(_, location)| !location.is_in_crds()) {
            self.add(&manifest.whole());
            self.add(&content::of(&manifest.whole()));
        }
        Ok(())
    }

    /// Puts back each text that is known.
    fn open(mut self, sources: &Sources, state: &mut Value, private: &mut Vec<u8>) -> Result<()> {
        // What the server has changed may be a text that `yaml` has as it is.
        self.add_rendering(sources, text_of(state, "yaml"))?;
        let restore = &mut |text: &mut String| {
            self.known.get(text).inspect(|known| text.clone_from(known));
        };
        if Record::of(state).is_write_only() {
            let source = sources.get(text_of(state, "yaml"))?;
            state.set("yaml", rewritten(source.placed(), |manifest| edit_strings(manifest, restore)));
        }
        if private.is_empty() {
            return Ok(());
        }
        let mut opened = BundlePrivate::open(private)?;
        opened.edit(|applied, private_state| {
            applied.into_iter().for_each(|applied| edit_strings(applied, restore));
            edit_overrides(private_state, restore);
        });
        let replacement = opened.replacement.take();
        *private = opened.with_replacement(replacement);
        Ok(())
    }
}

/// Opens `state` as far as the cluster and a `rendering` allow.
pub async fn open(
    engine: &Engine,
    session: Option<&Session<'_>>,
    rendering: Option<&str>,
    Instance { value, private }: &mut Instance,
) -> Result<()> {
    let record = Record::of(value);
    let Some(salt) = record.any_salt() else { return Ok(()) };
    if !record.is_write_only() && !has_earlier_manifests(private)? {
        return Ok(());
    }
    let mut texts = Texts::in_cluster(engine, session, value, salt).await?;
    rendering.map_or(Ok(()), |yaml| texts.add_rendering(&engine.sources, yaml))?;
    texts.open(&engine.sources, value, private)
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn only_what_is_always_printed_or_needed_stays() {
        let annotations = json!({"helm.sh/hook": "pre-install", "note": "swordfish"});
        let metadata = json!({"name": "login", "labels": {"app": "web"}, "annotations": annotations});
        let secret =
            json!({"apiVersion": "v1", "kind": "Secret", "metadata": metadata, "stringData": {"name": "swordfish"}});
        let [mut one, mut other] = [secret.clone(), secret];
        scrub("salt", &mut one);
        scrub("pepper", &mut other);

        let text = one.to_string();
        assert!(!text.contains("swordfish") && !text.contains("c3dvcmRmaXNo") && has_digests(&one), "{text}");
        assert!(["login", "web", "pre-install"].iter().all(|word| text.contains(word)), "{text}");
        assert_eq!(one["data"]["name"], digest("salt", "c3dvcmRmaXNo"));
        assert_ne!(one["data"], other["data"]);
        scrub("salt", &mut one);
        assert_eq!(one.to_string(), text);
    }
}

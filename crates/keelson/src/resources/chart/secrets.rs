//! The Secrets of a release that is rendered again: those that an install must not end without, and the keys that change.

use std::collections::{BTreeMap, BTreeSet};

use tfplugin::{Call, Diagnostic, Result, Value};

use super::schema::text_of;
use super::view::View;
use super::write_only::has_digests;
use crate::Json;
use crate::arguments::manager;
use crate::live::Session;
use crate::manifest::edit::Difference;
use crate::manifest::{PrivateState, content, view};
use crate::object::key::Key;
use crate::object::secret::is_secret;
use crate::object::{Address, members, names};
use crate::resources::bundle::{Engine, compressed, ignored, listed};

pub const REVIEW: &str = "review";
const CHANGES: &str = "(changes)";

/// All that a rendering has, hooks included.
pub fn manifests(engine: &Engine, chart: &Value, namespace: &str) -> Result<Vec<(Key, Json)>> {
    let keyed = |manifest: &Json| {
        let mut key = Key::of(&Address::of(manifest));
        key.namespace.get_or_insert_with(|| namespace.to_owned());
        (key, manifest.clone())
    };
    Ok(engine.sources.get(text_of(chart, "yaml"))?.manifests().map(|manifest| keyed(&manifest.whole())).collect())
}

pub fn of(engine: &Engine, chart: &Value, namespace: &str) -> Result<Vec<(Key, Json)>> {
    let mut all = manifests(engine, chart, namespace)?;
    all.retain(|(key, manifest)| is_secret(manifest) && !key.name.is_empty());
    Ok(all)
}

fn address(key: &Key) -> Address {
    Address {
        api_version: "v1".into(),
        kind: key.kind.clone(),
        namespace: key.namespace.clone(),
        name: key.name.clone(),
    }
}

/// A template may render a Secret only while `lookup` finds none. So an install that finds the objects of an `earlier`
/// one would lack it, and delete it. This adds to all `renderings` each Secret that only the `fresh` ones have.
pub async fn add_missing(
    engine: &Engine,
    session: &Session<'_>,
    renderings: &mut [Value],
    fresh: &[Value; 2],
    earlier: &Value,
    namespace: &str,
) -> Result<()> {
    let secrets = |chart: &Value| of(engine, chart, namespace);
    let find = |secrets: &[(Key, Json)], key: &Key| secrets.iter().find(|it| it.0 == *key).map(|it| it.1.clone());
    let (present, old, second) =
        (secrets(renderings.first().unwrap_or(earlier))?, secrets(earlier)?, secrets(&fresh[1])?);
    for (key, first) in secrets(&fresh[0])? {
        // One that is named at random cannot be missed.
        let Some(second) = find(&second, &key).filter(|_| find(&present, &key).is_none()) else { continue };
        let editions = match find(&old, &key).filter(|old| !has_digests(old)) {
            Some(old) => [old.clone(), old],
            // The chart has left it in the cluster, and its password may be in use.
            None if session.find(&address(&key)).await?.is_some() => continue,
            None => [first, second],
        };
        for (index, rendering) in renderings.iter_mut().enumerate() {
            let secret = &editions[index.min(1)];
            let yaml = compressed::expand(text_of(rendering, "yaml"))?;
            rendering.set("yaml", format!("{yaml}\n---\n# Source: an install\n{secret}\n"));
        }
    }
    Ok(())
}

/// The keys of existing Secrets that an apply changes, where `objects` cannot show that: in hooks, and in an install.
#[derive(Default, PartialEq)]
pub struct Changes(BTreeMap<Key, BTreeSet<String>>);

impl Changes {
    pub async fn find(
        engine: &Engine,
        session: &Session<'_>,
        desired: &Value,
        earlier: &Value,
        occasion: &str,
    ) -> Result<Changes> {
        let documents = engine.sources.documents(desired)?;
        let (hooks, old) = (View(engine).hooks(desired)?, of(engine, earlier, text_of(desired, "namespace"))?);
        let objects = documents.values().filter(|_| occasion == "install").map(|it| it.manifest.outline());
        let written = objects.map(|it| (it, false)).chain(hooks.during(occasion).map(|it| (it, true)));

        let mut changes = Changes::default();
        for (secret, is_hook) in written.filter(|(it, _)| is_secret(it) && !Address::of(it).name.is_empty()) {
            let key = Key::of(&Address::of(secret));
            let Some(found) = session.find(&address(&key)).await? else { continue };
            let mut target = content::of(secret);
            // A hook is made anew, but an object keeps the keys that others have added or rotated.
            if !is_hook {
                let before = old.iter().find(|it| it.0 == key).map(|it| content::of(&it.1)).unwrap_or_default();
                let computed = &ignored::paths(&ignored::patterns(desired), secret);
                let view = view::View { manager: &manager(desired), computed, private_state: &PrivateState::default() };
                target = Difference::new(view, &before, &target, &found.live, None).target;
            }
            let (new, live) = (&target["data"], &found.live["data"]);
            let keys: BTreeSet<String> = names(new, live).filter(|name| new[*name] != live[*name]).cloned().collect();
            changes.0.extend((!keys.is_empty()).then_some((key, keys)));
        }
        Ok(changes)
    }

    pub fn add(&mut self, other: Changes) {
        other.0.into_iter().for_each(|(key, names)| self.0.entry(key).or_default().extend(names));
    }

    pub fn warn(&self, call: &Call) {
        let Some((first, _)) = self.0.first_key_value() else { return };
        let line = |(key, keys): (&Key, &BTreeSet<String>)| {
            format!("{}: {}", key.describe(), Vec::from_iter(keys.iter().map(String::as_str)).join(", "))
        };
        let warning = Diagnostic::warning(format!("This plan changes keys of {}", first.describe()));
        call.report(warning.detail(format!(
            "{}\n\nIf one is a password that is in use, pass it as a value. A chart keeps a random one only if it looks \
             it up, or in a replacement with the same values and without create_before_destroy.",
            listed(self.0.iter().map(line))
        )));
    }

    /// Terraform drops the warnings of a replacement's plan, so the keys are lines of `review` too.
    pub fn show(&self, call: &Call, planned: &mut Value) {
        self.warn(call);
        let lines = self
            .0
            .iter()
            .flat_map(|(key, keys)| keys.iter().map(move |name| (key.to_string(), format!("data.{name}"))));
        add_to_review(planned, lines);
    }
}

/// An apply must return the lines that its plan had. The next run drops them.
pub fn keep_lines(planned: &Value, state: &mut Value) {
    let review = planned.get(REVIEW).to_json().unwrap_or_default();
    let lines = members(&review).flat_map(|(key, lines)| {
        members(lines).filter(|(_, text)| **text == CHANGES).map(move |(path, _)| (key.clone(), path.clone()))
    });
    add_to_review(state, lines);
}

fn add_to_review(state: &mut Value, lines: impl Iterator<Item = (String, String)>) {
    let Some(mut review) = state.get(REVIEW).as_map().cloned() else { return };
    for (key, path) in lines {
        review.entry(key).or_insert_with(|| Value::Map(Default::default())).set(&path, CHANGES);
    }
    state.set(REVIEW, Value::Map(review));
}

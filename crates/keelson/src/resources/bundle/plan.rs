//! Plans `objects`, and warns of what an apply makes again. The cluster can affect the messages, but never the values.

use tfplugin::{Call, Diagnostic, Result, Value};

use super::documents::{Document, Documents};
use super::inventory::{self, Held, Inventory, is_kept};
use super::{listed, warning_about};
use crate::Json;
use crate::live::Context;
use crate::live::apply::Objects;
use crate::manifest::{content, edit, write_only};
use crate::object::secret;

/// The first plan: one line for each object.
pub fn new_objects(documents: &Documents) -> Value {
    Value::Map(documents.keys().map(|key| (key.to_string(), Value::Unknown)).collect())
}

pub fn changed_objects(inventory: &Inventory, documents: &Documents) -> Value {
    let planned = |document: &Document| {
        let mut lines = inventory::lines(document.fields().clone());
        let has_secrets = secret::resembles(document.manifest.outline())
            || !document.sensitive.is_empty()
            || !document.sensitive_texts.is_empty();
        if let Some(held) = inventory.get(&document.key).filter(|_| has_secrets) {
            let after = content::of(&document.manifest.whole());
            let before = held.memory.recall(content::of(&held.document.manifest.whole()), &after);
            // Unknown is how a plan says that a value changes without saying to what.
            for (path, text) in document.fields_of(&after, &before) {
                if text.contains(content::PLACEHOLDER) && document.fields().contains_key(&path) {
                    lines.set(&path, Value::Unknown);
                }
            }
        }
        lines
    };
    Value::Map(documents.iter().map(|(key, document)| (key.to_string(), planned(document))).collect())
}

/// `objects` is `None` while the cluster is not known.
pub async fn warn_of_recreation(
    context: &Context,
    call: &Call,
    objects: Option<Objects<'_>>,
    inventory: &Inventory,
    documents: &Documents,
) -> Result<()> {
    let mut remade = Vec::new();
    for held in inventory.values() {
        let Some(document) = held.among(documents).filter(|it| !it.is_from_crds()) else { continue };
        let mut frozen = immutable_changes(held, document, None);
        if let Some(objects) = objects.filter(|_| frozen.is_some()) {
            let found = objects.session.find(&document.address).await?;
            frozen = found.and_then(|found| immutable_changes(held, document, Some(&found.live)));
        }
        if frozen.is_none() {
            let manifests = [held.document.manifest.outline(), document.manifest.outline()];
            let planned = context.plan_remake(call, &held.key(), manifests, &held.memory.provenance).await;
            planned.map_err(|error| document.blame(error))?;
        }
        if let Some(paths) = frozen {
            check_recreation(context, held, document, &paths)?;
            remade.push((&document.address, paths));
        }
    }
    if let Some(warning) =
        warning_about("This plan deletes objects and creates them again", remade.iter().map(|it| it.0))
    {
        call.report(warning.detail(format!(
            "Kubernetes cannot change these fields in place:\n\n{}\n\nThe rest of the bundle is not replaced.",
            listed(remade.iter().map(|(address, paths)| format!("{address}: {paths}")))
        )));
    }
    Ok(())
}

/// The paths, if any, at which the YAML changes what cannot change. `live` can only clear a suspicion, as when the YAML
/// starts to spell out a default, so an apply recreates no more than its plan warned of.
pub fn immutable_changes(held: &Held, document: &Document, live: Option<&Json>) -> Option<String> {
    if held.document.manifest == document.manifest {
        return None;
    }
    let (before, after) = (&held.document.manifest.whole(), &document.manifest.whole());
    let configured = content::of(before);
    let mut paths = edit::immutable_changes(before, after, &configured, &held.memory);
    if let Some(live) = live.filter(|_| !paths.is_empty()) {
        let mut object = live.clone();
        if held.memory.provenance.namesake.is_none() {
            write_only::merge(&mut object, &configured);
        }
        paths = edit::immutable_changes(before, after, &object, &held.memory);
    }
    (!paths.is_empty()).then(|| paths.iter().map(ToString::to_string).collect::<Vec<_>>().join(", "))
}

pub fn check_recreation(context: &Context, held: &Held, document: &Document, paths: &str) -> Result<()> {
    let subject = held.subject();
    let Some(loss) = subject.loss() else {
        return context
            .plan_replacement(&subject, is_kept(document.manifest.outline()))
            .map_err(|error| document.blame(error));
    };
    Err(document.blame(Diagnostic::error(format!("{} cannot be changed in place", document.address)).detail(format!(
        "Kubernetes cannot change {paths}, and making the object again would delete {loss}. Undo that change. If the \
         data may go, apply once without this document, then put it back."
    ))))
}

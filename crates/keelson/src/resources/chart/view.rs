//! Translates between a chart's state and the bundle's state that the engine works on.

use tfplugin::{Call, Diagnostic, Result, Value};

use super::hooks::Hooks;
use super::record::Record;
use super::{origins, repeated};
use crate::object::key::Key;
use crate::resources::bundle::redaction::VALUES_SHOWN;
use crate::resources::bundle::{Document, Documents, Engine, inventory, listed};

pub struct View<'a>(pub &'a Engine);

impl View<'_> {
    pub fn hooks(&self, chart: &Value) -> Result<Hooks> {
        Ok(Hooks::new(chart, &self.0.sources.customized(chart)?.1))
    }

    /// Given the `next` state, it forgets the objects from `crds/` that this may lack, so that they are never deleted.
    pub fn for_engine(&self, mut state: Value, next: Option<&Value>) -> Result<Value> {
        if state.is_null() {
            return Ok(state);
        }
        let documents = self.0.sources.documents(&state)?;
        repeated::unfold(&mut state, &documents);
        if let Some(next) = next {
            let mut objects = state.get("objects").as_map().cloned().unwrap_or_default();
            self.leaving_definitions(&state, next)?.keys().for_each(|key| drop(objects.remove(&key.to_string())));
            state.set("objects", Value::Map(objects));
        }
        Ok(state)
    }

    /// The plan shows them as removed.
    pub fn warn_of_leaving_definitions(&self, call: &Call, prior: &Value, next: &Value) -> Result<()> {
        if self.0.configured(next)?.is_none() {
            return Ok(());
        }
        let lines = listed(self.leaving_definitions(prior, next)?.keys().map(Key::describe));
        if !lines.is_empty() {
            let warning = Diagnostic::warning("Definitions leave the chart but stay in the cluster");
            call.report(warning.detail(format!("{lines}\n\nWhat came from crds/ is never deleted.")));
        }
        Ok(())
    }

    /// The objects from `crds/` that `prior` has and `next` lacks.
    pub fn leaving_definitions(&self, prior: &Value, next: &Value) -> Result<Documents> {
        let (mut documents, staying) =
            (self.0.sources.documents(prior)?, self.0.configured(next)?.unwrap_or_default().documents);
        documents.retain(|key, document| document.is_from_crds() && !staying.contains_key(key));
        Ok(documents)
    }

    /// Whether all of its objects have gone but for those from `crds/`, as after an uninstall.
    pub fn is_uninstalled(&self, state: &Value) -> Result<bool> {
        let documents = self.0.sources.documents(state)?;
        let is_definition =
            |key: &String| Key::parse(key).and_then(|key| documents.get(&key)).is_some_and(|it| it.is_from_crds());
        let mut held = state.get("objects").as_map().into_iter().flatten();
        Ok(documents.values().any(|it| !it.is_from_crds()) && held.all(|(key, _)| is_definition(key)))
    }

    /// Whether an object has gone, has drifted or is unfinished.
    pub fn has_drift(&self, state: &Value) -> Result<bool> {
        let (documents, state) = (self.0.sources.documents(state)?, self.for_engine(state.clone(), None)?);
        let objects = state.get("objects");
        let is_as_rendered = |it: &Document| *it.fields() == inventory::fields_in(objects.get(&it.key.to_string()));
        Ok(objects.as_map().map_or(0, |all| all.len()) != documents.len()
            || !documents.values().all(|it| is_as_rendered(it)))
    }

    /// For a state that the engine has stored, and so can read.
    pub fn present(&self, state: &mut Value) {
        if let (Ok(contents), Ok(hooks)) = (self.0.sources.contents(state), self.hooks(state)) {
            repeated::fold(state, &contents);
            state.set("hooks", hooks.listing());
        }
        show_record(state);
    }
}

/// Sets the attributes that print a part of `record`.
pub fn show_record(chart: &mut Value) {
    let (record, is_known) = (Record::of(chart), !chart.get("record").is_unknown());
    let notes = (is_known && !chart.get(VALUES_SHOWN).is_unknown()).then(|| origins::printed_notes(chart, &record));
    chart.set("notes", notes.map_or(Value::Unknown, Value::from));
    chart.set("chart_digest", if is_known { record.files.into() } else { Value::Unknown });
}

//! Whole objects: a resource's state from the API's JSON, and the reverse.

use cluster::{ApiResource, ObjectRef};
use tfplugin::schema::Nesting;
use tfplugin::{Path, Step, Value};

use super::convert::{Form, Zeros, from_json, to_json};
use super::private::TypedPrivate;
use super::refresh::Refresh;
use super::{additions, configured, plan};
use crate::Json;
use crate::catalog::{Field, Kind, Scope, Table, lookup};
use crate::object::address::short_id;
use crate::object::without_nulls;
use crate::ownership::overrides::Overrides;
use crate::ownership::tags::Ignored;
use crate::ownership::{Owners, owners};

impl Kind {
    pub fn resource(&self) -> ApiResource {
        ApiResource {
            api_version: self.api_version.into(),
            kind: self.kind.into(),
            plural: self.plural.into(),
            namespaced: self.scope == Scope::Namespace,
        }
    }

    /// The object that a state or configuration is about.
    pub fn object(&self, state: &Value) -> ObjectRef {
        let text = |path| lookup(state, path).as_text();
        let namespace = text("metadata.namespace").unwrap_or("default");
        ObjectRef::new(self.resource(), Some(namespace), text("metadata.name").unwrap_or_default())
    }
}

impl Table {
    /// The API's JSON for a state, with the null marks that `drift` uses.
    pub fn to_api(&self, state: &Value) -> Json {
        let mut json = to_json(self.fields(), state, Form::Sent);
        (self.kind.to_api)(&mut json);
        json
    }

    /// A whole object, as a create sends it.
    pub fn body(&self, api_json: &Json) -> Json {
        let mut body = without_nulls(api_json);
        body["apiVersion"] = self.kind.api_version.into();
        body["kind"] = self.kind.kind.into();
        body
    }

    /// All that the table can say of a live object. `state` is for the kind's own rewriting.
    pub fn read(&self, live: &Json, state: &Value) -> Value {
        let mut live = live.clone();
        (self.kind.from_api)(&mut live, state);
        from_json(self.fields(), &live, Zeros::Computed)
    }

    pub fn canonical(&self, state: &Value) -> Json {
        to_json(self.fields(), state, Form::Canonical)
    }

    /// `live` without what controllers added to the lists that `state` leaves out.
    pub fn without_additions(&self, live: &Json, state: &Value) -> Json {
        additions::without(self.fields(), live, || self.to_api(state))
    }

    /// As [`Table::read`], without what the server changed in our writes or controllers added to absent lists.
    pub fn view(&self, live: &Json, state: &Value, changes: &Overrides) -> Value {
        let read = self.read(&self.without_additions(live, state), state);
        if changes.is_empty() {
            return read;
        }
        let mut json = self.canonical(&read);
        changes.undo(&mut json, &self.canonical(state));
        from_json(self.fields(), &json, Zeros::Computed)
    }

    pub fn refresh(&self, prior: &Value, private: &TypedPrivate, live: &Json, ignored: &Ignored) -> Value {
        let view = self.view(live, prior, &private.changes);
        let refresh = Refresh { ignored, takeover: private.takeover, is_untracked: owners::entries(live).is_empty() };
        refresh.state(self.fields(), Some(prior), &view, &Owners::of(live))
    }

    /// The state that an import gives.
    pub fn import(&self, live: &Json, ignored: &Ignored) -> Value {
        let read = self.read(live, &Value::Null);
        let refresh = Refresh { ignored, takeover: false, is_untracked: false };
        self.with_id(refresh.state(self.fields(), None, &read, &Owners::of(live)))
    }

    pub fn with_id(&self, mut state: Value) -> Value {
        state.set("id", short_id(&self.kind.object(&state)));
        state
    }

    /// The fields that cannot be changed from `before` to `after`, both in the API's JSON, as JSON paths. A field that
    /// `after` leaves out counts as the typed resource would have it.
    pub fn immutable_changes(&self, before: &Json, after: &Json) -> Vec<String> {
        let (prior, config) = (self.read(before, &Value::Null), self.read(after, &Value::Null));
        let planned = plan::plan(self.fields(), &config, &prior, &configured::in_config(self.fields(), &prior));
        planned.replace.iter().map(|path| json_path(self.fields(), path)).collect()
    }

    /// The attribute for a path as the API server writes it, such as `spec.ports[0].port`, or the nearest block.
    pub fn locate(&self, json_path: &str) -> Path {
        let mut steps = Vec::new();
        let mut fields = self.fields();
        for part in json_path.split('.') {
            let (name, index) = part.split_once('[').unwrap_or((part, ""));
            let is_named = |field: &&Field| field.json == name;
            let wraps = |field: &&Field| {
                field.as_block().is_some_and(|block| block.inline && block.fields.iter().any(|field| is_named(&field)))
            };
            if let Some(wrapper) = fields.iter().find(wraps) {
                steps.extend(wrapper.steps(0));
                fields = wrapper.fields();
            }
            let Some(field) = fields.iter().find(is_named) else { break };
            steps.extend(field.steps(index.trim_end_matches(']').parse().unwrap_or(0)));
            fields = field.fields();
        }
        Path(steps)
    }
}

impl Field {
    /// The steps to an attribute, or to one block of a block field.
    pub fn steps(&self, index: usize) -> impl Iterator<Item = Step> + use<> {
        let is_listed = self.as_block().is_some_and(|block| block.nesting == Nesting::List);
        [Step::Attribute(self.name.to_owned())].into_iter().chain(is_listed.then_some(Step::Index(index)))
    }
}

fn json_path(mut fields: &[Field], path: &Path) -> String {
    let mut text = String::new();
    let mut is_repeated = false;
    for step in &path.0 {
        match step {
            Step::Attribute(name) => {
                let Some(field) = fields.iter().find(|field| field.name == name) else { break };
                if !field.as_block().is_some_and(|block| block.inline) {
                    text = if text.is_empty() { field.json.clone() } else { format!("{text}.{}", field.json) };
                }
                (fields, is_repeated) = (field.fields(), field.as_block().is_some_and(|block| block.repeated));
            }
            Step::Index(index) if is_repeated => text += &format!("[{index}]"),
            _ => {}
        }
    }
    text
}

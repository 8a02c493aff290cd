//! Keeps values and credentials out of messages and notes.

use base64::prelude::{BASE64_STANDARD, Engine as _};
use tfplugin::{Call, Diagnostic, Value};

use super::source;
use super::values::{self, Values};
use crate::live::Secrets;
use crate::manifest::content;
use crate::object::members;
use crate::object::secret::is_secret;
use crate::resources::bundle::Engine;

/// Shorter texts are more often words than passwords, and hiding them would spoil a message.
const SHORTEST_PASSWORD: usize = 8;

/// The values of `set_sensitive`.
pub fn sensitive_texts(chart: &Value) -> Secrets {
    let mut secrets = Secrets::default();
    let alone = Values::of(&Value::object([("set_sensitive", chart.get("set_sensitive").clone())]));
    alone.iter().for_each(|values| secrets.add(&values.merged));
    secrets
}

/// Keeps credentials and `set_sensitive` out of all that the call says.
pub fn hide_inputs(call: &Call, chart: &Value) {
    let mut secrets = sensitive_texts(chart);
    secrets.add(&source::credentials(chart).into());
    call.filter(move |diagnostic| secrets.redact(diagnostic));
}

/// Helm quotes a value that fails the chart's schema, and a template may quote any.
pub fn quoting_no_values(error: Diagnostic, values: &Values) -> Diagnostic {
    let texts = values::strings("", &values.merged).into_iter().map(|(_, text)| text);
    let mut secrets = Secrets::default();
    secrets.add(&texts.filter(|text| text.len() >= SHORTEST_PASSWORD).collect());
    secrets.redact(error)
}

/// Charts print passwords in their notes.
pub fn printable_notes(engine: &Engine, notes: &str, yaml: &str, chart: &Value) -> String {
    let mut secrets = sensitive_texts(chart);
    for manifest in engine.sources.get(yaml).iter().flat_map(|source| source.manifests()).map(|it| it.outline()) {
        let data = is_secret(manifest).then(|| content::of(manifest)["data"].take());
        for (_, value) in data.iter().flat_map(members) {
            if BASE64_STANDARD.decode(value.as_str().unwrap_or_default()).is_ok_and(|it| it.len() >= SHORTEST_PASSWORD)
            {
                secrets.add(value);
            }
        }
    }
    secrets.redact(Diagnostic::error("").detail(notes)).detail
}

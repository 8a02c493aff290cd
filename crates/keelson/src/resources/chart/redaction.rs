//! Keeps values and credentials out of messages and notes.

use std::collections::HashSet;
use std::sync::LazyLock;

use base64::prelude::{BASE64_STANDARD, Engine as _};
use regex::{Captures, Regex};
use tfplugin::{Call, Diagnostic, Value};

use super::files::Files;
use super::schema::text_of;
use super::values::{self, Values};
use super::{own_text, source, write_only};
use crate::Json;
use crate::live::{Context, Redaction, Secrets};
use crate::manifest::content;
use crate::object::members;
use crate::object::secret::is_secret;
use crate::resources::bundle::redaction::{HIDDEN, VALUES_SHOWN};
use crate::resources::bundle::{Engine, HELM_PROVIDER};

/// Shorter texts are more often words than passwords, and hiding them would spoil a message.
const SHORTEST_PASSWORD: usize = 8;

/// The values of `set_sensitive`.
pub fn sensitive_texts(chart: &Value) -> Secrets {
    let mut secrets = Secrets::default();
    let alone =
        Values::of(&Value::object(["set_sensitive", HELM_PROVIDER].map(|name| (name, chart.get(name).clone()))));
    alone.iter().for_each(|values| secrets.add(&values.merged));
    secrets
}

/// Keeps credentials and `set_sensitive` out of all that the call says.
pub fn hide_inputs(context: &Context, call: &Call, chart: &Value) {
    Redaction::of(call).hide(|secrets| {
        Values::only_write_only(chart).iter().for_each(|values| secrets.add(&values.merged));
        if values::reuses(chart, values::WAS_WRITE_ONLY) || values::reuses(chart, values::WAS_SENSITIVE) {
            Values::with_write_only(chart).iter().for_each(|values| secrets.add(&values.merged));
        }
        for login in context.helm().registries.items() {
            secrets.add(&login.get("password").as_str().into());
        }
        secrets.extend(sensitive_texts(chart));
        secrets.add(&source::credentials(chart).into());
    });
}

/// Helm quotes a value that fails the chart's schema, and a template may fail with any text that it has made. So in a
/// quotation or a template's own message, a word stays only if the chart's files or the paths of the values have it.
pub fn quoting_no_values(error: Diagnostic, values: &Values, files: &Files, chart: &Value) -> Diagnostic {
    static PATTERNS: LazyLock<[Regex; 2]> = LazyLock::new(|| {
        let message = r"(?:execution error at \([^)]*\)|error calling (?:fail|required)):(?s)(.*)";
        [&format!(r#"{message}|("(?:\\.|[^"\\])*"?|`[^`]*`?|\B'[^']*'?)"#), r"[\p{L}\p{N}]+"]
            .map(|pattern| Regex::new(pattern).expect("the patterns are valid"))
    });
    let [quotation, word] = &*PATTERNS;
    if chart.get(VALUES_SHOWN).as_bool() == Some(true)
        && sensitive_texts(chart).is_empty()
        && !values::reuses(chart, values::WAS_SENSITIVE)
        && !write_only::is_used(chart)
    {
        return error;
    }
    let strings = values::strings("", &values.merged);
    let mut secrets = sensitive_texts(chart);
    secrets
        .add(&strings.iter().map(|(_, text)| text.as_str()).filter(|text| text.len() >= SHORTEST_PASSWORD).collect());
    let error = secrets.redact(error);

    let public = own_text::lines(files, chart);
    let paths = values::differing_paths("", &Json::Null, &values.merged);
    let names = ["sensitive hidden", text_of(chart, "name"), text_of(chart, "namespace")];
    let texts = public.iter().chain(files.0.keys()).chain(&paths).map(String::as_str).chain(names);
    let known: HashSet<&str> = texts.flat_map(|text| word.find_iter(text)).map(|word| word.as_str()).collect();
    let filtered = |text: &str| {
        let shown = |it: &Captures| if known.contains(&it[0]) { it[0].to_owned() } else { HIDDEN.to_owned() };
        word.replace_all(text, shown).into_owned()
    };
    let detail = quotation.replace_all(&error.detail, |found: &Captures| {
        let quoted = found.get(1).or(found.get(2)).map_or("", |quoted| quoted.as_str());
        format!("{}{}", found[0].strip_suffix(quoted).unwrap_or_default(), filtered(quoted))
    });
    Diagnostic { detail: detail.into_owned(), ..error }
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

//! Keeps secret values out of diagnostics. The API server and its webhooks quote what they refuse.

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use tfplugin::{Diagnostic, Severity};

use crate::Json;
use crate::object::secret;

/// Every spelling of the secret values that one call has handled.
#[derive(Default)]
pub struct Secrets(Vec<String>);

impl Secrets {
    /// Adds the secret values of an object, if it has any.
    pub fn add_object(&mut self, object: &Json) {
        self.add_written(object, object);
    }

    /// Adds the secret values in a patch for this object.
    pub fn add_written(&mut self, object: &Json, patch: &Json) {
        secret::members(object).iter().for_each(|&member| self.add(&patch[member]));
    }

    /// Adds every string in a value.
    pub fn add(&mut self, value: &Json) {
        match value {
            Json::Object(members) => members.values().for_each(|member| self.add(member)),
            Json::Array(items) => items.iter().for_each(|item| self.add(item)),
            Json::String(text) => {
                let decoded = BASE64_STANDARD.decode(text).ok().and_then(|bytes| String::from_utf8(bytes).ok());
                self.0.push(BASE64_STANDARD.encode(text));
                for plain in [text].into_iter().chain(&decoded) {
                    let quoted = Json::from(plain.as_str()).to_string();
                    self.0.extend([plain.clone(), quoted[1..quoted.len() - 1].to_owned()]);
                }
            }
            _ => {}
        }
    }

    pub fn redact(&self, diagnostic: Diagnostic) -> Diagnostic {
        let mut spellings: Vec<&String> = self.0.iter().filter(|spelling| !spelling.trim().is_empty()).collect();
        spellings.sort_by_key(|spelling| std::cmp::Reverse(spelling.len()));
        let redact = |text: String| spellings.iter().fold(text, |text, spelling| hide(&text, spelling));
        // An error's summary is our own words and names; a warning's may be the server's.
        let summary =
            if diagnostic.severity == Severity::Error { diagnostic.summary } else { redact(diagnostic.summary) };
        Diagnostic { summary, detail: redact(diagnostic.detail), ..diagnostic }
    }
}

/// A very short value is hidden only as a whole word: hiding each "a" would spoil the message and give the value away.
fn hide(text: &str, secret: &str) -> String {
    let mut hidden = String::new();
    let mut copied = 0;
    for (start, _) in text.match_indices(secret) {
        let end = start + secret.len();
        let in_a_word =
            text[..start].ends_with(char::is_alphanumeric) || text[end..].starts_with(char::is_alphanumeric);
        if secret.len() > 3 || !in_a_word {
            hidden.extend([&text[copied..start], "(sensitive)"]);
            copied = end;
        }
    }
    hidden + &text[copied..]
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn every_spelling_is_hidden() {
        let mut secrets = Secrets::default();
        secrets.add_object(&json!({
            "apiVersion": "v1", "kind": "Secret",
            "data": {"a": "aHVudGVyMg=="}, "stringData": {"b": "two\nlines", "c": "e", "d": ""},
        }));
        let detail = r#"refused hunter2, aHVudGVyMg==, "two\nlines", dHdvCmxpbmVz and e"#;
        assert_eq!(
            secrets.redact(Diagnostic::error("No").detail(detail)).detail,
            r#"refused (sensitive), (sensitive), "(sensitive)", (sensitive) and (sensitive)"#
        );
    }
}

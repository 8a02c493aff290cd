//! Finds the values that no plan can know, by comparing two renderings.

use std::sync::LazyLock;

use regex::{Captures, Regex};
use tfplugin::Value;

use super::files::Files;
use crate::Json;

/// Strings and comments.
const INERT: &str = r#""(?:\\.|[^"\\\n])*"|`[^`]*`|/\*(?s:.*?)\*/"#;
/// It changes every part of a date and a time, the weekday included.
const LATER: &str = "(dateModify `9529h1m1s` now)";

/// Two renderings within one second would agree on `now`, so the second is made in the future.
pub fn postpone(files: &Files) -> Files {
    let mut later = files.clone();
    later.0.extend(files.texts().map(|(name, text)| (name.clone(), postponed(text).into_bytes())));
    later
}

/// Charts pass values to `tpl`.
pub fn postpone_values(values: &mut Json) {
    match values {
        Json::String(text) => *text = postponed(text),
        Json::Array(items) => items.iter_mut().for_each(postpone_values),
        Json::Object(members) => members.values_mut().for_each(postpone_values),
        _ => {}
    }
}

fn postponed(text: &str) -> String {
    static PATTERNS: LazyLock<[Regex; 2]> = LazyLock::new(|| {
        [format!(r"\{{\{{(?:{INERT}|(?s:.))*?\}}\}}"), format!(r"{INERT}|[.$]?[0-9A-Za-z_]+")]
            .map(|pattern| Regex::new(&pattern).expect("the patterns are valid"))
    });
    if !text.contains("now") || !text.contains("{{") {
        return text.to_owned();
    }
    let [action, word] = &*PATTERNS;
    let shift = |word: &Captures| if &word[0] == "now" { LATER.to_owned() } else { word[0].to_owned() };
    action.replace_all(text, |action: &Captures| word.replace_all(&action[0], shift).into_owned()).into_owned()
}

/// `planned`, made unknown wherever two renderings differ.
pub fn blur(planned: &Value, one: &Value, other: &Value) -> Value {
    match (planned, one, other) {
        _ if one == other => planned.clone(),
        (Value::Map(planned), Value::Map(ones), Value::Map(others)) if ones.keys().eq(others.keys()) => {
            Value::Map(planned.iter().map(|(key, it)| (key.clone(), blur(it, one.get(key), other.get(key)))).collect())
        }
        _ => Value::Unknown,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_function_is_postponed() {
        for inert in ["now {{ .now }} {{ $now }} {{ known }}", r#"{{ "\" now" }}"#, "{{`{{ now }}`}}", "{{/* now */}}"]
        {
            assert_eq!(postponed(inert), inert);
        }
        assert_eq!(
            postponed("{{now.Unix}} {{ date \"}}\" now }}"),
            format!("{{{{{LATER}.Unix}}}} {{{{ date \"}}}}\" {LATER} }}}}")
        );
    }
}

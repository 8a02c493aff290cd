//! Finds the values that no plan can know, by comparing Helm's rendering with those of edited copies of the chart.
//!
//! Two honest draws from few outcomes may agree, and two renderings within one second agree on `now`. So in the copies
//! each such call has a fixed result, and the copies differ from each other or from every honest draw. Only Helm's
//! rendering of the chart as it is, is ever applied.

use std::sync::LazyLock;

use regex::{Captures, Regex};
use tfplugin::Value;

use super::crd_files::is_crd_file;
use super::files::Files;
use super::values::{self, Values};
use crate::Json;

/// Strings and comments.
const INERT: &str = r#""(?:\\.|[^"\\\n])*"|`[^`]*`|/\*(?s:.*?)\*/"#;
/// It changes every part of a date and a time, the weekday included.
const LATER: &str = "(dateModify `9529h1m1s` now)";

static ACTION: LazyLock<Regex> = LazyLock::new(|| pattern(&format!(r"\{{\{{(?:{INERT}|(?s:.))*?\}}\}}")));
static TOKEN: LazyLock<Regex> =
    LazyLock::new(|| pattern(&format!(r"{INERT}|[.$]?[0-9A-Za-z_]+|[()|]|(?:\s-)?\}}\}}$")));

fn pattern(text: &str) -> Regex {
    Regex::new(text).expect("the patterns are valid")
}

/// The actions of a template, with their braces.
pub fn actions(template: &str) -> impl Iterator<Item = &str> {
    ACTION.find_iter(template).map(|action| action.as_str())
}

/// Which outcome the calls in a copy have.
#[derive(Clone, Copy, PartialEq)]
pub enum Draw {
    Lowest,
    Highest,
    SecondLowest,
}

impl Draw {
    /// What to call in place of `function`, and what to pipe the result through.
    fn rewrite(self, function: &str) -> Option<(&str, String)> {
        let all_of = |letter: char| format!(" | len | printf `%[2]*[1]s` `` | replace ` ` `{letter}`");
        Some(match (function, self) {
            ("now", _) => (LATER, String::new()),
            ("uuidv4", _) => ("`________-____-____-____-____________`", String::new()),
            ("randAlphaNum" | "randAlpha" | "randAscii" | "randBytes", _) => (function, all_of('_')),
            ("randNumeric", Draw::Highest) => (function, all_of('8')),
            ("randNumeric", _) => (function, all_of('1')),
            ("randInt", Draw::Lowest) => ("list", " | first | int".into()),
            ("randInt", Draw::Highest) => ("list", " | last | add -1 | int".into()),
            ("randInt", Draw::SecondLowest) => ("list", " | first | add 1 | int".into()),
            ("shuffle", Draw::Highest) => ("splitList ``", " | reverse | join ``".into()),
            ("shuffle", _) => ("toString", String::new()),
            // Go gives the keys of a map in a random order.
            ("keys", Draw::Highest) => (function, " | sortAlpha | reverse | toStrings".into()),
            ("keys", _) => (function, " | sortAlpha".into()),
            _ => return None,
        })
    }

    fn action(self, action: &str) -> String {
        // A command ends at a pipe, a closing bracket or the end of the action. One entry for each open bracket.
        let mut pending = vec![String::new()];
        let token = |token: &Captures| match &token[0] {
            "(" => {
                pending.push(String::new());
                "(".to_owned()
            }
            ")" => pending.pop().unwrap_or_default() + ")",
            end if end == "|" || end.ends_with("}}") => {
                pending.last_mut().map(std::mem::take).unwrap_or_default() + end
            }
            word => match self.rewrite(word).zip(pending.last_mut()) {
                Some(((call, pipe), pending)) => {
                    *pending += &pipe;
                    call.to_owned()
                }
                None => word.to_owned(),
            },
        };
        TOKEN.replace_all(action, token).into_owned()
    }

    fn text(self, text: &str) -> String {
        if !text.contains("{{") || !["now", "rand", "uuidv4", "shuffle", "keys"].iter().any(|word| text.contains(word))
        {
            return text.to_owned();
        }
        ACTION.replace_all(text, |action: &Captures| self.action(&action[0])).into_owned()
    }

    pub fn files(self, files: &Files) -> Files {
        let (mut copy, templates) = (files.clone(), files.texts().filter(|(name, _)| !is_crd_file(name)));
        copy.0.extend(templates.map(|(name, text)| (name.clone(), self.text(text).into_bytes())));
        copy
    }

    /// Charts pass values to `tpl`.
    fn values(self, values: &mut Json) {
        match values {
            Json::String(text) => *text = self.text(text),
            Json::Array(items) => items.iter_mut().for_each(|item| self.values(item)),
            Json::Object(members) => members.values_mut().for_each(|member| self.values(member)),
            _ => {}
        }
    }
}

/// Whether any template, file or value calls a function whose result may differ between two runs.
pub fn may_differ(files: &Files, values: &Values) -> bool {
    let is_volatile = |word: &str| {
        ["rand", "gen"]
            .iter()
            .any(|start| word.strip_prefix(start).is_some_and(|it| it.starts_with(char::is_uppercase)))
            || "now ago uuidv4 shuffle keys values htpasswd bcrypt encryptAES getHostByName durationRound"
                .split(' ')
                .any(|it| it == word)
            || word.starts_with("date")
            || word.starts_with("htmlDate")
    };
    let calls = |text: &str| actions(text).any(|action| TOKEN.find_iter(action).any(|word| is_volatile(word.as_str())));
    files.texts().any(|(name, text)| !is_crd_file(name) && calls(text))
        || values::strings("", &values.merged).iter().any(|(_, text)| calls(text))
}

/// The copies that differ from each other. The first is [`Draw::Lowest`].
pub fn copies(files: &Files, values: &Values) -> Vec<(Files, Values)> {
    let mut copies: Vec<(Files, Values)> = Vec::new();
    for draw in [Draw::Lowest, Draw::Highest, Draw::SecondLowest] {
        let (files, mut values) = (draw.files(files), values.clone());
        draw.values(&mut values.merged);
        if !copies.iter().any(|earlier| earlier.0.0 == files.0 && earlier.1.merged == values.merged) {
            copies.push((files, values));
        }
    }
    copies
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
    fn only_calls_are_rewritten_and_each_up_to_the_end_of_its_command() {
        for inert in ["now {{ .now }} {{ $now }} {{ known }}", r#"{{ "\" now" }}"#, "{{`{{ now }}`}}", "{{/* now */}}"]
        {
            assert_eq!(Draw::Lowest.text(inert), inert);
        }
        for (template, expected) in [
            ("{{now.Unix}} {{ date \"}}\" now }}", format!("{{{{{LATER}.Unix}}}} {{{{ date \"}}}}\" {LATER} }}}}")),
            ("{{- randInt 0 3 -}}", "{{- list 0 3 | first | int -}}".into()),
            ("{{ randInt 0 (len (list 1))|quote}}", "{{ list 0 (len (list 1)) | first | int|quote}}".into()),
            ("{{ add (3 | randInt 0) 1 }}", "{{ add (3 | list 0 | first | int) 1 }}".into()),
        ] {
            assert_eq!(Draw::Lowest.text(template), expected);
        }
    }
}

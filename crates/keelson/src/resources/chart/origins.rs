//! Works out which text in a rendering is the chart's own, and so may be printed, and which comes from `set_sensitive`.
//!
//! Both rest on further renderings, since a template can split or change a value beyond any search. A refresh has no
//! chart, so the answer is kept in the [`Record`].

use std::collections::HashSet;

use tfplugin::{Result, Value};

use super::past_secrets;
use super::record::Record;
use super::redaction::sensitive_texts;
use super::values::{self, Values};
use crate::Json;
use crate::resources::bundle::redaction::{HIDDEN, Origin, Origins, Redaction, VALUES_SHOWN};
use crate::resources::bundle::{Rendered, Source};

pub type Lines = HashSet<String>;

/// The lines of a rendering and of its notes.
pub fn lines_of(source: &Source, notes: &str) -> Lines {
    source.lines().iter().cloned().chain(notes.lines().map(|line| line.trim().to_owned())).collect()
}

/// Each letter and digit becomes another of its class, so that a template which splits or checks the text still works.
pub fn altered(text: &str, shift: u8) -> String {
    let moved = |letter: char, first: u8, count: u8| char::from(first + (letter as u8 - first + shift) % count);
    let other = |letter: char| match letter {
        'a'..='z' => moved(letter, b'a', 26),
        'A'..='Z' => moved(letter, b'A', 26),
        // No number gets a leading zero, which would make it a string.
        '1'..='9' => moved(letter, b'1', 9),
        '0' => char::from(b'0' + shift % 10),
        _ if !letter.is_ascii() => 'x',
        _ => letter,
    };
    text.chars().map(other).collect()
}

/// The configuration with other values in `set_sensitive`. `None` if it has none.
pub fn with_other_secrets(config: &Value) -> Option<Value> {
    let other = |setting: &Value| {
        let mut other = setting.clone();
        other.set("value", setting.get("value").as_str().map(|text| altered(text, 1)));
        other
    };
    let settings: Vec<Value> = config.get("set_sensitive").items().iter().map(other).collect();
    let mut config = Some(config.clone()).filter(|_| !settings.is_empty())?;
    config.set("set_sensitive", settings);
    Some(config)
}

/// The values with others in place of the write-only ones, which may differ between a plan and its apply.
pub fn with_other_write_only(config: &Value) -> Result<Values> {
    fn alter(json: &mut Json, write_only: &Json) {
        match (json, write_only) {
            (Json::Object(members), Json::Object(own)) => {
                members.iter_mut().for_each(|(name, it)| own.get(name).into_iter().for_each(|own| alter(it, own)));
            }
            (Json::Array(items), Json::Array(own)) => items.iter_mut().zip(own).for_each(|(it, own)| alter(it, own)),
            (Json::String(text), Json::String(_)) => *text = altered(text, 1),
            (json @ Json::Number(_), Json::Number(_)) => *json = json.as_i64().map_or(1, |number| number ^ 1).into(),
            _ => {}
        }
    }
    let mut values = Values::with_write_only(config)?;
    alter(&mut values.merged, &Values::only_write_only(config)?.merged);
    values.forget_overwritten_integers();
    Ok(values)
}

#[derive(Default)]
pub struct Evidence {
    /// Those of the chart's files, and of a rendering with none of the user's values and nothing to look up.
    pub public: Lines,
    /// Those of a rendering with other values in `set_sensitive`.
    pub without_secrets: Option<Lines>,
    /// The origin of any other line.
    pub otherwise: Origin,
    /// A line that stays keeps its origin, or a plan would show it as a change.
    pub earlier: Origins,
}

impl Evidence {
    fn origin(&self, line: &str) -> Origin {
        let (earlier, is_public) = (self.earlier.get(line), self.public.contains(line));
        if !is_public && self.without_secrets.as_ref().is_some_and(|lines| !lines.contains(line)) {
            Origin::Sensitive
        } else if earlier.map_or(is_public, |origin| origin == Origin::Chart) {
            Origin::Chart
        } else {
            self.otherwise
        }
    }

    pub fn note(&self, record: &mut Record, source: &Source, notes: &str) {
        if record.is_write_only() {
            (record.origins, record.notes_origins, record.notes) = (String::new(), String::new(), Some(String::new()));
            return;
        }
        let letter = |line: &str| char::from(self.origin(line.trim()) as u8);
        record.origins = source.lines().iter().map(|line| letter(line)).collect();
        record.notes_origins = notes.lines().map(letter).collect();
        record.notes = Some(notes.to_owned());
    }
}

pub fn has_secrets(chart: &Value) -> bool {
    !chart.get("set_sensitive").items().is_empty() || values::reuses(chart, values::WAS_SENSITIVE)
}

/// For a release that is not rendered again, although `set_sensitive` may have gained or lost a value.
pub fn reconsider(record: &mut Record, prior: &Value, config: &Value) {
    let [user, maybe] = [Origin::User, Origin::MaybeSensitive].map(|origin| char::from(origin as u8).to_string());
    let (from, to) = match has_secrets(config) {
        false => (maybe, user),
        true if prior.get("set_sensitive") != config.get("set_sensitive") => (user, maybe),
        true => return,
    };
    record.origins = record.origins.replace(&from, &to);
    record.notes_origins = record.notes_origins.replace(&from, &to);
}

/// With no letters, as in state from version 0.1.0, no line is known to be the chart's.
fn from_letters(letters: &str, count: usize, chart: &Value) -> Vec<Origin> {
    if letters.len() == count {
        return letters.bytes().map(Origin::from_letter).collect();
    }
    vec![
        if has_secrets(chart) || past_secrets::are_remembered(chart) { Origin::MaybeSensitive } else { Origin::User };
        count
    ]
}

/// What `chart` says of `source`, its `yaml`.
pub fn rendered(chart: &Value, source: &Source) -> Rendered {
    let (record, lines) = (Record::of(chart), source.lines());
    let origins = from_letters(&record.origins, lines.len(), chart);
    let origins = Origins { lines, origins, otherwise: Origin::User, secrets: sensitive_texts(chart) };
    let hides_all = record.is_write_only();
    Rendered { is_marked: record.marked, origins, named_at_random: record.named_at_random, hides_all }
}

/// The attribute `notes`. One word stands for a run of hidden lines.
pub fn printed_notes(chart: &Value, record: &Record) -> String {
    let notes = record.notes.as_deref().unwrap_or_default();
    let origins = from_letters(&record.notes_origins, notes.lines().count(), chart);
    let shows_values = chart.get(VALUES_SHOWN).as_bool() == Some(true);
    let mut redaction = Redaction { shows_values, ..Redaction::default() };
    redaction.origins.secrets = sensitive_texts(chart);
    let mut printed: Vec<&str> = Vec::new();
    for (line, origin) in notes.split('\n').zip(origins.into_iter().chain([Origin::User])) {
        redaction.origins.otherwise = origin;
        let word = redaction.word_for(line, false, redaction.is_sensitive(line));
        if word != Some(HIDDEN) || printed.last() != Some(&HIDDEN) {
            printed.push(word.unwrap_or(line));
        }
    }
    printed.join("\n")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_altered_value_keeps_its_shape_and_none_of_its_letters() {
        assert_eq!(altered("Admin:z90@é/{x}", 1), "Benjo:a11@x/{y}");
    }
}

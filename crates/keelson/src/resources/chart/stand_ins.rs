//! What to render in place of values that are known only after apply.
//!
//! A plan knows a line only if every stand-in gives it alike. If the real value takes a template down yet another
//! branch, Terraform stops the apply before the chart is written, and the next plan knows the value.

use std::collections::BTreeSet;
use std::sync::LazyLock;

use regex::Regex;
use tfplugin::Value;

use super::files::Files;
use super::origins::altered;
use super::volatile;

const SETTINGS: [&str; 2] = ["set", "set_sensitive"];
/// Two texts that share no letter, and then each type that `set` can give, with the values that templates test for.
const TEXTS: [&str; 9] = ["qa", "zbz.example", "true", "false", "1", "7", "{qa}", "{zbz,c}", ""];
const MOST_COMPARED: usize = 8;

pub struct StandIns {
    /// Configurations with no unknown value.
    pub configs: Vec<Value>,
    /// Whether they stand for all that the values can be. A whole document can be anything.
    pub are_complete: bool,
}

/// The setting of that name in state.
fn earlier<'a>(prior: &'a Value, setting: &Value) -> Option<&'a str> {
    let mut all = SETTINGS.iter().flat_map(|name| prior.get(name).items());
    all.rfind(|earlier| earlier.get("name") == setting.get("name"))?.get("value").as_str()
}

fn is_named(setting: &Value) -> bool {
    setting.get("name").as_str().is_some() && !setting.get("type").is_unknown()
}

/// `text` gives the stand-in for a setting. Whatever else is unknown is as in state.
fn with(config: &Value, prior: &Value, text: impl Fn(&Value) -> String) -> Value {
    let mut known = config.clone();
    for name in SETTINGS {
        let fill = |setting: &Value| {
            let mut filled = setting.clone();
            if setting.get("value").is_unknown() {
                filled.set("value", text(setting));
            }
            filled
        };
        let settings = if config.get(name).is_unknown() { prior.get(name) } else { config.get(name) };
        known.set(name, Vec::from_iter(settings.items().iter().filter(|it| is_named(it)).map(fill)));
    }
    if !config.get("set_list").is_wholly_known() {
        known.set("set_list", prior.get("set_list").clone());
    }
    let (documents, stored) = (config.get("values"), prior.get("values"));
    let fill = |(index, it): (usize, &Value)| if it.is_unknown() { stored.at(index).clone() } else { it.clone() };
    let filled = Vec::from_iter(documents.items().iter().enumerate().map(fill));
    known.set("values", if documents.is_unknown() { stored.clone() } else { filled.into() });
    known
}

/// The literals in the actions that test a value of this name, such as `ha` in `eq .Values.mode "ha"`.
fn compared_with(files: &Files, name: &str) -> BTreeSet<String> {
    static TEST: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"\b(eq|ne|[lg][te]|has|contains|hasPrefix|hasSuffix)\s").expect("it is valid"));
    static LITERAL: LazyLock<Regex> = LazyLock::new(|| Regex::new(r#""([^"\\]*)"|\s(\d+)\b"#).expect("it is valid"));
    let field = format!(".{}", name.rsplit('.').next().unwrap_or_default());
    let names_it = |action: &&str| {
        action.split(&field).skip(1).any(|rest| !rest.starts_with(|it: char| it.is_alphanumeric() || it == '.'))
    };
    let actions = files.texts().filter(|(_, text)| text.contains(&field)).flat_map(|(_, text)| volatile::actions(text));
    let tests = actions.filter(names_it).filter(|action| TEST.is_match(action));
    let literals = tests.flat_map(|action| LITERAL.captures_iter(action));
    literals.filter_map(|it| Some(it.get(1).or(it.get(2))?.as_str().to_owned())).collect()
}

/// Whether all that is unknown is single values, whose paths are known.
pub fn has_known_shape(config: &Value) -> bool {
    ["values", "set_list"].iter().all(|name| config.get(name).is_wholly_known())
        && SETTINGS.iter().all(|name| !config.get(name).is_unknown() && config.get(name).items().iter().all(is_named))
}

/// The paths of the single values that are unknown.
pub fn unknown_paths(config: &Value) -> impl Iterator<Item = &str> {
    let settings = SETTINGS.iter().flat_map(|name| config.get(name).items());
    settings.filter(|setting| setting.get("value").is_unknown()).filter_map(|setting| setting.get("name").as_str())
}

pub fn of(config: &Value, prior: &Value, files: &Files) -> StandIns {
    let compared: BTreeSet<String> = unknown_paths(config).flat_map(|name| compared_with(files, name)).collect();
    // A first plan has nothing that could read as removed.
    let are_complete = !prior.is_null() && has_known_shape(config) && compared.len() <= MOST_COMPARED;

    // A value that has the shape of the one in state gets past the chart's checks.
    let like_earlier = |index: usize, shift: u8| {
        let text = |setting: &Value| earlier(prior, setting).filter(|it| !it.is_empty()).map(|it| altered(it, shift));
        with(config, prior, |setting| text(setting).unwrap_or(TEXTS[index].to_owned()))
    };
    let mut configs = vec![like_earlier(0, 1), like_earlier(1, 2)];
    if are_complete {
        let texts = TEXTS.into_iter().chain(compared.iter().map(String::as_str));
        configs.extend(texts.map(|text| with(config, prior, |_| text.to_owned())));
        configs.push(with(config, prior, |setting| earlier(prior, setting).unwrap_or(TEXTS[0]).to_owned()));
    }
    let mut distinct: Vec<Value> = Vec::new();
    for config in configs {
        if !distinct.contains(&config) {
            distinct.push(config);
        }
    }
    StandIns { configs: distinct, are_complete }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn what_a_template_compares_a_value_with_is_a_stand_in() {
        let template = r#"{{ if eq .Values.db.mode "ha" }} {{ if gt (int .Values.db.mode) 12 }} {{ .Values.db.mode | default "x" }}
            {{ if eq .Values.db.modes "no" }} {{ if eq .Values.mode.kind "nor" }}"#;
        let files = Files([("templates/a.yaml".to_owned(), template.into())].into());
        assert_eq!(Vec::from_iter(compared_with(&files, "db.mode")), ["12", "ha"]);
    }
}

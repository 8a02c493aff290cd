//! `values`, `set` and `set_sensitive` as one document, merged as Helm merges them, so that it can go through a pipe.

use serde_json::json;
use tfplugin::{Diagnostic, Result, Step, Value};

use crate::object::{field_path, items, members, names};
use crate::resources::bundle::HELM_PROVIDER;
use crate::{Json, yaml};

pub const ARGUMENTS: [&str; 4] = ["values", "set", "set_list", "set_sensitive"];
/// A member that `helm_release` adds for an upgrade that builds on the last revision. It has that revision's `config`, and
/// perhaps its chart's `defaults`, both as JSON.
pub const REUSED: &str = "reused";
/// Flags in [`REUSED`]: its `config` may have values that were write-only, or has some that were in `set_sensitive`.
pub const WAS_WRITE_ONLY: &str = "was_write_only";
pub const WAS_SENSITIVE: &str = "was_sensitive";
/// Helm's own limits.
const LARGEST_INDEX: usize = 65536;
const DEEPEST: usize = 30;
/// Go prints a float with an exponent from here on.
const FIRST_WITH_EXPONENT: u64 = 1_000_000;

#[derive(Clone)]
pub struct Values {
    pub merged: Json,
    /// The whole numbers from `set`. Helm reads those as integers, but all in a document as floats, which print as 1e+06.
    pub integers: Vec<(Vec<Step>, i64)>,
}

impl Values {
    /// Those that state has.
    pub fn of(chart: &Value) -> Result<Values> {
        let reused = chart.get(REUSED).get("config").as_str().filter(|_| !reuses(chart, WAS_WRITE_ONLY));
        Values::merge_all(chart, reused, &["values"], &["set", "set_list", "set_sensitive"])
    }

    /// Those that Helm gets.
    pub fn with_write_only(config: &Value) -> Result<Values> {
        let reused = config.get(REUSED).get("config").as_str();
        Values::merge_all(config, reused, &["values", "values_wo"], &["set", "set_list", "set_sensitive", "set_wo"])
    }

    pub fn only_write_only(config: &Value) -> Result<Values> {
        Values::merge_all(config, None, &["values_wo"], &["set_wo"])
    }

    fn merge_all(chart: &Value, reused: Option<&str>, documents: &[&str], settings: &[&str]) -> Result<Values> {
        let mut values = Values { merged: json!({}), integers: Vec::new() };
        let helm_provider = chart.get(HELM_PROVIDER).as_int();
        let texts =
            documents.iter().flat_map(|name| chart.get(name).items().iter().enumerate().map(move |it| (name, it)));
        for (argument, (index, text)) in texts {
            // The parser's words are about manifests.
            let text = text.as_str().unwrap_or_default();
            let documents: Result<Vec<Json>, _> = match helm_provider {
                Some(_) => yaml::first_document(text).map(Vec::from_iter),
                None => yaml::documents_as_written(text).map(|all| all.into_iter().map(|it| it.object).collect()),
            };
            let documents = documents.map_err(|error| {
                let problem = if error.problem.contains("manifest") { "it must be a mapping" } else { &error.problem };
                Diagnostic::error(format!("{argument}[{index}] is not valid YAML"))
                    .detail(format!("At line {}: {problem}.", error.line))
            })?;
            documents.into_iter().for_each(|document| merge(&mut values.merged, document));
        }
        for &argument in settings {
            for setting in chart.get(argument).items() {
                let (text, count) = (|name| setting.get(name).as_str().unwrap_or_default(), values.integers.len());
                let assignments = match (argument, helm_provider) {
                    ("set_list", None) => parse_list(text("name"), setting.get("value").items()),
                    ("set_list", Some(major)) => parse_joined_list(text("name"), setting.get("value").items(), major),
                    (_, Some(_)) if text("type") == "literal" => parse_yaml(text("name"), text("value")),
                    _ => parse(text("name"), text("value"), text("type")),
                };
                let assignments = assignments.map_err(|why| {
                    Diagnostic::error(format!("Invalid {argument} for {:?}", text("name"))).detail(why)
                })?;
                for (path, value) in assignments {
                    values.assign(path, value);
                }
                // As in a document, those of YAML are floats.
                values.integers.truncate(if text("type") == "literal" { count } else { usize::MAX });
            }
        }
        // What is reused lies beneath all that is configured, so a `set` of one item replaces its list.
        if let Some(reused) = reused {
            let configured = std::mem::replace(&mut values.merged, serde_json::from_str(reused).unwrap_or_default());
            merge(&mut values.merged, configured);
        }
        values.forget_overwritten_integers();
        Ok(values)
    }

    pub fn forget_overwritten_integers(&mut self) {
        let merged = &self.merged;
        self.integers.retain(|(path, number)| field_path::get(merged, path) == number);
    }

    /// The integers that a template would print in another way if they came from a document.
    pub fn large_integers(&self) -> Json {
        let mut found = json!({});
        for (path, number) in self.integers.iter().filter(|(_, number)| number.unsigned_abs() >= FIRST_WITH_EXPONENT) {
            *path.iter().fold(&mut found, make_way) = (*number).into();
        }
        found
    }

    /// The text for Helm, which reads it as YAML.
    pub fn document(&self) -> String {
        let mut text = String::new();
        for letter in self.merged.to_string().chars() {
            match letter {
                // JSON allows these in a string, but YAML refuses them or takes them for line breaks.
                '\u{7f}'..='\u{9f}' | '\u{2028}' | '\u{2029}' | '\u{feff}' | '\u{fffe}' | '\u{ffff}' => {
                    text += &format!("\\u{:04x}", u32::from(letter));
                }
                _ => text.push(letter),
            }
        }
        // Helm 4 drops a last line that has no newline if it just fills its buffer of 4,096 bytes.
        text + "\n"
    }

    fn assign(&mut self, path: Vec<Step>, value: Json) {
        let within = items(&value).iter().enumerate().map(|(index, item)| (Some(Step::Index(index)), item));
        for (step, leaf) in within.chain([(None, &value)]) {
            self.integers.extend(leaf.as_i64().map(|number| (path.iter().cloned().chain(step).collect(), number)));
        }
        *path.iter().fold(&mut self.merged, make_way) = value;
    }
}

/// Whether [`REUSED`] has that flag.
pub fn reuses(chart: &Value, flag: &str) -> bool {
    chart.get(REUSED).get(flag).as_bool() == Some(true)
}

/// The places that `set_sensitive` assigns to.
pub fn sensitive_paths(chart: &Value) -> Vec<Vec<Step>> {
    let places = |setting: &Value| {
        let text = |name| setting.get(name).as_str().unwrap_or_default();
        match text("type") {
            "literal" => parse_yaml(text("name"), ""),
            mode => parse(text("name"), text("value"), mode),
        }
    };
    chart.get("set_sensitive").items().iter().flat_map(places).flatten().map(|(path, _)| path).collect()
}

/// As `set` would name it.
pub fn name_of(path: &[Step]) -> String {
    path.iter().fold(String::new(), |name, step| match step {
        Step::Attribute(key) | Step::Key(key) => below(&name, key),
        Step::Index(index) => format!("{name}[{index}]"),
    })
}

pub fn path_named(name: &str) -> Option<Vec<Step>> {
    path(&mut format!("{name}=").as_str()).ok()
}

/// An item of `set` that assigns just this text.
pub fn setting(name: &str, text: &str) -> Value {
    let escaped: String = text.chars().flat_map(|letter| ['\\', letter]).collect();
    Value::object([("name", name.into()), ("value", escaped.into()), ("type", "string".into())])
}

fn make_way<'a>(json: &'a mut Json, step: &Step) -> &'a mut Json {
    match step {
        Step::Attribute(name) | Step::Key(name) => {
            if !json.is_object() {
                *json = json!({});
            }
            &mut json[name]
        }
        Step::Index(index) => {
            let mut list = if let Json::Array(list) = json.take() { list } else { Vec::new() };
            list.resize(list.len().max(index + 1), Json::Null);
            *json = Json::Array(list);
            &mut json[index]
        }
    }
}

/// A null stays, to remove the chart's default.
fn merge(base: &mut Json, over: Json) {
    match (base, over) {
        (Json::Object(base), Json::Object(over)) => {
            over.into_iter().for_each(|(name, value)| merge(base.entry(name).or_insert(Json::Null), value));
        }
        (base, over) => *base = over,
    }
}

/// Each string in a document, with its path as `set` would name it.
pub fn strings(path: &str, json: &Json) -> Vec<(String, String)> {
    let of_members = members(json).flat_map(|(name, member)| strings(&below(path, name), member));
    let of_items = items(json).iter().enumerate().flat_map(|(index, item)| strings(&format!("{path}[{index}]"), item));
    of_members.chain(of_items).chain(json.as_str().map(|text| (path.to_owned(), text.to_owned()))).collect()
}

/// The paths at which two documents differ. A list is one value.
pub fn differing_paths(path: &str, old: &Json, new: &Json) -> Vec<String> {
    if old == new {
        return Vec::new();
    }
    let is_map_or_absent = |json: &Json| json.is_object() || json.is_null();
    let names: Vec<&String> = names(old, new).filter(|name| old.get(name) != new.get(name)).collect();
    if !is_map_or_absent(old) || !is_map_or_absent(new) || names.is_empty() {
        return vec![path.to_owned()];
    }
    let within = |name: &String| match differing_paths(&below(path, name), &old[name], &new[name]) {
        // A null that removes one of the chart's defaults.
        none if none.is_empty() => vec![below(path, name)],
        paths => paths,
    };
    names.into_iter().flat_map(within).collect()
}

fn below(path: &str, name: &str) -> String {
    [path, if path.is_empty() { "" } else { "." }, &escape(name)].concat()
}

fn escape(name: &str) -> String {
    name.chars().flat_map(|letter| r"\.[=,".contains(letter).then_some('\\').into_iter().chain([letter])).collect()
}

/// The grammar of `helm --set`, in which a comma starts another assignment. An error quotes nothing.
fn parse(name: &str, value: &str, mode: &str) -> Result<Vec<(Vec<Step>, Json)>, &'static str> {
    let scalar = match mode {
        "" | "auto" => typed,
        "string" => Json::String,
        "literal" => return Ok(vec![(path(&mut format!("{name}=").as_str())?, value.into())]),
        _ => return Err("Its type must be auto, string or literal."),
    };
    let line = format!("{name}={value}");
    let (mut rest, mut assignments) = (line.as_str(), Vec::new());
    while !rest.is_empty() {
        let path = path(&mut rest).map_err(|why| match assignments.is_empty() {
            true => why,
            false => "As in Helm, a comma ends the value. Write it as \\\\, or set type = \"literal\".",
        })?;
        let Some(list) = rest.strip_prefix('{') else {
            assignments.push((path, scalar(until(&mut rest, ",").0)));
            continue;
        };
        let mut list_items = Vec::new();
        rest = list;
        loop {
            let (item, stop) = until(&mut rest, ",}");
            list_items.push(scalar(item));
            if stop.ok_or("A list needs its closing brace. For other text, set type = \"literal\".")? == '}' {
                break;
            }
        }
        rest = rest.strip_prefix(',').unwrap_or(rest);
        assignments.push((path, Json::Array(list_items)));
    }
    Ok(assignments)
}

/// Each item is typed as by `--set`, and may have commas.
fn parse_list(name: &str, list: &[Value]) -> Result<Vec<(Vec<Step>, Json)>, &'static str> {
    let list = list.iter().filter_map(Value::as_str).map(|item| typed(item.to_owned())).collect();
    Ok(vec![(path(&mut format!("{name}=").as_str())?, list)])
}

/// hashicorp/helm joins the items with commas, so a comma in one starts another. Its version 2 drops empty items.
fn parse_joined_list(name: &str, list: &[Value], major: i64) -> Result<Vec<(Vec<Step>, Json)>, &'static str> {
    let items = list.iter().filter_map(Value::as_str).filter(|item| major > 2 || !item.is_empty());
    parse(name, &format!("{{{}}}", Vec::from_iter(items).join(",")), "auto")
}

/// hashicorp/helm's `literal`: the value is YAML, and the name is one key, dots and all.
fn parse_yaml(name: &str, value: &str) -> Result<Vec<(Vec<Step>, Json)>, &'static str> {
    let document = yaml::first_document(&format!("key: {value}")).map_err(|_| "Its value is not valid YAML.")?;
    let value = document.map(|mut document| document["key"].take());
    Ok(vec![(vec![Step::Key(name.to_owned())], value.unwrap_or_default())])
}

/// Reads through the `=`.
fn path(rest: &mut &str) -> Result<Vec<Step>, &'static str> {
    const MALFORMED: &str = "Its name must be a path such as image.tag or hosts[0].name.";
    let mut path = Vec::new();
    loop {
        let (name, mut stop) = until(rest, "=[,.");
        path.push(Some(name).filter(|name| !name.is_empty()).map(Step::Key).ok_or(MALFORMED)?);
        while stop == Some('[') {
            let index = until(rest, "]").0.parse().ok().filter(|index| *index <= LARGEST_INDEX);
            path.push(Step::Index(index.ok_or(MALFORMED)?));
            let after = until(rest, "=[,.");
            stop = after.1.filter(|_| after.0.is_empty());
        }
        match stop.filter(|_| path.len() <= DEEPEST) {
            Some('=') => return Ok(path),
            Some('.') => {}
            _ => return Err(MALFORMED),
        }
    }
}

/// Reads through the first of `stops` that has no backslash before it.
fn until(rest: &mut &str, stops: &str) -> (String, Option<char>) {
    let (mut letters, mut text) = (rest.chars(), String::new());
    let stop = loop {
        match letters.next() {
            Some('\\') => text.extend(letters.next()),
            Some(letter) if !stops.contains(letter) => text.push(letter),
            stop => break stop,
        }
    };
    *rest = letters.as_str();
    (text, stop)
}

fn typed(text: String) -> Json {
    match text.to_lowercase().as_str() {
        "true" => true.into(),
        "false" => false.into(),
        "null" => Json::Null,
        digits if digits == "0" || !digits.starts_with('0') => digits.parse::<i64>().map_or(text.into(), Json::from),
        _ => text.into(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn merged(name: &str, value: &str, mode: &str) -> Result<Json> {
        let texts = ["a: {x: 1}\nl: [1, 2]", "\u{feff}a: {z: 2}\r\n", "# none"];
        let chart = json!({"values": texts, "set": [{"name": name, "value": value, "type": mode}]});
        Values::of(&Value::from_json(&chart)).map(|values| values.merged)
    }

    #[test]
    fn a_setting_lands_where_helm_puts_it() {
        for (name, value, mode, at, expected) in [
            ("a.x", "007", "", "/a", json!({"x": "007", "z": 2})),
            ("a.x", "null", "", "/a", json!({"x": null, "z": 2})),
            ("a.x", "TRUE", "string", "/a/x", json!("TRUE")),
            (r"b\.c", r"p\,q=r", "", "/b.c", json!("p,q=r")),
            ("b", "{1,x}", "", "/b", json!([1, "x"])),
            ("b", r"{1,\x}", "literal", "/b", json!(r"{1,\x}")),
            ("b", "1,c=2", "", "/c", json!(2)),
            ("l[3].n", "", "", "/l", json!([1, 2, null, {"n": ""}])),
        ] {
            assert_eq!(merged(name, value, mode).unwrap().pointer(at), Some(&expected), "{name}={value}");
        }
    }

    #[test]
    fn every_spelling_gives_helm_the_same_document() {
        let set = |name: &str, value: &str| json!([{"name": name, "value": value}]);
        for chart in [
            json!({"values": ["a: {b: 1, c: x}"]}),
            json!({"values": ["# knots\r\n\r\na:\r\n  c: 'x' # why\r\n  \"b\": 1.0\r\n"]}),
            json!({"values": ["a: {b: 2}", "", "---\na: {c: \"x\"}\n---\na: {b: 0x1}"]}),
            json!({"values": ["a: {c: x}"], "set": set("a.b", "1")}),
            json!({"set": set("a.b", "1"), "set_sensitive": set("a.c", "x")}),
        ] {
            assert_eq!(
                Values::of(&Value::from_json(&chart)).unwrap().document(),
                "{\"a\":{\"b\":1,\"c\":\"x\"}}\n",
                "{chart}"
            );
        }
    }

    #[test]
    fn helm_release_reads_values_as_its_provider_does() {
        let mut chart = json!({
            "values": ["a: 1\n---\nb: 2"],
            "set": [{"name": "c.d", "value": "{e: 3000000}", "type": "literal"}, {"name": "kept[0]", "value": "1"}],
            "set_list": [{"name": "l", "value": ["1", "x,y", ""]}],
            REUSED: {"config": r#"{"a": 0, "old": true, "kept": [7, 8]}"#},
        });
        for (major, list) in [(2, json!([1, "x", "y"])), (3, json!([1, "x", "y", ""]))] {
            chart[HELM_PROVIDER] = major.into();
            let values = Values::of(&Value::from_json(&chart)).unwrap();
            assert_eq!(values.merged, json!({"a": 1, "c.d": {"e": 3000000}, "kept": [1], "l": list, "old": true}));
        }
    }

    #[test]
    fn a_mistake_quotes_no_value() {
        for (name, value, mode) in
            [("a", "hunter,two", ""), ("a[x]", "hunter", ""), ("a", "{hunter", ""), ("a", "", "x")]
        {
            assert!(!format!("{:?}", merged(name, value, mode).unwrap_err()).contains("hunter"));
        }
    }
}

//! Builds a small valid configuration around any field of any table, from `samples.txt` and `edits.txt`.

use std::collections::{BTreeMap, HashMap};
use std::sync::{LazyLock, Mutex};

use keelson::catalog::{Check, Destination, Field, Scalar, Shape, Source, Table};
use tfplugin::Value;

use super::pattern::{Pattern, root};

pub const PRESENT: &str = "+";
pub const ABSENT: &str = "-";

type Words = Vec<&'static str>;

/// What `samples.txt` says about one field.
#[derive(Clone, Default)]
pub struct Sample {
    values: Words,
    pub needs: Words,
    pub second_needs: Words,
}

static LINES: LazyLock<Vec<(Pattern, Sample)>> = LazyLock::new(|| read(include_str!("samples.txt")));
pub static EDITS: LazyLock<Vec<(Pattern, Sample)>> = LazyLock::new(|| read(include_str!("edits.txt")));

pub fn read(text: &'static str) -> Vec<(Pattern, Sample)> {
    let lines = text.lines().filter(|line| !line.is_empty() && !line.starts_with('#'));
    let parse = |line: &'static str| {
        let (first, second) = line.split_once(" then ").unwrap_or((line, ""));
        let mut words = first.split_whitespace();
        let pattern = Pattern::new(words.next().unwrap());
        let (needs, values) = words.partition(|word| word.contains('='));
        (pattern, Sample { values, needs, second_needs: second.split_whitespace().collect() })
    };
    lines.map(parse).collect()
}

/// The configurations before and after each edit that `edits.txt` has for a field, after its number.
pub fn listed_edits(table: &'static Table, path: FieldPath<'_>) -> Vec<(usize, Config, Config)> {
    let (name, block) = (root(table.kind.names[0]) + &dotted(path), &path[..path.len() - 1]);
    let configs = |(number, (_, line)): (usize, &(Pattern, Sample))| {
        let mut from = Config::around(table, block);
        from.satisfy(block, &line.needs);
        let mut to = from.clone();
        to.satisfy(block, &line.second_needs);
        (number, from, to)
    };
    EDITS.iter().enumerate().filter(|(_, (pattern, _))| pattern.matches(&name)).map(configs).collect()
}

fn sample(name: String) -> Sample {
    static FOUND: LazyLock<Mutex<HashMap<String, Sample>>> = LazyLock::new(Mutex::default);
    let find = |name: &String| {
        let mut all = Sample::default();
        for (_, line) in LINES.iter().filter(|(pattern, _)| pattern.matches(name)) {
            if !line.values.is_empty() {
                all.values.clone_from(&line.values);
            }
            all.needs.extend(&line.needs);
            all.second_needs.extend(&line.second_needs);
        }
        all
    };
    FOUND.lock().unwrap().entry(name).or_insert_with_key(find).clone()
}

/// The values of a field that `samples.txt` gives none for.
pub fn usual_values(field: &Field) -> Words {
    let (Shape::One(scalar) | Shape::List(scalar) | Shape::Set(scalar) | Shape::Map(scalar)) = &field.shape else {
        return vec![PRESENT];
    };
    let choices =
        field.checks.iter().rev().find_map(|check| if let Check::OneOf(all) = check { Some(*all) } else { None });
    let mut values = match (choices, scalar) {
        (Some(choices), _) => choices.to_vec(),
        (_, Scalar::Bool) => vec!["true", "false"],
        (_, Scalar::Int | Scalar::IntInString | Scalar::IntOrString | Scalar::Quantity) => vec!["4", "5"],
        (_, Scalar::Octal) => vec!["0400", "0440"],
        (_, Scalar::Base64) => vec!["/wAB", "/wAC"],
        (_, Scalar::Embedded) => vec![r#"{"level":1}"#, r#"{"level":2}"#],
        (_, Scalar::String | Scalar::Encoded) => vec!["first", "second"],
    };
    // The first value should differ from leaving the field out.
    values.sort_by_key(|text| !matches!(field.shape, Shape::One(_)) || parse(*scalar, text) == field.default);
    values
}

fn parse(scalar: Scalar, text: &str) -> Value {
    match scalar {
        Scalar::Bool => (text == "true").into(),
        Scalar::Int => text.parse::<i64>().unwrap_or_else(|_| panic!("the sample {text} is not a number")).into(),
        _ => text.into(),
    }
}

/// The value that a sample's text stands for.
pub fn attribute(field: &Field, text: &str) -> Value {
    match field.shape {
        Shape::One(scalar) => parse(scalar, text),
        Shape::List(scalar) | Shape::Set(scalar) => {
            Value::List(text.split(',').map(|item| parse(scalar, item)).collect())
        }
        Shape::Map(scalar) => Value::object(text.split(',').map(|entry| {
            let (key, text) = entry.split_once(':').unwrap_or((field.name, entry));
            (key, parse(scalar, text))
        })),
        Shape::Block(_) => Value::Null,
    }
}

/// Every block and attribute that a configuration can send, each before those inside it.
pub fn settable(fields: &'static [Field], parent: FieldPath<'_>, found: &mut Vec<Vec<&'static Field>>) {
    let is_sent = |field: &&Field| matches!(field.destination, Destination::Object | Destination::WriteOnly { .. });
    for field in fields.iter().filter(is_sent).filter(|field| field.source != Source::ReadOnly) {
        let path = [parent, &[field]].concat();
        found.push(path.clone());
        settable(field.fields(), &path, found);
    }
}

/// A configuration with at most one of each block.
#[derive(Clone)]
pub struct Config {
    pub table: &'static Table,
    /// By dotted path, each with a leading dot.
    pub settings: BTreeMap<String, &'static str>,
}

pub type FieldPath<'a> = &'a [&'static Field];

pub fn dotted(path: FieldPath<'_>) -> String {
    path.iter().flat_map(|field| [".", field.name]).collect()
}

impl Config {
    /// The least that is valid with the block at `path` in it.
    pub fn around(table: &'static Table, path: FieldPath<'_>) -> Config {
        let mut config = Config { table, settings: BTreeMap::new() };
        config.furnish(&[]);
        config.put(path, PRESENT);
        config
    }

    /// With the field at its first value, and with what that needs.
    pub fn with_first(&self, path: FieldPath<'_>) -> Config {
        let mut config = self.clone();
        if path.last().unwrap().as_block().is_none() {
            config.satisfy(&path[..path.len() - 1], &self.sample(path).needs);
        }
        config.put(path, self.values(path)[0]);
        config
    }

    /// For a configuration that has the first value.
    pub fn with_second(&self, path: FieldPath<'_>) -> Option<Config> {
        let (mut config, second) = (self.clone(), *self.values(path).get(1)?);
        config.satisfy(&path[..path.len() - 1], &self.sample(path).second_needs);
        config.put(path, second);
        Some(config)
    }

    fn sample(&self, path: FieldPath<'_>) -> Sample {
        sample(root(self.table.kind.names[0]) + &dotted(path))
    }

    fn values(&self, path: FieldPath<'_>) -> Words {
        Some(self.sample(path).values)
            .filter(|given| !given.is_empty())
            .unwrap_or_else(|| usual_values(path.last().unwrap()))
    }

    fn fields(&self, path: FieldPath<'_>) -> &'static [Field] {
        path.last().map_or(self.table.fields(), |block| block.fields())
    }

    pub fn put(&mut self, path: FieldPath<'_>, text: &'static str) {
        let Some((field, parent)) = path.split_last() else { return };
        let name = dotted(path);
        if text == ABSENT {
            let inside = format!("{name}.");
            return self.settings.retain(|other, _| *other != name && !other.starts_with(&inside));
        }
        self.put(parent, PRESENT);
        let text = if text == PRESENT && field.as_block().is_none() { self.values(path)[0] } else { text };
        if self.settings.insert(name, text).is_none() && field.as_block().is_some() {
            self.furnish(path);
        }
    }

    /// Gives a new block what the table requires and what the server needs.
    fn furnish(&mut self, path: FieldPath<'_>) {
        for field in self.fields(path).iter().filter(|field| field.source == Source::Required) {
            self.put(&[path, &[field]].concat(), PRESENT);
        }
        self.satisfy(path, &self.sample(path).needs);
    }

    /// Each need is `path=value`, where the path starts in the nearest block that has such a field.
    pub fn satisfy(&mut self, block: FieldPath<'_>, needs: &[&'static str]) {
        for need in needs {
            let (names, text) = need.split_once('=').unwrap();
            let follow = |depth: usize| {
                names.split('.').try_fold(block[..depth].to_vec(), |mut path, name| {
                    path.push(self.fields(&path).iter().find(|field| field.name == name)?);
                    Some(path)
                })
            };
            // A shared block may need something that only some of its places have.
            if let Some(path) = (0..=block.len()).rev().find_map(follow) {
                self.put(&path, text);
            }
        }
    }

    /// As Terraform would hand it over. `name` serves unless it has one.
    pub fn value(&self, name: &str) -> Value {
        self.object(self.table.fields(), "", name)
    }

    fn object(&self, fields: &[Field], parent: &str, name: &str) -> Value {
        Value::object(fields.iter().map(|field| {
            let path = format!("{parent}.{}", field.name);
            let value = match (&field.shape, self.settings.get(&path)) {
                (Shape::Block(block), text) => {
                    block.pack(text.map(|_| self.object(&block.fields, &path, name)).into_iter().collect())
                }
                (_, None) if path == ".metadata.name" => name.into(),
                (_, None) => Value::Null,
                (_, Some(text)) => attribute(field, text),
            };
            (field.name, value)
        }))
    }
}

//! Paths into an object, written as HCL traversals: `spec.containers[0].image`, `metadata.labels["a/b"]`.

use tfplugin::{Path, Step};

use crate::Json;

/// An error completes the sentence "It is not a field path: …".
pub fn parse(text: &str) -> Result<Path, &'static str> {
    let mut steps = Vec::new();
    let mut rest = text.trim();
    while !rest.is_empty() || steps.is_empty() {
        let (step, after) = match rest.strip_prefix('[') {
            Some(inside) => bracketed(inside.trim_start())?,
            None if steps.is_empty() => dotted(rest)?,
            None => dotted(rest.strip_prefix('.').ok_or("a dot or a bracket must follow each step")?)?,
        };
        steps.push(step);
        rest = after;
    }
    Ok(Path(steps))
}

fn dotted(text: &str) -> Result<(Step, &str), &'static str> {
    let (name, rest) = text.split_at(text.find(|letter| !is_in_names(letter)).unwrap_or(text.len()));
    match name.parse() {
        _ if name.is_empty() => Err("a name is missing, or needs brackets and quotes"),
        Ok(index) => Ok((Step::Index(index), rest)),
        Err(_) => Ok((Step::Attribute(name.to_owned()), rest)),
    }
}

fn bracketed(text: &str) -> Result<(Step, &str), &'static str> {
    let mut values = serde_json::Deserializer::from_str(text).into_iter::<Json>();
    let step = match values.next() {
        Some(Ok(Json::String(key))) => Some(Step::Key(key)),
        Some(Ok(other)) => other.as_u64().and_then(|index| index.try_into().ok()).map(Step::Index),
        _ => None,
    };
    let step = step.ok_or("brackets must hold an index or a key in double quotes")?;
    let rest = text.get(values.byte_offset()..).and_then(|rest| rest.trim_start().strip_prefix(']'));
    Ok((step, rest.ok_or("a bracket is not closed")?))
}

fn is_in_names(letter: char) -> bool {
    letter.is_alphanumeric() || matches!(letter, '_' | '-')
}

/// The path to a member, which prints as it would be written.
pub fn member(path: &Path, name: &str) -> Path {
    let is_plain = name.starts_with(char::is_alphabetic) && name.chars().all(is_in_names);
    if is_plain { path.field(name) } else { path.key(name) }
}

pub fn name(step: &Step) -> Option<&str> {
    match step {
        Step::Attribute(name) | Step::Key(name) => Some(name),
        Step::Index(_) => None,
    }
}

/// Null if there is nothing at the path.
pub fn get<'a>(json: &'a Json, steps: &[Step]) -> &'a Json {
    steps.iter().fold(json, |json, step| match step {
        Step::Attribute(name) | Step::Key(name) => &json[name],
        Step::Index(index) => &json[*index],
    })
}

pub fn get_mut<'a>(json: &'a mut Json, steps: &[Step]) -> Option<&'a mut Json> {
    steps.iter().try_fold(json, |json, step| match step {
        Step::Attribute(name) | Step::Key(name) => json.get_mut(name),
        Step::Index(index) => json.get_mut(*index),
    })
}

/// Some paths, followed while walking an object: what is left of those that lead through the place at hand.
#[derive(Clone, Default)]
pub struct Paths<'a>(Vec<&'a [Step]>);

impl<'a> Paths<'a> {
    pub fn new(paths: &'a [Path]) -> Paths<'a> {
        Paths(paths.iter().map(|path| path.0.as_slice()).collect())
    }

    pub fn end_here(&self) -> bool {
        self.0.iter().any(|rest| rest.is_empty())
    }

    /// The members at which a path ends.
    pub fn last_names(&self) -> impl Iterator<Item = &'a str> {
        self.0.iter().filter_map(|rest| if let [step] = rest { name(step) } else { None })
    }

    pub fn member(&self, member: &str) -> Paths<'a> {
        self.through(|step| name(step) == Some(member))
    }

    pub fn item(&self, index: usize) -> Paths<'a> {
        self.through(|step| *step == Step::Index(index))
    }

    fn through(&self, is_next: impl Fn(&Step) -> bool) -> Paths<'a> {
        let split = self.0.iter().filter_map(|rest| rest.split_first());
        Paths(split.filter(|(step, _)| is_next(step)).map(|(_, rest)| rest).collect())
    }
}

//! Paths into an object, written as HCL traversals: `spec.containers[0].image`, `metadata.labels["a/b"]`.

use tfplugin::{Path, Step};

use super::{items, members, pairing};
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

/// Sets the member at a path whose parent exists. Null removes it.
pub fn set(json: &mut Json, Path(steps): &Path, value: Json) {
    let Some((last, parent)) = steps.split_last() else { return };
    if let (Some(Json::Object(members)), Some(name)) = (get_mut(json, parent), name(last)) {
        match value {
            Json::Null => members.remove(name),
            value => members.insert(name.to_owned(), value),
        };
    }
}

/// The member names in a path, with dots between them and without the steps into lists.
pub fn dotted_names(Path(steps): &Path) -> String {
    steps.iter().filter_map(name).collect::<Vec<_>>().join(".")
}

/// Some paths, followed while walking an object: what is left of those that lead through the place at hand.
#[derive(Clone, Default)]
pub struct Paths<'a>(Vec<&'a [Step]>);

impl<'a> Paths<'a> {
    pub fn new(paths: &'a [Path]) -> Paths<'a> {
        Paths(paths.iter().map(|path| path.0.as_slice()).collect())
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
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

/// A path as `sensitive_fields` takes it, which may stand for many places. Beyond a traversal it can name an item by
/// its merge key or a member in bare brackets, as a bundle's `objects` prints them (`env[TOKEN]`, `labels[a.io/b]`),
/// take every item or member with `[*]`, and leave out the step into a list to mean all of its items.
#[derive(Clone, Debug, PartialEq)]
pub struct Pattern(Vec<Part>);

#[derive(Clone, Debug, PartialEq)]
enum Part {
    Any,
    /// A member's name, an item's merge key, or an index.
    Label(String),
}

impl Pattern {
    /// An error completes the sentence "It is not a field path: …".
    pub fn parse(text: &str) -> Result<Pattern, &'static str> {
        let mut parts = Vec::new();
        let mut rest = text.trim();
        while !rest.is_empty() || parts.is_empty() {
            let (part, after) = match rest.strip_prefix('[').map(str::trim_start) {
                Some(inside) if inside.starts_with('"') => {
                    let (step, after) = bracketed(inside)?;
                    (Part::Label(name(&step).unwrap_or_default().to_owned()), after)
                }
                Some(inside) => {
                    let (label, after) = inside.split_once(']').ok_or("a bracket is not closed")?;
                    (Part::bare(label.trim_end())?, after)
                }
                None => {
                    let text = if parts.is_empty() { Some(rest) } else { rest.strip_prefix('.') };
                    let text = text.ok_or("a dot or a bracket must follow each step")?;
                    let end = text.find(|letter: char| letter.is_whitespace() || ".[]\",".contains(letter));
                    let (label, after) = text.split_at(end.unwrap_or(text.len()));
                    (Part::bare(label)?, after)
                }
            };
            parts.push(part);
            rest = after;
        }
        Ok(Pattern(parts))
    }
}

impl Part {
    fn bare(label: &str) -> Result<Part, &'static str> {
        match label {
            "" => Err("a name is missing"),
            "*" => Ok(Part::Any),
            _ if label.starts_with('\'') => Err("a key takes double quotes, or none"),
            _ => Ok(Part::Label(label.to_owned())),
        }
    }

    fn takes(&self, label: &str) -> bool {
        match self {
            Part::Any => true,
            Part::Label(ours) => ours == label,
        }
    }
}

/// Some patterns, followed while walking an object: what is left of those that lead through the place at hand.
#[derive(Clone, Default)]
pub struct Patterns<'a>(Vec<&'a [Part]>);

impl<'a> Patterns<'a> {
    pub fn new(patterns: &'a [Pattern]) -> Patterns<'a> {
        Patterns(patterns.iter().map(|pattern| pattern.0.as_slice()).collect())
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn end_here(&self) -> bool {
        self.0.iter().any(|rest| rest.is_empty())
    }

    pub fn member(&self, name: &str) -> Patterns<'a> {
        let split = self.0.iter().filter_map(|rest| rest.split_first());
        Patterns(split.filter(|(part, _)| part.takes(name)).map(|(_, rest)| rest).collect())
    }

    /// Into an item of the list with this JSON name.
    pub fn item(&self, list: &str, index: usize, item: &Json) -> Patterns<'a> {
        let labels = [Some(index.to_string()), pairing::key(list, item), item["name"].as_str().map(str::to_owned)];
        let mut next: Vec<&[Part]> = labels.iter().flatten().flat_map(|label| self.member(label).0).collect();
        // The step may have been left out.
        next.extend(self.0.iter().filter(|rest| matches!(rest.first(), Some(Part::Label(_)))));
        next.sort_by_key(|rest| rest.as_ptr_range().start);
        next.dedup_by_key(|rest| rest.as_ptr_range());
        Patterns(next)
    }

    /// The outermost places in `json` that a pattern stands for, but for those that hold null.
    pub fn find(&self, json: &Json) -> Vec<Path> {
        let mut found = Vec::new();
        self.search("", &Path::default(), json, &mut found);
        found
    }

    fn search(&self, list: &str, path: &Path, json: &Json, found: &mut Vec<Path>) {
        if self.is_empty() || json.is_null() {
            return;
        }
        if self.end_here() {
            return found.push(path.clone());
        }
        members(json).for_each(|(name, it)| self.member(name).search(name, &member(path, name), it, found));
        for (index, item) in items(json).iter().enumerate() {
            self.item(list, index, item).search(list, &path.index(index), item, found);
        }
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_pattern_finds_its_places() {
        let object = json!({
            "labels": {"a.io/b": "1", "c/d": "2", "*": "3"},
            "env": [{"name": "A", "value": "1"}, {"name": "B", "value": "2"}, {"name": "C"}],
            "ports": [{"port": 53, "protocol": "UDP", "name": "dns"}, {"port": 80}],
            "args": ["x", "y"],
        });
        for (texts, expected) in [
            (&["labels[a.io/b]", r#"labels["a.io/b"]"#][..], r#"labels["a.io/b"]"#),
            (&["labels.c/d"], r#"labels["c/d"]"#),
            (&[r#"labels["*"]"#], r#"labels["*"]"#),
            (&["env[1].value", "env.1.value", "env[B].value", r#"env["B"]["value"]"#], "env[1].value"),
            (&["env[*].value", "env.*.value", "env.value"], "env[0].value env[1].value"),
            (&["ports[53/UDP]", "ports[dns]"], "ports[0]"),
            (&["ports[80].port"], "ports[1].port"),
            (&["args[*]"], "args[0] args[1]"),
            (&["args"], "args"),
            (&["env[Z].value", "env[C].value", "args.x", "nothing"], ""),
        ] {
            for text in texts {
                let found = Patterns::new(&[Pattern::parse(text).unwrap()]).find(&object);
                assert_eq!(found.iter().map(Path::to_string).collect::<Vec<_>>().join(" "), expected, "{text}");
            }
        }
        for text in ["", "a..b", "a.", "a[", "a[]", "a[b]c", "a b", "a['b']", r#"a["b]"#] {
            assert!(Pattern::parse(text).is_err(), "{text}");
        }
    }
}

//! Reads manifests as kubectl does, and writes them as hashicorp/kubernetes' `manifest_encode` does.
//!
//! Manifests hold secrets, so an error gives a line and never quotes the text.

mod compose;
mod error;
mod key_order;
mod limits;
mod repair;
mod scalar;
#[cfg(test)]
mod tests;
mod write;

use serde_json::Value as Json;

pub use self::error::Error;
use self::limits::Budget;
use self::scalar::Dialect;
pub use self::scalar::float_to_text;
pub use self::write::{encode, to_string};

#[derive(Clone, Debug, PartialEq)]
pub struct Document {
    /// Always a JSON object, and never an empty one.
    pub object: Json,
    /// From 1, not counting empty documents. The items of a list share its number and line.
    pub number: usize,
    pub line: usize,
}

/// The objects in YAML or JSON text. Empty documents are skipped, and a `kind: List` stands for its items.
/// Whether each has an `apiVersion`, a `kind` and a name is for the caller to check.
pub fn documents(text: &str) -> Result<Vec<Document>, Error> {
    let mut objects = Vec::new();
    for_each_document(text, |object| objects.push(object))?;
    Ok(objects)
}

/// As [`documents`], for a caller that would not hold them all as they are.
pub fn for_each_document(text: &str, mut take: impl FnMut(Document)) -> Result<(), Error> {
    read(text, |document| expand(document, &mut take))
}

/// As [`documents`], but a `kind: List` stays one document.
pub fn documents_as_written(text: &str) -> Result<Vec<Document>, Error> {
    let mut documents = Vec::new();
    read(text, |document| {
        documents.push(document);
        Ok(())
    })?;
    Ok(documents)
}

/// The first document, as the helm and kubectl providers read a string.
pub fn first_document(text: &str) -> Result<Option<Json>, Error> {
    without_added_newline(text, |text| Ok(documents_as_written(text)?.into_iter().next().map(|it| it.object)))
}

/// As Terraform's `yamldecode`: any value, or `None` unless the text is exactly one document.
pub fn decode(text: &str) -> Result<Option<Json>, Error> {
    limits::check_text(text)?;
    without_added_newline(text, |text| {
        let mut roots = compose::roots(text, 1, &mut Budget::default(), Dialect::Terraform)?;
        Ok(roots.pop().filter(|_| roots.is_empty()).map(|(_, root)| root))
    })
}

/// Only kubectl adds a newline to the last line. Elsewhere, a block scalar that ends there has none.
fn without_added_newline(text: &str, first: fn(&str) -> Result<Option<Json>, Error>) -> Result<Option<Json>, Error> {
    const END: char = '\u{FDD1}';
    fn unmark(json: &mut Json, ending: &str) -> bool {
        match json {
            Json::String(text) => text.strip_suffix(ending).map(str::len).map(|length| text.truncate(length)).is_some(),
            Json::Array(items) => items.iter_mut().any(|item| unmark(item, ending)),
            Json::Object(members) => members.values_mut().any(|member| unmark(member, ending)),
            _ => false,
        }
    }
    // Only a block scalar has a newline after a letter that is added to the text.
    if !text.ends_with('\n')
        && text.contains(['|', '>'])
        && let Ok(Some(mut marked)) = first(&format!("{text}{END}"))
        && unmark(&mut marked, &format!("{END}\n"))
    {
        return Ok(Some(marked));
    }
    first(text)
}

fn read(text: &str, mut take: impl FnMut(Document) -> Result<(), Error>) -> Result<(), Error> {
    limits::check_text(text)?;
    let (mut budget, mut number) = (Budget::default(), 0);
    for (first_line, section) in sections(text) {
        let roots = match json_roots(section, first_line, &mut budget) {
            Some(roots) => roots,
            None => compose::roots(section, first_line, &mut budget, Dialect::Kubectl)?,
        };
        for (line, root) in roots {
            match &root {
                Json::Null => {}
                Json::Object(members) if members.is_empty() => {}
                Json::Object(_) => {
                    number += 1;
                    take(Document { object: root, number, line })?;
                }
                _ => return Err(Error::new(line, "a manifest must be a mapping with apiVersion, kind and metadata")),
            }
        }
    }
    Ok(())
}

/// Whether an object only wraps others. A custom kind may end in "List" too, but its objects have names.
pub fn is_list(object: &Json) -> bool {
    let kind = object["kind"].as_str().unwrap_or_default();
    object.get("items").is_some() && (kind == "List" || kind.ends_with("List") && object["metadata"]["name"].is_null())
}

fn expand(mut document: Document, take: &mut impl FnMut(Document)) -> Result<(), Error> {
    if !is_list(&document.object) {
        take(document);
        return Ok(());
    }
    let malformed = Error::new(document.line, "the items of a list must be a sequence of manifests");
    let items = match document.object["items"].take() {
        Json::Array(items) => items,
        Json::Null => Vec::new(),
        _ => return Err(malformed),
    };
    let item_kind = document.object["kind"].as_str().and_then(|kind| kind.strip_suffix("List")).unwrap_or_default();
    for item in items {
        let Json::Object(mut item) = item else { return Err(malformed) };
        // The API server leaves both out of the items of a typed list, such as a PodList.
        if !item_kind.is_empty() && !item.contains_key("kind") && !item.contains_key("apiVersion") {
            item.insert("kind".to_owned(), item_kind.into());
            item.insert("apiVersion".to_owned(), document.object["apiVersion"].clone());
        }
        expand(Document { object: item.into(), number: document.number, line: document.line }, take)?;
    }
    Ok(())
}

/// Cuts the text at its separators, giving each part with its first line. kubectl cuts before it parses, so it takes
/// `---#` for a separator, and each part may be JSON or start with a byte order mark.
fn sections(text: &str) -> impl Iterator<Item = (usize, &str)> {
    let mut lines = text.split_inclusive('\n').zip(1..);
    let (mut offset, mut next) = (0, Some((1, 0)));
    std::iter::from_fn(move || {
        let (first_line, start) = next.take()?;
        for (line, number) in lines.by_ref() {
            let line_start = offset;
            offset += line.len();
            if let Some(rest) = after_separator(line) {
                next = Some(if rest.is_empty() { (number + 1, offset) } else { (number, offset - rest.len()) });
                return Some((first_line, &text[start..line_start]));
            }
        }
        Some((first_line, &text[start..]))
    })
    .map(|(first_line, section)| (first_line, section.trim_start_matches('\u{feff}')))
}

/// If the line is a separator, the part of the next document that is on it.
fn after_separator(line: &str) -> Option<&str> {
    let line = line.trim_start_matches('\u{feff}');
    if line.starts_with("%YAML ") {
        return Some("");
    }
    let rest = line.strip_prefix("---")?;
    match rest.trim_start().chars().next() {
        None | Some('#') => Some(""),
        Some(_) => rest.starts_with([' ', '\t']).then_some(rest),
    }
}

/// Reads a run of JSON values, which YAML cannot. `None` leaves the section, and any error in it, to the YAML reader.
fn json_roots(section: &str, first_line: usize, budget: &mut Budget) -> Option<Vec<(usize, Json)>> {
    if !section.trim_start().starts_with('{') {
        return None;
    }
    let remaining = budget.after_json(section)?;
    let newlines = |text: &str| text.matches('\n').count();
    let mut values = serde_json::Deserializer::from_str(section).into_iter::<Json>();
    let (mut roots, mut offset, mut line) = (Vec::new(), 0, first_line);
    while let Some(value) = values.next() {
        let mut root = value.ok()?;
        scalar::respell_floats(&mut root);
        let source = section.get(offset..values.byte_offset())?;
        roots.push((line + newlines(source) - newlines(source.trim_start()), root));
        line += newlines(source);
        offset = values.byte_offset();
    }
    *budget = remaining;
    Some(roots)
}

//! Builds JSON from the YAML parser's events: tags, keys, anchors and merges, each as kubectl has them.

use std::borrow::Cow;
use std::collections::HashMap;
use std::ops::RangeInclusive;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use granit_parser::{ErrorKind, Event, Parser, ScalarStyle, ScanError, StrInput, Tag};
use serde_json::{Map, Value as Json};

use super::error::Error;
use super::limits::{self, Budget, MAPPING_COST, NODE_COST, TEXT_BYTE_COST};
use super::repair::Repair;
use super::scalar::{self, Dialect, Meaning};

/// Each repair costs another pass over the section, so a large one gets fewer.
const REPAIRS: RangeInclusive<usize> = 16..=1024;
const BYTES_TO_REREAD: usize = 16 << 20;

/// The root of each document in a section, with its line.
pub fn roots(
    section: &str,
    first_line: usize,
    budget: &mut Budget,
    dialect: Dialect,
) -> Result<Vec<(usize, Json)>, Error> {
    let mut repairs_left = (BYTES_TO_REREAD / section.len().max(1)).clamp(*REPAIRS.start(), *REPAIRS.end());
    let (mut text, spent_before) = (Cow::Borrowed(section), budget.spent);
    loop {
        let parser = Parser::new_from_str_with_options(&text, granit_parser::options! { emit_comments: false });
        let (section, anchors) = (&*text, HashMap::new());
        let mut composer = Composer {
            parser,
            section,
            first_line,
            line: first_line,
            budget,
            anchors,
            deepest: 0,
            repair: None,
            dialect,
        };
        let roots = composer.roots();
        let Some(repair) = composer.repair.take().filter(|_| repairs_left > 0) else { return roots };
        drop(composer);
        text = repair.applied_to(&text).into();
        (budget.spent, repairs_left) = (spent_before, repairs_left - 1);
    }
}

struct Composer<'a, 'b> {
    parser: Parser<'a, StrInput<'a>>,
    section: &'a str,
    first_line: usize,
    /// Of the latest event.
    line: usize,
    budget: &'b mut Budget,
    anchors: HashMap<usize, Anchored>,
    /// The greatest depth reached within the current node.
    deepest: usize,
    /// Of what has stopped it.
    repair: Option<Repair>,
    dialect: Dialect,
}

struct Anchored {
    value: Json,
    cost: usize,
    height: usize,
}

impl<'a> Composer<'a, '_> {
    fn roots(&mut self) -> Result<Vec<(usize, Json)>, Error> {
        let mut roots = Vec::new();
        loop {
            match self.next()? {
                Event::StreamEnd { .. } => return Ok(roots),
                event if event.is_node() => roots.push((self.line, self.node(event, 0)?)),
                _ => {}
            }
        }
    }

    fn next(&mut self) -> Result<Event<'a>, Error> {
        match self.parser.next_event() {
            Some(Ok((event, span))) => {
                self.line = self.first_line + span.start.line().saturating_sub(1);
                if let Event::Scalar { value, style: ScalarStyle::Plain { .. }, .. } = &event
                    && let Some((start, end)) = span.start.byte_offset().zip(span.end.byte_offset())
                {
                    self.repair = Repair::of_plain_scalar(self.section, start..end, value);
                }
                if self.repair.is_some() { Err(self.error("a value ends in a colon; quote it")) } else { Ok(event) }
            }
            Some(Err(error)) => {
                self.repair = Repair::of_error(self.section, &error);
                Err(self.syntax_error(&error))
            }
            None => Err(self.error("the text ends too soon")),
        }
    }

    fn error(&self, problem: &str) -> Error {
        Error::new(self.line, problem)
    }

    fn syntax_error(&self, error: &ScanError) -> Error {
        let line = self.first_line + error.marker().line().saturating_sub(1);
        match error.kind() {
            ErrorKind::RecursionLimitExceeded => limits::too_deep(line),
            // The parser would quote the character.
            ErrorKind::UnexpectedCharacter { .. } => {
                Error::new(line, "a character is not allowed here; quote the value")
            }
            _ => Error::new(line, error.info()),
        }
    }

    fn node(&mut self, event: Event<'a>, depth: usize) -> Result<Json, Error> {
        limits::check_depth(depth, self.line)?;
        let (anchor, spent_before) = (event.anchor_id(), self.budget.spent);
        let deepest_outside = std::mem::replace(&mut self.deepest, depth);
        self.budget.spend(NODE_COST, self.line)?;
        let value = match event {
            Event::Scalar { value, style, tag, .. } => self.scalar(value, style, tag.as_deref())?,
            Event::SequenceStart { .. } => self.sequence(depth)?,
            Event::MappingStart { .. } => self.mapping(depth)?,
            Event::Alias { anchor_id, .. } => self.alias(anchor_id, depth)?,
            _ => return Err(self.error("expected a value")),
        };
        if let Some(anchor) = anchor {
            let cost = self.budget.spent - spent_before;
            self.budget.spend(cost, self.line)?;
            self.anchors.insert(anchor, Anchored { value: value.clone(), cost, height: self.deepest - depth });
        }
        self.deepest = self.deepest.max(deepest_outside);
        Ok(value)
    }

    fn alias(&mut self, anchor: usize, depth: usize) -> Result<Json, Error> {
        let anchored =
            self.anchors.get(&anchor).ok_or_else(|| self.error("an alias refers to a value that contains it"))?;
        self.deepest = depth + anchored.height;
        limits::check_depth(self.deepest, self.line)?;
        self.budget.spend(anchored.cost, self.line)?;
        Ok(anchored.value.clone())
    }

    fn sequence(&mut self, depth: usize) -> Result<Json, Error> {
        let mut items = Vec::new();
        loop {
            match self.next()? {
                Event::SequenceEnd { .. } => return Ok(items.into()),
                event => items.push(self.node(event, depth + 1)?),
            }
        }
    }

    /// Whatever comes later wins, be it a repeated key or a merge.
    fn mapping(&mut self, depth: usize) -> Result<Json, Error> {
        self.budget.spend(MAPPING_COST, self.line)?;
        let mut members = Map::new();
        loop {
            let key = match self.next()? {
                Event::MappingEnd { .. } => return Ok(members.into()),
                event if is_merge_key(&event) => None,
                event => Some(self.key(event, depth + 1)?),
            };
            let event = self.next()?;
            match (key, self.node(event, depth + 1)?) {
                (Some(key), value) => _ = members.insert(key, value),
                (None, Json::Array(sources)) => {
                    sources.into_iter().rev().try_for_each(|source| self.merge(&mut members, source))?;
                }
                (None, source) => self.merge(&mut members, source)?,
            }
        }
    }

    fn merge(&self, members: &mut Map<String, Json>, source: Json) -> Result<(), Error> {
        let Json::Object(source) = source else {
            return Err(self.error("<< takes a mapping or a sequence of mappings"));
        };
        members.extend(source);
        Ok(())
    }

    fn key(&mut self, event: Event<'a>, depth: usize) -> Result<String, Error> {
        // kubectl names a float key at single precision.
        let float = match &event {
            Event::Scalar { value, style: ScalarStyle::Plain { .. }, tag: None, .. } => match scalar::resolve(value) {
                Meaning::Float(float) if self.dialect == Dialect::Kubectl => Some(scalar::float_to_text(float as f32)),
                _ => None,
            },
            _ => None,
        };
        match self.node(event, depth)? {
            Json::String(text) => Ok(text),
            key @ (Json::Bool(_) | Json::Number(_)) => Ok(float.unwrap_or_else(|| key.to_string())),
            Json::Null => Err(self.error("a key is null; quote it")),
            _ => Err(self.error("a key is a mapping or a sequence; is this an unrendered {{ template }}?")),
        }
    }

    fn scalar(&mut self, text: Cow<'_, str>, style: ScalarStyle, tag: Option<&Tag>) -> Result<Json, Error> {
        self.budget.spend(text.len() * TEXT_BYTE_COST, self.line)?;
        let meaning = match tag.and_then(|tag| tag.suffix_in_namespace("tag:yaml.org,2002:")).as_deref() {
            name if self.dialect == Dialect::Terraform => {
                if !is_plain(&style) || matches!(name, Some("str" | "binary")) {
                    Meaning::Text
                } else if let Some(time) = scalar::timestamp(&text) {
                    return Ok(time.into());
                } else {
                    scalar::resolve_as_terraform(&text)
                }
            }
            None if tag.is_none() && is_plain(&style) => scalar::resolve(&text),
            Some("binary") => return self.binary(&text),
            Some(name @ ("null" | "bool" | "int" | "float")) => match (name, scalar::resolve(&text)) {
                ("null", meaning @ Meaning::Null)
                | ("bool", meaning @ Meaning::Bool(_))
                | ("int" | "float", meaning @ (Meaning::Int(_) | Meaning::Unsigned(_)))
                | ("float", meaning @ Meaning::Float(_)) => meaning,
                _ => return Err(self.error(&format!("the value does not fit its tag, !!{name}"))),
            },
            _ => Meaning::Text,
        };
        Ok(match meaning {
            Meaning::Null => Json::Null,
            Meaning::Bool(flag) => flag.into(),
            Meaning::Int(int) => int.into(),
            Meaning::Unsigned(int) => int.into(),
            Meaning::Float(float) => scalar::float_to_json(float)
                .ok_or_else(|| self.error("a number must be finite; quote it to make it text"))?,
            Meaning::Text => text.into_owned().into(),
        })
    }

    fn binary(&self, text: &str) -> Result<Json, Error> {
        let bytes = BASE64_STANDARD.decode(text.replace(['\r', '\n'], ""));
        Ok(String::from_utf8_lossy(&bytes.map_err(|_| self.error("a !!binary value is not base64"))?).into())
    }
}

fn is_merge_key(event: &Event<'_>) -> bool {
    match event {
        Event::Scalar { value, style, tag: None, .. } => value == "<<" && is_plain(style),
        Event::Scalar { value, tag: Some(tag), .. } => value == "<<" && tag.suffix() == "merge",
        _ => false,
    }
}

fn is_plain(style: &ScalarStyle) -> bool {
    matches!(style, ScalarStyle::Plain { .. })
}

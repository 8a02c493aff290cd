//! Writes YAML byte for byte as hashicorp/kubernetes does, since any other spelling would be a diff in users' plans.
//! No YAML library for Rust chooses the same quotes and line breaks, which is why this is written out.

use std::sync::LazyLock;

use regex::Regex;
use serde_json::{Map, Number, Value as Json};

use super::key_order;
use super::scalar::{self, Dialect, Meaning, pattern};

/// A value is folded at the first space beyond this column.
const WIDTH: usize = 80;
/// A key of more bytes is written after a `?`.
const MAX_INLINE_KEY: usize = 128;

pub fn to_string(value: &Json) -> String {
    let mut writer = Writer::default();
    writer.node(value, 0);
    writer.start_line(0);
    writer.text
}

/// As Terraform's `yamlencode`, which quotes every string and sorts keys by their bytes.
pub fn encode(value: &Json) -> String {
    let mut writer = Writer { dialect: Dialect::Terraform, ..Writer::default() };
    writer.node(value, if value.is_string() { 2 } else { 0 });
    writer.start_line(0);
    if matches!(value, Json::Null | Json::Bool(_) | Json::Number(_)) {
        writer.put_all("...\n");
    }
    writer.text
}

#[derive(Default)]
struct Writer {
    text: String,
    column: usize,
    dialect: Dialect,
}

impl Writer {
    fn put(&mut self, character: char) {
        self.text.push(character);
        self.column = if is_break(character) { 0 } else { self.column + 1 };
    }

    fn put_all(&mut self, text: &str) {
        text.chars().for_each(|character| self.put(character));
    }

    fn start_line(&mut self, indent: usize) {
        if self.column > 0 {
            self.put('\n');
        }
        (0..indent).for_each(|_| self.put(' '));
    }

    /// Writes from the current position. Further lines are indented by `indent`.
    fn node(&mut self, value: &Json, indent: usize) {
        match value {
            Json::Object(members) if !members.is_empty() => self.mapping(members, indent),
            Json::Array(items) if !items.is_empty() => {
                for (index, item) in items.iter().enumerate() {
                    if index > 0 {
                        self.start_line(indent);
                    }
                    self.put_all("- ");
                    self.node(item, indent + 2);
                }
            }
            Json::String(text) => self.string(text, indent, WIDTH),
            Json::Number(number) => self.put_all(&number_text(number, self.dialect)),
            same_as_json => self.put_all(&same_as_json.to_string()),
        }
    }

    fn mapping(&mut self, members: &Map<String, Json>, indent: usize) {
        let sorted = match self.dialect {
            Dialect::Kubectl => key_order::sorted(members),
            Dialect::Terraform => members.iter().collect(),
        };
        for (index, (key, value)) in sorted.into_iter().enumerate() {
            if index > 0 {
                self.start_line(indent);
            }
            let inline_key = key.len() <= MAX_INLINE_KEY && !key.contains(is_break);
            if inline_key {
                self.string(key, indent, usize::MAX);
            } else {
                self.put_all("? ");
                self.string(key, indent + 2, WIDTH);
                self.start_line(indent);
            }
            self.put(':');
            let own_line_indent = match value {
                Json::Object(members) if inline_key && !members.is_empty() => Some(indent + 2),
                Json::Array(items) if inline_key && !items.is_empty() => Some(indent),
                _ => None,
            };
            match own_line_indent {
                Some(indent) => self.start_line(indent),
                None => self.put(' '),
            }
            self.node(value, own_line_indent.unwrap_or(indent + 2));
        }
    }

    fn string(&mut self, text: &str, indent: usize, width: usize) {
        match Style::of(text, self.dialect) {
            Style::Literal => self.literal(text, indent),
            Style::Plain => self.folded(text, Style::Plain, indent, width),
            style @ (Style::SingleQuoted | Style::DoubleQuoted) => {
                let quote = if style == Style::SingleQuoted { '\'' } else { '"' };
                self.put(quote);
                self.folded(text, style, indent, width);
                self.put(quote);
            }
        }
    }

    fn folded(&mut self, text: &str, style: Style, indent: usize, width: usize) {
        let mut characters = text.chars().peekable();
        let mut previous = None;
        while let Some(character) = characters.next() {
            let next = characters.peek().copied();
            if self.column == 0 && !is_break(character) {
                self.start_line(indent);
            }
            let may_fold = self.column > width && previous.is_some_and(|previous| previous != ' ') && next.is_some();
            match (character, style) {
                (' ', _) if may_fold && next != Some(' ') => self.start_line(indent),
                (' ', Style::DoubleQuoted) if may_fold => {
                    self.start_line(indent);
                    self.put('\\');
                }
                ('\'', Style::SingleQuoted) => self.put_all("''"),
                (_, Style::DoubleQuoted) => self.escaped(character),
                _ => self.put(character),
            }
            previous = Some(character);
        }
    }

    fn escaped(&mut self, character: char) {
        let letter = match character {
            '"' | '\\' => character,
            '\0' => '0',
            '\x07' => 'a',
            '\x08' => 'b',
            '\t' => 't',
            '\n' => 'n',
            '\x0b' => 'v',
            '\x0c' => 'f',
            '\r' => 'r',
            '\x1b' => 'e',
            '\u{85}' => 'N',
            '\u{2028}' => 'L',
            '\u{2029}' => 'P',
            _ if is_printable(character) => return self.put(character),
            ..='\u{ff}' => return self.put_all(&format!("\\x{:02X}", u32::from(character))),
            '\u{100}'..='\u{ffff}' => return self.put_all(&format!("\\u{:04X}", u32::from(character))),
            _ => return self.put_all(&format!("\\U{:08X}", u32::from(character))),
        };
        self.put('\\');
        self.put(letter);
    }

    fn literal(&mut self, text: &str, indent: usize) {
        self.put('|');
        if text.starts_with(|first| first == ' ' || is_break(first)) {
            self.put('2');
        }
        match text.strip_suffix(is_break) {
            None => self.put('-'),
            Some(rest) if rest.is_empty() || rest.ends_with(is_break) => self.put('+'),
            Some(_) => {}
        }
        self.put('\n');
        for character in text.chars() {
            if self.column == 0 && !is_break(character) {
                self.start_line(indent);
            }
            self.put(character);
        }
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Style {
    Plain,
    SingleQuoted,
    DoubleQuoted,
    Literal,
}

impl Style {
    fn of(text: &str, dialect: Dialect) -> Style {
        let pairs = || text.chars().zip(text.chars().skip(1));
        if !text.chars().all(is_printable) || pairs().any(|(first, second)| first == ' ' && is_break(second)) {
            Style::DoubleQuoted
        } else if text.contains('\n') {
            if text.ends_with(' ') { Style::DoubleQuoted } else { Style::Literal }
        } else if dialect == Dialect::Terraform
            || reads_as_another_type(text)
            || pairs().any(|(first, second)| is_break(first) && second == ' ')
        {
            Style::DoubleQuoted
        } else if reads_as_syntax(text) {
            Style::SingleQuoted
        } else {
            Style::Plain
        }
    }
}

fn reads_as_syntax(text: &str) -> bool {
    text.starts_with(|first| " #,[]{}&*!|>'\"%@`".contains(first))
        || ["---", "...", "- ", "? "].iter().any(|start| text.starts_with(start))
        || matches!(text, "-" | "?")
        || text.ends_with([' ', ':'])
        || text.contains(": ")
        || text.contains(" #")
        || text.contains(is_break)
}

/// Also covers what other YAML 1.1 readers take for a base 60 number or a date.
fn reads_as_another_type(text: &str) -> bool {
    static BASE_60: LazyLock<Regex> = LazyLock::new(|| pattern(r"^[-+]?[0-9][0-9_]*(:[0-5]?[0-9])+(\.[0-9_]*)?$"));
    scalar::resolve(text) != Meaning::Text
        || text.starts_with(|first: char| first.is_ascii_digit() || first == '+' || first == '-')
            && (BASE_60.is_match(text) || scalar::timestamp(text).is_some())
}

fn number_text(number: &Number, dialect: Dialect) -> String {
    match number.as_f64().filter(|_| number.is_f64()) {
        Some(float) if dialect == Dialect::Terraform => float.to_string(),
        Some(float) => scalar::float_to_text(float),
        None => number.to_string(),
    }
}

fn is_break(character: char) -> bool {
    matches!(character, '\n' | '\r' | '\u{85}' | '\u{2028}' | '\u{2029}')
}

fn is_printable(character: char) -> bool {
    matches!(character, '\n' | ' '..='~' | '\u{a0}'..='\u{fffd}') && character != '\u{feff}'
}

//! Respells what kubectl reads and the parser does not, or reads otherwise. No repair adds or removes a line.

use std::ops::Range;

use granit_parser::{ErrorKind, ScanError};
use serde_json::json;

pub struct Repair {
    span: Range<usize>,
    text: String,
}

impl Repair {
    fn new(span: Range<usize>, text: &str) -> Option<Repair> {
        Some(Repair { span, text: text.to_owned() })
    }

    pub fn of_error(section: &str, error: &ScanError) -> Option<Repair> {
        let at = error.marker().byte_offset()?;
        let (before, after) = section.split_at_checked(at)?;
        let (earlier_lines, margin) = before.split_at(before.rfind('\n').map_or(0, |newline| newline + 1));
        let follows = |marks: &[char]| {
            let lines = earlier_lines.lines().rev().map(|line| line.split(" #").next().unwrap_or_default().trim());
            margin.trim().is_empty()
                && lines
                    .into_iter()
                    .find(|it| !it.is_empty() && !it.starts_with('#'))
                    .is_some_and(|it| it.ends_with(marks))
        };
        match error.kind() {
            // "value"# comment
            ErrorKind::CommentNotSeparated if after.starts_with('#') => Repair::new(at..at, " "),
            // [cat, -]
            ErrorKind::PlainScalarStartsWithDashFlowIndicator if after.starts_with('-') => {
                Repair::new(at..at + 1, "'-'")
            }
            // "it\'s"
            ErrorKind::UnknownQuotedScalarEscape => {
                let mut is_escaped = false;
                let quote = after.find(|letter| {
                    let is_found = is_escaped && letter == '\'';
                    is_escaped = !is_escaped && letter == '\\';
                    is_found
                })?;
                Repair::new(at + quote - 1..at + quote, "")
            }
            // A tab before an item, between brackets.
            ErrorKind::TabInBlockIndentation if follows(&['[', '{', ',']) || after.starts_with([']', '}']) => {
                Repair::new(earlier_lines.len()..at, &margin.replace('\t', " "))
            }
            // The `|` of a block is right below its key.
            _ if after.starts_with(['|', '>']) && follows(&[':', '-']) => Repair::new(at..at, " "),
            _ => None,
        }
    }

    /// Between brackets, a colon with no space after it is a part of the plain scalar, as in `[a:]`.
    pub fn of_plain_scalar(section: &str, span: Range<usize>, value: &str) -> Option<Repair> {
        let has_colon = section.get(span.end..)?.strip_prefix(':')?.starts_with([',', ']', '}']);
        let is_on_one_line = !value.is_empty() && section.get(span.clone())? == value;
        (has_colon && is_on_one_line)
            .then(|| Repair { span: span.start..span.end + 1, text: json!(format!("{value}:")).to_string() })
    }

    pub fn applied_to(&self, section: &str) -> String {
        [&section[..self.span.start], &self.text, &section[self.span.end..]].concat()
    }
}

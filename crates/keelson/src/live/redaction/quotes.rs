//! Finds the values that the API server or a webhook quotes in a message, and leaves its reasons and field paths. Pure.

use std::ops::Range;

/// What the server puts before a value, in any notation.
const VALUE_LEADS: [&str; 4] = ["Invalid value: ", "Unsupported value: ", "Duplicate value: ", "Not found: "];

/// What it puts before a quoted name.
const NAME_LEADS: [&str; 16] = [
    "unknown field ",
    "duplicate field ",
    "supported values: ",
    "admission webhook ",
    "calling webhook ",
    "call webhook: Post ",
    "conflict with ",
    "conflicts with ",
    "forbidden: User ",
    " resource ",
    "API group ",
    "the namespace ",
    "in version ",
    "PodSecurity ",
    "(container ",
    "(containers ",
];

/// A value that is longer, and has parts, is a dump of the object or of much of it.
const LONGEST_VALUE: usize = 200;

/// A quotation that is not closed runs to the end.
pub fn values(message: &[u8]) -> Vec<Range<usize>> {
    let (mut found, mut at, mut last_name) = (Vec::new(), 0, None);
    while at < message.len() {
        let (before, rest) = message.split_at(at);
        let follows = |leads: &[&str]| leads.iter().any(|lead| before.ends_with(lead.as_bytes()));
        let is_go_value =
            |inside: &[u8]| inside.first().is_some_and(u8::is_ascii_alphabetic) || inside.starts_with(b"0x");
        let (range, next) = match rest[0] {
            b'"' => {
                let end = quote_end(message, at);
                let continues_names = last_name.is_some_and(|last| &message[last..at] == b", ");
                // As in `Secret "galley" is invalid`.
                let is_subject = before.iter().filter(|byte| **byte == b' ').count() == 1
                    && [&b"\" is invalid"[..], b"\" is forbidden", b"\" not found"]
                        .iter()
                        .any(|words| message[end..].starts_with(words));
                let is_name = follows(&NAME_LEADS) || continues_names || is_subject;
                last_name = is_name.then_some(end + 1);
                (if is_name || is_key(before, &message[end..]) { 0..0 } else { at + 1..end }, end + 1)
            }
            b'\'' if follows(&["character ", "value ", "value: "]) => {
                let end = quote_end(message, at);
                (at + 1..end, end + 1)
            }
            _ if follows(&VALUE_LEADS) => {
                let end = value_end(message, at);
                (at..end, end)
            }
            b'[' | b'{' if follows(&["map", "&"]) || rest[0] == b'{' && is_go_value(&rest[1..]) => {
                let end = group_end(message, at);
                (at + 1..end, end + 1)
            }
            _ => (0..0, at),
        };
        found.extend(Some(range).filter(|range| !range.is_empty()));
        at = next.max(at + 1);
    }
    found
}

/// The whole objects that a message repeats, such as the patched one in a strict decoding error.
pub fn dumps(message: &[u8]) -> Vec<Range<usize>> {
    let starts = (0..message.len()).filter(|&at| message[..at].ends_with(VALUE_LEADS[0].as_bytes()));
    let is_dump = |value: &Range<usize>| {
        let text = &message[value.clone()];
        let has_parts = text.contains(&b'{') || text.starts_with(b"\"map[");
        has_parts && (text.len() > LONGEST_VALUE || message[..value.start].ends_with(b"patch: Invalid value: "))
    };
    starts.map(|start| start..value_end(message, start)).filter(is_dump).collect()
}

/// Whether a quotation is a key in JSON. `after` starts with its closing mark.
fn is_key(before: &[u8], after: &[u8]) -> bool {
    let count = |brace: u8| before.iter().filter(|byte| **byte == brace).count();
    after.starts_with(b"\":")
        && matches!(before.trim_ascii_end().last(), Some(b'{' | b','))
        && (before.ends_with(b"\",") || count(b'{') > count(b'}'))
}

/// The index of the mark that closes the one at `start`.
fn quote_end(message: &[u8], start: usize) -> usize {
    let mut at = start + 1;
    while at < message.len() && message[at] != message[start] {
        at += if message[at] == b'\\' { 2 } else { 1 };
    }
    at.min(message.len())
}

/// The index of the bracket that closes the one at `start`.
fn group_end(message: &[u8], start: usize) -> usize {
    let (mut depth, mut at) = (0, start);
    while at < message.len() {
        match message[at] {
            b'"' => at = quote_end(message, at),
            b'[' | b'{' => depth += 1,
            b']' | b'}' if depth == 1 => return at,
            b']' | b'}' => depth -= 1,
            _ => {}
        }
        at += 1;
    }
    message.len()
}

/// Where the reason for a value starts, or the next complaint.
fn value_end(message: &[u8], start: usize) -> usize {
    let mut at = start;
    while at < message.len() {
        match &message[at..] {
            [b':' | b',', b' ', ..] | [b']' | b'\n', ..] => return at,
            [b'"', ..] => at = quote_end(message, at),
            [b'[' | b'{', ..] => at = group_end(message, at),
            _ => {}
        }
        at += 1;
    }
    message.len()
}

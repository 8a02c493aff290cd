//! Finds the values that the API server or a webhook quotes in a message, and leaves its reasons and field paths. Pure.

use std::ops::Range;

/// What the server puts before a value, in any notation.
const VALUE_LEADS: [&str; 4] = ["Invalid value: ", "Unsupported value: ", "Duplicate value: ", "Not found: "];

/// What it puts after a field's path, besides those.
const OTHER_FAULTS: [&str; 5] = ["Required value", "Forbidden", "Too long", "Too many", "Internal error"];

/// What it puts before a quoted name, or a word of its own.
const NAME_LEADS: [&str; 22] = [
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
    "valid values: ",
    "capabilities.drop=[",
    "seccompProfile.type to ",
    "Error creating: pods ",
    ": serviceaccount ",
    "(groups=[",
];

/// What it puts before a name or a rule in single quotes.
const RULE_LEADS: [&str; 6] =
    ["ValidatingAdmissionPolicy ", "with binding ", "(e.g. ", "validation is ", "should match ", "regular expression "];

/// What stands between the names of a list.
const SEPARATORS: [&[u8]; 4] = [b", ", b" or ", b", or ", b",  or "];

/// A value that is longer, and has parts, is a dump of the object or of much of it.
const LONGEST_VALUE: usize = 200;

/// Whether the server's built-in rules speak. They put only their own words in single quotes and backticks.
pub fn is_own_judgement(message: &str) -> bool {
    (message.contains("\" is invalid: ") || message.contains("\" is forbidden: ")) && !message.contains(" denied ")
}

/// A double quote that is not closed runs to the end. `in_any_marks` also takes `'a'`, `` `a` `` and `<a>` for values.
pub fn values(message: &[u8], in_any_marks: bool) -> Vec<Range<usize>> {
    let (mut found, mut at, mut last_name) = (Vec::new(), 0, None);
    while at < message.len() {
        let (before, rest) = message.split_at(at);
        let follows = |leads: &[&str]| leads.iter().any(|lead| before.ends_with(lead.as_bytes()));
        let is_go_value =
            |inside: &[u8]| inside.first().is_some_and(u8::is_ascii_alphabetic) || inside.starts_with(b"0x");
        let continues_names = last_name.is_some_and(|last| SEPARATORS.contains(&&message[last..at]));
        let is_advice = |end: usize| follows(&["use "]) && message[end..].get(1..9) == Some(b" instead");
        let (range, next) = match rest[0] {
            b'"' => {
                let end = quote_end(message, at);
                // As in `Secret "galley" is invalid`.
                let is_subject = before.iter().filter(|byte| **byte == b' ').count() == 1
                    && [&b"\" is invalid"[..], b"\" is forbidden", b"\" not found"]
                        .iter()
                        .any(|words| message[end..].starts_with(words));
                let is_name = follows(&NAME_LEADS) || continues_names || is_subject || is_advice(end);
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
            b'\'' | b'`' | b'<' if in_any_marks => match closing_mark(message, at) {
                Some(end) => {
                    let is_name = follows(&RULE_LEADS) || continues_names || is_advice(end);
                    last_name = is_name.then_some(end + 1);
                    let is_punctuation = message[at + 1..end].iter().all(u8::is_ascii_punctuation) && end - at <= 3;
                    (if is_name || is_punctuation { 0..0 } else { at + 1..end }, end + 1)
                }
                None => (0..0, at),
            },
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

/// Each field's path with the sort of its fault, as in `spec.ports[0].name: Required value`.
pub fn headings(message: &str) -> Vec<Range<usize>> {
    let faults = VALUE_LEADS.iter().chain(&OTHER_FAULTS).flat_map(|fault| message.match_indices(fault));
    let heading = |(at, fault): (usize, &str)| {
        let path = message[..at].strip_suffix(": ")?;
        Some(path.rfind(' ').map_or(0, |space| space + 1)..at + fault.len())
    };
    faults.filter_map(heading).collect()
}

/// What a quotation stands for, as far as its escapes are those of JSON.
pub fn unescaped(written: &str) -> String {
    serde_json::from_str(&format!("\"{written}\"")).unwrap_or_else(|_| written.to_owned())
}

/// The quoted strings and the bare words in a value that is written in JSON or as Go prints it. The names of its fields
/// and types are left out.
pub fn parts(value: &str) -> (Vec<String>, Vec<&str>) {
    let (mut strings, mut words, mut rest) = (Vec::new(), Vec::new(), value);
    while let Some(first) = rest.chars().next() {
        let (length, after) = match rest.find(|letter| " \n\"{}[](),:&*".contains(letter)) {
            Some(0) if first == '"' => {
                let end = quote_end(rest.as_bytes(), 0);
                strings.push(unescaped(rest.get(1..end).unwrap_or(rest)));
                (0, end + 1)
            }
            Some(0) => (0, 1),
            found => (found.unwrap_or(rest.len()), found.unwrap_or(rest.len())),
        };
        let is_name = first.is_ascii_alphabetic() && rest[length..].starts_with([':', '{', '(', '[']);
        if length > 0 && !is_name {
            words.push(&rest[..length]);
        }
        rest = rest.get(after..).unwrap_or_default();
    }
    (strings, words)
}

/// The index of the mark that closes the one at `start`. `None` for an apostrophe or a comparison.
fn closing_mark(message: &[u8], start: usize) -> Option<usize> {
    let is_letter = |at: usize| message.get(at).is_some_and(u8::is_ascii_alphanumeric);
    let mark = if message[start] == b'<' { b'>' } else { message[start] };
    if start > 0 && is_letter(start - 1) || mark == b'>' && matches!(message.get(start + 1), Some(b' ' | b'=')) {
        return None;
    }
    (start + 1..message.len()).find(|&at| message[at] == mark && !is_letter(at + 1))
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

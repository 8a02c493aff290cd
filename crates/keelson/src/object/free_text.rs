//! Marks text in one of our own messages that may be the user's. As the message leaves, `live/redaction` hides it
//! unless `show_values` is set, so a message with a mark must come from a call that has opened a session.

use std::ops::Range;

/// Stands for free text that is not shown.
pub const HIDDEN: &str = "(hidden)";

/// Code points that Unicode keeps for a program's own use.
const START: char = '\u{FDD1}';
const END: char = '\u{FDD2}';

pub fn mark(text: &str) -> String {
    format!("{START}{}{END}", unmarked(text))
}

pub fn unmarked(message: &str) -> String {
    message.replace([START, END], "")
}

/// Where the marked texts are, with their marks.
pub fn find(message: &str) -> Vec<Range<usize>> {
    let end = |start: usize| message[start..].find(END).map_or(message.len(), |at| start + at + END.len_utf8());
    message.match_indices(START).map(|(start, _)| start..end(start)).collect()
}

//! Finds a value in a text that may have quoted, escaped or encoded it.

use std::collections::BTreeSet;
use std::ops::Range;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;

use crate::Json;

/// A value up to this long is hidden only as a whole word: hiding each "a" would spoil the message and give it away.
const SHORT: usize = 3;
/// A line of a value that is this long is hidden on its own too.
const TELLING_LINE: usize = 16;
/// With fewer letters and digits, a part of a value may turn up by chance.
const TELLING_PART: usize = 7;
/// What one byte can become when it is escaped more than once, and a line break when it is indented.
const WIDEST_ESCAPE: usize = 8;
const WIDEST_INDENT: usize = 64;

pub fn find(value: &str, text: &str) -> Vec<Range<usize>> {
    let decoded = BASE64_STANDARD.decode(value).ok().and_then(|bytes| String::from_utf8(bytes).ok());
    let is_in_a_word = |hit: &Range<usize>| {
        text[..hit.start].ends_with(char::is_alphanumeric) || text[hit.end..].starts_with(char::is_alphanumeric)
    };
    let mut hits = Vec::new();
    for spelling in spellings(value, decoded.as_deref(), text.len()) {
        let found = text.match_indices(&spelling).map(|(start, _)| start..start + spelling.len());
        hits.extend(found.filter(|hit| hit.len() > SHORT || !is_in_a_word(hit)));
    }
    for plain in [value].into_iter().chain(decoded.as_deref()).filter(|plain| plain.len() <= text.len()) {
        hits.extend(however_escaped(plain, text));
    }
    hits
}

/// The ways to write a value, or a line of it, in at most `room` bytes.
fn spellings(value: &str, decoded: Option<&str>, room: usize) -> BTreeSet<String> {
    let mut all = BTreeSet::from([BASE64_STANDARD.encode(value)]);
    for plain in [value].into_iter().chain(decoded) {
        all.extend((0..3).filter(|_| plain.len() <= room).filter_map(|offset| within_base64(plain, offset)));
        let lines = plain.lines().map(str::trim).filter(|line| line.len() >= TELLING_LINE);
        for part in lines.chain([plain, plain.trim()]).filter(|part| part.len() <= room) {
            let quoted = Json::from(part).to_string();
            let escaped = &quoted[1..quoted.len() - 1];
            let by_go = escaped.replace('&', "\\u0026").replace('<', "\\u003c").replace('>', "\\u003e");
            let bytes = part.bytes().map(|byte| byte.to_string()).collect::<Vec<_>>().join(" ");
            all.extend([part.to_owned(), escaped.to_owned(), by_go, format!("[{bytes}]")]);
        }
    }
    all.retain(|spelling| !spelling.trim().is_empty());
    all
}

/// The letters that stand for `plain` alone, where it starts at this offset in a longer text that is encoded.
fn within_base64(plain: &str, offset: usize) -> Option<String> {
    let encoded = BASE64_STANDARD.encode([&[0; 2][..offset], plain.as_bytes()].concat());
    let own = encoded.get((offset * 8).div_ceil(6)..(offset + plain.len()) * 8 / 6)?;
    (own.len() >= TELLING_PART).then(|| own.to_owned())
}

/// Every way of escaping leaves letters and digits alone, so this looks for those, with room between them for the rest.
fn however_escaped(plain: &str, text: &str) -> Vec<Range<usize>> {
    let (mut words, mut room) = (Vec::new(), 0);
    for piece in plain.split_inclusive(|letter: char| !letter.is_ascii_alphanumeric()) {
        let word = piece.trim_end_matches(|letter: char| !letter.is_ascii_alphanumeric());
        if !word.is_empty() {
            words.push((std::mem::take(&mut room), word));
        }
        room += if piece.ends_with('\n') { WIDEST_INDENT } else { WIDEST_ESCAPE * (piece.len() - word.len()) };
    }
    let is_telling = words.iter().map(|(_, word)| word.len()).sum::<usize>() >= TELLING_PART;
    let Some(((_, first), rest)) = words.split_first().filter(|_| is_telling) else { return Vec::new() };
    let after = |end: usize, &(room, word): &(usize, &str)| {
        let is_there = |start: &usize| text.get(*start..).is_some_and(|rest| rest.starts_with(word));
        (end + 1..=end + room).find(is_there).map(|start| start + word.len())
    };
    let whole = |(start, _)| Some(start..rest.iter().try_fold(start + first.len(), after)?);
    let mut hits: Vec<Range<usize>> = text.match_indices(first).filter_map(whole).collect();
    // A short first word may also stand in the words before the value. The hit that starts last is the value.
    hits.reverse();
    hits.dedup_by_key(|hit| hit.end);
    hits
}

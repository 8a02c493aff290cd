//! `text_changes`: the lines that change in a value which `objects` cannot show whole.

use similar::{Algorithm, ChangeTag};
use tfplugin::schema::Attribute;
use tfplugin::{Type, Value};

use super::fields::{Leaf, Part};
use crate::Json;

pub const NAME: &str = "text_changes";

/// For all the texts of one resource. A plan has to fit a comment on a pull request.
const MOST_BYTES: usize = 16 << 10;
const MOST_LINES: usize = 400;
const FEWEST_LINES: usize = 4;
const WIDEST_LINE: usize = 240;
/// What stays of the start that two wide lines share.
const LEAD: usize = 40;

pub fn attribute() -> Attribute {
    Attribute::computed(NAME, Type::map(Type::String)).describe(
        "The lines that a plan changes in each long or partly hidden text, by the object's key and the field's path. It is \
         for reading the plan, and is null again in the next run.",
    )
}

pub struct Diff {
    pub text: String,
    pub has_printed_change: bool,
}

/// `None` if each is one short line, or if all that changes is hidden.
pub fn between(old: Leaf<'_>, new: Leaf<'_>) -> Option<Diff> {
    let parts = [old.beside(new).parts(), new.beside(old).parts()];
    let is_plain = !old.is_long() && !new.is_long() && parts.iter().all(|parts| parts.len() == 1);
    let [old, new] = parts.map(with_json_in_lines);
    (!is_plain).then(|| of_parts(&old, &new)).filter(|diff| diff.has_printed_change)
}

/// For a value that is new.
pub fn added(new: Leaf<'_>) -> Option<Diff> {
    Some(of_parts(&[], &with_json_in_lines(new.parts()))).filter(|diff| diff.has_printed_change)
}

/// A dashboard is often one line of JSON.
fn with_json_in_lines(parts: Vec<Part>) -> Vec<Part> {
    let spread = |part: Part| {
        let is_candidate = part.word.is_none() && part.raw.len() > WIDEST_LINE && part.raw.starts_with(['{', '[']);
        match is_candidate.then(|| cluster::json::parse::<Json>(part.raw.as_bytes())).flatten() {
            Some(json) => format!("{json:#}").lines().map(|line| Part::new(line.trim(), None)).collect(),
            None => vec![part],
        }
    };
    parts.into_iter().flat_map(spread).collect()
}

fn of_parts(old: &[Part], new: &[Part]) -> Diff {
    let [old_lines, new_lines] =
        [old, new].map(|parts| Vec::from_iter(parts.iter().map(|part| (&part.label, &part.raw))));
    let edits = similar::capture_diff_slices(Algorithm::Myers, &old_lines, &new_lines);
    let (mut lines, mut has_printed_change) = (Vec::<String>::new(), false);
    for group in similar::group_diff_ops(edits, 1) {
        lines.extend(group.first().map(|edit| format!("line {}:", edit.new_range().start + 1)));
        for edit in &group {
            let start = match (&old[edit.old_range()], &new[edit.new_range()]) {
                ([old], [new]) if old.raw != new.raw => shared_start(&old.printed(), &new.printed()),
                _ => 0,
            };
            for change in edit.iter_changes(&old_lines, &new_lines) {
                let (sign, part) = match change.tag() {
                    ChangeTag::Delete => ('-', change.old_index().and_then(|index| old.get(index))),
                    ChangeTag::Insert => ('+', change.new_index().and_then(|index| new.get(index))),
                    ChangeTag::Equal => (' ', change.new_index().and_then(|index| new.get(index))),
                };
                let Some(part) = part.filter(|part| sign != ' ' || part.word.is_none()) else { continue };
                has_printed_change |= sign != ' ' && part.word.is_none();
                let line = format!("{sign} {}", narrowed(&part.printed(), start));
                if part.word.is_none() || lines.last() != Some(&line) {
                    lines.push(line);
                }
            }
        }
    }
    Diff { text: lines.join("\n"), has_printed_change }
}

/// How many letters to leave out at the start of two wide lines, so that their first difference shows.
fn shared_start(old: &str, new: &str) -> usize {
    let shared = old.chars().zip(new.chars()).take_while(|(old, new)| old == new).count();
    if old.len().max(new.len()) > WIDEST_LINE { shared.saturating_sub(LEAD) } else { 0 }
}

fn narrowed(line: &str, start: usize) -> String {
    let mut letters = line.chars().skip(start);
    let kept: String = letters.by_ref().take(WIDEST_LINE).collect();
    format!("{}{kept}{}", if start > 0 { "…" } else { "" }, if letters.next().is_some() { "…" } else { "" })
}

pub fn shortened(diff: &str, most_lines: usize) -> String {
    let lines: Vec<&str> = diff.lines().collect();
    let (kept, rest) = lines.split_at(most_lines.min(lines.len()));
    match rest.iter().filter(|line| line.starts_with(['-', '+'])).count() {
        0 => kept.join("\n"),
        more => format!("{}\n(and {more} more changed lines)", kept.join("\n")),
    }
}

/// Gives each text the same number of lines, as many as there is room for.
pub fn shorten_all(planned: &mut Value) {
    let Some(diffs) = planned.get(NAME).as_map() else { return };
    let size =
        |most_lines| diffs.values().filter_map(Value::as_str).map(|diff| shortened(diff, most_lines).len()).sum();
    let mut most_lines = MOST_LINES;
    while most_lines > FEWEST_LINES && MOST_BYTES < size(most_lines) {
        most_lines = most_lines * 3 / 4;
    }
    let short = |diff: &Value| diff.as_str().map_or(Value::Unknown, |diff| shortened(diff, most_lines).into());
    let diffs = diffs.iter().map(|(path, diff)| (path.clone(), short(diff))).collect();
    planned.set(NAME, Value::Map(diffs));
}

#[cfg(test)]
mod tests {
    use super::*;

    /// A line that starts with `!` is hidden.
    fn diff(old: &str, new: &str) -> String {
        let part = |line: &str| Part::new(line, line.starts_with('!').then_some("(hidden)"));
        let [old, new] = [old, new].map(|text| with_json_in_lines(text.split(' ').map(part).collect()));
        of_parts(&old, &new).text.replace('\n', "|")
    }

    #[test]
    fn only_changed_lines_and_their_neighbours_are_printed() {
        let wide = "x".repeat(WIDEST_LINE);
        let lead = &wide[..LEAD];
        for (old, new, expected) in [
            ("a b c d e", "a b C d e", "line 2:|  b|- c|+ C|  d"),
            ("!a !b !c d", "!a !B !C d", "line 1:|- (hidden)|+ (hidden)|  d"),
            (&format!("{wide}1"), &format!("{wide}2"), &format!("line 1:|- …{lead}1|+ …{lead}2")),
            (&format!(r#"[1,2,3,"{wide}"]"#), &format!(r#"[1,4,3,"{wide}"]"#), "line 2:|  1,|- 2,|+ 4,|  3,"),
        ] {
            assert_eq!(diff(old, new), expected);
        }
    }

    #[test]
    fn many_texts_share_the_room_and_say_what_is_left_out() {
        let long = Value::from(format!("line 1:{}", "\n+ a line of a long text".repeat(300)));
        let diffs = (0..30).map(|index| (index.to_string(), long.clone()));
        let mut planned = Value::object([(NAME, Value::Map(diffs.collect()))]);
        shorten_all(&mut planned);
        let first = planned.get(NAME).get("0").as_str().unwrap();
        assert!(first.len() * 30 <= MOST_BYTES);
        assert!(first.ends_with(&format!("(and {} more changed lines)", 300 - first.matches('+').count())), "{first}");
    }
}

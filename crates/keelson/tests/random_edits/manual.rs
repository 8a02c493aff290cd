//! The exceptions to the property of edits, read from the manual, and the comparison that heeds them.

use std::sync::LazyLock;

use super::leaves::{Leaves, general};

static PAGE: LazyLock<String> = LazyLock::new(|| {
    std::fs::read_to_string(concat!(env!("CARGO_MANIFEST_DIR"), "/../../docs/reference/edit-exceptions.md")).unwrap()
});

static CHOSEN: LazyLock<Vec<Row>> = LazyLock::new(|| rows("What the cluster chooses"));
static KEPT: LazyLock<Vec<Row>> = LazyLock::new(|| rows("What keeps its value"));
static UNASKED: LazyLock<Vec<Row>> = LazyLock::new(|| rows("What hashicorp/kubernetes sent unasked"));
static REPLACED: LazyLock<Vec<Row>> = LazyLock::new(|| rows("Replacements that Kubernetes could do without"));
static REFUSED: LazyLock<Vec<Row>> = LazyLock::new(|| rows("Edits that are refused"));

/// The words in backticks of a table's first two columns. No kinds is any kind.
struct Row {
    kinds: Vec<&'static str>,
    words: Vec<&'static str>,
}

fn rows(heading: &str) -> Vec<Row> {
    let section = PAGE.split("\n## ").find(|section| section.starts_with(heading)).expect(heading);
    let quoted = |cell: &'static str| cell.split('`').skip(1).step_by(2).collect();
    let row = |line: &'static str| {
        let mut cells = line.split('|').skip(1);
        Row { kinds: quoted(cells.next().unwrap()), words: quoted(cells.next().unwrap()) }
    };
    section.lines().filter(|line| line.starts_with('|')).skip(2).map(row).collect()
}

fn words(rows: &'static [Row], kind: &str) -> impl Iterator<Item = &'static str> {
    let rows = rows.iter().filter(move |row| row.kinds.is_empty() || row.kinds.contains(&kind));
    rows.flat_map(|row| row.words.iter().copied())
}

/// A field stands for what is inside it too, and `*` for anything. `field = value` stands for just that value, on
/// whichever `sides` have one.
fn lists(rows: &'static [Row], kind: &str, path: &str, sides: [Option<&String>; 2]) -> bool {
    let path = general(path) + ".";
    words(rows, kind).any(|word| {
        let (field, value) = word.split_once(" = ").map_or((word, None), |(field, value)| (field, Some(value)));
        let is_named = match field.split_once('*') {
            Some((start, end)) => path.strip_prefix(start).is_some_and(|rest| rest.contains(&format!("{end}."))),
            None => path.starts_with(&format!("{field}.")),
        };
        is_named && value.is_none_or(|value| sides.into_iter().flatten().all(|side| side == value))
    })
}

pub fn lets_replace(kind: &str, before: &Leaves) -> bool {
    before.iter().any(|(path, value)| lists(&REPLACED, kind, path, [Some(value), None]))
}

/// Whether the cluster may write the field by itself.
pub fn is_chosen(kind: &str, path: &str, before: &Leaves, after: &Leaves) -> bool {
    lists(&CHOSEN, kind, path, [before.get(path), after.get(path)])
}

/// Whether it is a field that a Service loses as it becomes an `ExternalName`.
pub fn is_dropped_with_type(path: &str, after: &Leaves) -> bool {
    after.get("spec.type").is_some_and(|it| it == "\"ExternalName\"")
        && !after.contains_key(path)
        && [".nodePort", ".internalTrafficPolicy"].iter().any(|name| path.ends_with(name))
}

/// Whether a ClusterRole has rules beside an aggregation, so that a typed resource keeps planning them.
pub fn has_overwritten_rules(configured: &Leaves) -> bool {
    configured.contains_key("aggregationRule") && configured.contains_key("rules")
}

pub fn lets_refuse(kind: &str, error: &str) -> bool {
    words(&REFUSED, kind).any(|words| error.contains(words))
}

/// One edit's objects.
pub struct Evidence<'a> {
    pub kind: &'a str,
    /// hashicorp/kubernetes made the object.
    pub is_inherited: bool,
    pub configured: &'a Leaves,
    pub before: &'a Leaves,
    pub after: &'a Leaves,
    pub fresh: &'a Leaves,
}

impl<'a> Evidence<'a> {
    /// Where the edited object differs from the fresh one, and the manual does not say that it may.
    pub fn differences(&self) -> Vec<&'a String> {
        let Evidence { kind, is_inherited, configured, after, fresh, .. } = *self;
        let is_excused = |path: &String| {
            let is_in = |rows: &'static [Row]| lists(rows, kind, path, [after.get(path), fresh.get(path)]);
            let may_stay = is_in(&KEPT) || is_inherited && is_in(&UNASKED);
            // No cluster makes a service headless.
            let is_headless = [after, fresh].iter().any(|it| it.get(path).is_some_and(|it| it.contains("\"None\"")));
            let is_aggregated =
                path.starts_with("rules") && configured.keys().any(|it| it.starts_with("aggregationRule"));
            is_aggregated
                || is_dropped_with_type(path, after)
                || !configured.contains_key(path)
                    && !is_headless
                    && (is_in(&CHOSEN) || may_stay && self.is_untouched(path))
        };
        let paths = after.keys().chain(fresh.keys().filter(|path| !after.contains_key(*path)));
        paths.filter(|path| after.get(*path) != fresh.get(*path) && !is_excused(path)).collect()
    }

    pub fn is_untouched(&self, path: &str) -> bool {
        self.before.get(path) == self.after.get(path)
    }

    /// Whether the edit left it alone, and the configuration gives it no value.
    pub fn is_left_over(&self, path: &str) -> bool {
        let is_a_value = |text: &String| !text.starts_with(['{', '[']);
        !self.configured.get(path).is_some_and(is_a_value) && self.is_untouched(path)
    }

    pub fn describe(&self, path: &str) -> String {
        let [after, fresh] = [self.after, self.fresh].map(|it| it.get(path).map_or("absent", String::as_str));
        format!("{path} is {after}, but {fresh} after a fresh create")
    }
}

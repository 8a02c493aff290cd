//! Finds the blocks that recur, so that each is documented once, and says how one place differs from the usual.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use keelson::catalog::{self, pod};

use super::openapi::OpenApi;
use super::rows::{self, Replaces, Row};

pub const PAGE: &str = "guides/shared-blocks.md";
/// A link costs the reader more than fewer rows would.
const LEAST_ROWS: usize = 3;

/// By Kubernetes type.
#[derive(Default)]
pub struct Shared(pub BTreeMap<String, SharedBlock>);

pub struct SharedBlock {
    pub title: String,
    pub rows: Vec<Row>,
}

#[derive(Default)]
struct Uses<'a> {
    /// The type around it, and its name there.
    places: BTreeSet<(&'a str, &'a str)>,
    /// Each form that it takes, and how often.
    forms: Vec<(&'a [Row], usize)>,
}

impl Uses<'_> {
    /// The commonest. In a tie, that which replaces least, so that a kind's own page names what replaces it.
    fn usual_form(&self) -> &[Row] {
        let replacing = |rows: &[Row]| rows.iter().filter(|row| row.replaces != Replaces::Inherited).count();
        self.forms.iter().min_by_key(|(rows, times)| (Reverse(*times), replacing(rows))).map_or(&[], |(rows, _)| rows)
    }
}

impl Shared {
    pub fn find(api: &OpenApi) -> Shared {
        let current = catalog::tables().iter().filter(|table| table.kind.successor.is_none());
        let kinds: Vec<_> = current.map(|table| (table.kind.kind, rows::of_table(table, api))).collect();
        let mut uses = BTreeMap::new();
        kinds.iter().for_each(|(kind, rows)| count(rows, kind, &mut uses));

        uses.retain(|_, uses| uses.places.len() > 1 && uses.forms.iter().any(|(rows, _)| size(rows) >= LEAST_ROWS));
        let short = |api_type: &str| api_type.rsplit('.').next().unwrap_or_default().to_owned();
        let mut blocks = BTreeMap::new();
        for (api_type, found) in &uses {
            let title = match uses.keys().filter(|other| short(other) == short(api_type)).count() {
                1 => short(api_type),
                _ => api_type.rsplit('.').take(3).collect::<Vec<_>>().join(" "),
            };
            // Nearly every kind narrows these two, so their commonest form is not the general one.
            let rows = match title.as_str() {
                "PodSpec" => rows::of_fields(pod::spec().fields(), Some(api_type), api),
                "PodTemplateSpec" => rows::of_fields(pod::template().fields(), Some(api_type), api),
                _ => found.usual_form().to_vec(),
            };
            blocks.insert((*api_type).to_owned(), SharedBlock { title, rows });
        }
        Shared(blocks)
    }

    /// The shared block that a row is, unless it has little in common with that.
    pub fn block_of(&self, row: &Row) -> Option<&SharedBlock> {
        let block = self.0.get(row.api_type.as_ref()?)?;
        let differing = differences(&block.rows, &row.children, "", Replaces::Inherited).len();
        (differing * 2 <= size(&row.children)).then_some(block)
    }
}

fn count<'a>(rows: &'a [Row], outer: &'a str, uses: &mut BTreeMap<&'a str, Uses<'a>>) {
    for row in rows {
        if let Some(api_type) = &row.api_type {
            let found = uses.entry(api_type).or_default();
            found.places.insert((outer, row.name));
            let is_same = |form: &[Row]| differences(form, &row.children, "", Replaces::Inherited).is_empty();
            match found.forms.iter_mut().find(|(form, _)| is_same(form)) {
                Some((_, times)) => *times += 1,
                None => found.forms.push((&row.children, 1)),
            }
        }
        count(&row.children, row.api_type.as_deref().unwrap_or(outer), uses);
    }
}

fn size(rows: &[Row]) -> usize {
    rows.iter().map(|row| 1 + size(&row.children)).sum()
}

/// A line for each field in which `here` is not as `usual`. `outer` is how the block around `here` replaces.
pub fn differences(usual: &[Row], here: &[Row], prefix: &str, outer: Replaces) -> Vec<String> {
    let mut lines = Vec::new();
    for row in here {
        let (path, replaces) = (format!("{prefix}{}", row.name), row.replaces.within(outer));
        let other = usual.iter().find(|other| other.name == row.name);
        let absent = Row { replaces: Replaces::Moot, ..Row::default() };
        let compared = other.unwrap_or(&absent);
        let facts = [
            ("Type", &*compared.ty, &*row.ty),
            ("Default", &compared.default, &row.default),
            ("Replaces", compared.replaces.within(outer).word(), replaces.word()),
            ("JSON name", &compared.json, &row.json),
        ];
        let changed = facts.into_iter().filter(|(_, usual, here)| usual != here);
        let mut said: Vec<_> = changed
            .map(|(fact, usual, here)| match (usual, here) {
                (_, "required") => "Required.".into(),
                (_, "read-only") => "Read-only.".into(),
                ("required", "") => "Optional.".into(),
                (_, "") => format!("{fact}: none."),
                _ => format!("{fact}: {here}."),
            })
            .collect();
        if other.is_none() {
            said.insert(0, format!("Only here. {}", row.description).trim_end().to_owned());
        }
        if compared.notes != row.notes {
            said.push(if row.notes.is_empty() {
                format!("Not so here: \"{}\"", compared.notes)
            } else {
                row.notes.clone()
            });
        }
        if !said.is_empty() {
            lines.push(format!("- `{path}`: {}", said.join(" ")));
        }
        lines.extend(differences(&compared.children, &row.children, &format!("{path}."), replaces));
    }
    let lacking = usual.iter().filter(|other| here.iter().all(|row| row.name != other.name));
    lines.extend(lacking.map(|other| format!("- `{prefix}{}`: Not available.", other.name)));
    lines
}

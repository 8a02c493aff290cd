//! `changes`: the summary with which the plan of a bundle or a chart opens. The CLI prints attributes by name.

use std::collections::{BTreeMap, BTreeSet};

use tfplugin::schema::Attribute;
use tfplugin::{Type, Value};

use super::compared::Compared;
use super::fields::CHANGES;
use super::inventory::InventoryEntry;
use super::rbac;
use super::review::{self, Topic};
use crate::catalog::lifecycle::{CRD, RBAC};
use crate::object::crd;
use crate::object::key::Key;

pub const NAME: &str = "changes";

const MOST_LINES: usize = 20;
const MOST_IN_A_LINE: usize = 6;

pub fn attribute() -> Attribute {
    Attribute::computed(NAME, Type::String).describe(
        "A summary of the plan: what is added, removed and recreated, and which images, privileges, ports and CRDs change. \
         It is for reading the plan, and is null again in the next run.",
    )
}

pub struct Summary<'a> {
    pub is_create: bool,
    pub objects: &'a [Compared<'a>],
    pub hooks: &'a [Compared<'a>],
    pub removed: Vec<&'a InventoryEntry>,
    pub recreated: &'a [Key],
}

/// Adds a section, unless it is empty or the summary is unknown.
pub fn add(planned: &mut Value, heading: &str, mut lines: Vec<String>) {
    if lines.is_empty() || planned.get(NAME).is_unknown() {
        return;
    }
    if lines.len() > MOST_LINES {
        let more = lines.split_off(MOST_LINES - 1).len();
        lines.push(format!("and {more} more"));
    }
    let so_far = planned.get(NAME).as_str().unwrap_or_default();
    planned.set(NAME, format!("{so_far}{heading}:\n  {}\n", lines.join("\n  ")));
}

/// As in `a, b and 3 more`.
fn some_of(names: &[String], most: usize) -> String {
    match names.split_at_checked(most) {
        Some((first, rest)) if !rest.is_empty() => format!("{} and {} more", first.join(", "), rest.len()),
        _ => names.join(", "),
    }
}

impl Summary<'_> {
    pub fn write(&self, planned: &mut Value) {
        let removed = |entry: &&InventoryEntry| match entry.private_state.ownership_record.is_kept() {
            true => format!("{}, which stays in the cluster", entry.document.key.describe()),
            false => entry.document.key.describe(),
        };
        add(planned, "Added", self.added());
        add(planned, "Removed", self.removed.iter().map(removed).collect());
        add(planned, "Deleted and created again", self.recreated.iter().map(Key::describe).collect());
        add(planned, "Images", self.images());
        add(planned, "Privileges", self.lines_about(Topic::Privilege));
        add(planned, "Ports and hosts", self.lines_about(Topic::Exposure));
        add(planned, "CRDs", self.objects.iter().flat_map(crd_lines).collect());
    }

    /// The first plan lists every object in `objects`, so here they are counted.
    fn added(&self) -> Vec<String> {
        let added = self.objects.iter().filter(|it| it.before.is_none()).map(|it| &it.document.key);
        if !self.is_create {
            return added.map(Key::describe).collect();
        }
        let mut counts = BTreeMap::<&str, usize>::new();
        added.for_each(|key| *counts.entry(&key.kind).or_default() += 1);
        let counts: Vec<String> = counts.iter().map(|(kind, count)| format!("{count} {kind}")).collect();
        counts.chunks(MOST_IN_A_LINE).map(|some| some.join(", ")).collect()
    }

    fn all(&self) -> impl Iterator<Item = (String, &Compared<'_>)> {
        let objects = self.objects.iter().map(|it| (it.document.key.describe(), it));
        objects.chain(self.hooks.iter().map(|it| (format!("hook {}", it.document.key.describe()), it)))
    }

    /// One line for each change, however many objects have it.
    fn images(&self) -> Vec<String> {
        let mut users = BTreeMap::<String, Vec<String>>::new();
        for (name, compared) in self.all() {
            let [before, after] = notable(compared, Topic::Image);
            for path in BTreeSet::from_iter(before.keys().chain(after.keys())) {
                let change = match (before.get(path), after.get(path)) {
                    (Some(old), Some(new)) if old != new => format!("{old} -> {new}"),
                    (None, Some(new)) => format!("+ {new}"),
                    (Some(old), None) => format!("- {old}"),
                    _ => continue,
                };
                let users = users.entry(change).or_default();
                if users.last() != Some(&name) {
                    users.push(name.clone());
                }
            }
        }
        users.iter().map(|(change, users)| format!("{change} in {}", some_of(users, 2))).collect()
    }

    fn lines_about(&self, topic: Topic) -> Vec<String> {
        let (mut lines, mut new_rbac) = (Vec::new(), Vec::new());
        for (name, compared) in self.all() {
            // A rule that has only moved in its list is no change.
            let [mut before, mut after] = notable(compared, topic).map(|fields| {
                BTreeSet::from_iter(fields.into_iter().map(|(path, text)| (brief(&path).to_owned(), text)))
            });
            if compared.before.is_none() && compared.document.key.group == RBAC && !after.is_empty() {
                new_rbac.push(name);
                continue;
            }
            if before != after
                && compared.document.key.group == RBAC
                && let Some(old) = compared.before.and_then(|before| rbac::rights(before.fields))
                && let Some(new) = rbac::rights(&compared.fields)
            {
                lines.extend(rbac::beyond(&old, &new).iter().map(|rights| format!("- {name}: {rights}")));
                lines.extend(rbac::beyond(&new, &old).iter().map(|rights| format!("+ {name}: {rights}")));
                [&mut before, &mut after].into_iter().for_each(|it| it.retain(|(path, _)| path != "rule"));
            }
            let is_unseen = |path: &String| after.contains(&(path.clone(), CHANGES.to_owned()));
            let removed = before.difference(&after).filter(|(path, _)| !is_unseen(path));
            lines.extend(removed.map(|(path, text)| format!("- {name}: {path} = {text}")));
            lines.extend(after.difference(&before).map(|(path, text)| match is_unseen(path) {
                true => format!("~ {name}: {path}"),
                false => format!("+ {name}: {path} = {text}"),
            }));
        }
        if !new_rbac.is_empty() {
            lines.insert(0, format!("+ {}: see review", some_of(&new_rbac, 2)));
        }
        lines
    }
}

fn notable(compared: &Compared<'_>, topic: Topic) -> [BTreeMap<String, String>; 2] {
    let before = compared.before.map(|before| before.fields);
    if before == Some(&compared.fields) {
        return Default::default();
    }
    [before, Some(&compared.fields)].map(|fields| {
        let mut lines = fields.map(|fields| review::notable(&compared.document.key, fields)).unwrap_or_default();
        lines.retain(|path, _| Topic::of(path) == topic);
        lines
    })
}

/// A path from within the pod's spec, and without the index of a rule.
fn brief(path: &str) -> &str {
    let path = path.rsplit_once("spec.").map_or(path, |(_, within)| within);
    if path.starts_with("rules[") && path.ends_with(']') { "rule" } else { path }
}

fn crd_lines(compared: &Compared<'_>) -> Vec<String> {
    let (document, key) = (compared.document, &compared.document.key);
    let Some(before) =
        compared.before.filter(|it| key.group_kind() == CRD && it.document.manifest != document.manifest)
    else {
        return Vec::new();
    };
    let (old, new) = (before.document.manifest.whole(), document.manifest.whole());
    let edited = crd::edited(&old, &new);
    let mut lines = vec![
        ("loses", crd::lost(&old, &new), MOST_IN_A_LINE),
        ("gains", crd::gained(&old, &new), MOST_IN_A_LINE / 2),
        ("changes the rules of", edited.in_rules, MOST_IN_A_LINE / 2),
    ];
    lines.retain(|(_, names, _)| !names.is_empty());
    if lines.is_empty() && !edited.only_in_description.is_empty() {
        lines.push(("changes only descriptions, of", edited.only_in_description, 1));
    }
    lines.iter().map(|(verb, names, most)| format!("{} {verb} {}", key.name, some_of(names, *most))).collect()
}

//! A configuration of any table as a tree, and the random moves that lead from one to the next.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::sync::{LazyLock, Mutex};

use fastrand::Rng;
use keelson::catalog::{Destination, Field, Scalar, Shape, Source, Table, Update};
use tfplugin::Value;

use crate::catalog::pattern::{Pattern, root};
use crate::catalog::samples::{self, ABSENT, Config, EDITS, FieldPath, PRESENT, Sample, dotted};

static MOVES: LazyLock<Vec<(Pattern, Sample)>> = LazyLock::new(|| samples::read(include_str!("moves.txt")));

/// What tells the items of a list apart, in one kind or another.
const KEYS: [&str; 9] =
    ["name", "port", "container_port", "mount_path", "device_path", "ip", "key", "topology_key", "path"];

/// Stands for an explicit empty value, such as `{}`. For a block that is `[]` or null, which only a manifest can say.
pub const BLANK: &str = "_";

/// Attributes are texts as in `samples.txt`.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Sketch {
    pub values: BTreeMap<&'static str, &'static str>,
    pub blocks: BTreeMap<&'static str, Vec<Sketch>>,
}

/// The item of each list that a move is about. One past the end asks for a new item.
type Focus = HashMap<String, usize>;

impl Sketch {
    /// As Terraform would hand it over. With `spelled`, the defaults that only a typed resource has are written out.
    pub fn value(&self, fields: &[Field], spelled: bool) -> Value {
        Value::object(fields.iter().map(|field| {
            let value = match (field.as_block(), self.values.get(field.name)) {
                (Some(block), _) => {
                    block.pack(self.items(field.name).iter().map(|item| item.value(&block.fields, spelled)).collect())
                }
                (None, Some(&BLANK)) => blank(field),
                (None, Some(text)) => samples::attribute(field, text),
                (None, None) if spelled && field.is_always_written() => field.default.clone(),
                (None, None) => Value::Null,
            };
            (field.name, value)
        }))
    }

    /// Whether Terraform would take it, which the server may do even if not.
    pub fn is_complete(&self, fields: &[Field]) -> bool {
        fields.iter().all(|field| {
            let items = self.items(field.name);
            let is_given = !items.is_empty() || self.values.contains_key(field.name) && field.as_block().is_none();
            (is_given || field.source != Source::Required) && items.iter().all(|item| item.is_complete(field.fields()))
        })
    }

    /// Whether it sets something that the server ignores beside its other settings.
    pub fn has_idle_setting(&self, fields: &[Field]) -> bool {
        fields.iter().any(|field| {
            let items = self.items(field.name);
            let is_given = !items.is_empty() || self.values.contains_key(field.name);
            is_given && field.only_when.is_some() && field.applies(fields, &self.value(fields, false)) == Some(false)
                || items.iter().any(|item| item.has_idle_setting(field.fields()))
        })
    }

    pub fn without_blanks(&self) -> Sketch {
        let mut rest = self.clone();
        rest.values.retain(|_, text| *text != BLANK);
        rest.blocks.values_mut().flatten().for_each(|item| *item = item.without_blanks());
        rest
    }

    /// With a text in place of whatever is at `part`.
    pub fn with(&self, part: &[(&'static str, usize)], text: &str) -> Sketch {
        let mut rest = self.clone();
        match *part {
            [(name, _)] => {
                rest.blocks.remove(name);
                rest.values.insert(name, interned(text.to_owned()));
            }
            [(name, index), ref inside @ ..] => {
                rest.blocks.get_mut(name).unwrap()[index] = self.items(name)[index].with(inside, text);
            }
            [] => {}
        }
        rest
    }

    pub fn items(&self, name: &str) -> &[Sketch] {
        self.blocks.get(name).map_or(&[], Vec::as_slice)
    }

    /// Whether any attribute, at any depth, passes the test.
    pub fn any(&self, test: &dyn Fn(&str, &str) -> bool) -> bool {
        self.values.iter().any(|(name, text)| test(name, text))
            || self.blocks.values().flatten().any(|item| item.any(test))
    }

    /// Everything in it that could be left out, blocks before their contents.
    pub fn parts(&self) -> Vec<Part> {
        let blocks = self.blocks.iter().flat_map(|(&name, items)| {
            items.iter().enumerate().flat_map(move |(index, item)| {
                let inside = item.parts().into_iter().map(move |part| [vec![(name, index)], part].concat());
                [vec![(name, index)]].into_iter().chain(inside)
            })
        });
        blocks.chain(self.values.keys().map(|&name| vec![(name, 0)])).collect()
    }

    pub fn without(&self, part: &[(&'static str, usize)]) -> Sketch {
        let mut rest = self.clone();
        let Some((&(name, index), inside)) = part.split_first() else { return rest };
        match rest.blocks.get_mut(name).filter(|items| index < items.len()) {
            Some(items) if inside.is_empty() => drop(items.remove(index)),
            Some(items) => items[index] = items[index].without(inside),
            None => drop(rest.values.remove(name)),
        }
        rest.blocks.retain(|_, items| !items.is_empty());
        rest
    }

    fn flatten(&self, prefix: &str, focus: &mut Focus, rng: &mut Rng, flat: &mut BTreeMap<String, &'static str>) {
        let values = self.values.iter().filter(|(_, text)| **text != BLANK);
        flat.extend(values.map(|(name, text)| (format!("{prefix}.{name}"), *text)));
        for (name, items) in &self.blocks {
            let path = format!("{prefix}.{name}");
            if let Some(item) = items.get(*focus.entry(path.clone()).or_insert_with(|| rng.usize(..items.len()))) {
                item.flatten(&path, focus, rng, flat);
                flat.insert(path, PRESENT);
            }
        }
    }

    /// The reverse of `flatten`.
    fn absorb(&mut self, fields: &[Field], prefix: &str, focus: &Focus, flat: &Config, rng: &mut Rng) {
        for field in fields {
            let path = format!("{prefix}.{}", field.name);
            let text = flat.settings.get(&path);
            self.values.remove(field.name);
            if field.as_block().is_none() {
                self.values.extend(text.map(|text| (field.name, *text)));
                continue;
            }
            let items = self.blocks.entry(field.name).or_default();
            match (focus.get(&path).filter(|&&index| index < items.len()), text) {
                (Some(&index), Some(_)) => items[index].absorb(field.fields(), &path, focus, flat, rng),
                (Some(&index), None) => drop(items.remove(index)),
                (None, Some(_)) => {
                    let mut item = Sketch::default();
                    item.absorb(field.fields(), &path, focus, flat, rng);
                    if !items.is_empty() {
                        item.rekey(field.fields(), true, rng);
                    }
                    items.insert(rng.usize(..=items.len()), item);
                }
                (None, None) => {}
            }
        }
        self.blocks.retain(|_, items| !items.is_empty());
    }

    fn rekey(&mut self, fields: &[Field], wholly: bool, rng: &mut Rng) {
        for field in fields.iter().filter(|field| KEYS.contains(&field.name)) {
            if let Some(text) = self.values.get_mut(field.name).filter(|_| wholly || rng.bool()) {
                let stem = text.trim_end_matches(|letter: char| letter.is_ascii_digit());
                *text = interned(format!("{stem}{}", rng.u8(11..15)));
            }
        }
    }

    fn list(&mut self, part: &[(&'static str, usize)]) -> Option<&mut Vec<Sketch>> {
        let (&(name, index), inside) = part.split_first()?;
        let items = self.blocks.get_mut(name)?;
        if inside.is_empty() { Some(items) } else { items[index].list(inside) }
    }
}

/// The way to an attribute or an item: each step is a name and an index.
pub type Part = Vec<(&'static str, usize)>;

pub fn blank(field: &Field) -> Value {
    match &field.shape {
        Shape::Map(_) => Value::object([]),
        Shape::List(_) | Shape::Set(_) => Value::List(Vec::new()),
        Shape::Block(block) if block.repeated => Value::List(Vec::new()),
        Shape::One(Scalar::String) => "".into(),
        _ => Value::Null,
    }
}

fn interned(text: String) -> &'static str {
    static ALL: Mutex<BTreeSet<&'static str>> = Mutex::new(BTreeSet::new());
    let mut all = ALL.lock().unwrap();
    all.get(text.as_str()).copied().unwrap_or_else(|| {
        let text: &'static str = text.leak();
        all.insert(text);
        text
    })
}

/// Proposes edits to the configurations of one table. The server says which are valid.
pub struct Mover {
    table: &'static Table,
    fields: Vec<Vec<&'static Field>>,
    /// Those that have a say in planning, where faults are likeliest.
    delicate: Vec<Vec<&'static Field>>,
    lists: Vec<Vec<&'static Field>>,
    /// The lines of `moves.txt` and `edits.txt`, each with its block.
    lines: Vec<(Vec<&'static Field>, &'static Sample)>,
}

impl Mover {
    pub fn new(table: &'static Table) -> Mover {
        let mut fields = Vec::new();
        samples::settable(table.fields(), &[], &mut fields);
        // Another name is another object, and write-only values are sent by revision.
        fields.retain(|path| {
            !matches!(dotted(path).as_str(), ".metadata.name" | ".metadata.namespace" | ".metadata.generate_name")
                && path[path.len() - 1].destination == Destination::Object
        });
        let having = |test: fn(&Field) -> bool| {
            fields.iter().filter(|path| test(path[path.len() - 1]) && path.len() < 8).cloned().collect()
        };
        let delicate = having(|field| {
            matches!(field.source, Source::Computed | Source::Shared)
                || !matches!(field.update, Update::Inherited)
                || field.only_when.is_some()
                || field.absent_is_distinct
        });
        let mut lines = Vec::new();
        for path in &fields {
            let name = root(table.kind.names[0]) + &dotted(path);
            for (_, line) in MOVES.iter().chain(EDITS.iter()).filter(|(pattern, _)| pattern.matches(&name)) {
                lines.push((path[..path.len() - 1].to_vec(), line));
            }
        }
        Mover { table, delicate, lists: having(is_list), lines, fields }
    }

    /// The least that is valid.
    pub fn start(&self, rng: &mut Rng) -> Sketch {
        let mut sketch = Sketch::default();
        sketch.absorb(self.table.fields(), "", &Focus::new(), &Config::around(self.table, &[]), rng);
        sketch
    }

    /// The edit of each line that applies to this table, there and back.
    pub fn listed(&self, rng: &mut Rng) -> Vec<(&'static Sample, Vec<Sketch>)> {
        let start = self.start(rng);
        let mut sequence = |block: FieldPath<'_>, line: &Sample| {
            let first = self.edit(&start, Focus::new(), rng, |flat, _| satisfy(flat, block, &line.needs))?;
            let second = self.edit(&first, Focus::new(), rng, |flat, _| satisfy(flat, block, &line.second_needs))?;
            Some(vec![first.clone(), second, first])
        };
        self.lines.iter().filter_map(|(block, line)| Some((*line, sequence(block, line)?))).collect()
    }

    /// With `grows`, nothing is taken away.
    pub fn propose(&self, from: &Sketch, grows: bool, rng: &mut Rng) -> Option<Sketch> {
        let parts = from.parts();
        let part = rng.choice(&parts)?;
        let (path, focus) = self.follow(part);
        let field = path[path.len() - 1];
        let sibling = |rng: &mut Rng| {
            let parent = dotted(&path[..path.len() - 1]);
            let is_sibling =
                |other: &&Vec<&'static Field>| other.len() == path.len() && dotted(other).starts_with(&parent);
            rng.choice(self.fields.iter().filter(is_sibling).collect::<Vec<_>>())
        };
        Some(match rng.u8(..if grows { 10 } else { 20 }) {
            0 => self.edit(from, Focus::new(), rng, |flat, rng| set(flat, rng.choice(&self.fields)?, rng))?,
            1..=3 => self.edit(from, Focus::new(), rng, |flat, rng| set(flat, rng.choice(&self.delicate)?, rng))?,
            4..=5 => self.edit(from, Focus::new(), rng, |flat, rng| {
                let (block, line) = rng.choice(&self.lines)?;
                satisfy(flat, block, if rng.bool() { &line.needs } else { &line.second_needs })
            })?,
            6 => self.edit(from, focus, rng, |flat, rng| set(flat, sibling(rng)?, rng))?,
            7..=9 => {
                let there = parts.iter().map(|part| self.follow(part).0).filter(|path| is_list(path[path.len() - 1]));
                let there: Vec<_> = there.collect();
                let lists = if there.is_empty() || rng.u8(..3) == 0 { &self.lists } else { &there };
                let list = rng.choice(lists)?;
                self.edit(from, [(dotted(list), usize::MAX)].into(), rng, |flat, rng| set(flat, list, rng))?
            }
            10..=12 => from.without(part),
            13 => (field.source != Source::Required).then(|| from.with(part, BLANK))?,
            14 => self.edit(from, focus, rng, |flat, rng| set(flat, &path, rng))?,
            // From one member of a union to another.
            15..=16 => self.edit(from, focus, rng, |flat, rng| {
                flat.put(&path, ABSENT);
                set(flat, sibling(rng)?, rng)
            })?,
            _ => {
                let items: Vec<_> =
                    parts.iter().filter(|part| self.follow(part).0.pop().is_some_and(is_list)).collect();
                let part = if is_list(field) { part } else { rng.choice(items)? };
                let (fields, index) = (self.follow(part).0.pop()?.fields(), part[part.len() - 1].1);
                let mut to = from.clone();
                let items = to.list(part)?;
                let other = rng.usize(..items.len());
                match rng.u8(..4) {
                    _ if other != index => items.swap(index, other),
                    0 => items[index].rekey(fields, false, rng),
                    // Another item in its place, which has only what is required.
                    _ => {
                        let needed = |name: &str| {
                            KEYS.contains(&name)
                                || name == "image"
                                || fields.iter().any(|field| field.name == name && field.source == Source::Required)
                        };
                        items[index].values.retain(|name, _| needed(name));
                        items[index].blocks.retain(|name, _| needed(name));
                        items[index].rekey(fields, true, rng);
                    }
                }
                to
            }
        })
    }

    fn follow(&self, part: &Part) -> (Vec<&'static Field>, Focus) {
        let (mut path, mut focus): (Vec<&'static Field>, _) = (Vec::new(), Focus::new());
        for &(name, index) in part {
            let fields = path.last().map_or(self.table.fields(), |block| block.fields());
            path.extend(fields.iter().find(|field| field.name == name));
            focus.insert(dotted(&path), index);
        }
        (path, focus)
    }

    /// Edits one item of each list, which is the form in which `samples.txt` knows what a setting needs.
    fn edit(
        &self,
        from: &Sketch,
        mut focus: Focus,
        rng: &mut Rng,
        change: impl FnOnce(&mut Config, &mut Rng) -> Option<()>,
    ) -> Option<Sketch> {
        let mut flat = Config { table: self.table, settings: BTreeMap::new() };
        from.flatten("", &mut focus, rng, &mut flat.settings);
        change(&mut flat, rng)?;
        let mut to = from.clone();
        to.absorb(self.table.fields(), "", &focus, &flat, rng);
        Some(to)
    }
}

fn is_list(field: &Field) -> bool {
    field.as_block().is_some_and(|block| block.repeated)
}

fn satisfy(flat: &mut Config, block: FieldPath<'_>, needs: &[&'static str]) -> Option<()> {
    flat.put(block, PRESENT);
    flat.satisfy(block, needs);
    Some(())
}

fn set(flat: &mut Config, path: FieldPath<'_>, rng: &mut Rng) -> Option<()> {
    let (field, block) = path.split_last()?;
    flat.put(block, PRESENT);
    *flat = flat.with_first(path);
    let has_choices = !field.checks.is_empty() && matches!(field.shape, Shape::One(Scalar::String));
    match rng.u8(..3) {
        0 if has_choices => flat.put(path, rng.choice(samples::usual_values(field))?),
        1 => *flat = flat.with_second(path).unwrap_or_else(|| flat.clone()),
        _ => {}
    }
    Some(())
}

//! What the manual says of one field, from a table or from a bare schema.

use keelson::catalog::{Check, Destination, Field, Scalar, Shape, Source, Table, Update};
use tfplugin::Type;
use tfplugin::schema::{Attribute, Block, Nesting, Presence};

use super::openapi::OpenApi;

#[derive(Clone, Copy, Default, PartialEq)]
pub enum Replaces {
    /// As the block around it does.
    #[default]
    Inherited,
    No,
    Always,
    Depends,
    /// It cannot be configured.
    Moot,
}

impl Replaces {
    pub fn within(self, outer: Replaces) -> Replaces {
        if self == Replaces::Inherited { outer } else { self }
    }

    pub fn word(self) -> &'static str {
        match self {
            Replaces::Inherited => "as parent",
            Replaces::No => "no",
            Replaces::Always => "**always**",
            Replaces::Depends => "**depends**",
            Replaces::Moot => "",
        }
    }
}

#[derive(Clone, Default)]
pub struct Row {
    pub name: &'static str,
    pub ty: String,
    pub default: String,
    pub replaces: Replaces,
    pub json: String,
    pub description: String,
    /// Sentences on what it accepts and where it goes.
    pub notes: String,
    /// The Kubernetes type of a block.
    pub api_type: Option<String>,
    pub children: Vec<Row>,
}

impl Row {
    /// Whether a change to some field inside it replaces the object, or may.
    pub fn holds_replacing_field(&self) -> bool {
        let replaces = |row: &Row| matches!(row.replaces, Replaces::Always | Replaces::Depends);
        self.children.iter().any(|child| replaces(child) || child.holds_replacing_field())
    }
}

pub fn of_table(table: &Table, api: &OpenApi) -> Vec<Row> {
    let mut rows = of_fields(table.fields(), api.type_of(table.kind), api);
    for timeouts in rows.iter_mut().filter(|row| row.name == "timeouts") {
        let [write, delete] = [table.kind.write_timeout, table.kind.delete_timeout].map(|limit| limit.as_secs() / 60);
        timeouts.children.clear();
        timeouts.notes = format!("`create` and `update` default to `\"{write}m\"`, and `delete` to `\"{delete}m\"`.");
    }
    for id in rows.iter_mut().filter(|row| row.name == "id") {
        (id.default, id.replaces) = ("read-only".into(), Replaces::Moot);
    }
    rows
}

pub fn of_fields(fields: &[Field], api_type: Option<&str>, api: &OpenApi) -> Vec<Row> {
    fields.iter().map(|field| of_field(field, api_type, api)).collect()
}

fn of_field(field: &Field, parent_type: Option<&str>, api: &OpenApi) -> Row {
    let is_inline = field.as_block().is_some_and(|block| block.inline);
    let is_sent = matches!(field.destination, Destination::Object | Destination::WriteOnly { .. });
    let member = parent_type.and_then(|parent| api.member(parent, &field.json)).filter(|_| is_sent);
    let api_type = member.as_ref().and_then(|member| member.api_type).filter(|_| field.as_block().is_some());
    let mut row = Row {
        name: field.name,
        ty: field_type(field),
        default: match field.source {
            Source::Required => "required".into(),
            _ if !field.default.is_null() => format!("`{}`", field.default.to_json().unwrap_or_default()),
            Source::Computed => "cluster's".into(),
            Source::Shared => "left as is".into(),
            Source::Optional | Source::ReadOnly => String::new(),
        },
        replaces: match field.update {
            Update::Inherited if field.destination == Destination::Object => Replaces::Inherited,
            Update::Inherited | Update::InPlace => Replaces::No,
            Update::Replace => Replaces::Always,
            Update::ReplaceIf(_) => Replaces::Depends,
        },
        json: if is_sent && !is_inline { format!("`{}`", field.json) } else { String::new() },
        description: match (field.description, member) {
            ("", _) if is_inline => "Its fields sit directly in the parent's JSON.".into(),
            ("", Some(member)) => member.description,
            (ours, _) => ours.into(),
        },
        notes: notes(field),
        api_type: api_type.map(str::to_owned),
        children: of_fields(field.fields(), if is_inline { parent_type } else { api_type }, api),
    };
    if field.source == Source::ReadOnly {
        make_read_only(&mut row);
    }
    row
}

fn make_read_only(row: &mut Row) {
    (row.default, row.replaces) = ("read-only".into(), Replaces::Moot);
    row.children.iter_mut().for_each(make_read_only);
}

fn field_type(field: &Field) -> String {
    let word = |scalar: &Scalar| match scalar {
        Scalar::String | Scalar::Encoded => "string",
        Scalar::Bool => "bool",
        Scalar::Int => "number",
        Scalar::IntInString => "numeric string",
        Scalar::Octal => "octal string",
        Scalar::IntOrString => "number or string",
        Scalar::Quantity => "quantity",
        Scalar::Base64 => "base64",
        Scalar::Embedded => "JSON string",
    };
    match &field.shape {
        Shape::One(scalar) => word(scalar).into(),
        Shape::List(scalar) => format!("list({})", word(scalar)),
        Shape::Set(scalar) => format!("set({})", word(scalar)),
        Shape::Map(scalar) => format!("map({})", word(scalar)),
        Shape::Block(block) if block.as_attribute => nested_type(block.nesting).into(),
        Shape::Block(block) => if block.repeated && block.max_items != 1 { "blocks" } else { "block" }.into(),
    }
}

fn nested_type(nesting: Nesting) -> &'static str {
    match nesting {
        Nesting::Single => "object",
        Nesting::List => "list(object)",
        Nesting::Set => "set(object)",
    }
}

fn notes(field: &Field) -> String {
    // A value must pass every check, so of two lists of values the later one is the narrower.
    let accepted = field.checks.iter().rev().find_map(|check| match check {
        Check::OneOf([only]) => Some(format!("Only `{only}`.")),
        Check::OneOf(values) => {
            let values: Vec<_> = values.iter().filter(|value| !value.is_empty()).map(|it| format!("`{it}`")).collect();
            Some(format!("One of {}.", values.join(", ")))
        }
        Check::Between(least, i64::MAX) => Some(format!("At least {least}.")),
        Check::Between(least, most) => Some(format!("From {least} to {most}.")),
        _ => None,
    });
    let destination = match field.destination {
        Destination::Nowhere => Some("Has no effect: Kubernetes has no such field.".into()),
        Destination::WriteOnly { revision } => Some(format!("Write-only: sent when `{revision}` changes.")),
        Destination::Object | Destination::State => None,
    };
    let condition = field.only_when.map(|(sibling, value)| format!("Only while `{sibling}` is `{value}`."));
    let flags = [
        (field.kept && field.personal.is_none(), "Keeps its value if removed."),
        (field.personal.is_some(), "Keeps its value if removed, unless only a person can have set it."),
        (field.sensitive, "Sensitive."),
        (field.deprecated, "Deprecated."),
    ];
    sentences([accepted, condition, destination].into_iter().flatten(), flags)
}

fn sentences<const N: usize>(first: impl IntoIterator<Item = String>, flags: [(bool, &str); N]) -> String {
    let flagged = flags.into_iter().filter(|(is_set, _)| *is_set).map(|(_, sentence)| sentence.to_owned());
    first.into_iter().chain(flagged).collect::<Vec<_>>().join(" ")
}

/// A schema states defaults and replacement only in its descriptions.
pub fn of_schema(block: &Block) -> Vec<Row> {
    let blocks = block.blocks.iter().map(|nested| Row {
        name: nested.name,
        ty: if nested.nesting == Nesting::Single || nested.max_items == 1 { "block" } else { "blocks" }.into(),
        default: if nested.min_items > 0 { "required" } else { "optional" }.into(),
        description: nested.block.description.into(),
        notes: if nested.block.deprecated { "Deprecated." } else { "" }.into(),
        children: of_schema(&nested.block),
        ..Row::default()
    });
    let mut rows: Vec<_> = block.attributes.iter().map(of_attribute).chain(blocks).collect();
    rows.sort_by_key(|row| ["required", "optional"].iter().position(|word| row.default == *word).unwrap_or(2));
    rows
}

fn of_attribute(attribute: &Attribute) -> Row {
    let flags = [
        (attribute.write_only, "Write-only."),
        (attribute.sensitive, "Sensitive."),
        (attribute.deprecated, "Deprecated."),
    ];
    let mut row = Row {
        name: attribute.name,
        ty: type_name(&attribute.ty),
        default: match attribute.presence {
            Presence::Required => "required",
            // As in hashicorp/kubernetes, the schema lets a configuration set `id`, to no effect.
            Presence::OptionalComputed if attribute.name == "id" => "read-only",
            Presence::Optional | Presence::OptionalComputed => "optional",
            Presence::Computed => "read-only",
        }
        .into(),
        description: attribute.description.into(),
        notes: sentences([], flags),
        ..Row::default()
    };
    row.children = attribute.nested.iter().flat_map(|(_, members)| members).map(of_attribute).collect();
    if row.children.is_empty() {
        let mut paths = Vec::new();
        member_paths(&attribute.ty, "", &mut paths);
        if !paths.is_empty() {
            row.notes = format!("It has {}. {}", paths.join(", "), row.notes).trim_end().to_owned();
        }
    }
    row
}

fn member_paths(ty: &Type, path: &str, paths: &mut Vec<String>) {
    match ty {
        Type::List(item) | Type::Set(item) if matches!(**item, Type::Object(_)) => member_paths(item, path, paths),
        Type::Object(members) => {
            members.iter().for_each(|(name, ty)| member_paths(ty, &format!("{path}.{name}"), paths))
        }
        _ => paths.extend(path.strip_prefix('.').map(|path| format!("`{path}`"))),
    }
}

pub fn type_name(ty: &Type) -> String {
    match ty {
        Type::Bool => "bool".into(),
        Type::Number => "number".into(),
        Type::String => "string".into(),
        Type::List(item) => format!("list({})", type_name(item)),
        Type::Set(item) => format!("set({})", type_name(item)),
        Type::Map(item) => format!("map({})", type_name(item)),
        Type::Tuple(_) => "tuple".into(),
        Type::Object(_) => "object".into(),
        Type::Dynamic => "any".into(),
    }
}

//! The words that tables are written in. A field is stated once, and the engine derives the rest.

use tfplugin::Value;
use tfplugin::schema::Nesting;

pub(super) use super::checks;
pub use super::field::*;
pub use super::kind::*;

/// An optional field that changes in place, and whose JSON name is its own in camel case.
pub fn field(name: &'static str, shape: Shape) -> Field {
    Field {
        name,
        json: camel_case(name),
        shape,
        source: Source::Optional,
        destination: Destination::Object,
        update: Update::Inherited,
        default: Value::Null,
        absent_is_distinct: false,
        blank: None,
        kept: false,
        personal: None,
        assigned: false,
        sticky: false,
        imports_silently: false,
        only_when: None,
        recomputed_if: None,
        pick: None,
        implied_if: None,
        filled_from: None,
        metadata_map: None,
        checks: Vec::new(),
        sensitive: false,
        deprecated: false,
        description: "",
    }
}

fn camel_case(name: &str) -> String {
    let mut camel = String::with_capacity(name.len());
    for (position, word) in name.split('_').enumerate() {
        let mut letters = word.chars();
        camel.extend(letters.next().map(|first| if position == 0 { first } else { first.to_ascii_uppercase() }));
        camel.extend(letters);
    }
    camel
}

pub fn scalar(name: &'static str, scalar: Scalar) -> Field {
    field(name, Shape::One(scalar))
}

pub fn string(name: &'static str) -> Field {
    scalar(name, Scalar::String)
}

pub fn one_of(name: &'static str, values: &'static [&'static str]) -> Field {
    string(name).check(Check::OneOf(values))
}

pub fn boolean(name: &'static str) -> Field {
    scalar(name, Scalar::Bool)
}

pub fn int(name: &'static str) -> Field {
    scalar(name, Scalar::Int)
}

pub fn strings(name: &'static str) -> Field {
    field(name, Shape::List(Scalar::String))
}

pub fn string_set(name: &'static str) -> Field {
    field(name, Shape::Set(Scalar::String))
}

pub fn string_map(name: &'static str) -> Field {
    field(name, Shape::Map(Scalar::String))
}

pub fn quantity_map(name: &'static str) -> Field {
    field(name, Shape::Map(Scalar::Quantity))
}

/// At most one block, for one JSON object.
pub fn block(name: &'static str, fields: Vec<Field>) -> Field {
    let block = Block {
        fields,
        repeated: false,
        nesting: Nesting::List,
        as_attribute: false,
        min_items: 0,
        max_items: 1,
        inline: false,
        empty_is_absent: false,
        reshape: None,
        known_by: None,
    };
    field(name, Shape::Block(block))
}

/// A block whose value is one object or null, and not a list.
pub fn single(name: &'static str, fields: Vec<Field>) -> Field {
    block(name, fields).at_most(0).change_block(|block| block.nesting = Nesting::Single)
}

/// Any number of blocks, for the JSON list of objects named `json`.
pub fn blocks(name: &'static str, json: &str, fields: Vec<Field>) -> Field {
    block(name, fields).json(json).change_block(|block| (block.repeated, block.max_items) = (true, 0))
}

impl Field {
    /// For a JSON name that is not the field's own in camel case.
    pub fn json(self, json: &str) -> Field {
        Field { json: json.to_owned(), ..self }
    }

    pub fn required(self) -> Field {
        Field { source: Source::Required, ..self }.change_block(|block| block.min_items = 1)
    }

    /// See [`Source::Computed`].
    pub fn computed(self) -> Field {
        Field { source: Source::Computed, ..self }
    }

    /// See [`Source::Shared`]. Every field that hashicorp/kubernetes lacks is shared, or sits in a block that is, so
    /// that an object which already has it keeps it.
    pub fn shared(self) -> Field {
        Field { source: Source::Shared, ..self }
    }

    /// So is everything inside it.
    pub fn read_only(self) -> Field {
        Field { source: Source::ReadOnly, ..self }
            .change_block(|block| block.fields = block.fields.drain(..).map(Field::read_only).collect())
    }

    /// A computed or shared field that keeps its value when it leaves the configuration.
    pub fn kept(self) -> Field {
        Field { kept: true, ..self }
    }

    /// For an immutable block of a kind that holds data: leaving out a computed field is no request to delete the data.
    pub fn kept_where_computed(self) -> Field {
        let field = Field { kept: self.kept || self.source == Source::Computed, ..self };
        field.change_block(|block| block.fields = block.fields.drain(..).map(Field::kept_where_computed).collect())
    }

    /// The exception to [`Field::kept`]. See [`Personal`].
    pub fn except(self, text: &'static str, is_in_the_way: fn(&FieldChange<'_>) -> bool) -> Field {
        Field { personal: Some(Personal { text, is_in_the_way }), ..self }
    }

    /// Admission or a controller may fill it with anything, so a value is no sign that a configuration ever held it.
    pub fn assigned(self) -> Field {
        Field { assigned: true, ..self }
    }

    /// An update that leaves it out keeps the old value, so what it is [`Field::derived`] to be must be sent.
    pub fn sticky(self) -> Field {
        Field { sticky: true, ..self }
    }

    /// An import plans no update just to record that this field is configured. Dropped before any apply, it stays, with
    /// a warning.
    pub fn imports_silently(self) -> Field {
        Field { imports_silently: true, ..self }
    }

    /// Planned and sent when its block is created without it. Absence is taken to mean the same, unless the field is
    /// [`Field::distinct`].
    pub fn default(self, value: impl Into<Value>) -> Field {
        Field { default: value.into(), ..self }
    }

    /// The API tells an absent value from `false`, `0` and the default, so those are sent and compared.
    pub fn distinct(self) -> Field {
        Field { absent_is_distinct: true, ..self }
    }

    /// What the server writes for a field that was left out, where that is not a zero value.
    pub fn blank(self, text: &'static str) -> Field {
        Field { blank: Some(text), ..self }
    }

    /// A change to it, or to anything in it, replaces the object.
    pub fn immutable(self) -> Field {
        Field { update: Update::Replace, ..self }
    }

    /// The exception inside an immutable block.
    pub fn in_place(self) -> Field {
        Field { update: Update::InPlace, ..self }
    }

    pub fn replace_if(self, rule: fn(&FieldChange<'_>) -> bool) -> Field {
        Field { update: Update::ReplaceIf(rule), ..self }
    }

    /// The server takes it only while a sibling has this value. Otherwise it is neither sent nor compared.
    pub fn only_when(self, sibling: &'static str, value: &'static str) -> Field {
        Field { only_when: Some((sibling, value)), ..self }
    }

    /// For a value of the server's that another change makes stale: it is planned as unknown, and left to the server.
    pub fn recomputed_if(self, rule: fn(&FieldChange<'_>) -> bool) -> Field {
        Field { recomputed_if: Some(rule), ..self }
    }

    /// For a computed or shared field. See [`Pick`].
    pub fn usually(self, value: impl Into<Value>) -> Field {
        Field { pick: Some(Pick::Value(value.into())), ..self }
    }

    /// As [`Field::usually`], where the cluster's choice depends on other values or is arbitrary.
    pub fn picked_if(self, rule: fn(&Seen<'_>) -> bool) -> Field {
        Field { pick: Some(Pick::If(rule)), ..self }
    }

    /// The server derives it from other fields, but only where it is absent. So it is chosen again when they change.
    pub fn derived(self, rule: fn(&Seen<'_>) -> Value) -> Field {
        Field { pick: Some(Pick::From(rule)), ..self }
    }

    /// For a field that is not computed, though the server fills it in beside certain values. To drop that value is no
    /// change, and to spell it out is no reason to replace. The rule gives `None` while that is unknown.
    pub fn implied_if(self, rule: fn(&Seen<'_>) -> Option<bool>) -> Field {
        Field { implied_if: Some(rule), ..self }
    }

    /// The server copies the entries that this map lacks from a sibling map. Such a copy in state is no change.
    pub fn filled_from(self, sibling: &'static str) -> Field {
        Field { filled_from: Some(sibling), ..self }
    }

    /// Its default is ours alone: the API needs a value, so generated configuration always has one.
    pub fn spelled_out(self) -> Field {
        Field { pick: Some(Pick::Never), ..self }
    }

    /// For a computed block that the server fills with defaults, but never adds.
    pub fn never_added(self) -> Field {
        Field { pick: Some(Pick::Never), ..self }
    }

    /// A setting that exists only in Terraform.
    pub fn local(self, description: &'static str) -> Field {
        Field { destination: Destination::State, description, ..self }
    }

    /// See [`Destination::Nowhere`].
    pub fn without_effect(self) -> Field {
        Field { destination: Destination::Nowhere, ..self }
    }

    /// For a top-level map. See [`Destination::WriteOnly`].
    pub fn write_only(self, revision: &'static str) -> Field {
        Field { destination: Destination::WriteOnly { revision }, ..self }
    }

    pub fn metadata_map(self, metadata_map: MetadataMap) -> Field {
        Field { metadata_map: Some(metadata_map), ..self }
    }

    pub fn check(mut self, check: Check) -> Field {
        self.checks.push(check);
        self
    }

    pub fn must(self, rule: fn(&str) -> Result<(), String>) -> Field {
        self.check(Check::Text(rule))
    }

    pub fn between(self, least: i64, most: i64) -> Field {
        self.check(Check::Between(least, most))
    }

    pub fn at_least(self, least: i64) -> Field {
        self.between(least, i64::MAX)
    }

    pub fn sensitive(self) -> Field {
        Field { sensitive: true, ..self }
    }

    pub fn deprecated(self) -> Field {
        Field { deprecated: true, ..self }
    }

    pub fn describe(self, description: &'static str) -> Field {
        Field { description, ..self }
    }

    /// Zero is no limit. Where JSON has room for one object, only the first block is used.
    pub fn at_most(self, max_items: usize) -> Field {
        self.change_block(|block| block.max_items = max_items)
    }

    /// An item that has kept this member is the same item, even if its merge key has changed.
    pub fn known_by(self, member: &'static str) -> Field {
        self.change_block(|block| block.known_by = Some(member))
    }

    /// A set of blocks.
    pub fn unordered(self) -> Field {
        self.change_block(|block| block.nesting = Nesting::Set)
    }

    /// Written `name = { … }`, or `name = [{ … }]` for a list. So is every block inside it.
    pub fn attribute_syntax(self) -> Field {
        self.change_block(|block| {
            block.as_attribute = true;
            block.nesting = if block.repeated { Nesting::List } else { Nesting::Single };
            block.fields = std::mem::take(&mut block.fields).into_iter().map(Field::attribute_syntax).collect();
        })
    }

    /// See [`Block::inline`].
    pub fn inline(self) -> Field {
        self.change_block(|block| block.inline = true)
    }

    /// A block with nothing set means the same as no block.
    pub fn empty_is_absent(self) -> Field {
        self.change_block(|block| block.empty_is_absent = true)
    }

    /// Rewrites the configured blocks into the form that a read gives, before they are planned.
    pub fn reshape(self, reshape: Reshape) -> Field {
        self.change_block(|block| block.reshape = Some(reshape))
    }

    /// Changes one field inside a shared block, for this place only. `path` is dotted.
    ///
    /// # Panics
    /// If there is no such field. Tables are fixed, so every test that builds this one finds that.
    pub fn with(self, path: &str, change: impl FnOnce(Field) -> Field) -> Field {
        let (name, rest) = path.split_once('.').map_or((path, None), |(name, rest)| (name, Some(rest)));
        let position = self.fields().iter().position(|field| field.name == name);
        let position = position.unwrap_or_else(|| panic!("the block {} has no field {name}", self.name));
        self.change_block(|block| {
            let inner = block.fields.remove(position);
            block.fields.insert(position, if let Some(rest) = rest { inner.with(rest, change) } else { change(inner) });
        })
    }

    /// Adds a field to a shared block, for this place only.
    pub fn and(self, field: Field) -> Field {
        self.change_block(|block| block.fields.push(field))
    }

    /// Takes a field out of a shared block, for this place only.
    pub fn without(self, name: &str) -> Field {
        self.change_block(|block| block.fields.retain(|field| field.name != name))
    }

    fn change_block(mut self, change: impl FnOnce(&mut Block)) -> Field {
        if let Shape::Block(block) = &mut self.shape {
            change(block);
        }
        self
    }
}

//! What the catalog knows of a place in an object, found by JSON names. It needs no cluster, so plans may rely on it.

use tfplugin::Value;

use super::{Destination, Field, Pick, Scalar, Shape, Source, Update};
use crate::Json;
use crate::object::meaning::same_meaning;

/// The items of a list share its place.
#[derive(Clone, Copy, Default)]
pub struct Position {
    fields: &'static [Field],
    frozen: bool,
    /// It is a list of objects that can change only in some ways, as a Pod's tolerations can only grow.
    restricted: bool,
}

impl Position {
    pub fn of(object: &Json) -> Option<Position> {
        super::table_of(object).map(|table| Position { fields: table.fields(), ..Position::default() })
    }

    pub fn member(self, name: &str) -> Position {
        self.find(name).map(|(_, inside)| inside).unwrap_or_default()
    }

    /// Whether an update leaves a member as it is when it leaves the configuration.
    pub fn keeps(self, name: &str) -> bool {
        self.find(name).is_some_and(|(field, inside)| field.kept || field.source == Source::Computed && inside.frozen)
    }

    /// Whether the value stays even if removing it would be worth a replacement.
    pub fn passes_on(self, name: &str, value: &Json) -> bool {
        self.find(name).is_some_and(|(field, _)| field.keeps(&value.as_str().map_or(Value::Null, Value::from)))
    }

    /// Whether the cluster may fill in a member, and its value then decides if another can be set in place.
    pub fn may_be_settled(self, name: &str) -> bool {
        let is_one = |field: &Field| field.source == Source::Computed && matches!(field.update, Update::ReplaceIf(_));
        self.find(name).is_some_and(|(field, _)| is_one(field))
    }

    pub fn is_frozen(self) -> bool {
        self.frozen
    }

    pub fn is_restricted(self) -> bool {
        self.restricted
    }

    pub fn has_string_map(self, name: &str) -> bool {
        let is_one =
            |field: &Field| matches!(field.shape, Shape::Map(Scalar::String | Scalar::Encoded | Scalar::Base64));
        self.find(name).is_some_and(|(field, _)| is_one(field))
    }

    /// Whether a member is a quantity, or a map of them.
    pub fn has_quantity(self, name: &str) -> bool {
        let is_one = |field: &Field| matches!(field.shape, Shape::One(Scalar::Quantity) | Shape::Map(Scalar::Quantity));
        self.find(name).is_some_and(|(field, _)| is_one(field))
    }

    /// The table of the object at this place.
    pub fn block(self) -> &'static [Field] {
        self.fields
    }

    /// The members that follow from others or apply only beside them, and can change.
    pub fn derived(self) -> Vec<&'static Field> {
        let is_one = |(field, inside): &(&Field, Position)| {
            (matches!(field.pick, Some(Pick::From(_))) || field.only_when.is_some()) && !inside.frozen
        };
        self.fields().into_iter().filter(is_one).map(|(field, _)| field).collect()
    }

    /// The members that the server may fill in.
    pub fn defaulted(self) -> Vec<&'static str> {
        let has_default = |field: &Field| {
            field.default.to_json().is_some_and(|default| !default.is_null() && !same_meaning(&default, &Json::Null))
        };
        let fields = self.fields().into_iter().map(|(field, _)| field);
        fields
            .filter(|field| field.source == Source::Computed || has_default(field))
            .map(|field| field.json.as_str())
            .collect()
    }

    /// Whether a member has the default that the table states.
    pub fn is_default(self, name: &str, value: &Json) -> bool {
        self.find(name).and_then(|(field, _)| field.default.to_json()).is_some_and(|default| default == *value)
    }

    /// Whether the server gives a member this value where it is left out.
    pub fn is_usual(self, name: &str, value: &Json) -> bool {
        let is_it =
            |field: &Field| matches!(&field.pick, Some(Pick::Value(usual)) if usual.to_json().as_ref() == Some(value));
        self.find(name).is_some_and(|(field, _)| is_it(field))
    }

    fn find(self, name: &str) -> Option<(&'static Field, Position)> {
        self.fields().into_iter().find(|(field, _)| field.json == name)
    }

    fn fields(self) -> Vec<(&'static Field, Position)> {
        let mut found = Vec::new();
        for field in self.fields.iter().filter(|field| field.destination == Destination::Object) {
            let frozen = match field.update {
                Update::Inherited => self.frozen,
                Update::Replace => true,
                Update::InPlace | Update::ReplaceIf(_) => false,
            };
            let restricted =
                matches!(field.update, Update::ReplaceIf(_)) && field.as_block().is_some_and(|it| it.repeated);
            let inside = Position { fields: field.fields(), frozen, restricted };
            match field.as_block() {
                Some(block) if block.inline => found.extend(inside.fields()),
                _ => found.push((field, inside)),
            }
        }
        found
    }
}

//! Which values of a manifest are quantities, so that another spelling of one is no change.

use cluster::quantity::Quantity;

use crate::Json;
use crate::catalog::Position;

/// What is known of the value at one place.
#[derive(Clone, Copy)]
pub enum Quantities {
    /// In a kind that the catalog has.
    Catalog(Position),
    /// In any other kind, since a refresh reads no schema.
    Unknown,
    /// A quantity, or a map of them.
    Certain,
}

impl Quantities {
    pub fn of(object: &Json) -> Quantities {
        Position::of(object).map_or(Quantities::Unknown, Quantities::Catalog)
    }

    pub fn member(self, name: &str) -> Quantities {
        match self {
            Quantities::Catalog(position) if position.has_quantity(name) => Quantities::Certain,
            Quantities::Catalog(position) => Quantities::Catalog(position.member(name)),
            Quantities::Unknown if name == "metadata" => Quantities::Catalog(Position::default()),
            Quantities::Unknown if matches!(name, "limits" | "requests") => Quantities::Certain,
            other => other,
        }
    }

    pub fn are_equal(self, a: &Json, b: &Json) -> bool {
        let text = |json: &Json| match json {
            Json::String(text) => Some(text.clone()),
            Json::Number(number) => Some(number.to_string()),
            _ => None,
        };
        let (Some(a), Some(b)) = (text(a), text(b)) else { return false };
        let has_unit = |text: &str| text.ends_with(char::is_alphabetic);
        let is_quantity = match self {
            Quantities::Catalog(_) => false,
            // Without a unit, "1.10" and "1.1" may be versions.
            Quantities::Unknown => has_unit(&a) || has_unit(&b),
            Quantities::Certain => true,
        };
        is_quantity && Quantity::parse(&a).is_some_and(|amount| Some(amount) == Quantity::parse(&b))
    }
}

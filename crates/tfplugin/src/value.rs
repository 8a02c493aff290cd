//! Terraform's values and types. Null, unknown and known are distinct.

use std::collections::BTreeMap;

/// The members of an object, or the entries of a map.
pub type Members = BTreeMap<String, Value>;

#[derive(Clone, Debug, PartialEq)]
pub enum Type {
    Bool,
    Number,
    String,
    List(Box<Type>),
    Set(Box<Type>),
    Map(Box<Type>),
    Tuple(Vec<Type>),
    Object(BTreeMap<String, Type>),
    /// Any type: the value brings its own.
    Dynamic,
}

impl Type {
    pub fn list(element: Type) -> Type {
        Type::List(Box::new(element))
    }

    pub fn set(element: Type) -> Type {
        Type::Set(Box::new(element))
    }

    pub fn map(element: Type) -> Type {
        Type::Map(Box::new(element))
    }
}

/// Terraform's numbers have arbitrary precision, so each is kept in the form that loses nothing.
#[derive(Clone, Debug, PartialEq)]
pub enum Number {
    /// Every whole number that fits.
    Int(i64),
    Float(f64),
    /// Decimal text, for a number that neither of the others holds exactly.
    Decimal(String),
}

/// A value. The schema says whether a `List` is a list, a set or a tuple, and whether a `Map` is a map or an object.
#[derive(Clone, Debug, Default, PartialEq)]
pub enum Value {
    #[default]
    Null,
    Unknown,
    Bool(bool),
    Number(Number),
    String(String),
    List(Vec<Value>),
    /// When encoded as an object, a missing member is null (or empty, for a list or set of blocks).
    Map(Members),
    /// What a [`Type::Dynamic`] position decodes to: the value with its own type, so that it can be sent back exactly.
    /// Any other variant is encoded there with an inferred type, made of objects and tuples.
    Typed(Box<(Type, Value)>),
}

impl Value {
    pub fn object<'a>(members: impl IntoIterator<Item = (&'a str, Value)>) -> Value {
        Value::Map(members.into_iter().map(|(name, value)| (name.to_owned(), value)).collect())
    }

    pub fn typed(ty: Type, value: Value) -> Value {
        Value::Typed(Box::new((ty, value)))
    }

    /// The value without its [`Value::Typed`] wrapper. All accessors look through the wrapper.
    pub fn untyped(&self) -> &Value {
        match self {
            Value::Typed(typed) => typed.1.untyped(),
            plain => plain,
        }
    }

    pub fn is_null(&self) -> bool {
        matches!(self.untyped(), Value::Null)
    }

    pub fn is_unknown(&self) -> bool {
        matches!(self.untyped(), Value::Unknown)
    }

    /// Whether nothing in it, at any depth, is unknown.
    pub fn is_wholly_known(&self) -> bool {
        match self.untyped() {
            Value::Unknown => false,
            Value::List(items) => items.iter().all(Value::is_wholly_known),
            Value::Map(members) => members.values().all(Value::is_wholly_known),
            _ => true,
        }
    }

    pub fn as_bool(&self) -> Option<bool> {
        match self.untyped() {
            Value::Bool(flag) => Some(*flag),
            _ => None,
        }
    }

    pub fn as_int(&self) -> Option<i64> {
        match self.untyped() {
            Value::Number(Number::Int(int)) => Some(*int),
            _ => None,
        }
    }

    pub fn as_str(&self) -> Option<&str> {
        match self.untyped() {
            Value::String(text) => Some(text),
            _ => None,
        }
    }

    /// A string that is not empty. Modules commonly pass `""` for an argument that they leave unset.
    pub fn as_text(&self) -> Option<&str> {
        self.as_str().filter(|text| !text.is_empty())
    }

    pub fn as_map(&self) -> Option<&Members> {
        match self.untyped() {
            Value::Map(members) => Some(members),
            _ => None,
        }
    }

    /// The items of a list; none for any other value.
    pub fn items(&self) -> &[Value] {
        match self.untyped() {
            Value::List(items) => items,
            _ => &[],
        }
    }

    /// A member. That of an unknown value is unknown; a missing one is null.
    pub fn get(&self, name: &str) -> &Value {
        match self.untyped() {
            Value::Map(members) => members.get(name).unwrap_or(&Value::Null),
            Value::Unknown => &Value::Unknown,
            _ => &Value::Null,
        }
    }

    /// An item. That of an unknown value is unknown; a missing one is null.
    pub fn at(&self, index: usize) -> &Value {
        match self.untyped() {
            Value::Unknown => &Value::Unknown,
            known => known.items().get(index).unwrap_or(&Value::Null),
        }
    }

    /// Sets a member of an object or map. Does nothing to any other value.
    pub fn set(&mut self, name: &str, value: impl Into<Value>) {
        if let Value::Map(members) = self {
            members.insert(name.to_owned(), value.into());
        }
    }
}

impl From<bool> for Value {
    fn from(flag: bool) -> Value {
        Value::Bool(flag)
    }
}

impl From<i64> for Value {
    fn from(int: i64) -> Value {
        Value::Number(Number::Int(int))
    }
}

impl From<&str> for Value {
    fn from(text: &str) -> Value {
        Value::String(text.to_owned())
    }
}

impl From<String> for Value {
    fn from(text: String) -> Value {
        Value::String(text)
    }
}

impl From<Vec<Value>> for Value {
    fn from(items: Vec<Value>) -> Value {
        Value::List(items)
    }
}

impl<T: Into<Value>> From<Option<T>> for Value {
    fn from(option: Option<T>) -> Value {
        option.map_or(Value::Null, Into::into)
    }
}

//! All that the engine knows of a field. `words` builds one.

use tfplugin::Value;
use tfplugin::schema::Nesting;

/// How one value is written in HCL and in JSON.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Scalar {
    String,
    Bool,
    Int,
    /// A string in HCL and an integer in JSON.
    IntInString,
    /// A file mode: octal digits in HCL and an integer in JSON.
    Octal,
    /// A string in HCL; in JSON, an integer if it reads as one.
    IntOrString,
    Quantity,
    /// Plain text in HCL and base64 in JSON.
    Encoded,
    /// Base64 in both.
    Base64,
    /// JSON text in HCL, as `jsonencode` gives it, for a free-form member.
    Embedded,
}

#[derive(Clone, Debug)]
pub enum Shape {
    One(Scalar),
    List(Scalar),
    Set(Scalar),
    Map(Scalar),
    Block(Block),
}

#[derive(Clone, Debug)]
pub struct Block {
    pub fields: Vec<Field>,
    /// Whether JSON has a list of objects here, and not one.
    pub repeated: bool,
    pub nesting: Nesting,
    /// Written `name = { … }` and not `name { … }`.
    pub as_attribute: bool,
    pub min_items: usize,
    /// Zero is no limit.
    pub max_items: usize,
    /// Its members sit directly in the parent's JSON object.
    pub inline: bool,
    pub empty_is_absent: bool,
    pub reshape: Option<Reshape>,
    /// See [`Field::known_by`].
    pub known_by: Option<&'static str>,
}

/// See [`Field::reshape`].
pub type Reshape = fn(&[Value]) -> Vec<Value>;

/// Who chooses a field's value.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Source {
    Required,
    Optional,
    /// The configuration or else the server: unknown until created, then kept as the server has it.
    Computed,
    /// The configuration or else anyone: null when created, and never drift unless it is configured.
    Shared,
    /// Only the server.
    ReadOnly,
}

/// Where a field's value goes.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Destination {
    Object,
    /// It stays in Terraform.
    State,
    /// hashicorp/kubernetes offers it, but Kubernetes has no such field. It stays in state, with a warning.
    Nowhere,
    /// To the object but never to state, whenever the named attribute changes.
    WriteOnly {
        revision: &'static str,
    },
}

/// What a change to a field takes.
#[derive(Clone, Copy, Debug)]
pub enum Update {
    /// As for the block around it; in place at the top.
    Inherited,
    InPlace,
    Replace,
    ReplaceIf(fn(&FieldChange<'_>) -> bool),
}

/// A planned change, for rules that depend on values. Any part of `after` and `planned` may be unknown.
pub struct FieldChange<'a> {
    /// The field itself.
    pub before: &'a Value,
    pub after: &'a Value,
    /// The whole resource.
    pub prior: &'a Value,
    pub planned: &'a Value,
}

impl FieldChange<'_> {
    /// Whether the value at a [`lookup`] path changes, or may.
    pub fn changes(&self, path: &str) -> bool {
        lookup(self.prior, path) != lookup(self.planned, path)
    }
}

/// What the cluster chooses for a field that is left out. Generated configuration leaves such a value out too.
#[derive(Clone, Debug)]
pub enum Pick {
    Value(Value),
    If(fn(&Seen<'_>) -> bool),
    /// A value that follows from other fields. Unknown while they are.
    From(fn(&Seen<'_>) -> Value),
    /// Nothing, although the field is computed or has a default here.
    Never,
}

/// A value of a kept field that only a person can have set.
#[derive(Clone, Copy, Debug)]
pub struct Personal {
    pub text: &'static str,
    /// Whether the edit cannot be made while the value stays.
    pub is_in_the_way: fn(&FieldChange<'_>) -> bool,
}

/// A field's value in a state, with the block that holds it and the whole resource.
pub struct Seen<'a> {
    pub value: &'a Value,
    pub block: &'a Value,
    pub resource: &'a Value,
}

/// The value at a dotted path such as `spec.type`, going through the first item of each block.
pub fn lookup<'a>(value: &'a Value, path: &str) -> &'a Value {
    path.split('.').fold(value, |value, name| if let Value::List(_) = value { value.at(0) } else { value }.get(name))
}

/// A rule for a known, non-empty value. An error completes the sentence "It must …".
#[derive(Clone, Copy, Debug)]
pub enum Check {
    OneOf(&'static [&'static str]),
    Between(i64, i64),
    Text(fn(&str) -> Result<(), String>),
    /// For a map's keys.
    Keys(fn(&str) -> Result<(), String>),
}

#[derive(Clone, Debug)]
pub struct Field {
    pub name: &'static str,
    pub json: String,
    pub shape: Shape,
    pub source: Source,
    pub destination: Destination,
    pub update: Update,
    /// Null if it has none.
    pub default: Value,
    pub absent_is_distinct: bool,
    /// Another value that means the same as none.
    pub blank: Option<&'static str>,
    pub kept: bool,
    pub personal: Option<Personal>,
    pub assigned: bool,
    pub sticky: bool,
    pub imports_silently: bool,
    pub only_when: Option<(&'static str, &'static str)>,
    pub recomputed_if: Option<fn(&FieldChange<'_>) -> bool>,
    pub pick: Option<Pick>,
    pub implied_if: Option<fn(&Seen<'_>) -> Option<bool>>,
    pub filled_from: Option<&'static str>,
    /// Others write to this map too, so a key that the configuration lacks is drift only if kubectl added it.
    pub metadata_map: Option<MetadataMap>,
    pub checks: Vec<Check>,
    pub sensitive: bool,
    pub deprecated: bool,
    pub description: &'static str,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum MetadataMap {
    Labels,
    Annotations,
}

impl Field {
    pub fn as_block(&self) -> Option<&Block> {
        match &self.shape {
            Shape::Block(block) => Some(block),
            _ => None,
        }
    }

    pub fn is_personal(&self, value: &Value) -> bool {
        self.personal.is_some_and(|personal| value.as_str() == Some(personal.text))
    }

    /// Whether this value stays when it leaves the configuration.
    pub fn keeps(&self, value: &Value) -> bool {
        self.kept && !self.is_personal(value)
    }

    /// The fields inside it; none for an attribute.
    pub fn fields(&self) -> &[Field] {
        self.as_block().map_or(&[], |block| &block.fields)
    }
}

//! The shapes of configuration and state, as a provider declares them to the CLI.

use crate::Type;

#[derive(Clone, Debug, Default)]
pub struct Schema {
    pub version: i64,
    pub block: Block,
}

#[derive(Clone, Debug, Default)]
pub struct Block {
    pub attributes: Vec<Attribute>,
    pub blocks: Vec<NestedBlock>,
    pub description: &'static str,
    pub deprecated: bool,
}

impl Block {
    pub fn new(attributes: impl IntoIterator<Item = Attribute>) -> Block {
        Block { attributes: attributes.into_iter().collect(), ..Block::default() }
    }

    pub fn with(mut self, block: NestedBlock) -> Block {
        self.blocks.push(block);
        self
    }

    pub fn describe(self, description: &'static str) -> Block {
        Block { description, ..self }
    }

    /// The object type of this block's values.
    pub fn value_type(&self) -> Type {
        let attributes = self.attributes.iter().map(|attribute| (attribute.name.to_owned(), attribute.ty.clone()));
        let blocks = self.blocks.iter().map(|nested| (nested.name.to_owned(), nested.value_type()));
        Type::Object(attributes.chain(blocks).collect())
    }
}

impl From<Block> for Schema {
    fn from(block: Block) -> Schema {
        Schema { version: 0, block }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Presence {
    Required,
    Optional,
    Computed,
    OptionalComputed,
}

#[derive(Clone, Debug)]
pub struct Attribute {
    pub name: &'static str,
    pub ty: Type,
    /// Declares the attribute as a `nested_type` with these members; `ty` is then the type that they imply.
    pub nested: Option<(Nesting, Vec<Attribute>)>,
    pub presence: Presence,
    pub sensitive: bool,
    pub write_only: bool,
    pub deprecated: bool,
    pub description: &'static str,
}

impl Attribute {
    pub fn new(name: &'static str, ty: Type, presence: Presence) -> Attribute {
        Attribute {
            name,
            ty,
            nested: None,
            presence,
            sensitive: false,
            write_only: false,
            deprecated: false,
            description: "",
        }
    }

    pub fn required(name: &'static str, ty: Type) -> Attribute {
        Attribute::new(name, ty, Presence::Required)
    }

    pub fn optional(name: &'static str, ty: Type) -> Attribute {
        Attribute::new(name, ty, Presence::Optional)
    }

    pub fn computed(name: &'static str, ty: Type) -> Attribute {
        Attribute::new(name, ty, Presence::Computed)
    }

    pub fn optional_computed(name: &'static str, ty: Type) -> Attribute {
        Attribute::new(name, ty, Presence::OptionalComputed)
    }

    pub fn nested(name: &'static str, nesting: Nesting, members: Vec<Attribute>, presence: Presence) -> Attribute {
        let object = Type::Object(members.iter().map(|member| (member.name.to_owned(), member.ty.clone())).collect());
        Attribute { nested: Some((nesting, members)), ..Attribute::new(name, nesting.of(object), presence) }
    }

    pub fn sensitive(self) -> Attribute {
        Attribute { sensitive: true, ..self }
    }

    pub fn write_only(self) -> Attribute {
        Attribute { write_only: true, ..self }
    }

    pub fn deprecated(self) -> Attribute {
        Attribute { deprecated: true, ..self }
    }

    pub fn describe(self, description: &'static str) -> Attribute {
        Attribute { description, ..self }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Nesting {
    Single,
    List,
    Set,
}

impl Nesting {
    pub fn of(self, object: Type) -> Type {
        match self {
            Nesting::Single => object,
            Nesting::List => Type::list(object),
            Nesting::Set => Type::set(object),
        }
    }
}

#[derive(Clone, Debug)]
pub struct NestedBlock {
    pub name: &'static str,
    pub nesting: Nesting,
    pub min_items: usize,
    /// Zero is no limit.
    pub max_items: usize,
    pub block: Block,
}

impl NestedBlock {
    pub fn single(name: &'static str, block: Block) -> NestedBlock {
        NestedBlock { nesting: Nesting::Single, ..NestedBlock::list(name, block) }
    }

    pub fn list(name: &'static str, block: Block) -> NestedBlock {
        NestedBlock { name, nesting: Nesting::List, min_items: 0, max_items: 0, block }
    }

    pub fn items(self, min_items: usize, max_items: usize) -> NestedBlock {
        NestedBlock { min_items, max_items, ..self }
    }

    pub fn value_type(&self) -> Type {
        self.nesting.of(self.block.value_type())
    }
}

/// What tells one remote object from all others. Every member is a string.
#[derive(Clone, Debug)]
pub struct IdentitySchema {
    pub version: i64,
    pub required: &'static [&'static str],
    /// Members that an import may leave out.
    pub optional: &'static [&'static str],
}

#[derive(Clone, Debug)]
pub struct Signature {
    pub summary: &'static str,
    pub description: &'static str,
    pub parameters: Vec<(&'static str, Type)>,
    pub returns: Type,
}

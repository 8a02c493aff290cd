//! Why a value could not be decoded or encoded. Names the place, never the value.

use crate::{Diagnostic, Path, Step, Type};

/// How deep values and types may nest. It bounds every recursion over what the CLI sends.
pub const MAX_DEPTH: usize = 256;

#[derive(Debug, PartialEq)]
pub(crate) struct Mismatch {
    problem: &'static str,
    /// Innermost first, since steps are added on the way out.
    steps: Vec<Step>,
}

impl Mismatch {
    pub fn new(problem: &'static str) -> Mismatch {
        Mismatch { problem, steps: Vec::new() }
    }

    pub fn expected(ty: &Type) -> Mismatch {
        Mismatch::new(match ty {
            Type::Bool => "expected a bool",
            Type::Number => "expected a number",
            Type::String => "expected a string",
            Type::List(_) => "expected a list",
            Type::Set(_) => "expected a set",
            Type::Map(_) => "expected a map",
            Type::Tuple(_) => "expected a tuple with one item for each of its types",
            Type::Object(_) => "expected an object",
            Type::Dynamic => "expected a value with its type",
        })
    }

    pub fn at_index(mut self, index: usize) -> Mismatch {
        self.steps.push(Step::Index(index));
        self
    }

    /// Places it in a member of `parent`, which is a map or an object.
    pub fn at_member(mut self, parent: &Type, name: &str) -> Mismatch {
        let step = if matches!(parent, Type::Map(_)) { Step::Key } else { Step::Attribute };
        self.steps.push(step(name.to_owned()));
        self
    }

    pub fn diagnostic(mut self, summary: &str) -> Diagnostic {
        self.steps.reverse();
        let path = Path(self.steps);
        let place = if path.0.is_empty() { "the top level".to_owned() } else { path.to_string() };
        Diagnostic::error(summary).detail(format!("At {place}: {}.", self.problem)).at(path)
    }
}

/// The depth of the children of a value at `depth`.
pub(crate) fn descend(depth: usize) -> Result<usize, Mismatch> {
    if depth > MAX_DEPTH { Err(Mismatch::new("nested more than 256 levels deep")) } else { Ok(depth + 1) }
}

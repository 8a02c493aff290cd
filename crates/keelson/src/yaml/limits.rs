//! What the reader refuses, so that no text can exhaust the stack or a gigabyte of memory.

use super::error::Error;

const MAX_TEXT_BYTES: usize = 32 << 20;

/// As for any object, so that a manifest still fits once it is inside a resource's state.
pub const MAX_DEPTH: usize = 200;

/// For all documents together, with aliases expanded. Handing them to the CLI takes about as much again.
const MAX_MEMORY: usize = 256 << 20;

/// Estimates of memory in bytes. Text counts for more than its length, as it is copied on its way to the CLI.
pub const NODE_COST: usize = 64;
pub const MAPPING_COST: usize = 640;
pub const TEXT_BYTE_COST: usize = 4;

pub fn check_text(text: &str) -> Result<(), Error> {
    match text.len() > MAX_TEXT_BYTES {
        true => Err(Error::new(1, format!("the text is larger than {} MiB; split it up", MAX_TEXT_BYTES >> 20))),
        false => Ok(()),
    }
}

pub fn check_depth(depth: usize, line: usize) -> Result<(), Error> {
    if depth > MAX_DEPTH { Err(too_deep(line)) } else { Ok(()) }
}

pub fn too_deep(line: usize) -> Error {
    Error::new(line, format!("values are nested more than {MAX_DEPTH} levels deep"))
}

#[derive(Default)]
pub struct Budget {
    pub spent: usize,
}

impl Budget {
    pub fn spend(&mut self, cost: usize, line: usize) -> Result<(), Error> {
        self.spent += cost;
        if self.spent <= MAX_MEMORY {
            return Ok(());
        }
        let limit = MAX_MEMORY >> 20;
        Err(Error::new(line, format!("the documents, with aliases expanded, need more than {limit} MiB of memory")))
    }

    /// The budget after reading this JSON, judged generously from its punctuation; `None` if it might not fit.
    pub fn after_json(&self, json: &str) -> Option<Budget> {
        let costs = json.bytes().map(|byte| match byte {
            b'{' => MAPPING_COST,
            b'[' | b',' | b':' => NODE_COST,
            _ => TEXT_BYTE_COST,
        });
        let spent = costs.fold(self.spent, usize::saturating_add);
        (spent <= MAX_MEMORY).then_some(Budget { spent })
    }
}

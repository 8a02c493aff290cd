//! What is wrong with a text, and on which line.

use std::fmt;

#[derive(Clone, Debug, PartialEq)]
pub struct Error {
    pub line: usize,
    pub problem: String,
}

impl Error {
    pub(super) fn new(line: usize, problem: impl Into<String>) -> Error {
        Error { line, problem: problem.into() }
    }
}

impl fmt::Display for Error {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "line {}: {}", self.line, self.problem)
    }
}

impl std::error::Error for Error {}

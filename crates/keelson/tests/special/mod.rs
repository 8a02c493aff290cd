//! The types that are not plain objects, through the real CLI.

mod credentials;
mod differential;
mod patch;
mod patchers;
mod restart;
mod restoring;
mod support;

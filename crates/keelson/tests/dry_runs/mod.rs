//! What a plan learns from the server's dry runs, in every family.

mod bundles;
mod clashes;
mod crds;
mod foresight;
mod mistakes;
mod patchers;
mod quiet;
mod refusals;
mod replacements;
mod support;

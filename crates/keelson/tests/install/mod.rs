//! The binary run by hand: `install`, `uninstall` and the help. The release archive's test is with `cargo xtask dist`.

mod caches;
mod files;
mod stacks;
mod support;

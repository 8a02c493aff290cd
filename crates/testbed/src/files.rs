//! Small helpers for the files and names that the testbed makes.

use std::fs;
use std::path::PathBuf;

/// Writes the file and the directories above it, and hands the path back.
pub(crate) fn write(path: PathBuf, contents: impl AsRef<[u8]>) -> PathBuf {
    let written = path.parent().map_or(Ok(()), fs::create_dir_all).and_then(|()| fs::write(&path, contents));
    written.unwrap_or_else(|error| panic!("cannot write {}: {error}", path.display()));
    path
}

/// A name that no other test uses, for an object outside any namespace.
pub fn unique_name(prefix: &str) -> String {
    let suffix: String = std::iter::repeat_with(fastrand::lowercase).take(8).collect();
    format!("{prefix}-{suffix}")
}

//! File operations whose errors name the file.

use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};
use std::{fs, path};

use super::output::Result;

pub const BYTE_ORDER_MARK: &str = "\u{feff}";

pub fn cannot<'a>(verb: &'a str, path: &'a Path) -> impl FnOnce(io::Error) -> String + 'a {
    move |error| format!("cannot {verb} {}: {error}.", path.display())
}

pub fn absolute(path: &Path) -> Result<PathBuf> {
    path::absolute(path).map_err(cannot("find", path))
}

/// `None` if there is no such file.
pub fn read_text(path: &Path) -> Result<Option<String>> {
    match fs::read_to_string(path) {
        Ok(text) => Ok(Some(text)),
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(None),
        Err(error) if error.kind() == ErrorKind::InvalidData => {
            Err(format!("{} is not UTF-8 text, which Terraform and OpenTofu need too.", path.display()))
        }
        Err(error) => Err(cannot("read", path)(error)),
    }
}

/// Positions in the result count from after any byte order mark.
pub fn parse_hcl(path: &Path, text: &str) -> Result<hcl_edit::structure::Body> {
    hcl_edit::parser::parse_body(text.strip_prefix(BYTE_ORDER_MARK).unwrap_or(text)).map_err(|error| {
        format!("cannot read {}, line {}: {}.", path.display(), error.location().line(), error.message())
    })
}

/// Replaces the file in one step, so that a running provider keeps its binary and a failure leaves the old contents.
/// It takes the permissions of `model`, if that exists.
pub fn replace(path: &Path, contents: &[u8], model: &Path) -> Result {
    // Stacks may share one lock file through links.
    let path = &fs::canonicalize(path).unwrap_or_else(|_| path.to_owned());
    let draft = path.with_added_extension(format!("{}.new", std::process::id()));
    let written = fs::write(&draft, contents)
        .and_then(|()| fs::metadata(model).map_or(Ok(()), |model| fs::set_permissions(&draft, model.permissions())))
        .and_then(|()| fs::rename(&draft, path));
    if written.is_err() {
        let _ = fs::remove_file(&draft);
    }
    written.map_err(cannot("write", path))
}

/// A file, or a link of any sort. It need not exist.
pub fn remove(path: &Path) -> Result {
    // Windows counts a link to a directory as a directory.
    match fs::remove_file(path).or_else(|error| if path.is_symlink() { fs::remove_dir(path) } else { Err(error) }) {
        Err(error) if error.kind() != ErrorKind::NotFound => Err(cannot("remove", path)(error)),
        _ => Ok(()),
    }
}

/// Likewise, or a directory with all that is in it.
pub fn remove_tree(path: &Path) -> Result {
    if path.is_dir() {
        fs::remove_dir_all(path).map_err(cannot("remove", path))?;
    }
    remove(path)
}

/// The paths in a directory, sorted; none if it cannot be listed.
pub fn list(directory: &Path) -> Vec<PathBuf> {
    let entries = fs::read_dir(Path::new(".").join(directory)).into_iter().flatten().flatten();
    let mut paths: Vec<_> = entries.map(|entry| directory.join(entry.file_name())).collect();
    paths.sort();
    paths
}

/// The directory or file that a variable names, unless it is empty.
pub fn from_variable(name: &str) -> Option<PathBuf> {
    std::env::var_os(name).filter(|value| !value.is_empty()).map(PathBuf::from)
}

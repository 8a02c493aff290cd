//! A version's directory in the mirror, which stands for the one that holds the binary.
//!
//! It is a symbolic link. Windows keeps those for administrators, so there it is a directory with a hard link in it, and
//! with a mark beside it, where the CLIs' checksum does not reach.

use std::fs;
use std::io;
use std::path::{Path, PathBuf};

use super::files::{self, cannot};
use super::output::Result;

/// The directory that has the binary under a provider's name.
pub fn package_name(provider: &str) -> String {
    if provider == "kubernetes" { "package".to_owned() } else { format!("package-{provider}") }
}

/// Relative, so that a stack can move. A link ends in `TYPE/VERSION/PLATFORM`.
fn target(link: &Path) -> PathBuf {
    let provider = link.iter().nth_back(2).and_then(|name| name.to_str()).unwrap_or_default();
    ["..", "..", "..", "..", "..", "keelson", &package_name(provider)].iter().collect()
}

fn mark(link: &Path) -> PathBuf {
    link.with_extension("keelson")
}

pub fn is_ours(link: &Path) -> bool {
    is_hard(link) || fs::read_link(link).is_ok_and(|found| found == target(link))
}

/// It keeps the binary that it was made for, so an upgrade must make it again.
pub fn is_hard(link: &Path) -> bool {
    mark(link).is_file()
}

pub fn make(link: &Path, binary: &Path) -> Result {
    #[cfg(unix)]
    if !is_hard(link) {
        return std::os::unix::fs::symlink(target(link), link).map_err(cannot("make the link", link));
    }
    make_hard(link, binary)
}

/// A link in `.terraform/providers`, in place of whatever `init` has put there. Says whether it was missing.
pub fn make_to(link: &Path, package: &Path) -> Result<bool> {
    let whole = fs::canonicalize(package).map_err(cannot("find", package))?;
    // From inside a stack it is relative, so that the stack can move.
    let relative: PathBuf = link.iter().skip(1).map(|_| Path::new("..")).chain([package]).collect();
    let arrives = fs::canonicalize(link.with_file_name("").join(&relative)).is_ok_and(|found| found == whole);
    let target = if arrives { relative } else { whole };
    if fs::read_link(link).is_ok_and(|found| found == target) {
        return Ok(false);
    }
    files::remove_tree(link)?;
    #[cfg(unix)]
    std::os::unix::fs::symlink(target, link).map_err(cannot("make the link", link))?;
    Ok(true)
}

fn make_hard(link: &Path, binary: &Path) -> Result {
    let steps = || -> io::Result<()> {
        fs::write(mark(link), "")?;
        fs::create_dir_all(link)
    };
    steps().map_err(cannot("make the link", link))?;
    files::list(link).iter().try_for_each(|earlier| files::remove(earlier))?;
    // The package may have Helm beside the binary.
    for file in files::list(&binary.with_file_name("")).iter().filter(|it| it.is_file() && **it != mark(link)) {
        let inner = link.join(file.file_name().unwrap_or_default());
        fs::hard_link(file, &inner).map_err(cannot("make the link", &inner))?;
    }
    Ok(())
}

pub fn remove(link: &Path) -> Result {
    if is_hard(link) && link.is_dir() {
        fs::remove_dir_all(link).map_err(cannot("remove", link))?;
    }
    files::remove(link).and_then(|()| files::remove(&mark(link)))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_hard_link_follows_an_upgrade_and_leaves_nothing_behind() {
        let directory = tempfile::tempdir().unwrap();
        let (binary, link) = (directory.path().join("program"), directory.path().join("windows_amd64"));
        fs::write(&binary, "old").unwrap();
        assert!(!is_ours(&link));
        make_hard(&link, &binary).unwrap();

        files::replace(&binary, b"new", &binary).unwrap();
        make(&link, &binary).unwrap();
        assert!(is_ours(&link));
        assert_eq!(files::list(&link), [link.join("program")]);
        assert_eq!(fs::read(link.join("program")).unwrap(), b"new");

        remove(&link).unwrap();
        assert_eq!(files::list(directory.path()), [binary]);
    }
}

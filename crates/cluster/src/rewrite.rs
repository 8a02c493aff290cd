//! Replaces tokens in a user's kubeconfig, and leaves every other byte as it is.

use std::fs::{self, File};
use std::io::{self, ErrorKind, Read, Seek, Write};
use std::path::{Path, PathBuf};
use std::thread::sleep;
use std::time::Duration;

use encoding_rs::{Encoding, UTF_16BE, UTF_16LE};
use serde_json::Value;
use tempfile::NamedTempFile;

const LOCK_POLL: Duration = Duration::from_millis(20);
/// kubectl holds the lock for one write. A lock that outlasts these polls was left by a process that died.
const LOCK_POLLS: usize = 150;
/// Anything shorter could also occur elsewhere in the file.
const SHORTEST_TOKEN: usize = 8;

/// Each pair is an old token and its replacement. Blocks while another program is writing the file.
pub(crate) fn replace_tokens(path: &Path, tokens: &[(String, String)]) -> io::Result<()> {
    let _lock = Lock::take(path);
    // A symbolic link stays one, and a file that is read-only is not replaced.
    let path = fs::canonicalize(path)?;
    let mut file = File::options().read(true).write(true).open(&path)?;
    let mut before = Vec::new();
    file.read_to_end(&mut before)?;
    let after = tokens.iter().fold(before.clone(), |bytes, (old, new)| with_token(bytes, old, new));
    if after == before {
        return Ok(());
    }
    match rename_over(&path, &file, &after) {
        // A file that is mounted into a container, or is in someone else's directory, can only be written in place.
        Err(error) if cannot_be_renamed(&error) => {
            file.rewind()?;
            file.write_all(&after)?;
            file.set_len(after.len() as u64)
        }
        result => result,
    }
}

fn cannot_be_renamed(error: &io::Error) -> bool {
    matches!(error.kind(), ErrorKind::PermissionDenied | ErrorKind::ResourceBusy | ErrorKind::ReadOnlyFilesystem)
}

/// A reader sees the old file or the new one, and a full disk or a crash leaves the old one.
fn rename_over(path: &Path, old: &File, contents: &[u8]) -> io::Result<()> {
    let mut new = NamedTempFile::new_in(path.parent().unwrap_or(path))?;
    let metadata = old.metadata()?;
    #[cfg(unix)]
    {
        use std::os::unix::fs::{MetadataExt, fchown};
        fchown(new.as_file(), Some(metadata.uid()), Some(metadata.gid()))?;
    }
    new.as_file().set_permissions(metadata.permissions())?;
    new.write_all(contents)?;
    new.as_file().sync_all()?;
    new.persist(path)?;
    Ok(())
}

/// The lock that kubectl takes: a file beside the kubeconfig, which only one process can create.
struct Lock(PathBuf);

impl Lock {
    /// `None` if it cannot be had. The write goes ahead then, because the old refresh token may be spent.
    fn take(kubeconfig: &Path) -> Option<Lock> {
        let path = kubeconfig.with_added_extension("lock");
        for _ in 0..LOCK_POLLS {
            match File::create_new(&path) {
                Ok(_) => return Some(Lock(path)),
                Err(error) if error.kind() == ErrorKind::AlreadyExists => sleep(LOCK_POLL),
                Err(_) => break,
            }
        }
        None
    }
}

impl Drop for Lock {
    fn drop(&mut self) {
        _ = fs::remove_file(&self.0);
    }
}

/// Encodes the tokens as the file is encoded, since decoding the file could lose bytes.
fn with_token(file: Vec<u8>, old: &str, new: &str) -> Vec<u8> {
    if old.len() < SHORTEST_TOKEN {
        return file;
    }
    let encode = |text: &str| match Encoding::for_bom(&file) {
        Some((encoding, _)) if encoding == UTF_16LE => text.encode_utf16().flat_map(u16::to_le_bytes).collect(),
        Some((encoding, _)) if encoding == UTF_16BE => text.encode_utf16().flat_map(u16::to_be_bytes).collect(),
        _ => text.as_bytes().to_vec(),
    };
    // Any token can stand between double quotes, in YAML and in JSON.
    let quoted = |token: &str| Value::from(token).to_string();
    let is_plain = new.chars().all(|it| it.is_ascii_alphanumeric() || "-_.".contains(it));
    let spellings = [
        (quoted(old), quoted(new)),
        (format!("'{}'", old.replace('\'', "''")), quoted(new)),
        (old.to_owned(), if is_plain { new.to_owned() } else { quoted(new) }),
    ];
    spellings.iter().find_map(|(old, new)| replaced(&file, &encode(old), &encode(new))).unwrap_or(file)
}

/// `None` if `old` does not occur.
fn replaced(bytes: &[u8], old: &[u8], new: &[u8]) -> Option<Vec<u8>> {
    let (mut result, mut rest) = (Vec::new(), bytes);
    while let Some(at) = rest.windows(old.len()).position(|window| window == old) {
        result.extend_from_slice(&rest[..at]);
        result.extend_from_slice(new);
        rest = &rest[at + old.len()..];
    }
    (rest.len() < bytes.len()).then(|| [result.as_slice(), rest].concat())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn renew(path: &Path) {
        replace_tokens(path, &[("old-token".into(), "new-token".into())]).unwrap();
    }

    #[test]
    fn only_the_token_changes() {
        let little = |text: &str| text.encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<_>>();
        let big = |text: &str| text.encode_utf16().flat_map(u16::to_be_bytes).collect::<Vec<_>>();
        for (before, new, after) in [
            (b"# caf\xe9\r\na: old-token\r\n".to_vec(), "new", b"# caf\xe9\r\na: new\r\n".to_vec()),
            ("\u{feff}a: 'old-token'".into(), "new", "\u{feff}a: \"new\"".into()),
            ("a: old-token\nb: old-token".into(), "x: #y", "a: \"x: #y\"\nb: \"x: #y\"".into()),
            ("a: another-token".into(), "new", "a: another-token".into()),
            (little("\u{feff}é: \"old-token\""), "new", little("\u{feff}é: \"new\"")),
            (big("\u{feff}é: old-token"), "new", big("\u{feff}é: new")),
        ] {
            assert_eq!(with_token(before, "old-token", new), after);
        }
    }

    #[cfg(unix)]
    #[test]
    fn the_file_is_replaced_whole_and_keeps_its_mode_and_its_link() {
        use std::os::unix::fs::{PermissionsExt, symlink};
        let directory = tempfile::tempdir().unwrap();
        let [real, link] = ["real", "config"].map(|name| directory.path().join(name));
        fs::write(&real, "a: old-token").unwrap();
        fs::set_permissions(&real, fs::Permissions::from_mode(0o640)).unwrap();
        symlink(&real, &link).unwrap();
        let reader = File::open(&link).unwrap();

        renew(&link);

        assert_eq!(io::read_to_string(reader).unwrap(), "a: old-token");
        assert_eq!(fs::read_to_string(&real).unwrap(), "a: new-token");
        assert_eq!(fs::metadata(&real).unwrap().permissions().mode() & 0o777, 0o640);
        assert!(link.is_symlink());
        assert_eq!(fs::read_dir(&directory).unwrap().count(), 2, "no lock or temporary file is left");
    }

    #[test]
    fn what_the_holder_of_the_lock_writes_is_kept() {
        let directory = tempfile::tempdir().unwrap();
        let path = directory.path().join("kube.yaml");
        fs::write(&path, "a: old-token").unwrap();
        let lock = Lock::take(&path).unwrap();
        assert!(directory.path().join("kube.yaml.lock").exists());

        std::thread::scope(|scope| {
            scope.spawn(|| renew(&path));
            // A chance for a writer that ignores the lock to go first.
            sleep(LOCK_POLL);
            fs::write(&path, "a: old-token\nb: theirs").unwrap();
            drop(lock);
        });

        assert_eq!(fs::read_to_string(&path).unwrap(), "a: new-token\nb: theirs");
    }

    #[test]
    fn a_lock_that_was_left_behind_costs_no_token() {
        let directory = tempfile::tempdir().unwrap();
        let [path, lock] = ["config", "config.lock"].map(|name| directory.path().join(name));
        fs::write(&path, "a: old-token").unwrap();
        fs::write(&lock, "").unwrap();

        renew(&path);

        assert_eq!(fs::read_to_string(&path).unwrap(), "a: new-token");
        assert!(lock.exists(), "it is not ours to remove");
    }
}

//! Sees to it that no process and no directory outlives this process, however it ends.
//!
//! Destructors do not run for statics, on Ctrl-C or on SIGKILL. So a shell reads a pipe from us and
//! cleans up when the pipe closes, which the kernel guarantees.

use std::io::Write;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::sync::{LazyLock, Mutex, PoisonError};

use tempfile::TempDir;

const SCRIPT: &str = r#"
trap '' HUP INT TERM
groups=' '
while read -r verb group; do
    case $verb in
        watch) groups="$groups$group " ;;
        forget) groups="${groups%% $group *} ${groups#* $group }" ;;
    esac
done
for group in $groups; do kill -s KILL -- "-$group"; done
# A dying process may still be writing.
for attempt in 1 2 3 4 5; do rm -rf -- "$@" && break; sleep 1; done
"#;

struct Janitor {
    shell: Mutex<Child>,
    on_disk: PathBuf,
    in_memory: PathBuf,
}

static JANITOR: LazyLock<Janitor> = LazyLock::new(|| {
    let root_in = |parent: &Path| tempfile::Builder::new().prefix("keelson-").tempdir_in(parent).map(TempDir::keep);
    let on_disk = root_in(&std::env::temp_dir()).expect("cannot create a temporary directory");
    let in_memory = Some(Path::new("/dev/shm"))
        .filter(|shm| has_room_for_etcd(shm))
        .and_then(|shm| root_in(shm).ok())
        .unwrap_or_else(|| on_disk.clone());
    let shell = Command::new("/bin/sh")
        .args(["-c", SCRIPT, "testbed-janitor"])
        .args([&on_disk, &in_memory])
        .stdin(Stdio::piped())
        .stdout(Stdio::null())
        .stderr(Stdio::null())
        // A signal to our process group must not reach it.
        .process_group(0)
        .spawn()
        .expect("cannot start /bin/sh");
    Janitor { shell: Mutex::new(shell), on_disk, in_memory }
});

/// Containers often have 64 MiB there, and etcd allocates twice that at start.
fn has_room_for_etcd(directory: &Path) -> bool {
    rustix::fs::statvfs(directory).is_ok_and(|space| space.f_bavail.saturating_mul(space.f_frsize) > 2 << 30)
}

/// A directory that is removed when dropped, or at the latest when this process ends.
pub fn temp_dir(purpose: &str) -> TempDir {
    temp_dir_in(&JANITOR.on_disk, purpose)
}

/// Like [`temp_dir`], but in memory where the system offers that.
pub(crate) fn fast_temp_dir(purpose: &str) -> TempDir {
    temp_dir_in(&JANITOR.in_memory, purpose)
}

fn temp_dir_in(root: &Path, purpose: &str) -> TempDir {
    let directory = tempfile::Builder::new().prefix(&format!("{purpose}-")).tempdir_in(root);
    directory.unwrap_or_else(|error| panic!("cannot create a directory in {}: {error}", root.display()))
}

pub(crate) fn watch_group(group: u32) {
    tell(&format!("watch {group}\n"));
}

pub(crate) fn forget_group(group: u32) {
    tell(&format!("forget {group}\n"));
}

fn tell(line: &str) {
    let mut shell = JANITOR.shell.lock().unwrap_or_else(PoisonError::into_inner);
    let pipe = shell.stdin.as_mut().expect("the janitor's input is a pipe");
    if let Err(error) = pipe.write_all(line.as_bytes()) {
        eprintln!("the testbed's janitor is gone, so processes may be left behind: {error}");
    }
}

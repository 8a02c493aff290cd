//! Runs this test binary again as a child, ends it badly, and looks for what remains.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;
use std::{env, fs, thread};

use testbed::{Cluster, Running, eventually};

const IS_CHILD: &str = "TESTBED_LEFTOVERS_CHILD";

/// SIGKILL runs no code of ours, so what holds here holds for an exit, a panic and Ctrl-C.
#[test]
fn nothing_outlives_a_killed_process() {
    if env::var_os(IS_CHILD).is_some() {
        println!("ready at {}", Cluster::shared().url());
        loop {
            thread::park();
        }
    }
    let temporary = testbed::temp_dir("leftovers");
    let mut command = Command::new(env::current_exe().unwrap());
    command.args(["--exact", "leftovers::nothing_outlives_a_killed_process", "--nocapture"]);
    let mut child =
        Running::start(command.env(IS_CHILD, "1").env("TMPDIR", temporary.path()), Duration::from_secs(600));
    child.wait_until_it_says("ready at");
    let processes = children_of(child.id());
    let data = working_directory_of_etcd(&processes);
    assert_eq!(processes.len(), 4, "etcd, the API server, the controller manager and the janitor");

    drop(child);

    eventually("its processes end", || !processes.iter().any(|process| is_alive(process)));
    assert!(!data.exists());
    assert_eq!(fs::read_dir(&temporary).unwrap().count(), 0);
}

fn children_of(parent: u32) -> Vec<PathBuf> {
    let processes = fs::read_dir("/proc").unwrap().map(|entry| entry.unwrap().path());
    processes.filter(|process| status(process).contains(&format!("\nPPid:\t{parent}\n"))).collect()
}

fn working_directory_of_etcd(processes: &[PathBuf]) -> PathBuf {
    let etcd = processes.iter().find(|process| status(process).starts_with("Name:\tetcd\n")).unwrap();
    fs::read_link(etcd.join("cwd")).unwrap()
}

/// A zombie has ended, though a container's first process may never reap it.
fn is_alive(process: &Path) -> bool {
    let status = status(process);
    !status.is_empty() && !status.contains("\nState:\tZ")
}

fn status(process: &Path) -> String {
    fs::read_to_string(process.join("status")).unwrap_or_default()
}

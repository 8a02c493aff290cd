//! Waiting for a condition, with a deadline.

use std::thread;
use std::time::{Duration, Instant};

/// Only a failing test waits this long, so it can be generous to a loaded machine.
pub(crate) const TIMEOUT: Duration = Duration::from_secs(120);

/// Returns once `condition` holds. If it never does, panics with `what`.
#[track_caller]
pub fn eventually(what: &str, mut condition: impl FnMut() -> bool) {
    let held = poll(TIMEOUT, Duration::from_millis(40), || condition().then_some(()));
    assert!(held.is_some(), "gave up after {TIMEOUT:?} of waiting for: {what}");
}

pub(crate) fn poll<T>(timeout: Duration, interval: Duration, mut attempt: impl FnMut() -> Option<T>) -> Option<T> {
    let started = Instant::now();
    loop {
        let result = attempt();
        if result.is_some() || started.elapsed() > timeout {
            return result;
        }
        thread::sleep(interval);
    }
}

//! macOS lets a process open 256 files until it asks for more, and each request or watch in flight takes one.

use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};

/// `OPEN_MAX` on macOS, which may refuse more even where the hard limit is infinite.
const WANTED: u64 = 10_240;

pub(super) fn raise_limit() {
    let limit = getrlimit(Resource::Nofile);
    let wanted = limit.maximum.map_or(WANTED, |maximum| maximum.min(WANTED));
    if limit.current.is_some_and(|current| current < wanted)
        && let Err(error) = setrlimit(Resource::Nofile, Rlimit { current: Some(wanted), ..limit })
    {
        log::debug!("cannot raise the limit on open files: {error}");
    }
}

#[cfg(test)]
mod tests {
    use std::fs::File;

    use super::*;

    #[test]
    fn more_files_can_be_open_than_macos_allows_at_first() {
        setrlimit(Resource::Nofile, Rlimit { current: Some(256), ..getrlimit(Resource::Nofile) }).unwrap();
        raise_limit();
        let _open: Vec<_> = (0..300).map(|_| File::open("/dev/null").unwrap()).collect();
    }
}

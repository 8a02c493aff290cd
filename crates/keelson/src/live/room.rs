//! Bounds what one call has under way.

use tokio::sync::Semaphore;

/// A watch holds a connection for long, and distance does not slow it.
pub(super) const MOST_WATCHES: usize = 16;

/// In bytes of JSON. Each takes some twenty of memory while it is worked on.
pub(super) const MOST_BULK: usize = 1 << 20;

/// What one call may have under way.
pub(super) struct Room {
    pub bulk: Semaphore,
    pub watches: Semaphore,
}

impl Default for Room {
    fn default() -> Room {
        Room { bulk: Semaphore::new(MOST_BULK), watches: Semaphore::new(MOST_WATCHES) }
    }
}

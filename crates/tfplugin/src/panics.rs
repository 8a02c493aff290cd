//! Turns a panic into a diagnostic. A formatted panic message may hold a secret, so it is shown nowhere.

use std::cell::Cell;
use std::panic::{self, AssertUnwindSafe};

use futures_util::FutureExt;

use crate::{Diagnostic, Result};

thread_local! {
    /// Where this thread last panicked. Only the hook is told, and `catch` resumes on the same thread.
    static LOCATION: Cell<Option<String>> = const { Cell::new(None) };
}

/// Replaces the default hook, which prints the message.
pub(crate) fn install_hook() {
    panic::set_hook(Box::new(|info| {
        let location = info.location().map(ToString::to_string);
        log::error!("internal error at {}", location.as_deref().unwrap_or("an unknown place"));
        LOCATION.set(location);
    }));
}

pub(crate) async fn catch<T>(work: impl Future<Output = Result<T>>) -> Result<T> {
    AssertUnwindSafe(work).catch_unwind().await.unwrap_or_else(|payload| {
        let place = LOCATION.take().map(|location| format!(" at {location}")).unwrap_or_default();
        let literal = payload.downcast_ref::<&str>().map(|message| format!(": {message}")).unwrap_or_default();
        Err(Diagnostic::error("The provider hit an internal error").detail(format!(
            "It panicked{place}{literal}.\n\nThis is a bug in the provider. Please report it, with this message."
        )))
    })
}

//! Whether a field that the kind lacks fails a write, or is dropped by the server with a warning.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use tfplugin::Call;

#[derive(Default)]
pub struct FieldValidation {
    is_lenient: AtomicBool,
}

impl FieldValidation {
    pub fn of(call: &Call) -> Arc<FieldValidation> {
        call.extension(Arc::default)
    }

    /// For objects that users have not written and cannot correct, such as a chart's.
    pub fn make_lenient(&self) {
        self.is_lenient.store(true, Ordering::Relaxed);
    }

    pub fn is_lenient(&self) -> bool {
        self.is_lenient.load(Ordering::Relaxed)
    }
}

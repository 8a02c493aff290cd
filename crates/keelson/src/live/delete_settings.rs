//! How a call deletes, where its resource has arguments for that.

use std::sync::{Arc, Mutex, PoisonError};

use cluster::Propagation;
use tfplugin::Call;

#[derive(Clone, Copy, Default)]
pub struct DeleteSettings {
    /// The delete is done once the server has taken the request, whatever finalizers remain.
    pub skips_wait: bool,
    pub propagation: Option<Propagation>,
}

impl DeleteSettings {
    fn slot(call: &Call) -> Arc<Mutex<DeleteSettings>> {
        call.extension(Arc::default)
    }

    pub(super) fn of(call: &Call) -> DeleteSettings {
        *DeleteSettings::slot(call).lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// They hold for the deletes that `work` makes.
    pub async fn during<T>(self, call: &Call, work: impl Future<Output = T>) -> T {
        let set = |settings| *DeleteSettings::slot(call).lock().unwrap_or_else(PoisonError::into_inner) = settings;
        set(self);
        let done = work.await;
        set(DeleteSettings::default());
        done
    }
}

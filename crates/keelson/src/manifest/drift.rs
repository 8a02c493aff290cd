//! What has changed in the configured fields since our last write.

use super::view::{Additions, Projection, View};
use super::{PrivateState, content, other_managers, write_only};
use crate::Json;
use crate::catalog::lifecycle;
use crate::object::{put, secret};
use crate::ownership::overrides::Overrides;

impl View<'_> {
    /// `manifest` with the drift in `live` written into it, or `None` if there is none.
    pub fn drift(&self, manifest: &Json, live: &Json) -> Option<Json> {
        let requested = content::of(manifest);
        let shown = self.shown(&requested, live);
        (shown != requested).then(|| content::with_drift(manifest, shown))
    }

    /// The content `requested` as `live` has it, without what the server changed in our write. It holds a Secret's
    /// values.
    pub fn shown(&self, requested: &Json, live: &Json) -> Json {
        self.since_write(requested, |additions| {
            self.configured(requested, live, !self.private_state.written, additions)
        })
    }

    /// A projection, without what the server changed in our write of `stored`. Additions count only once someone else has
    /// written such a value, so that the defaults of a newer server are not taken for an edit.
    pub fn since_write(&self, stored: &Json, project: impl Fn(Additions) -> Json) -> Json {
        let PrivateState { written, changes, whole_changes, .. } = self.private_state;
        let (mut shown, mut changes) = (project(Additions::None), changes);
        if *written && project(Additions::Edited) != shown {
            (shown, changes) = (project(Additions::All), whole_changes.as_ref().unwrap_or(changes));
        }
        changes.undo(&mut shown, stored);
        shown
    }

    /// What the server changed, given its reply to a write of the content `requested`.
    pub fn changes(&self, requested: &Json, reply: &Json, additions: Additions) -> Overrides {
        Overrides::between(requested, &self.configured(requested, reply, false, additions), secret::members(requested))
    }

    fn configured(&self, requested: &Json, live: &Json, by_meaning: bool, additions: Additions) -> Json {
        // A PVC that has grown satisfies its request.
        if let Some((desired, grown)) = lifecycle::pvc_request(requested).zip(lifecycle::pvc_request(live))
            && lifecycle::is_smaller(desired, grown)
        {
            let mut live = live.clone();
            put(&mut live, &lifecycle::PVC_REQUEST, desired.clone());
            return self.configured(requested, &live, by_meaning, additions);
        }
        let live = &*other_managers::undone(&other_managers::find(*self, requested, requested, live), live);
        let places = &self.private_state.write_only;
        let projection = Projection { view: *self, by_meaning, lists_are_shared: false, additions };
        if places.is_null() {
            return projection.of(requested, live);
        }
        let mut live = write_only::without(places, live);
        write_only::merge(&mut live, &write_only::values_at(places, requested));
        projection.of(requested, &live)
    }
}

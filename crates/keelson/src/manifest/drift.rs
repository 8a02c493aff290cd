//! What has changed in the configured fields since our last write.

use super::view::{Additions, Projection, View};
use super::{Memory, ceded, content, write_only};
use crate::Json;
use crate::catalog::lifecycle;
use crate::object::{put, secret};
use crate::ownership::overrides::Overrides;

impl View<'_> {
    /// `manifest` with the drift in `live` written into it, or `None` if there is none.
    pub fn drift(&self, manifest: &Json, live: &Json) -> Option<Json> {
        let asked = content::of(manifest);
        let shown = self.shown(&asked, live);
        (shown != asked).then(|| content::with_drift(manifest, shown))
    }

    /// The content `asked` as `live` has it, without what the server changed in our write. It holds a Secret's values.
    pub fn shown(&self, asked: &Json, live: &Json) -> Json {
        self.since_write(asked, |additions| self.configured(asked, live, !self.memory.written, additions))
    }

    /// A projection, without what the server changed in our write of `stored`. Additions count only once someone else has
    /// written such a value, so that the defaults of a newer server are not taken for an edit.
    pub fn since_write(&self, stored: &Json, project: impl Fn(Additions) -> Json) -> Json {
        let Memory { written, changes, whole_changes, .. } = self.memory;
        let (mut shown, mut changes) = (project(Additions::None), changes);
        if *written && project(Additions::Edited) != shown {
            (shown, changes) = (project(Additions::All), whole_changes.as_ref().unwrap_or(changes));
        }
        changes.undo(&mut shown, stored);
        shown
    }

    /// What the server changed, given its reply to a write of the content `asked`.
    pub fn changes(&self, asked: &Json, reply: &Json, additions: Additions) -> Overrides {
        Overrides::between(asked, &self.configured(asked, reply, false, additions), secret::members(asked))
    }

    fn configured(&self, asked: &Json, live: &Json, by_meaning: bool, additions: Additions) -> Json {
        // A claim that has grown satisfies its request.
        if let Some((wish, grown)) = lifecycle::claim_request(asked).zip(lifecycle::claim_request(live))
            && lifecycle::is_smaller(wish, grown)
        {
            let mut live = live.clone();
            put(&mut live, &lifecycle::CLAIM_REQUEST, wish.clone());
            return self.configured(asked, &live, by_meaning, additions);
        }
        let live = &*ceded::undone(&ceded::find(*self, asked, asked, live), live);
        let places = &self.memory.write_only;
        let projection = Projection { view: *self, by_meaning, lists_are_shared: false, additions };
        if places.is_null() {
            return projection.of(asked, live);
        }
        let mut live = write_only::without(places, live);
        write_only::merge(&mut live, &write_only::values_at(places, asked));
        projection.of(asked, &live)
    }
}

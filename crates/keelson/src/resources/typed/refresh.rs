//! Brings a typed resource up to date with its object.

use cluster::ObjectRef;
use tfplugin::{Diagnostic, Instance, Result, Severity};

use super::apply::Apply;
use super::{failure, unready};
use crate::catalog::{Table, lookup};
use crate::live::{Found, Refresh, Session};
use crate::object::key::Key;
use crate::ownership::{Owners, TYPED_MANAGER};
use crate::private::Private;
use crate::schema::configured::Record;
use crate::schema::private::TypedPrivate;
use crate::schema::write::inherited_write_only;
use crate::stamp::Shown;
use crate::{Json, object};

pub async fn read(session: &Session<'_>, table: &Table, stored: Instance) -> Result<Option<Instance>> {
    let (object, mut current) = (table.kind.object(&stored.value), stored);
    let stamp = session.unstamp(table, &mut current);
    if let Some(fresh) = session.refresh_by_listing(table, &current, &object, stamp.as_ref()).await {
        return Ok(Some(fresh));
    }
    let private = TypedPrivate::open(&current.private, table.fields(), &current.value)?;
    match (Apply { table, session }).find(&current.value, &private).await {
        Ok(Some(live)) => {
            let found = Found { object, live };
            Ok(Some(session.stamped(table, table.by_object(session, current, &found)?, &found, stamp)))
        }
        Ok(None) => {
            session.context.ledger.loses(&Key::of_object(&object));
            Ok(None)
        }
        Err(failure) => {
            // The object lives on under a newer API, and the rest of the plan need not wait for the move to it.
            let lives_on = table.kind.successor.is_some() && failure::is_not_served(session, table, &failure).await;
            let error = failure::explain(session, table, "read", &object, failure).await;
            let severity = if lives_on { Severity::Warning } else { Severity::Error };
            session.call.report(Diagnostic { severity, ..error });
            Ok(Some(current))
        }
    }
}

impl Refresh for Table {
    type Private = TypedPrivate;
    const SHOWN: Shown = Shown::All;

    fn by_object(&self, session: &Session<'_>, current: Instance, found: &Found) -> Result<Instance> {
        let (state, live) = (&current.value, &found.live);
        let mut private = TypedPrivate::open(&current.private, self.fields(), state)?;
        // The cluster makes such an object again whenever it goes, and the resource stands for whichever is there.
        let own = if self.kind.made_by_cluster { object::uid(live) } else { lookup(state, "metadata.uid").as_text() };
        session.observe(found, &mut private.provenance, own, TYPED_MANAGER);
        private.provenance.refreshed = true;
        if private.takeover {
            private.write_only = inherited_write_only(self, state, live);
        }
        unready::review(self, state, &mut private, live);
        let value = self.refresh(state, &private, live, &session.context.ignored());
        let owners = Owners::of(live);
        if private.configured.record == Record::Inferred {
            private.configured.doubt_assigned(self.fields(), &value, &owners, "");
        } else if value != *state && owners.by_hand() {
            private.configured.doubt_changes(self.fields(), state, &value);
        }
        Ok(Instance { value, private: private.encode() })
    }

    fn by_metadata(&self, session: &Session<'_>, current: Instance, object: &ObjectRef, _: Json) -> Option<Instance> {
        let mut private = TypedPrivate::decode(&current.private).ok()??;
        session.observe_unchanged(object, &private.provenance);
        private.provenance.refreshed = true;
        Some(Instance { value: current.value, private: private.encode() })
    }
}

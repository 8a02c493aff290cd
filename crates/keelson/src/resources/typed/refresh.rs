//! Brings a typed resource up to date with its object.

use tfplugin::{Diagnostic, Instance, Result, Severity, Value};

use super::apply::Apply;
use super::{failure, unready};
use crate::catalog::{Table, lookup};
use crate::live::{Found, Session};
use crate::object;
use crate::object::key::Key;
use crate::ownership::{Owners, TYPED_MANAGER};
use crate::private::Private;
use crate::schema::configured::Record;
use crate::schema::private::TypedPrivate;
use crate::schema::write::inherited_write_only;

pub async fn read(session: &Session<'_>, table: &Table, current: Instance) -> Result<Option<Instance>> {
    let object = table.kind.object(&current.value);
    let private = TypedPrivate::open(&current.private, table.fields(), &current.value)?;
    match (Apply { table, session }).find(&current.value, &private).await {
        Ok(Some(live)) => Ok(Some(refreshed(session, table, &current.value, private, &Found { object, live }))),
        Ok(None) => {
            session.context.note_gone(&Key::of_object(&object));
            Ok(None)
        }
        Err(failure) => {
            // The object lives on under a newer API, and the rest of the plan need not wait for the move to it.
            let lives_on = table.kind.successor.is_some() && failure::is_not_served(session, table, &failure).await;
            let error = failure::explain(session, table, "read", &object, failure).await;
            let severity = if lives_on { Severity::Warning } else { Severity::Error };
            session.call.report(Diagnostic { severity, ..error.into() });
            Ok(Some(current))
        }
    }
}

fn refreshed(
    session: &Session<'_>,
    table: &Table,
    state: &Value,
    mut private: TypedPrivate,
    found: &Found,
) -> Instance {
    let live = &found.live;
    // The cluster makes such an object again whenever it goes, and the resource stands for whichever is there.
    let own = if table.kind.made_by_cluster { object::uid(live) } else { lookup(state, "metadata.uid").as_text() };
    session.observe(found, &mut private.ownership_record, own, TYPED_MANAGER);
    private.ownership_record.refreshed = true;
    if private.takeover {
        private.write_only = inherited_write_only(table, state, live);
    }
    unready::review(table, state, &mut private, live);
    let value = table.refresh(state, &private, live, &session.context.ignored());
    private.has_additions = table.without_additions(live, &value) != *live;
    private.configured.follow_drift(table.fields(), state, &value);
    let owners = Owners::of(live);
    if private.configured.record == Record::Inferred {
        private.configured.doubt_assigned(table.fields(), &value, &owners, "");
    } else if value != *state && owners.by_hand() {
        private.configured.doubt_changes(table.fields(), state, &value);
    }
    Instance { value, private: private.encode() }
}

//! An uninstall: hooks, the objects, Helm's records, hooks.

use tfplugin::{Call, Change, Diagnostic, Result, Value};

use super::history::{History, format};
use super::hooks::{Hooks, Runner};
use super::ownership::{self, Owner};
use super::record::Record;
use super::schema::{is_set, text_of};
use super::view::View;
use crate::live::{DeleteSettings, Session};
use crate::resources::bundle::crds::release_name;
use crate::resources::bundle::inventory::{self, BundlePrivate};
use crate::resources::bundle::{Engine, PATCHED, TIMEOUT, is_helm_release};
use crate::timeouts::Deadline;

fn has_delete_hooks(hooks: &Hooks) -> bool {
    ["pre-delete", "post-delete"].iter().any(|event| !hooks.of(event).is_empty())
}

pub async fn destroy(engine: &Engine, call: &Call, mut change: Change) -> Result<()> {
    let (view, chart, record) = (View(engine), change.prior.clone(), Record::of(&change.prior));
    change.prior = view.for_engine(change.prior, Some(&Value::Null))?;
    let session = &Session::open(&engine.context, call)?;
    let history = History::read(session, &chart, record.helm_revision.is_some()).await?;
    history.as_ref().and_then(History::pending).map_or(Ok(()), Err)?;
    // Its data passes to the successor, and a delete hook might wipe it.
    let private = BundlePrivate::open(&change.planned.private)?;
    if private.replacement.as_ref().is_some_and(|it| it.release.is_none() || it.release == release_name(&chart)) {
        return engine.delete(call, change).await;
    }
    let documents = engine.sources.documents(&chart)?;
    let inventory = inventory::load(&change.prior, &private, &documents)?;
    let has_successor = history.as_ref().is_some_and(|history| history.has_passed_on(&chart));
    let owner = if has_successor {
        Owner::SomeoneElse
    } else if view.is_uninstalled(&chart)? {
        Owner::Nobody
    } else {
        ownership::of_release(session, text_of(&chart, "id"), &inventory, &documents).await?
    };
    // Hooks need the release's accounts and settings, and may do anything to its data.
    let mut hooks = view.hooks(&chart)?;
    if owner != Owner::ThisResource {
        if has_delete_hooks(&hooks) {
            call.report(ownership::delete_hooks_skipped(&chart, owner));
        }
        hooks = Hooks::default();
    } else if record.is_write_only() && has_delete_hooks(&hooks) {
        hooks = hooks_on_record(engine, history.as_ref(), &chart).await?;
    }
    let deadline = Deadline::start(chart.get("timeouts").at(0), "delete", TIMEOUT);
    let runner = Runner { session, deadline, adopt: is_set(&chart, "adopt"), own: &[] };
    runner.run(&hooks, "pre-delete").await?;
    let skips_wait = is_helm_release(&chart) && !is_set(&chart, "wait");
    DeleteSettings { skips_wait, propagation: None }.during(call, engine.delete(call, change)).await?;
    engine.give_up(call, &chart, &view.leaving_definitions(&chart, &Value::Null)?).await?;
    if let Some(history) = history.filter(|_| !has_successor)
        && let Err(failure) = delete_records(history, &chart, owner, deadline.for_step()).await
    {
        call.report(
            Diagnostic::warning(format!("Helm's record of {} stays", text_of(&chart, "name"))).detail(failure.detail),
        );
    }
    runner.run(&hooks, "post-delete").await
}

/// State has only digests of their text.
async fn hooks_on_record(engine: &Engine, history: Option<&History<'_>>, chart: &Value) -> Result<Hooks> {
    let release = match history {
        Some(history) => history.release(history.entry(chart.get("revision").as_int())).await?,
        None => None,
    };
    let release =
        release.filter(|release| Record::of(chart).is_of_release(release) == Some(true)).ok_or_else(|| {
            Diagnostic::error("The chart's delete hooks cannot run").detail(
            "With write-only values, only Helm's record has their text, and it cannot be read. Nothing was deleted. To \
             destroy the release without them, first apply disable_webhooks = true.",
        )
        })?;
    let mut on_record = chart.clone();
    on_record.set("yaml", format!("{PATCHED}{}", format::yaml_of(&release)));
    View(engine).hooks(&on_record)
}

/// With the release gone, they would only keep Helm from using its name again.
async fn delete_records(mut history: History<'_>, chart: &Value, owner: Owner, deadline: Deadline) -> Result<()> {
    let Some(last) = history.release(history.entries.last()).await? else { return Ok(()) };
    if !Record::of(chart).is_of_release(&last).unwrap_or(owner == Owner::ThisResource) {
        return Err(Diagnostic::error("").detail("Nothing shows that it is of this resource's release."));
    }
    history.clear(deadline).await
}

//! Makes a StatefulSet again around its running pods, for the fields in [`crate::catalog::remake`].
//!
//! The steps are: rehearse all of them, grow the claims, write the journal, delete the set alone, create it, give its
//! fields back to their managers, discard the journal. Each can be repeated, so the next apply finishes whatever failed.

mod journal;

use cluster::Rejection;
use cluster::{ApiResource, Collection, DeleteOptions, Error, ListOptions, ObjectRef, Propagation};
use serde_json::json;
use tfplugin::{Call, Diagnostic, Result};
use tokio::time::{Instant, sleep};

use super::error::failed;
use super::find::POLL_INTERVAL;
use crate::live::ObjectError;

use super::{Context, Edit, Failure, Session, Wait};
use crate::Json;
use crate::catalog::lifecycle::{CLAIM_REQUEST, keep_growth};
use crate::catalog::readiness::Verdict;
use crate::catalog::remake::{self, Growth};
use crate::object::key::Key;
use crate::object::{items, put, uid};
use crate::ownership::TYPED_MANAGER;
use crate::provenance::{KEEP, Provenance, is_marked_keep};
use crate::timeouts::Deadline;

const NOTHING_CHANGED: &str = "Nothing was changed.";
const RESUMABLE: &str = "The set's pods and claims are unharmed, and the next apply goes on from here.";

pub struct Remake<'a> {
    pub session: &'a Session<'a>,
    pub object: &'a ObjectRef,
    pub manager: &'a str,
    pub deadline: Deadline,
}

impl Remake<'_> {
    /// Goes before an update, which then has only ordinary fields left to change. `target` gives the object as the
    /// update wants it, if the plan has foreseen that this takes a new one. Gives the object, if it has read it.
    pub async fn if_needed(
        &self,
        mut target: impl FnMut(&Json) -> Result<Option<Json>, Failure> + Send,
    ) -> Result<Option<Json>, Failure> {
        let Remake { session, object, .. } = *self;
        if !journal::is_a_set(object) {
            return Ok(None);
        }
        let attempt = |live: Json| {
            let target = target(&live).map(|target| target.filter(|target| remake::is_needed(&live, target)));
            async move {
                match target? {
                    Some(target) => self.run(&live, &target).await,
                    None if remake::is_interrupted(&live) => self.run(&live, &live).await,
                    None if remake::predecessors(&live).next().is_some() && !session.dry_run => self.tidy(live).await,
                    None => Ok(live),
                }
            }
        };
        let known = session.try_get_own(object).await?.ok_or(Failure::Absent)?;
        session.edit_in_steps(object, Some(known), attempt).await.map(Some)
    }

    async fn run(&self, live: &Json, target: &Json) -> Result<Json, Failure> {
        let Remake { session, object, .. } = *self;
        let is_deleted = remake::is_interrupted(live);
        if !is_deleted {
            check(&Key::of_object(object), live, is_marked_keep(live))?;
        }
        let growths = Growth::of(&object.name, live, target);
        let claims = claims(session, object.namespace.as_deref(), &growths).await;
        let claims = claims.map_err(|error| stopped("list the claims of", object, &error, NOTHING_CHANGED))?;

        let rehearsal = Remake { session: &Session { dry_run: true, ..session.clone() }, ..*self };
        rehearsal.make_way(live, &claims).await?;
        match rehearsal.create(&remake::successor(target)).await {
            // The set itself has the name, and counts against the quota.
            Err(error)
                if !matches!(error.rejection(), Rejection::NameTaken | Rejection::Exhausted | Rejection::Undecided) =>
            {
                return Err(stopped("make again", object, &error, NOTHING_CHANGED));
            }
            _ if session.dry_run => {
                let message = Diagnostic::error("The rest of the update needs the new set");
                return Err(ObjectError::rejected(Rejection::Undecided, message).into());
            }
            _ => {}
        }

        self.make_way(live, &claims).await?;
        let is_gone = |now: Option<&Json>| {
            Verdict::ready_if(now.is_none_or(|now| uid(now) != uid(live)), "its pods are being released")
        };
        Wait { session, object, deadline: self.deadline }.until(&mut None, "was not made again", is_gone).await?;
        let successor = remake::successor(&remake::with_changes(live, target));
        loop {
            match self.create(&successor).await {
                Ok(created) => return self.tidy(created).await,
                // A quota learns of the delete a moment later.
                Err(error) if error.rejection() == Rejection::Exhausted && Instant::now() < self.deadline.at => {
                    session.unless_stopped(sleep(POLL_INTERVAL)).await?;
                }
                Err(error) => return Err(stopped("make again", object, &error, RESUMABLE)),
            }
        }
    }

    /// The steps up to the delete.
    async fn make_way(&self, live: &Json, claims: &[(ObjectRef, Json)]) -> Result<(), Failure> {
        let Remake { session, object, manager, .. } = *self;
        let outcome = if session.dry_run { NOTHING_CHANGED } else { RESUMABLE };
        let judge = |verb, subject: &ObjectRef, result: Result<(), Failure>| match result {
            Err(Failure::Request(error)) if session.dry_run && error.rejection() == Rejection::Undecided => Ok(()),
            Err(Failure::Request(error)) if !error.is_conflict() => Err(stopped(verb, subject, &error, outcome)),
            result => result,
        };
        for (claim, size) in claims {
            let grow = |live: &Json| {
                let mut wish = json!({});
                put(&mut wish, &CLAIM_REQUEST, size.clone());
                keep_growth(&mut wish, live);
                Ok(Edit::Patch(wish))
            };
            match session.edit(claim, None, manager, grow).await {
                Err(Failure::Absent) => {}
                grown => judge("grow", claim, grown.map(drop))?,
            }
        }
        if remake::is_interrupted(live) {
            return Ok(());
        }
        judge("note in a ConfigMap", object, session.write_journal(object, live).await)?;
        // The journal must be the very version that goes.
        let options = DeleteOptions {
            propagation: Some(Propagation::Orphan),
            uid: uid(live).map(str::to_owned),
            resource_version: live["metadata"]["resourceVersion"].as_str().map(str::to_owned),
            dry_run: session.dry_run,
        };
        let deleted = session.about(&[live]).client.delete(object, &options).await;
        judge("make again", object, deleted.map(drop).map_err(Failure::from))
    }

    async fn create(&self, body: &Json) -> Result<Json, Error> {
        let Remake { session, object, manager, .. } = *self;
        session.about(&[body]).client.create(&object.collection(), body, &session.write_options(manager)).await
    }

    /// The steps after the create, which has made us the manager of every field.
    async fn tidy(&self, live: Json) -> Result<Json, Failure> {
        let Remake { session, object, manager, .. } = *self;
        let Some(noted) = session.read_journal(object).await? else { return Ok(live) };
        let managers = &noted["metadata"]["managedFields"];
        let restore = |now: &Json| {
            Ok(match remake::predecessors(now).next() == uid(&noted) && !items(managers).is_empty() {
                true => Edit::Patch(json!({"metadata": {"managedFields": managers}})),
                false => Edit::Nothing,
            })
        };
        let live = session.edit(object, Some(live), manager, restore).await?;
        let discarded = session.discard_journal(object).await;
        discarded.map_err(|error| stopped("delete the ConfigMap that noted", object, &error, RESUMABLE))?;
        Ok(live)
    }
}

impl Session<'_> {
    /// Before a delete, which takes a set's pods along only if they are its own again. Gives the object to delete.
    pub(super) async fn finish_remake(
        &self,
        object: &ObjectRef,
        live: &Json,
        deadline: Deadline,
    ) -> Result<Json, ObjectError> {
        let remake = Remake { session: self, object, manager: TYPED_MANAGER, deadline };
        let explain = |failure: Failure| failure.explain("delete", object);
        if !journal::is_a_set(object) || self.dry_run {
            return Ok(live.clone());
        } else if !remake::is_interrupted(live) {
            return remake.tidy(live.clone()).await.map_err(explain);
        }
        let mut seen = Some(remake.run(live, live).await.map_err(explain)?);
        let is_seen = |now: Option<&Json>| {
            Verdict::ready_if(
                now.is_none_or(|now| now["status"]["observedGeneration"].is_u64()),
                "it has not adopted its pods",
            )
        };
        Wait { session: self, object, deadline }.until(&mut seen, "was not deleted", is_seen).await?;
        Ok(seen.unwrap_or_default())
    }
}

impl Context {
    /// For a plan that updates an object from `before` to `after`. Says whether it will have another uid, and warns if so.
    pub async fn plan_remake(
        &self,
        call: &Call,
        key: &Key,
        [before, after]: [&Json; 2],
        provenance: &Provenance,
    ) -> Result<bool> {
        if !remake::is_needed(before, after) {
            if provenance.remaking {
                call.report(Diagnostic::warning(format!("{} was being made again", key.describe())).detail(
                    "An earlier apply ended half way through that. This one finishes it, with the same pods and claims.",
                ));
            }
            return Ok(provenance.remaking);
        }
        if !provenance.remaking {
            check(key, before, provenance.is_kept() || is_marked_keep(after))?;
        }
        let growths = Growth::of(&key.name, before, after);
        let listed = match Session::open(self, call) {
            Ok(session) => session.briefly(claims(&session, key.namespace.as_deref(), &growths)).await,
            Err(_) => None,
        };
        let line = |name: String, size: &Json| format!("\n  {name} grows to {}", size.to_string().trim_matches('"'));
        let mut lines: String = match listed {
            Some(Ok(claims)) => claims.iter().map(|(claim, size)| line(claim.to_string(), size)).collect(),
            _ => {
                growths.iter().map(|it| line(format!("Each PersistentVolumeClaim {}N", it.prefix), &it.size)).collect()
            }
        };
        if after["spec"]["updateStrategy"]["rollingUpdate"]["partition"].as_u64().is_some_and(|held_back| held_back > 0)
        {
            lines += "\n\nIt has a partition. The new set knows only the latest template, so a pod below the partition gets \
                      that one when it is next made.";
        }
        let detail = format!(
            "Kubernetes cannot change a claim template or the pod management policy in place. So the set alone is deleted and \
             created again, with a new uid. It adopts its pods and claims, and that restarts no pod.\n{lines}"
        );
        call.report(
            Diagnostic::warning(format!("{} is made again around its pods", key.describe())).detail(detail.trim_end()),
        );
        Ok(true)
    }
}

fn check(key: &Key, set: &Json, is_kept: bool) -> Result<()> {
    let why = match items(&set["metadata"]["finalizers"]).first() {
        _ if is_kept => format!("it is annotated to be kept. First apply without {KEEP}"),
        Some(finalizer) => format!("the finalizer {finalizer} would tell its controller to clean up"),
        None if set["metadata"]["deletionTimestamp"].is_string() => "it is being deleted already".to_owned(),
        None => return Ok(()),
    };
    Err(Diagnostic::error(format!("{} cannot be made again", key.describe())).detail(format!(
        "This change takes deleting the set, without its pods and claims, and {why}. {NOTHING_CHANGED}"
    )))
}

/// Each claim that is too small, with the size that it is to have. Those of ordinals that were scaled away count too.
async fn claims(
    session: &Session<'_>,
    namespace: Option<&str>,
    growths: &[Growth],
) -> Result<Vec<(ObjectRef, Json)>, Error> {
    if growths.is_empty() {
        return Ok(Vec::new());
    }
    let (kind, plural) = ("PersistentVolumeClaim".into(), "persistentvolumeclaims".into());
    let collection =
        Collection::new(ApiResource { api_version: "v1".into(), kind, plural, namespaced: true }, namespace);
    let all = session.client.list_all(&collection, &ListOptions::default()).await?;
    let due = |claim: &Json| {
        let growth = growths.iter().find(|growth| growth.applies_to(claim))?;
        Some((collection.object(claim["metadata"]["name"].as_str()?), growth.size.clone()))
    };
    Ok(all.iter().filter_map(due).collect())
}

fn stopped(verb: &str, object: &ObjectRef, error: &Error, outcome: &str) -> Failure {
    failed(verb, object, error).note(outcome).into()
}

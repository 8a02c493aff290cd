//! Recreates a StatefulSet around its running pods, for the fields in [`crate::catalog::recreate`].
//!
//! The steps are: send all of them as dry runs, grow the PVCs, annotate the StatefulSet, write the journal, delete the
//! StatefulSet alone, create it, restore what the new StatefulSet does not inherit, and discard the journal. Each can
//! be repeated, so the next apply finishes whatever failed.

mod dependents;
mod journal;

use cluster::{ApiResource, Collection, DeleteOptions, Error, ListOptions, ObjectRef, Propagation, Rejection};
use serde_json::json;
use tfplugin::{Call, Diagnostic, Result};
use tokio::time::{Instant, sleep};

use self::journal::Journal;
use super::error::failed;
use super::find::POLL_INTERVAL;
use super::{Context, Edit, Failure, ObjectError, Session, Wait, refused};
use crate::Json;
use crate::catalog::lifecycle::{PVC_REQUEST, keep_growth};
use crate::catalog::readiness::Verdict;
use crate::catalog::recreate::{self, Growth, MANAGER, RECREATING};
use crate::decision::Refusal;
use crate::object::key::Key;
use crate::object::{items, put, uid};
use crate::ownership::{TYPED_MANAGER, owners};
use crate::ownership_record::{KEEP, OwnershipRecord, has_uid, is_marked_keep};
use crate::timeouts::Deadline;

const NOTHING_CHANGED: &str = "Nothing was changed.";
const RESUMABLE: &str = "The StatefulSet's pods and PVCs are unharmed, and the next apply goes on from here.";

pub struct Recreate<'a> {
    pub session: &'a Session<'a>,
    pub object: &'a ObjectRef,
    /// Of the StatefulSet that the resource made or imported. `None` if state has none, so that it goes by name as a
    /// delete does.
    pub own_uid: Option<&'a str>,
    pub manager: &'a str,
    pub deadline: Deadline,
}

impl Recreate<'_> {
    /// Goes before an update, which then has only ordinary fields left to change. `target` gives the object as the
    /// update wants it, if the plan has foreseen that this takes a new one. Gives the object, if it has read it.
    pub async fn if_needed(
        &self,
        mut target: impl FnMut(&Json) -> Result<Option<Json>, Failure> + Send,
    ) -> Result<Option<Json>, Failure> {
        let Recreate { session, object, .. } = *self;
        if !journal::is_stateful_set(object) {
            return Ok(None);
        }
        let mut known = session.try_get_own(object).await?.ok_or(Failure::Absent)?;
        let may_tidy = |live: &Json| self.is_own(live) && !recreate::is_interrupted(live) && !session.dry_run;
        // An earlier apply may have ended after the create. Its journal is needed before another takes its place.
        if may_tidy(&known) && recreate::predecessors(&known).next().is_some() && !recreate::is_marked(&known) {
            known = self.tidy(known).await?;
        }
        let attempt = |live: Json| {
            let target = target(&live).map(|target| target.filter(|target| recreate::is_needed(&live, target)));
            async move {
                match target? {
                    Some(target) => self.run(&live, &target).await,
                    None if recreate::is_interrupted(&live) => self.run(&live, &live).await,
                    // It ended before the delete, and the edit has been taken back.
                    None if recreate::is_marked(&live) && may_tidy(&live) => self.tidy(live).await,
                    None => Ok(live),
                }
            }
        };
        session.edit_in_steps(object, Some(known), attempt).await.map(Some)
    }

    fn is_own(&self, live: &Json) -> bool {
        self.own_uid.is_none_or(|own| has_uid(live, own))
    }

    async fn run(&self, live: &Json, target: &Json) -> Result<Json, Failure> {
        let Recreate { session, object, .. } = *self;
        // The plan has judged that by itself, and knows whether the apply will adopt the StatefulSet.
        if !self.is_own(live) && !session.dry_run {
            return Err(refused(&Key::of_object(object), &Refusal::NotOursToRecreate).into());
        }
        let journal = match recreate::is_interrupted(live) {
            true => session.read_journal(object).await?.ok_or(Failure::Absent)?,
            false => {
                check(&Key::of_object(object), live, is_marked_keep(live))?;
                Journal { stateful_set: live.clone(), dependents: session.direct_dependents(live).await? }
            }
        };
        // The update that follows would be refused only once the StatefulSet had been recreated.
        session.check_scale_down(object, live, target, self.manager).await?;
        let growths = Growth::of(&object.name, live, target);
        let pvcs = pvcs(session, object.namespace.as_deref(), &growths).await;
        let pvcs = pvcs.map_err(|error| stopped("list the PVCs of", object, &error, NOTHING_CHANGED))?;
        let mut replacement = recreate::replacement(&recreate::with_changes(live, target));
        if let Some(revision) = self.held_back_revision(&journal.stateful_set).await? {
            replacement = recreate::starting_at(replacement, &revision);
        }

        let dry_run = Recreate { session: &Session { dry_run: true, ..session.clone() }, ..*self };
        dry_run.make_way(live, &pvcs, &journal).await?;
        let updated = recreate::replacement(target);
        dry_run.try_create(&updated).await?;
        if replacement != updated {
            dry_run.try_create(&replacement).await?;
        }
        if session.dry_run {
            let message = Diagnostic::error("The rest of the update needs the new StatefulSet");
            return Err(ObjectError::rejected(Rejection::Undecided, message).into());
        }

        self.make_way(live, &pvcs, &journal).await?;
        let is_gone = |now: Option<&Json>| {
            Verdict::ready_if(now.is_none_or(|now| uid(now) != uid(live)), "its pods are being released")
        };
        Wait { session, object, deadline: self.deadline }.until(&mut None, "was not recreated", is_gone).await?;
        let mut created = loop {
            match self.create(&replacement).await {
                Ok(created) => break created,
                // A quota learns of the delete a moment later.
                Err(error) if error.rejection() == Rejection::Exhausted && Instant::now() < self.deadline.at => {
                    session.unless_stopped(sleep(POLL_INTERVAL)).await?;
                }
                Err(error) => return Err(stopped("recreate", object, &error, RESUMABLE)),
            }
        };
        // If the update changed the template first, the controller would take the new one for the current revision.
        if recreate::partition(target) > 0 {
            created = self.until_observed(created, "was not updated").await?;
        }
        self.tidy(created).await
    }

    /// The ControllerRevision of the pods that a partition holds back, if there is one.
    async fn held_back_revision(&self, stateful_set: &Json) -> Result<Option<Json>, Failure> {
        let Some(name) = recreate::held_back_revision(stateful_set) else { return Ok(None) };
        let (kind, plural) = ("ControllerRevision".into(), "controllerrevisions".into());
        let resource = ApiResource { api_version: "apps/v1".into(), kind, plural, namespaced: true };
        let revision = ObjectRef::new(resource, self.object.namespace.as_deref(), name);
        let note = format!("It has the template of the pods below the partition of {}. {NOTHING_CHANGED}", self.object);
        Ok(self.session.get(&revision).await.map_err(|error| error.note(&note))?)
    }

    /// The steps up to the delete.
    async fn make_way(&self, live: &Json, pvcs: &[(ObjectRef, Json)], journal: &Journal) -> Result<(), Failure> {
        let Recreate { session, object, manager, .. } = *self;
        let outcome = if session.dry_run { NOTHING_CHANGED } else { RESUMABLE };
        let judge = |verb, subject: &ObjectRef, result: Result<(), Failure>| match result {
            Err(Failure::Request(error)) if error.is_conflict() && !session.dry_run => Err(error.into()),
            Err(Failure::Request(error)) if session.dry_run && error.rejection() == Rejection::Undecided => Ok(()),
            Err(Failure::Request(error)) => Err(stopped(verb, subject, &error, outcome)),
            result => result,
        };
        for (pvc, size) in pvcs {
            let grow = |live: &Json| {
                let mut desired = json!({});
                put(&mut desired, &PVC_REQUEST, size.clone());
                keep_growth(&mut desired, live);
                Ok(Edit::Patch(desired))
            };
            match session.edit(pvc, None, manager, grow).await {
                Err(Failure::Absent) => {}
                grown => judge("grow", pvc, grown.map(drop))?,
            }
        }
        if recreate::is_interrupted(live) {
            return Ok(());
        }
        if session.dry_run
            && let Err(error) = session.reattach(&journal.dependents, live).await
            && error.rejection() != Rejection::Undecided
        {
            return Err(error.note(NOTHING_CHANGED).into());
        }
        let mut stateful_set = live.clone();
        if !recreate::is_marked(live) {
            let mark = Edit::Patch(json!({"metadata": {"annotations": {RECREATING: "true"}}}));
            let marked = session.send(object, live, MANAGER, mark).await;
            judge("annotate", object, marked.map(|marked| stateful_set = marked))?;
        }
        // The journal must be the very version that goes.
        let options = DeleteOptions {
            propagation: Some(Propagation::Orphan),
            uid: uid(&stateful_set).map(str::to_owned),
            resource_version: stateful_set["metadata"]["resourceVersion"].as_str().map(str::to_owned),
            dry_run: session.dry_run,
        };
        let journal = Journal { stateful_set, dependents: journal.dependents.clone() };
        judge("store in a Secret a copy of", object, session.write_journal(object, &journal).await)?;
        let deleted = session.about(&[live]).client.delete(object, &options).await;
        judge("recreate", object, deleted.map(drop).map_err(Failure::from))
    }

    async fn create(&self, body: &Json) -> Result<Json, Error> {
        let Recreate { session, object, manager, .. } = *self;
        session.about(&[body]).client.create(&object.collection(), body, &session.write_options(manager)).await
    }

    /// For a dry run, in which the old StatefulSet still has the name and counts against the quota.
    async fn try_create(&self, body: &Json) -> Result<(), Failure> {
        let Err(error) = self.create(body).await else { return Ok(()) };
        match error.rejection() {
            Rejection::NameTaken | Rejection::Exhausted | Rejection::Undecided => Ok(()),
            _ => Err(stopped("recreate", self.object, &error, NOTHING_CHANGED)),
        }
    }

    /// Waits until the controller has adopted the pods of a new StatefulSet, and has chosen its current revision.
    async fn until_observed(&self, stateful_set: Json, failure: &str) -> Result<Json> {
        let Recreate { session, object, deadline, .. } = *self;
        let is_observed = |now: Option<&Json>| {
            let is_observed = now.is_none_or(|now| now["status"]["observedGeneration"].is_u64());
            Verdict::ready_if(is_observed, "it has not adopted its pods")
        };
        let mut seen = Some(stateful_set.clone());
        Wait { session, object, deadline }.until(&mut seen, failure, is_observed).await?;
        Ok(seen.unwrap_or(stateful_set))
    }

    /// The steps after the create. For a StatefulSet that was not deleted after all, it only removes what is left of
    /// the attempt.
    async fn tidy(&self, mut live: Json) -> Result<Json, Failure> {
        let Recreate { session, object, .. } = *self;
        if let Some(journal) = session.read_journal(object).await? {
            if recreate::predecessors(&live).next() == uid(&journal.stateful_set) {
                live = self.restore(live, &journal).await?;
            }
            let discarded = session.discard_journal(object).await;
            discarded.map_err(|failure| failure.explain("delete the stored copy of", object).note(RESUMABLE))?;
        }
        let unmark = |now: &Json| {
            Ok(match recreate::is_marked(now) && uid(now) == uid(&live) {
                true => Edit::Patch(json!({"metadata": {"annotations": {RECREATING: null}}})),
                false => Edit::Nothing,
            })
        };
        session.edit(object, Some(live.clone()), MANAGER, unmark).await
    }

    /// Gives the new StatefulSet what a create cannot: its place in a rollout, its fields' managers, and its
    /// dependents.
    async fn restore(&self, mut live: Json, journal: &Journal) -> Result<Json, Failure> {
        let Recreate { session, object, manager, .. } = *self;
        let is_replacement = |now: &Json| recreate::predecessors(now).next() == uid(&journal.stateful_set);
        if recreate::resumed(&live, &journal.stateful_set).is_some() {
            live = self.until_observed(live, "was not updated").await?;
            let resume = |now: &Json| {
                Ok(recreate::resumed(now, &journal.stateful_set)
                    .filter(|_| is_replacement(now))
                    .map_or(Edit::Nothing, Edit::Become))
            };
            live = session.edit(object, Some(live), manager, resume).await?;
        }
        let managers: Vec<&Json> =
            owners::entries(&journal.stateful_set).iter().filter(|it| it["manager"] != MANAGER).collect();
        let hand_back = |now: &Json| {
            Ok(match is_replacement(now) && !managers.is_empty() {
                true => Edit::Patch(json!({"metadata": {"managedFields": managers}})),
                false => Edit::Nothing,
            })
        };
        live = session.edit(object, Some(live), manager, hand_back).await?;
        if is_replacement(&live) {
            session.reattach(&journal.dependents, &live).await.map_err(|error| error.note(RESUMABLE))?;
        }
        Ok(live)
    }
}

impl Session<'_> {
    /// Before a delete, which takes a StatefulSet's pods along only if they are its own again. Gives the object to
    /// delete.
    pub(super) async fn finish_recreate(
        &self,
        object: &ObjectRef,
        live: &Json,
        deadline: Deadline,
    ) -> Result<Json, ObjectError> {
        let recreate = Recreate { session: self, object, own_uid: uid(live), manager: TYPED_MANAGER, deadline };
        let explain = |failure: Failure| failure.explain("delete", object);
        if !journal::is_stateful_set(object) || self.dry_run {
            return Ok(live.clone());
        } else if !recreate::is_interrupted(live) {
            return recreate.tidy(live.clone()).await.map_err(explain);
        }
        let created = recreate.run(live, live).await.map_err(explain)?;
        Ok(recreate.until_observed(created, "was not deleted").await?)
    }
}

impl Context {
    /// For a plan that updates an object from `before` to `after`. Says whether it will have another uid, and warns if
    /// so.
    pub async fn plan_recreate(
        &self,
        call: &Call,
        key: &Key,
        [before, after]: [&Json; 2],
        ownership_record: &OwnershipRecord,
    ) -> Result<bool> {
        if !recreate::is_needed(before, after) {
            if ownership_record.recreating {
                call.report(Diagnostic::warning(format!("{} was being recreated", key.describe())).detail(
                    "An earlier apply ended half way through that. This one finishes it, or cleans up if the StatefulSet was not \
                     deleted yet. The pods and PVCs stay.",
                ));
            }
            return Ok(ownership_record.recreating);
        }
        if !ownership_record.recreating {
            check(key, before, ownership_record.is_kept() || is_marked_keep(after))?;
        }
        let growths = Growth::of(&key.name, before, after);
        let listed = match Session::open(self, call) {
            Ok(session) => session.briefly(pvcs(&session, key.namespace.as_deref(), &growths)).await,
            Err(_) => None,
        };
        let line = |name: String, size: &Json| format!("\n  {name} grows to {}", size.to_string().trim_matches('"'));
        let lines: String = match listed {
            Some(Ok(pvcs)) => pvcs.iter().map(|(pvc, size)| line(pvc.to_string(), size)).collect(),
            _ => {
                growths.iter().map(|it| line(format!("Each PersistentVolumeClaim {}N", it.prefix), &it.size)).collect()
            }
        };
        let detail = format!(
            "Kubernetes cannot change a claim template or the pod management policy in place. So the StatefulSet alone is deleted and \
             created again, with a new uid. It adopts its pods and PVCs, and that restarts no pod.\n{lines}"
        );
        call.report(
            Diagnostic::warning(format!("{} is recreated around its pods", key.describe())).detail(detail.trim_end()),
        );
        Ok(true)
    }
}

fn check(key: &Key, stateful_set: &Json, is_kept: bool) -> Result<()> {
    let why = match items(&stateful_set["metadata"]["finalizers"]).first() {
        _ if is_kept => format!("it is annotated to be kept. First apply without {KEEP}"),
        Some(finalizer) => format!("the finalizer {finalizer} would tell its controller to clean up"),
        None if stateful_set["metadata"]["deletionTimestamp"].is_string() => "it is being deleted already".to_owned(),
        None => return Ok(()),
    };
    Err(Diagnostic::error(format!("{} cannot be recreated", key.describe())).detail(format!(
        "This change takes deleting the StatefulSet, without its pods and PVCs, and {why}. {NOTHING_CHANGED}"
    )))
}

/// Each PVC that is too small, with the size that it is to have. Those of ordinals that were scaled away count too.
async fn pvcs(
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
    let due = |pvc: &Json| {
        let growth = growths.iter().find(|growth| growth.applies_to(pvc))?;
        Some((collection.object(pvc["metadata"]["name"].as_str()?), growth.size.clone()))
    };
    Ok(all.iter().filter_map(due).collect())
}

fn stopped(verb: &str, object: &ObjectRef, error: &Error, outcome: &str) -> Failure {
    failed(verb, object, error).note(outcome).into()
}

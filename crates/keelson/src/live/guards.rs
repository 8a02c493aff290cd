//! What a refresh and a plan say about deleting, for every family. [`Session::delete`] holds the same rules against the
//! object as it is by then.

use std::sync::atomic::Ordering;

use tfplugin::{Call, Diagnostic, Result};

use super::{By, Context, Found, Session};
use crate::Json;
use crate::catalog::lifecycle;
use crate::catalog::remake::STATEFUL_SET;
use crate::object::key::Key;
use crate::provenance::{KEEP, Provenance};

/// An object that a resource has in state.
pub struct Subject<'a> {
    pub key: Key,
    /// The object as state has it.
    pub stored: &'a Json,
    pub provenance: &'a Provenance,
}

impl Subject<'_> {
    pub fn loss(&self) -> Option<&str> {
        self.provenance.loss(self.stored)
    }
}

impl Session<'_> {
    /// Brings `provenance` up to date with what a refresh has found, and says if that is not our object.
    pub fn observe(&self, found: &Found, provenance: &mut Provenance, uid_in_state: Option<&str>, manager: &str) {
        provenance.see(&found.live, uid_in_state, manager);
        self.context.ledger.sees(&Key::of_object(&found.object), provenance);
        if provenance.namesake.is_some() {
            let rule = match provenance.loss {
                Some(_) => "It holds data, so Keelson will neither replace nor delete it",
                None => "A destroy leaves it in the cluster, unless an update has been applied to it first",
            };
            let warning = Diagnostic::warning(format!("An object was replaced outside Terraform: {}", found.object));
            self.call.report(warning.detail(format!(
                "{} has another uid than the object that this resource made or imported. {rule}.\n\n{TAKE_OVER}",
                found.object
            )));
        }
        if found.live["metadata"]["deletionTimestamp"].is_string() {
            // The CLI folds warnings that share a summary.
            self.call.report(Diagnostic::warning("An object is being deleted").detail(format!(
                "{} will go as soon as its finalizers allow, and no apply can stop that. If it is still configured then, \
                 the next plan makes it again.",
                found.object
            )));
        }
    }
}

const TAKE_OVER: &str =
    "To make it this resource's own, take the resource out of state and import it, or set adopt = true on a bundle.";

pub(super) fn kept(key: &Key) -> Diagnostic {
    Diagnostic::warning("A kept object stays in the cluster")
        .detail(format!("{} is annotated to be kept, so it is forgotten and not deleted.", key.describe()))
}

/// A destroy makes an ordinary plan first, unless it skips the refresh.
fn irreplaceable(key: &Key, why: &str) -> Diagnostic {
    Diagnostic::error(format!("{} cannot be replaced", key.describe())).detail(format!(
        "{why}\n\nIf the resource is tainted, `terraform untaint` ends that. If this stops a destroy, add -refresh=false."
    ))
}

impl Context {
    pub fn protects_data(&self) -> bool {
        self.protect_data.load(Ordering::Relaxed)
    }

    pub fn check_protection(&self, key: &Key, loss: Option<&str>) -> Result<()> {
        let Some(loss) = loss.filter(|_| self.protects_data()) else { return Ok(()) };
        Err(Diagnostic::error(format!("{} is protected", key.describe())).detail(format!(
            "Deleting it would delete {loss}, and the provider has protect_data = true.\n\n\
             If the data may go, apply once without protect_data. To forget the object and leave it in the cluster, \
             annotate it with {KEEP}=true."
        )))
    }

    /// For a plan that deletes the object for good. Gives a warning if it will stay after all.
    pub fn plan_deletion(&self, subject: &Subject<'_>, by: By) -> Result<Option<Diagnostic>> {
        let Subject { key, provenance, .. } = subject;
        if provenance.is_kept() || provenance.namesake.is_some() {
            return Ok(provenance.is_kept().then(|| kept(key)));
        }
        self.check_protection(key, subject.loss())?;
        self.ledger.deletes(key, if subject.loss().is_some() { by.max(By::ResourceWithData) } else { by })?;
        Ok(None)
    }

    /// For a plan that deletes the object to make it again.
    pub fn plan_replacement(&self, subject: &Subject<'_>, is_kept_by_plan: bool) -> Result<()> {
        let Subject { key, provenance, .. } = subject;
        let refuse = |why: String| Err(irreplaceable(key, &why));
        if provenance.is_kept() || is_kept_by_plan {
            return refuse(format!(
                "This plan would delete it to make it again, and it is annotated to be kept. Take that change back, or \
                 first apply without {KEEP} (in a bundle, also helm.sh/resource-policy)."
            ));
        }
        if let Some(loss) = subject.loss().filter(|_| provenance.namesake.is_some()) {
            return refuse(format!(
                "It is not the object that this resource made or imported, and replacing it would delete {loss}. Make \
                 the configuration match it.\n\n{TAKE_OVER}"
            ));
        }
        self.ledger.replaces(key);
        self.check_protection(key, subject.loss())
    }

    /// For the plan of a create, which may be the second half of a replacement that we did not ask for. `replaced` is
    /// from the private state that Terraform passes on under `-replace`. For a tainted resource it passes on none, but
    /// it has refreshed the object. Updates `replaced` for the destroy step.
    pub fn plan_creation(&self, call: &Call, key: Option<&Key>, replaced: Option<&mut Provenance>) -> Result<()> {
        let is_blind = replaced.is_none() && !self.ledger.has_refreshed() && !call.is_during_apply();
        let holds_data = |key: &&Key| lifecycle::may_hold_data(key.group_kind()) && key.group_kind() != STATEFUL_SET;
        if let Some(key) = key.filter(holds_data).filter(|key| is_blind && self.ledger.is_stored(key)) {
            return Err(Diagnostic::error(format!("{} cannot be replaced without a refresh", key.describe())).detail(
                "It holds data, and only a refresh shows that it is still this resource's own. Plan with one.",
            ));
        }
        let seen = key.and_then(|key| self.ledger.seen(key));
        if let (Some(key), Some(provenance)) = (key, replaced.as_deref().or(seen.as_ref())) {
            self.plan_replacement(&Subject { key: key.clone(), stored: &Json::Null, provenance }, false)?;
        }
        // The plan has said that this is a namesake, and the name is needed.
        if let Some(provenance) = replaced.filter(|it| it.namesake.is_some() && it.loss.is_none()) {
            provenance.uid = provenance.namesake.take();
        }
        key.map_or(Ok(()), |key| self.ledger.lists(key, By::Resource))
    }

    /// A plan that is made again during apply cannot turn an update into a replacement.
    pub fn check_timely(&self, subject: &Subject<'_>, causes: &str) -> Result<()> {
        if !subject.provenance.refreshed || self.ledger.has_refreshed() {
            return Ok(());
        }
        Err(Diagnostic::error(format!("{} must be replaced", subject.key.describe())).detail(format!(
            "Kubernetes cannot change {causes} in place. Either that value was not known when the plan was made, or this \
             plan skips the refresh. Nothing was written to the object.\n\nPlan again, with a refresh, to see the \
             replacement."
        )))
    }
}

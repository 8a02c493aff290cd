//! What a refresh notes for the guards, and the words for each of their [decisions](crate::decision).

use std::sync::atomic::Ordering;

use tfplugin::{Diagnostic, Path, Result};

use super::messages::not_deleted;
use super::{Context, Found, Session};
use crate::Json;
use crate::decision::{Policy, Reason, Refusal};
use crate::object::key::Key;
use crate::ownership_record::{KEEP, OwnershipRecord};

/// An object that a resource has in state.
pub struct Subject<'a> {
    pub key: Key,
    /// The object as state has it.
    pub stored: &'a Json,
    pub ownership_record: &'a OwnershipRecord,
}

impl Subject<'_> {
    pub fn loss(&self) -> Option<&str> {
        self.ownership_record.loss(self.stored)
    }
}

impl Session<'_> {
    /// Brings `ownership_record` up to date with what a refresh has found, and says if that is not our object.
    pub fn observe(
        &self,
        found: &Found,
        ownership_record: &mut OwnershipRecord,
        uid_in_state: Option<&str>,
        manager: &str,
    ) {
        let is_restored = ownership_record.other_uid.is_none()
            && ownership_record.own_uid(uid_in_state).is_some_and(|uid| self.context.is_restored(uid));
        ownership_record.see(
            &found.live,
            if is_restored { crate::object::uid(&found.live) } else { uid_in_state },
            manager,
        );
        self.context.ledger.sees(&Key::of_object(&found.object), ownership_record);
        if ownership_record.other_uid.is_some() {
            let rule = match ownership_record.loss {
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

const MOST_FIELDS_NAMED: usize = 8;

pub fn listed_paths(paths: &[Path]) -> String {
    let mut names: Vec<String> = paths.iter().take(MOST_FIELDS_NAMED).map(Path::to_string).collect();
    if paths.len() > names.len() {
        names.push(format!("and {} more", paths.len() - names.len()));
    }
    names.join(", ")
}

/// The warning of a plan or an apply that leaves an object in the cluster.
pub(super) fn forgotten(key: &Key, reason: &Reason) -> Diagnostic {
    let object = key.describe();
    match reason {
        Reason::NotOurs => {
            not_deleted(&object, "Nothing shows that it is the object that this resource made or imported")
        }
        Reason::Kept => Diagnostic::warning("A kept object stays in the cluster")
            .detail(format!("{object} is annotated to be kept, so it is forgotten and not deleted.")),
        Reason::HoldsKept(kept) => Diagnostic::warning(format!("{object} stays in the cluster"))
            .detail(format!("It holds {}, which stays, so it is forgotten and not deleted.", kept.describe())),
    }
}

pub fn refused(key: &Key, refusal: &Refusal) -> Diagnostic {
    let object = key.describe();
    let error = |what: &str, detail: String| Diagnostic::error(format!("{object} {what}")).detail(detail);
    // A destroy makes an ordinary plan first, unless it skips the refresh.
    let irreplaceable = |why: String| {
        let advice =
            "If the resource is tainted, `terraform untaint` ends that. If this stops a destroy, add -refresh=false.";
        error("cannot be replaced", format!("{why}\n\n{advice}"))
    };
    match refusal {
        Refusal::NameTaken => {
            error("already exists", "It is not in this resource's state, so someone else may own it.".into())
        }
        Refusal::Terminating => error("already exists", "It is being deleted. Apply again once it has gone.".into()),
        Refusal::Kept => irreplaceable(format!(
            "This plan would delete it to make it again, and it is annotated to be kept. Take that change back, or \
             first apply without {KEEP} (in a bundle, also helm.sh/resource-policy)."
        )),
        Refusal::HoldsKept(kept) => irreplaceable(format!(
            "That would delete {}, which is annotated to be kept. Take the change back, or remove that annotation.",
            kept.describe()
        )),
        Refusal::NotOurs(loss) => irreplaceable(format!(
            "It is not the object that this resource made or imported, and replacing it would delete {loss}. Make \
             the configuration match it.\n\n{TAKE_OVER}"
        )),
        Refusal::NotOursToRecreate => error(
            "cannot be recreated",
            format!(
                "This change takes deleting the StatefulSet, and it is not the one that this resource made or imported. Nothing \
                 was changed.\n\n{TAKE_OVER} If this stops a destroy, add -refresh=false."
            ),
        ),
        Refusal::Protected(loss) => error(
            "is protected",
            format!(
                "Deleting it would delete {loss}, and the provider has protect_data = true.\n\n\
             If the data may go, apply once without protect_data. To forget the object and leave it in the cluster, \
             annotate it with {KEEP}=true."
            ),
        ),
        Refusal::HoldsData(loss, causes) => error(
            "cannot be changed in place",
            format!(
                "Kubernetes cannot change {}, and making the object again would delete {loss}. Undo that change. If the \
             data may go, apply once without this document, then put it back.",
                listed_paths(causes)
            ),
        ),
        Refusal::UnplannedLoss(loss) => error(
            "holds data that the plan does not name",
            format!(
                "Deleting it would delete {loss}. Nothing was deleted. Plan again, with a refresh.\n\n\
             A plan cannot name what goes with a tainted resource or under -replace. Destroy such a resource first, \
             with -target."
            ),
        ),
        Refusal::UnplannedReplacement(causes) => error(
            "must be replaced",
            format!(
                "Kubernetes cannot change {} in place. Either that value was not known when the plan was made, or this \
             plan skips the refresh. Nothing was written to the object.\n\nPlan again, with a refresh, to see the \
             replacement.",
                listed_paths(causes)
            ),
        ),
    }
}

impl Context {
    pub fn protects_data(&self) -> bool {
        self.protect_data.load(Ordering::Relaxed)
    }

    /// A family's policy, with the provider's settings.
    pub fn policy(&self, family: Policy) -> Policy {
        Policy { protects_data: self.protects_data(), ..family }
    }

    /// For a loss that no delete of ours causes, or that a `kubernetes_absent` does.
    pub fn check_protection(&self, key: &Key, loss: Option<&str>) -> Result<()> {
        match loss {
            Some(loss) if self.protects_data() => Err(refused(key, &Refusal::Protected(loss.to_owned()))),
            _ => Ok(()),
        }
    }
}

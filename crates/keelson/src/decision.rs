//! Decides what happens to one object. Pure.
//!
//! Every family asks [`decide`], in its plan and again before it deletes or writes, so each guard is written once. Where
//! families differ on purpose, their [`Policy`] says so.

#[cfg(test)]
mod tests;

use tfplugin::Path;

use crate::object::key::Key;

/// Where a run stands. Terraform does not say, so `live::Context::phase` works it out.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Phase {
    /// This process has refreshed a resource, so people will read its plan.
    Plan,
    /// It has neither refreshed nor applied. It plans with an empty state or with `-refresh=false`, or it is the start
    /// of an apply, where Terraform plans each resource again.
    Unrefreshed,
    /// It has applied a change. Nobody reads what it plans now.
    Apply,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Action {
    None,
    Create,
    /// Takes over an object that exists.
    Adopt,
    Update,
    /// Deletes a StatefulSet alone, and creates it again around its pods and PVCs.
    Recreate,
    /// Deletes the object and creates another, because these fields cannot change. With none, the user asked for it.
    Replace(Vec<Path>),
    Delete,
    /// Takes the object out of state, and leaves it in the cluster.
    Forget(Reason),
}

/// Why an object is not deleted.
#[derive(Clone, Debug, PartialEq)]
pub enum Reason {
    NotOurs,
    Kept,
    /// It would take this kept object along.
    HoldsKept(Key),
}

/// Why there is no action. A text is what would be lost.
#[derive(Clone, Debug, PartialEq)]
pub enum Refusal {
    NameTaken,
    Terminating,
    /// These three refuse a replacement, where a delete would forget the object.
    Kept,
    HoldsKept(Key),
    NotOurs(String),
    /// Recreating a StatefulSet deletes it and grows its PVCs, so it must be ours even if it holds no data.
    NotOursToRecreate,
    Protected(String),
    /// The provider itself would have to replace an object that holds data.
    HoldsData(String, Vec<Path>),
    /// The plan that people read did not name this loss.
    UnplannedLoss(String),
    /// That plan showed an update, and these fields have since turned out to change.
    UnplannedReplacement(Vec<Path>),
}

/// How a family differs from the others on purpose, and the provider's own settings.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Policy {
    /// Terraform replaces a resource that is one object, and its plan shows that. Inside a bundle or a chart only a
    /// warning could, which is too little for losing data.
    pub may_replace_data: bool,
    /// A typed resource plans a replacement for any immutable field that is unknown. A manifest cannot tell the shape of
    /// an unknown value, so it takes that to stay as it is.
    pub unknown_values_replace: bool,
    /// Bundles and charts also keep what has `helm.sh/resource-policy: keep`.
    pub heeds_helm_keep: bool,
    /// The resource's `adopt`.
    pub adopts: bool,
    /// The provider's `protect_data`.
    pub protects_data: bool,
}

impl Policy {
    pub const MANIFEST: Policy = Policy {
        may_replace_data: true,
        unknown_values_replace: false,
        heeds_helm_keep: false,
        adopts: false,
        protects_data: false,
    };
    pub const TYPED: Policy = Policy { unknown_values_replace: true, ..Policy::MANIFEST };
    /// For charts too. An unknown value leaves all of their objects unknown, so none is decided on.
    pub const BUNDLE: Policy = Policy { may_replace_data: false, heeds_helm_keep: true, ..Policy::TYPED };
}

/// What state says of the object.
#[derive(Clone, Debug, Default)]
pub struct Stored {
    /// The configuration that was last applied has the annotation that forbids deleting it.
    pub is_kept: bool,
    /// A refresh has passed since the last write.
    pub was_refreshed: bool,
    /// The last apply left a wait or a record unfinished.
    pub is_unfinished: bool,
    /// The plan that people read has named all that would be lost with it.
    pub is_loss_planned: bool,
}

/// What the configuration asks for, as a diff engine has compared it with state.
#[derive(Clone, Debug, Default)]
pub struct Desired {
    pub differs: bool,
    /// It changes what a StatefulSet can change by being recreated.
    pub recreates: bool,
    /// The immutable fields that change.
    pub immutable: Vec<Path>,
    /// Those that may change, since their values are unknown.
    pub unknown_immutable: Vec<Path>,
    /// The user or a taint asks for a replacement.
    pub is_replacement_requested: bool,
    pub is_kept: bool,
}

/// The object under that name, as it is now or as the refresh saw it.
#[derive(Clone, Debug, Default)]
pub struct Live {
    /// It is the object that this resource made or imported, or one that was left for it.
    pub is_ours: bool,
    pub is_terminating: bool,
    pub is_kept: bool,
    /// What deleting it would destroy beyond what its configuration can bring back.
    pub loss: Option<String>,
    /// A kept object that would go with it.
    pub holds_kept: Option<Key>,
    /// The plan replaces its Namespace, so it goes in any case.
    pub goes_with_namespace: bool,
}

/// `stored` is `None` for an object that state lacks, `desired` for one that the configuration lacks, and `live` for one
/// that is not known to exist.
pub fn decide(
    stored: Option<&Stored>,
    desired: Option<&Desired>,
    live: Option<&Live>,
    policy: Policy,
    phase: Phase,
) -> Result<Action, Refusal> {
    match (stored, desired, live) {
        (_, Some(_), None) => Ok(Action::Create),
        (_, None, None) | (None, None, _) => Ok(Action::None),
        (None, Some(_), Some(live)) => decide_adoption(live, policy),
        (Some(stored), Some(desired), Some(live)) => decide_edit(stored, desired, live, policy, phase),
        (Some(stored), None, Some(live)) => decide_deletion(stored, live, policy),
    }
}

fn decide_adoption(live: &Live, policy: Policy) -> Result<Action, Refusal> {
    if live.is_terminating {
        Err(Refusal::Terminating)
    } else if live.is_ours || policy.adopts {
        Ok(Action::Adopt)
    } else {
        Err(Refusal::NameTaken)
    }
}

fn decide_edit(
    stored: &Stored,
    desired: &Desired,
    live: &Live,
    policy: Policy,
    phase: Phase,
) -> Result<Action, Refusal> {
    let mut causes = desired.immutable.clone();
    // Where data is at stake, an unknown value is taken to stay. If it does not, the apply fails and the data survives.
    if live.loss.is_none() || live.goes_with_namespace {
        causes.extend(desired.unknown_immutable.iter().cloned());
    }
    if !causes.is_empty() || desired.is_replacement_requested {
        check_replacement(stored, desired, live, &causes, policy, phase)?;
        Ok(Action::Replace(causes))
    } else if desired.recreates && !live.is_ours && !policy.adopts {
        Err(Refusal::NotOursToRecreate)
    } else if desired.recreates {
        Ok(Action::Recreate)
    } else if desired.differs || stored.is_unfinished || policy.adopts && !live.is_ours {
        Ok(Action::Update)
    } else {
        Ok(Action::None)
    }
}

fn check_replacement(
    stored: &Stored,
    desired: &Desired,
    live: &Live,
    causes: &[Path],
    policy: Policy,
    phase: Phase,
) -> Result<(), Refusal> {
    if let Some(loss) = live.loss.clone().filter(|_| !policy.may_replace_data) {
        return Err(Refusal::HoldsData(loss, causes.to_vec()));
    }
    // State that has been refreshed, in a process that has not refreshed it, belongs to the plan that is made again
    // during apply. If the first plan took an unknown value to stay, it showed an update.
    let may_have_shown_update = live.loss.is_some() || !policy.unknown_values_replace;
    if !causes.is_empty() && may_have_shown_update && stored.was_refreshed && phase != Phase::Plan {
        return Err(Refusal::UnplannedReplacement(causes.to_vec()));
    }
    if stored.is_kept || live.is_kept || desired.is_kept {
        return Err(Refusal::Kept);
    }
    if let Some(kept) = &live.holds_kept {
        return Err(Refusal::HoldsKept(kept.clone()));
    }
    if let Some(loss) = live.loss.clone().filter(|_| !live.is_ours) {
        return Err(Refusal::NotOurs(loss));
    }
    check_loss(stored, live, policy)
}

fn decide_deletion(stored: &Stored, live: &Live, policy: Policy) -> Result<Action, Refusal> {
    if !live.is_ours {
        Ok(Action::Forget(Reason::NotOurs))
    } else if stored.is_kept || live.is_kept {
        Ok(Action::Forget(Reason::Kept))
    } else if let Some(kept) = &live.holds_kept {
        Ok(Action::Forget(Reason::HoldsKept(kept.clone())))
    } else {
        check_loss(stored, live, policy)?;
        Ok(Action::Delete)
    }
}

fn check_loss(stored: &Stored, live: &Live, policy: Policy) -> Result<(), Refusal> {
    match live.loss.clone() {
        Some(loss) if policy.protects_data => Err(Refusal::Protected(loss)),
        Some(loss) if !stored.is_loss_planned => Err(Refusal::UnplannedLoss(loss)),
        _ => Ok(()),
    }
}

//! The plan of one object, for every family: gathers the facts, asks [`decide`], tells the other resources' plans through
//! the ledger, and warns. [`Session::delete`] decides again on the object as it is by then.

use tfplugin::{Call, Diagnostic, Result};

use super::dependents::Dependents;
use super::guards::{Subject, forgotten, listed_paths, refused};
use super::ledger::By;
use super::{Context, Session};
use crate::Json;
use crate::catalog::lifecycle;
use crate::catalog::lifecycle::STATEFUL_SET;
use crate::catalog::recreate;
use crate::catalog::scale_down::ScaleDown;
use crate::decision::{Action, Desired, Live, Phase, Policy, Reason, Stored, decide};
use crate::object::key::Key;
use crate::ownership_record::{OwnershipRecord, is_kept_by_helm, is_marked_keep};

#[derive(Clone, Copy)]
pub struct Planner<'a> {
    pub context: &'a Context,
    pub call: &'a Call,
    pub policy: Policy,
}

/// An edit of an object in state.
pub struct Change<'a> {
    pub subject: Subject<'a>,
    /// The object as it is to be, in the form that `subject` has.
    pub after: &'a Json,
    /// What the family's diff engine has found. The rest of it is filled in from the two objects.
    pub desired: Desired,
    /// The last apply left a wait or a record unfinished.
    pub is_unfinished: bool,
}

pub struct Decided {
    pub action: Action,
    /// What would be lost by it.
    pub loss: Option<String>,
    /// The objects with data that go too, as [`OwnershipRecord::dependents`] must have them for the delete.
    pub dependents: Vec<String>,
}

impl Decided {
    /// Terraform refuses a plan, made again during apply, in which a value that the first plan knew is unknown. So a
    /// family plans some value as unknown if this holds. An apply whose first plan could not see the loss coming then
    /// stops before it writes.
    pub fn must_be_foreseen(&self) -> bool {
        self.loss.is_some() && !matches!(self.action, Action::Replace(_))
    }
}

/// To follow the warning of a loss for which [`Decided::must_be_foreseen`] holds.
pub const UNFORESEEN: &str = "If the plan that you approved could not show this, Terraform now stops with \"inconsistent \
                              final plan\", before this resource writes anything. Then plan again.";

impl Subject<'_> {
    fn as_stored(&self) -> Stored {
        let OwnershipRecord { kept_in_config, refreshed, .. } = *self.ownership_record;
        Stored { is_kept: kept_in_config, was_refreshed: refreshed, is_unfinished: false, is_loss_planned: true }
    }
}

impl Session<'_> {
    /// None if the cluster cannot be asked. The delete looks again, and refuses to lose what the plan has not named.
    pub async fn planned_dependents(&self, Subject { key, stored, ownership_record }: &Subject<'_>) -> Dependents {
        if ownership_record.is_kept() || ownership_record.other_uid.is_some() {
            return Dependents::default();
        }
        let search = Box::pin(self.dependents(key, stored, ownership_record.uid.as_deref()));
        self.briefly(search).await.and_then(Result::ok).unwrap_or_default()
    }
}

impl Planner<'_> {
    fn decide(&self, key: &Key, stored: &Stored, desired: Option<&Desired>, live: &Live) -> Result<Action> {
        let (policy, phase) = (self.context.policy(self.policy), self.context.phase(self.call));
        decide(Some(stored), desired, Some(live), policy, phase).map_err(|refusal| refused(key, &refusal))
    }

    /// The object as the refresh saw it.
    fn last_seen(&self, subject: &Subject<'_>, dependents: &Dependents) -> Live {
        let Subject { key, ownership_record, .. } = subject;
        Live {
            is_ours: ownership_record.other_uid.is_none(),
            is_terminating: false,
            is_kept: ownership_record.kept_live,
            loss: dependents.loss(key, subject.loss()),
            holds_kept: dependents.kept(self.policy.heeds_helm_keep),
            goes_with_namespace: self.context.ledger.is_to_be_deleted(key),
        }
    }

    async fn dependents(&self, subject: &Subject<'_>) -> Dependents {
        match Session::open(self.context, self.call) {
            Ok(session) => session.planned_dependents(subject).await,
            Err(_) => Dependents::default(),
        }
    }

    pub async fn update(&self, change: Change<'_>) -> Result<Decided> {
        let Change { subject, after, mut desired, is_unfinished } = change;
        let Subject { key, stored: before, ownership_record } = &subject;
        desired.is_kept = is_marked_keep(after) || self.policy.heeds_helm_keep && is_kept_by_helm(after);
        let was_interrupted = ownership_record.recreating && ownership_record.other_uid.is_none();
        desired.recreates = key.group_kind() == STATEFUL_SET && (recreate::is_needed(before, after) || was_interrupted);
        let may_be_replaced = !desired.immutable.is_empty() || !desired.unknown_immutable.is_empty();
        let dependents = if may_be_replaced { self.dependents(&subject).await } else { Dependents::default() };
        let live = self.last_seen(&subject, &dependents);
        let action = self.decide(key, &Stored { is_unfinished, ..subject.as_stored() }, Some(&desired), &live)?;

        if let Action::Replace(_) = action {
            self.context.ledger.replaces(key);
            return Ok(Decided { action, loss: live.loss, dependents: dependents.names(key) });
        }
        if action == Action::Recreate {
            self.context.plan_recreate(self.call, key, [before, after], ownership_record).await?;
        }
        Ok(Decided { action, loss: self.scale_down(key, before, after)?, dependents: Vec::new() })
    }

    /// Gives the loss, if the edit makes a StatefulSet delete PVCs.
    fn scale_down(&self, key: &Key, before: &Json, after: &Json) -> Result<Option<String>> {
        let Some(scale_down) = ScaleDown::of(&key.name, before, after) else { return Ok(None) };
        let warning = self.context.name_scale_down(key, &scale_down)?;
        let detail = self.with_unforeseen(&warning.detail);
        self.call.report(warning.detail(detail));
        Ok(Some(scale_down.to_string()))
    }

    /// `detail`, with the note on [`Decided::must_be_foreseen`] if this may be the plan that is made again during apply.
    pub fn with_unforeseen(&self, detail: &str) -> String {
        if self.context.phase(self.call) == Phase::Plan {
            detail.to_owned()
        } else {
            format!("{detail}\n\n{UNFORESEEN}")
        }
    }

    /// The warning for a resource that is one object, if its replacement needs one.
    pub fn replacement_warning(subject: &Subject<'_>, decided: &Decided) -> Option<Diagnostic> {
        let Action::Replace(causes) = &decided.action else { return None };
        let loss = decided.loss.as_ref().map(|loss| format!("It is deleted, with {loss}."));
        let effect = if loss.is_some() { "can lose data" } else { "interrupts it" };
        let effects =
            loss.into_iter().chain(lifecycle::disruption(subject.stored)).reduce(|a, b| format!("{a} {b}"))?;
        Some(Diagnostic::warning(format!("Replacing {} {effect}", subject.key.describe())).detail(format!(
            "{effects}\n\nKubernetes cannot change {} in place. To keep the object, take that change back.",
            listed_paths(causes)
        )))
    }

    /// For a plan that deletes the object for good. It warns if the object will stay after all.
    pub fn deletion(&self, subject: &Subject<'_>, dependents: &Dependents, by: By) -> Result<Decided> {
        let (key, live) = (&subject.key, self.last_seen(subject, dependents));
        let action = self.decide(key, &subject.as_stored(), None, &live)?;
        if let Action::Forget(reason) = &action {
            // The refresh has warned of another object under our name.
            if *reason != Reason::NotOurs {
                self.call.report(forgotten(key, reason));
            }
            return Ok(Decided { action, loss: None, dependents: Vec::new() });
        }
        self.context.ledger.deletes(key, if live.loss.is_some() { by.max(By::ResourceWithData) } else { by })?;
        if by == By::Bundle && live.loss.is_some() {
            self.context.ledger.deletes_data(key, subject.stored)?;
        }
        Ok(Decided { action, loss: live.loss, dependents: dependents.names(key) })
    }

    /// The destroy of a resource that is one object. Gives what [`OwnershipRecord::dependents`] must have for the delete.
    pub async fn destroy(&self, subject: &Subject<'_>) -> Result<Vec<String>> {
        // Terraform plans the destroy of an object that `create_before_destroy` has deposed only during the apply.
        if self.context.phase(self.call) == Phase::Apply {
            self.deletion(subject, &Dependents::default(), By::Resource)?;
            return Ok(Vec::new());
        }
        let Decided { loss, dependents, .. } = self.deletion(subject, &self.dependents(subject).await, By::Resource)?;
        if let Some(loss) = loss.filter(|_| !dependents.is_empty()) {
            let warning = Diagnostic::warning(format!("Deleting {} also deletes data", subject.key.describe()));
            self.call.report(warning.detail(format!("Kubernetes deletes it with {loss}.")));
        }
        Ok(dependents)
    }

    /// For the plan of a create, which may be the second half of a replacement that we did not ask for. `replaced` is
    /// from the private state that Terraform passes on under `-replace`, and is updated for the destroy step. For a
    /// tainted resource Terraform passes on none, but it has refreshed the object.
    pub async fn creation(
        &self,
        key: Option<&Key>,
        object: &Json,
        replaced: Option<&mut OwnershipRecord>,
    ) -> Result<()> {
        let ledger = &self.context.ledger;
        if let Some(key) = key {
            let is_blind = replaced.is_none() && self.context.phase(self.call) == Phase::Unrefreshed;
            let holds_data = lifecycle::may_hold_data(key.group_kind()) && key.group_kind() != STATEFUL_SET;
            if is_blind && holds_data && ledger.is_stored(key) {
                return Err(Diagnostic::error(format!("{} cannot be replaced without a refresh", key.describe()))
                    .detail(
                        "It holds data, and only a refresh shows that it is still this resource's own. Plan with one.",
                    ));
            }
            if let Some(ownership_record) = replaced.as_deref().or(ledger.seen(key).as_ref()) {
                self.requested_replacement(&Subject { key: key.clone(), stored: object, ownership_record }).await?;
            }
            ledger.lists(key, By::Resource)?;
        }
        // The plan has said that this is another object, and its name is needed.
        if let Some(ownership_record) = replaced.filter(|it| it.other_uid.is_some() && it.loss.is_none()) {
            ownership_record.uid = ownership_record.other_uid.take();
        }
        Ok(())
    }

    /// Terraform shows no warning from this plan, so it can name no dependents.
    async fn requested_replacement(&self, subject: &Subject<'_>) -> Result<()> {
        let Subject { key, ownership_record, .. } = subject;
        // Under a new name, `subject` is not the object that goes. During apply, that has gone already.
        let may_look = self.context.ledger.is_stored(key) && self.context.phase(self.call) == Phase::Plan;
        let dependents = if may_look { self.dependents(subject).await } else { Dependents::default() };
        let stored =
            Stored { is_loss_planned: dependents.are_among(key, &ownership_record.dependents), ..subject.as_stored() };
        let desired = Desired { is_replacement_requested: true, ..Desired::default() };
        let old = Subject { key: key.clone(), stored: &Json::Null, ownership_record };
        self.decide(key, &stored, Some(&desired), &self.last_seen(&old, &dependents))?;
        self.context.ledger.replaces(key);
        Ok(())
    }
}

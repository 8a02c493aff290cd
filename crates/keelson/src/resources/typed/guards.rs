//! Puts a typed plan to the life cycle's decision, and turns the answer into Terraform's values.

use tfplugin::{Call, Result, Step, Value};

use crate::Json;
use crate::catalog::lifecycle::{self, PVC_REQUEST, STATEFUL_SET};
use crate::catalog::{Table, lookup};
use crate::decision::{Action, Desired, Policy};
use crate::live::{By, Change, Context, Decided, Planner, Subject};
use crate::object::group_kind;
use crate::object::key::Key;
use crate::ownership_record::OwnershipRecord;
use crate::schema::plan::Planned;
use crate::schema::private::TypedPrivate;

pub struct Guards<'a> {
    pub context: &'a Context,
    pub call: &'a Call,
    pub table: &'a Table,
}

impl Guards<'_> {
    /// `None` while it is not known which object that is.
    pub fn key(&self, planned: &Value) -> Option<Key> {
        let is_known =
            lookup(planned, "metadata.name").as_text().is_some() && !lookup(planned, "metadata.namespace").is_unknown();
        is_known.then(|| Key::of_object(&self.table.kind.object(planned)))
    }

    fn planner(&self) -> Planner<'_> {
        Planner { context: self.context, call: self.call, policy: Policy::TYPED }
    }

    fn object(&self, state: &Value) -> Json {
        self.table.body(&self.table.to_api(state))
    }

    fn subject<'s>(&self, prior: &Value, stored: &'s Json, ownership_record: &'s OwnershipRecord) -> Subject<'s> {
        Subject { key: Key::of_object(&self.table.kind.object(prior)), stored, ownership_record }
    }

    pub async fn create(&self, planned: &Value, replaced: Option<&mut OwnershipRecord>) -> Result<()> {
        self.planner().creation(self.key(planned).as_ref(), &self.object(planned), replaced).await
    }

    /// Makes the configuration ask for the size that someone else has grown a PVC to, which satisfies its own.
    pub fn accept_growth(&self, config: &mut Value, ownership_record: &OwnershipRecord) {
        let [parents @ .., key] = PVC_REQUEST;
        if ownership_record.grown
            && let Some(requested) = at_mut(config, &self.table.locate(&parents.join(".")).key(key).0)
            && requested.to_json().is_some_and(|requested| lifecycle::is_smaller(&requested, &ownership_record.size))
        {
            *requested = Value::from_json(&ownership_record.size);
        }
    }

    /// Leaves in `planned.replace` only what does force a replacement.
    pub async fn update(
        &self,
        prior: &Value,
        config: &Value,
        private: &TypedPrivate,
        planned: &mut Planned,
    ) -> Result<Decided> {
        let (table, ownership_record) = (self.table, &private.ownership_record);
        let (before, after) = (&self.object(prior), &self.object(&planned.value));
        let mut causes = std::mem::take(&mut planned.replace);
        if lifecycle::exceeds(lifecycle::requested_size(after), &ownership_record.capacity) {
            let [parents @ .., _] = PVC_REQUEST;
            causes.retain(|path| *path != table.locate(&parents.join(".")));
        }
        let first = causes.first().cloned().unwrap_or_default();
        let (immutable, unknown_immutable) = causes.into_iter().partition(|path| is_known(config, &path.0));
        let change = Change {
            subject: self.subject(prior, before, ownership_record),
            after,
            desired: Desired { differs: planned.value != *prior, immutable, unknown_immutable, ..Desired::default() },
            is_unfinished: private.unready.is_some() || private.imported && planned.has_unrecorded,
        };
        let decided = self.planner().update(change).await.map_err(|error| error.at(first.clone()))?;
        if let Some(warning) = Planner::replacement_warning(&self.subject(prior, before, ownership_record), &decided) {
            self.call.report(warning.at(first));
        }

        let is_open = |path: &&str| !lookup(&planned.value, path).is_wholly_known();
        let may_be_recreated = group_kind(before) == STATEFUL_SET
            && ["spec.volume_claim_template", "spec.pod_management_policy"].iter().any(is_open);
        let unknown: &[&str] = match &decided.action {
            Action::Replace(causes) => {
                planned.replace = causes.clone();
                &[]
            }
            action if *action == Action::Recreate || may_be_recreated => &["uid", "generation", "resourceVersion"],
            // Private state alone makes no update. An unknown `id` would, but would also replace what refers to it.
            Action::Update if planned.value == *prior || private.unready.is_some() || decided.must_be_foreseen() => {
                &["resourceVersion"]
            }
            _ => &[],
        };
        for name in unknown {
            if let Some(value) = at_mut(&mut planned.value, &table.locate(&format!("metadata.{name}")).0) {
                *value = Value::Unknown;
            }
        }
        if let Some(key) = self.key(&planned.value) {
            self.context.note_configured(&key, By::Resource)?;
        }
        Ok(decided)
    }

    /// Gives what [`OwnershipRecord::dependents`] must have for the delete.
    pub async fn destroy(&self, prior: &Value, ownership_record: &OwnershipRecord) -> Result<Vec<String>> {
        self.planner().destroy(&self.subject(prior, &self.object(prior), ownership_record)).await
    }
}

/// Whether the configuration knows all that is at a path. A setting that it has dropped is known to be gone.
fn is_known(config: &Value, steps: &[Step]) -> bool {
    match steps.split_first() {
        None => config.is_wholly_known(),
        Some(_) if config.is_unknown() => false,
        Some((Step::Attribute(name) | Step::Key(name), rest)) => is_known(config.get(name), rest),
        Some((Step::Index(index), rest)) => is_known(config.at(*index), rest),
    }
}

fn at_mut<'v>(value: &'v mut Value, steps: &[Step]) -> Option<&'v mut Value> {
    steps.iter().try_fold(value, |value, step| match (value, step) {
        (Value::Map(members), Step::Attribute(name) | Step::Key(name)) => members.get_mut(name),
        (Value::List(items), Step::Index(index)) => items.get_mut(*index),
        _ => None,
    })
}

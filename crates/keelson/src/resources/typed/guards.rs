//! Holds a typed plan to the rules about deleting.

use tfplugin::{Call, Path, Result, Step, Value};

use crate::catalog::lifecycle::{self, CLAIM_REQUEST};
use crate::catalog::remake::STATEFUL_SET;
use crate::catalog::{Table, lookup};
use crate::live::messages::replacement;
use crate::live::{By, Context, Subject};
use crate::object::key::Key;
use crate::provenance::{Provenance, is_marked_keep};
use crate::schema::plan::Planned;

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

    fn with_subject<T>(&self, prior: &Value, provenance: &Provenance, work: impl FnOnce(&Subject<'_>) -> T) -> T {
        let (key, stored) =
            (Key::of_object(&self.table.kind.object(prior)), self.table.body(&self.table.to_api(prior)));
        work(&Subject { key, stored: &stored, provenance })
    }

    /// Makes the configuration ask for the size that someone else has grown a claim to, which satisfies its own.
    pub fn accept_growth(&self, config: &mut Value, provenance: &Provenance) {
        let [parents @ .., key] = CLAIM_REQUEST;
        if provenance.grown
            && let Some(asked) = at_mut(config, &self.table.locate(&parents.join(".")).key(key).0)
            && asked.to_json().is_some_and(|asked| lifecycle::is_smaller(&asked, &provenance.size))
        {
            *asked = Value::from_json(&provenance.size);
        }
    }

    pub fn update(&self, prior: &Value, config: &Value, provenance: &Provenance, planned: &mut Planned) -> Result<()> {
        let Guards { context, call, table } = self;
        if !planned.replace.is_empty()
            && lifecycle::exceeds(lifecycle::requested_size(&table.to_api(&planned.value)), &provenance.capacity)
        {
            let [parents @ .., _] = CLAIM_REQUEST;
            planned.replace.retain(|path| *path != table.locate(&parents.join(".")));
        }
        if !planned.replace.is_empty() {
            self.with_subject(prior, provenance, |subject| {
                // An unknown value is taken to stay as it is: a wrong guess then costs a failed apply, and not the data.
                if subject.loss().is_some() && !context.ledger.is_doomed(&subject.key) {
                    planned.replace.retain(|path| is_known(config, &path.0));
                }
                let Some(first) = planned.replace.first() else { return Ok(()) };
                let causes = planned.replace.iter().map(Path::to_string).collect::<Vec<_>>().join(", ");
                if subject.loss().is_some() {
                    context.check_timely(subject, &causes).map_err(|error| error.at(first.clone()))?;
                }
                let is_kept = is_marked_keep(&table.to_api(&planned.value));
                context.plan_replacement(subject, is_kept).map_err(|error| error.at(first.clone()))?;
                replacement(subject, &causes).into_iter().for_each(|warning| call.report(warning.at(first.clone())));
                Result::<()>::Ok(())
            })?;
        }
        self.key(&planned.value).map_or(Ok(()), |key| context.ledger.lists(&key, By::Resource))
    }

    /// A StatefulSet that an update makes again has a new uid.
    pub async fn remake(&self, prior: &Value, provenance: &Provenance, planned: &mut Planned) -> Result<()> {
        let (table, key) = (self.table, Key::of_object(&self.table.kind.object(prior)));
        if key.group_kind() != STATEFUL_SET || !planned.replace.is_empty() {
            return Ok(());
        }
        let [before, after] = [prior, &planned.value].map(|state| table.body(&table.to_api(state)));
        let is_open = |path: &&str| !lookup(&planned.value, path).is_wholly_known();
        let may_turn_out_so = ["spec.volume_claim_template", "spec.pod_management_policy"].iter().any(is_open);
        if self.context.plan_remake(self.call, &key, [&before, &after], provenance).await? || may_turn_out_so {
            for path in ["metadata.uid", "metadata.generation", "metadata.resourceVersion"] {
                at_mut(&mut planned.value, &table.locate(path).0).into_iter().for_each(|it| *it = Value::Unknown);
            }
        }
        Ok(())
    }

    pub fn destroy(&self, prior: &Value, provenance: &Provenance) -> Result<()> {
        let warning =
            self.with_subject(prior, provenance, |subject| self.context.plan_deletion(subject, By::Resource))?;
        warning.into_iter().for_each(|warning| self.call.report(warning));
        Ok(())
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

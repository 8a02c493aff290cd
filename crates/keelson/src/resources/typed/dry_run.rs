//! The dry run of a typed resource's plan.

use cluster::ObjectRef;
use tfplugin::{Call, Change, Instance, Value};

use super::TypedResource;
use super::apply::Apply;
use super::guards::Guards;
use crate::live::{DryRun, Intent, Session};
use crate::object::Address;
use crate::schema::configured::Configured;
use crate::schema::plan::{Planned, plan};
use crate::schema::stand_ins::StandIns;

impl TypedResource {
    pub(super) fn address(&self, state: &Value) -> Address {
        let ObjectRef { resource, namespace, name, .. } = self.table.kind.object(state);
        Address { api_version: resource.api_version, kind: resource.kind, namespace, name }
    }

    pub(super) async fn dry_run(
        &self,
        call: &Call,
        prior: &Instance,
        config: &Value,
        planned: &Planned,
        configured: &Configured,
    ) -> Option<()> {
        let (table, fields) = (self.table, self.table.fields());
        let guards = Guards { context: &self.context, call, table };
        let replaced = (!planned.replace.is_empty()).then(|| self.address(&prior.value));
        let intent = self.context.intent(
            call,
            prior,
            guards.key(&planned.value).filter(|_| !table.kind.made_by_cluster),
            replaced,
        );
        let session = (planned.value != prior.value).then(|| Session::for_dry_run(&self.context, call))??;
        let mut stand_ins = StandIns::default();
        let config = stand_ins.in_table(fields, config)?;
        let is_update = intent == Intent::Update;
        let Instance { value: prior, private } = if is_update { prior.clone() } else { Instance::default() };
        let is_as_planned = stand_ins.is_empty() && planned.replace.is_empty();
        let value = if is_as_planned { planned.value.clone() } else { plan(fields, &config, &prior, configured).value };
        let intent = if table.kind.made_by_cluster { Intent::Patch } else { intent };
        let dry_run = DryRun { address: self.address(&value), intent, stand_ins };
        let change = &Change { prior, planned: Instance { value, private }, config };
        let write = |session| async move {
            let apply = Apply { table, session: &session };
            if is_update { apply.update(change).await } else { apply.create(change).await }
        };
        session.dry_run(dry_run, write).await;
        Some(())
    }
}

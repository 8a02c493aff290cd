//! The dry run of a manifest's plan.

use tfplugin::{Call, Change, Instance, Value};

use super::{ManifestResource, state, write};
use crate::arguments::dynamic::to_json;
use crate::live::{DryRun, Intent, Session};
use crate::manifest::PrivateState;
use crate::object::Address;
use crate::schema::stand_ins::StandIns;

impl ManifestResource {
    pub(super) async fn dry_run(
        &self,
        call: &Call,
        prior: &Instance,
        mut config: Value,
        planned: &Value,
        replaces: bool,
    ) -> Option<()> {
        let key = state::key(&Address::of(&to_json(planned.get("manifest"))), &PrivateState::default());
        let intent = self.context.intent(call, prior, key, replaces.then(|| state::address(&prior.value)));
        let session = (*planned != prior.value).then(|| Session::for_dry_run(&self.context, call))??;
        let settings = ["field_manager", "computed_fields", "manifest_wo_revision", "sensitive_fields"];
        if !settings.iter().all(|name| config.get(name).is_wholly_known()) {
            return None;
        }
        let (mut value, mut stand_ins) = (planned.clone(), StandIns::default());
        for name in ["manifest", "manifest_wo"] {
            config.set(name, stand_ins.in_manifest(config.get(name))?);
        }
        let (Instance { value: prior, private }, operation) = match intent {
            Intent::Update => (prior.clone(), "update"),
            _ => (Instance::default(), "create"),
        };
        // As in an apply, where only an update's planned manifest may differ from the configured one.
        let manifest = if prior.is_null() { &config } else { planned }.get("manifest");
        value.set("manifest", stand_ins.in_manifest(manifest)?);
        let dry_run = DryRun { address: Address::of(&to_json(value.get("manifest"))), intent, stand_ins };
        let change = Change { prior, planned: Instance { value, private }, config };
        session.dry_run(dry_run, |session| async move { write(&session, change, operation).await }).await;
        Some(())
    }
}

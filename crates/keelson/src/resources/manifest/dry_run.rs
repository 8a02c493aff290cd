//! The dry run of a manifest's plan, and its check against the CRDs of the same plan.

use std::borrow::Cow;

use tfplugin::{Call, Change, Instance, Value};

use super::{ManifestResource, state, write};
use crate::Json;
use crate::arguments::dynamic::{assume, to_json};
use crate::catalog::lifecycle;
use crate::live::{DryRun, Intent, Session};
use crate::manifest::{PrivateState, write_only};
use crate::object::Address;
use crate::schema::stand_ins::StandIns;

impl ManifestResource {
    pub(super) fn check_against_crds(&self, call: &Call, prior: &Value, config: &Value) {
        let is_changed = ["manifest", "manifest_wo_revision"].iter().any(|name| prior.get(name) != config.get(name));
        if !is_changed || !self.context.checks_against_crds(call, &state::address(config)) {
            return;
        }
        let mut manifest = to_json(config.get("manifest"));
        let address = Address::of(&assume(&manifest, &Json::Null));
        if lifecycle::is_custom(address.group()) {
            write_only::merge(&mut manifest, &to_json(config.get("manifest_wo")));
            manifest = assume(&manifest, &Json::Null);
        }
        self.context.check_against_crds(call, [(&address, || Cow::Owned(manifest))]);
    }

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

//! Keeps a write from deleting a StatefulSet's PersistentVolumeClaims by scaling it down, unless the plan named them.

use cluster::ObjectRef;
use tfplugin::{Diagnostic, Result};

use super::{Context, ObjectError, Session};
use crate::Json;
use crate::catalog::scale_down::ScaleDown;
use crate::decision::Phase;
use crate::object::Address;
use crate::object::key::Key;
use crate::ownership::{Owners, TYPED_MANAGER};
use crate::ownership_record::{KEEP, is_marked_keep};

impl Context {
    /// For a plan. Gives the warning that names the PVCs, and lets the write delete them.
    pub(super) fn name_scale_down(&self, key: &Key, scale_down: &ScaleDown) -> Result<Diagnostic> {
        self.check_protection(key, Some(&scale_down.to_string()))?;
        self.allow_scale_down(key, scale_down.clone());
        let warning = Diagnostic::warning(format!("Scaling down {} deletes data", key.describe()));
        Ok(warning.detail(format!("It has whenScaled: Delete, so Kubernetes deletes {scale_down}.")))
    }

    /// For a write whose plan has named these PVCs.
    pub fn allow_scale_down(&self, key: &Key, scale_down: ScaleDown) {
        self.ledger.scales_down(key, scale_down);
    }
}

impl Session<'_> {
    /// For the plan of a destroy that turns `live` into `desired`. Terraform does not plan a destroy again, so the
    /// result must reach [`Context::allow_scale_down`] through private state.
    pub async fn plan_scale_down(
        &self,
        object: &ObjectRef,
        [live, desired]: [&Json; 2],
        manager: &str,
    ) -> Result<Option<ScaleDown>> {
        let Some(scale_down) = ScaleDown::of(&object.name, live, desired) else { return Ok(None) };
        // Nobody reads a plan that is made during the apply.
        if self.phase() == Phase::Apply {
            return Ok(None);
        }
        let warning = self.context.name_scale_down(&Key::of_object(object), &scale_down)?;
        self.check_scale_down(object, live, desired, manager).await?;
        self.call.report(warning);
        Ok(Some(scale_down))
    }

    /// `body` is what `manager` is about to send for the object `live`.
    pub(super) async fn check_scale_down(
        &self,
        object: &ObjectRef,
        live: &Json,
        body: &Json,
        manager: &str,
    ) -> Result<(), ObjectError> {
        let Some(scale_down) = ScaleDown::of(&object.name, live, body) else { return Ok(()) };
        let pvcs = self.metadata_of_kind("v1", "PersistentVolumeClaim", object.namespace.as_deref()).await?;
        let name = |pvc: &Json| Address::of(pvc).name;
        // An account that may not list PVCs must assume that they exist.
        let lost = pvcs.map(|all| Vec::from_iter(all.into_iter().filter(|it| scale_down.deletes(&name(it)))));
        if lost.as_ref().is_some_and(Vec::is_empty) {
            return Ok(());
        }
        let planned = self.context.ledger.planned_scale_down(&Key::of_object(object));
        let is_planned = planned.is_some_and(|planned| match &lost {
            Some(lost) => lost.iter().all(|pvc| planned.deletes(&name(pvc))),
            None => planned == scale_down,
        });
        let why = if let Some(kept) = lost.iter().flatten().find(|pvc| is_marked_keep(pvc)) {
            format!("{} has the annotation {KEEP}. Remove that, or set whenScaled to Retain.", Address::of(kept))
        } else if let Some(scaler) = scaler(live, manager) {
            format!(
                "The field manager {scaler:?} has scaled it up, and undoing drift never deletes data. To keep the PVCs, \
                 configure {} replicas, or set whenScaled to Retain. To delete them, scale it down with kubectl.",
                live["spec"]["replicas"]
            )
        } else if !is_planned {
            "The plan did not name them. Set whenScaled to Retain, or scale it down with kubectl.".to_owned()
        } else {
            return Ok(());
        };
        let error = Diagnostic::error(format!("{object} cannot be scaled down"));
        Err(error.detail(format!("It has whenScaled: Delete, so that would delete {scale_down}. {why}")).into())
    }
}

/// The manager that has set the replicas, if that is neither we nor whoever made the StatefulSet.
fn scaler<'a>(live: &'a Json, manager: &str) -> Option<&'a str> {
    let spec = Owners::of(live).member("spec");
    let makers: Vec<&str> = spec.member("selector").managers().chain([manager, TYPED_MANAGER]).collect();
    let replicas = spec.member("replicas");
    let is_a_maker = |(name, subresource): (&str, &str)| subresource.is_empty() && makers.contains(&name);
    if replicas.writers().any(is_a_maker) { None } else { replicas.managers().next() }
}

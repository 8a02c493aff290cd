//! The order of an install or an upgrade: `crds/`, the namespace, hooks, the other objects, hooks.

use std::sync::atomic::{AtomicBool, Ordering};

use async_trait::async_trait;
use cluster::Rejection;
use serde_json::json;
use tfplugin::Result;

use super::hooks::{Hooks, Runner};
use super::ownership::{self, Owner};
use crate::catalog::lifecycle::NAMESPACE;
use crate::live::ObjectError;
use crate::live::apply::DesiredObject;
use crate::object::Address;
use crate::object::key::Key;
use crate::resources::bundle::{Apply, ApplySteps, Documents, Inventory, Task};

pub struct Install<'a> {
    pub name: &'a str,
    pub namespace: &'a str,
    pub create_namespace: bool,
    /// `install` or `upgrade`. With neither, no hook runs.
    pub occasion: Option<&'a str>,
    pub hooks: &'a Hooks,
    pub has_run_hooks: AtomicBool,
}

#[async_trait]
impl ApplySteps for Install<'_> {
    async fn run(&self, apply: Apply<'_>, inventory: &mut Inventory) -> Result<()> {
        self.check_owner(apply, inventory).await?;
        let (definitions, others): (Documents, Documents) =
            apply.documents.clone().into_iter().partition(|(_, document)| document.is_from_crds());
        let mut defined: Inventory = inventory.extract_if(.., |key, _| definitions.contains_key(key)).collect();
        let outcome = async {
            // Releases share their definitions, and a reinstall finds its own.
            let first = Apply { documents: &definitions, adopt: true, ..apply };
            let rest = Apply { documents: &others, ..apply };
            let tasks = rest.survey(inventory).await.map_err(|refusal| self.with_advice(refusal, apply))?;
            let first_tasks = first.survey(&mut defined).await?;
            first.run(first_tasks, &mut defined).await;
            if let Err(failure) = self.after_definitions(rest, tasks, inventory).await {
                apply.objects.session.call.report(failure);
            }
            Ok(())
        };
        let outcome: Result<()> = outcome.await;
        inventory.append(&mut defined);
        outcome
    }
}

impl Install<'_> {
    /// A first install needs no such check, since it refuses objects that exist.
    async fn check_owner(&self, apply: Apply<'_>, inventory: &Inventory) -> Result<()> {
        let has_hooks = self.occasion.is_some_and(|occasion| self.hooks.during(occasion).next().is_some());
        if !has_hooks || !apply.is_update || apply.adopt {
            return Ok(());
        }
        match ownership::of_release(apply.objects.session, apply.id, inventory, apply.documents).await? {
            Owner::SomeoneElse => Err(ownership::hooks_refused(self.name)),
            Owner::ThisResource | Owner::Nobody => Ok(()),
        }
    }

    async fn after_definitions(&self, apply: Apply<'_>, mut tasks: Vec<Task>, inventory: &mut Inventory) -> Result<()> {
        let session = apply.objects.session;
        let [before, after] = ["pre", "post"].map(|when| format!("{when}-{}", self.occasion.unwrap_or_default()));
        let is_a_hook = |key: &Key| {
            self.hooks.of(&before).iter().any(|(hook, _)| key.is_same_object(&Key::of(&Address::of(hook)), false))
        };
        let has_become_a_hook = |key: &Key| !apply.documents.contains_key(key) && is_a_hook(key);
        let own = inventory.iter().filter(|(key, _)| has_become_a_hook(key));
        let own: Vec<String> = own.filter_map(|(_, held)| held.private_state.ownership_record.uid.clone()).collect();
        let runner = Runner { session, deadline: apply.deadline, adopt: apply.adopt, own: &own };
        if session.call.has_errors() {
            return Ok(());
        }
        let has_made_namespace = self.create_namespace && self.make_namespace(apply, inventory).await?;
        runner.run(self.hooks, &before).await?;
        if session.call.has_errors() {
            return Ok(());
        }
        inventory.retain(|key, _| !has_become_a_hook(key));
        if has_made_namespace || !self.hooks.of(&before).is_empty() {
            // A hook may have changed or deleted any object.
            tasks = Apply { thorough: true, ..apply }.survey(inventory).await?;
        }
        self.has_run_hooks.store(self.hooks.of(&after).is_empty(), Ordering::Relaxed);
        apply.run(tasks, inventory).await;
        if !session.call.has_errors() {
            runner.run(self.hooks, &after).await?;
            self.has_run_hooks.store(true, Ordering::Relaxed);
        }
        Ok(())
    }

    /// Returns whether it is one of the chart's own objects, which has thus been written early.
    async fn make_namespace(&self, apply: Apply<'_>, inventory: &mut Inventory) -> Result<bool> {
        let mut own = apply.documents.clone();
        own.retain(|key, _| key.group_kind() == NAMESPACE && key.name == self.namespace);
        if !own.is_empty() {
            let (early, mut held) = (Apply { documents: &own, ..apply }, Inventory::new());
            if !own.keys().any(|key| inventory.contains_key(key)) {
                let tasks = early.survey(&mut held).await?;
                early.run(tasks, &mut held).await;
                inventory.append(&mut held);
            }
            return Ok(true);
        }
        let metadata = json!({"name": self.namespace, "labels": {"name": self.namespace}});
        let manifest = json!({"apiVersion": "v1", "kind": "Namespace", "metadata": metadata});
        let (session, address) = (apply.objects.session, Address::of(&manifest));
        // An account may have rights in its namespace and none on it.
        if session.find(&address).await.map_or(apply.is_update, |found| found.is_some()) {
            return Ok(false);
        }
        match apply
            .objects
            .create(DesiredObject { manifest: &manifest, write_only: None, kind_deadline: apply.kind_deadline })
            .await
        {
            // Another release may have come first.
            Err(failure) if !matches!(session.find(&address).await, Ok(Some(_))) => Err(failure.into()),
            _ => Ok(false),
        }
    }

    fn with_advice(&self, refusal: ObjectError, apply: Apply<'_>) -> ObjectError {
        if apply.is_update || refusal.rejection() != Rejection::NameTaken {
            return refusal;
        }
        let id = format!("{}/{}", self.namespace, self.name);
        refusal.note(&format!("If Helm has installed them, import the release instead, with the id {id:?}."))
    }
}

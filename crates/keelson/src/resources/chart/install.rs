//! The order of an install or an upgrade: `crds/`, the namespace, hooks, the other objects, hooks.

use std::collections::BTreeSet;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicBool, Ordering};

use async_trait::async_trait;
use cluster::Rejection;
use serde_json::json;
use tfplugin::{Result, Value};

use super::hooks::{Hooks, Runner};
use super::ownership::{self, Owner};
use super::schema::{is_set, text_of};
use super::view::View;
use crate::catalog::lifecycle::NAMESPACE;
use crate::live::apply::DesiredObject;
use crate::live::{ArgumentNames, ObjectError};
use crate::object::Address;
use crate::object::key::Key;
use crate::resources::bundle::helm_options::HelmOptions;
use crate::resources::bundle::{Apply, ApplySteps, Documents, Engine, Inventory, Task, listed};

/// What goes if the apply fails.
#[derive(Clone, Copy, PartialEq)]
pub enum Undo {
    Nothing,
    /// The objects that it has created.
    Creates,
    /// The same, between the delete hooks.
    Install,
}

pub struct Install {
    name: String,
    namespace: String,
    create_namespace: bool,
    /// `install`, `upgrade` or `rollback`. With none, no hook runs.
    occasion: Option<String>,
    hooks: Hooks,
    /// For an upgrade or a rollback.
    helm: HelmOptions,
    undo: Undo,
    has_run_hooks: AtomicBool,
    /// The objects that it has created, once it has failed. A rollback has those of its upgrade.
    created: OnceLock<BTreeSet<Key>>,
}

#[async_trait]
impl ApplySteps for Install {
    async fn run(&self, apply: Apply<'_>, inventory: &mut Inventory) -> Result<()> {
        let is_rollback = self.occasion.as_deref() == Some("rollback");
        let mut apply = Apply { reruns_jobs: self.occasion.is_some(), is_rollback, ..apply };
        if apply.helm.is_helm_release && self.occasion.as_ref().is_some_and(|occasion| occasion != "install") {
            // Helm goes over every object, and waits for each.
            (apply.helm, apply.thorough) = (self.helm, true);
        }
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
        let call = apply.objects.session.call;
        if outcome.is_ok() && (is_rollback || call.has_errors()) && !call.is_stopped() {
            self.clean_up(apply, inventory).await;
        }
        // With nothing else left, the next plan is a first install again.
        if !(self.undo == Undo::Install && self.has_undone() && inventory.is_empty() && !apply.is_update) {
            inventory.append(&mut defined);
        }
        outcome
    }
}

impl Install {
    pub fn new(engine: &Engine, chart: &Value, occasion: Option<&str>, undo: Undo) -> Result<Install> {
        Ok(Install {
            name: text_of(chart, "name").to_owned(),
            namespace: text_of(chart, "namespace").to_owned(),
            create_namespace: is_set(chart, "create_namespace"),
            occasion: occasion.map(str::to_owned),
            hooks: View(engine).hooks(chart)?,
            helm: HelmOptions {
                is_helm_release: true,
                force_update: is_set(chart, "force_update"),
                recreate_pods: is_set(chart, "recreate_pods"),
            },
            undo,
            has_run_hooks: AtomicBool::new(false),
            created: OnceLock::new(),
        })
    }

    /// For the rollback of a failed upgrade.
    pub fn after(self, upgrade: &Install) -> Install {
        Install { created: upgrade.created.clone(), undo: Undo::Creates, ..self }
    }

    pub fn has_run_hooks(&self) -> bool {
        self.has_run_hooks.load(Ordering::Relaxed)
    }

    pub fn has_undone(&self) -> bool {
        self.undo != Undo::Nothing && self.created.get().is_some()
    }

    /// The closing paragraph of its error, given the `state` that it has left.
    pub fn outcome(&self, state: &Value) -> Option<String> {
        let done = match self.undo {
            _ if !self.has_undone() => return None,
            Undo::Install => "Since atomic is set, the install was removed.",
            _ => "Since cleanup_on_fail is set, the objects that this upgrade created were deleted.",
        };
        Some(format!("{done}{}", self.left_in(state)))
    }

    /// Names the objects that it has created and that `state` still has.
    pub fn left_in(&self, state: &Value) -> String {
        let created = self.created.get().into_iter().flatten();
        match listed(created.filter(|key| !state.get("objects").get(&key.to_string()).is_null()).map(Key::describe)) {
            none if none.is_empty() => none,
            left => format!(" These stay, and are in state, since they hold data or could not be deleted:\n\n{left}"),
        }
    }

    async fn clean_up(&self, apply: Apply<'_>, inventory: &mut Inventory) {
        let is_new = inventory.iter().filter(|(_, entry)| entry.is_new).map(|(key, _)| key.clone());
        let mut created = self.created.get_or_init(|| is_new.collect()).clone();
        if self.undo == Undo::Nothing {
            return;
        }
        created.retain(|key| !apply.is_rollback || !apply.documents.contains_key(key));
        // The failure may be that the time is up.
        let (session, deadline) = (apply.objects.session, apply.deadline.again());
        // A delete hook may wipe data, so it runs only if all of the release is new.
        let runs_hooks =
            self.undo == Undo::Install && !apply.is_update && inventory.keys().all(|key| created.contains(key));
        let no_hooks = Hooks::default();
        let (runner, hooks) = (
            Runner { session, deadline, adopt: apply.adopt, own: &[] },
            if runs_hooks { &self.hooks } else { &no_hooks },
        );
        runner.run(hooks, "pre-delete").await.unwrap_or_else(|failure| session.call.report(failure));
        Apply { deadline, ..apply }.undo_creates(&created, inventory).await;
        runner.run(hooks, "post-delete").await.unwrap_or_else(|failure| session.call.report(failure));
        if self.undo == Undo::Install {
            self.has_run_hooks.store(false, Ordering::Relaxed);
        }
    }

    /// A first install needs no such check, since it refuses objects that exist.
    async fn check_owner(&self, apply: Apply<'_>, inventory: &Inventory) -> Result<()> {
        let has_hooks = self.occasion.as_ref().is_some_and(|occasion| self.hooks.during(occasion).next().is_some());
        if !has_hooks || !apply.is_update || apply.adopt || apply.is_rollback {
            return Ok(());
        }
        match ownership::of_release(apply.objects.session, apply.id, inventory, apply.documents).await? {
            Owner::SomeoneElse => {
                Err(ownership::replaced_outside(&self.name, ArgumentNames::of(apply.objects.session.call)))
            }
            Owner::ThisResource | Owner::Nobody => Ok(()),
        }
    }

    async fn after_definitions(&self, apply: Apply<'_>, mut tasks: Vec<Task>, inventory: &mut Inventory) -> Result<()> {
        let session = apply.objects.session;
        let [before, after] =
            ["pre", "post"].map(|when| format!("{when}-{}", self.occasion.as_deref().unwrap_or_default()));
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
        runner.run(&self.hooks, &before).await?;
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
            runner.run(&self.hooks, &after).await?;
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

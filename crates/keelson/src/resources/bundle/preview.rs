//! What a plan says of the objects that an apply would write. It yields diagnostics only.

use std::collections::BTreeMap;

use tfplugin::{Call, Diagnostic, Instance, Value};

use super::crds::{self, Decision, Release};
use super::documents::{Document, Documents};
use super::engine::Front;
use super::handover::Handover;
use super::inventory::{Held, Inventory};
use super::rehearsal::{self, Step};
use super::{ignored, listed, plan, warning_about};
use crate::Json;
use crate::arguments::manager;
use crate::catalog::{lifecycle, unions};
use crate::live::apply::{Desired, Objects};
use crate::live::{Claim, Context, Found, Session};
use crate::manifest::Memory;
use crate::object::key::Key;

pub struct Preview<'a> {
    pub front: Front,
    pub context: &'a Context,
    pub call: &'a Call,
    pub prior: &'a Instance,
    pub planned: &'a Value,
    pub documents: &'a Documents,
}

impl Preview<'_> {
    /// `unfinished` has the objects of the incomplete bundles in state, of which a tainted one is planned as a create.
    pub async fn create(&self, unfinished: &Handover) {
        let ledger = &self.context.ledger;
        let mut resumed = unfinished.claim(self.documents);
        resumed.retain(|key, _| self.is_second_plan() || ledger.is_unclaimed(key));
        if !resumed.is_empty() && !self.call.is_during_apply() {
            self.call.report(Diagnostic::warning("This bundle resumes after a failed create").detail(format!(
                "Terraform shows a replacement, but the objects that were made stay, and are updated if yaml has changed \
                 them:\n\n{}\n\nThe rest are created. Only what has left yaml is deleted.",
                listed(resumed.values().map(|held| &held.document.address))
            )));
        }
        self.update(&resumed).await;
    }

    pub async fn update(&self, inventory: &Inventory) {
        let Preview { front, context, call, prior, planned, documents } = *self;
        let held: BTreeMap<&Key, &Held> =
            inventory.values().filter_map(|held| Some((&held.among(documents)?.key, held))).collect();
        let may_adopt = !planned.get("adopt").is_null() && planned.get("adopt").as_bool() != Some(false);
        let step = |document: &Document| match held.get(&document.key) {
            Some(held) if held.document.manifest == document.manifest && held.fields == *document.fields() => None,
            held if document.is_from_crds() => Some(Step::Upgrade(held.copied())),
            Some(held) => Some(Step::Update(held)),
            None if self.is_second_plan() && context.ledger.is_stored(&document.key) => Some(Step::Remake),
            None if may_adopt => Some(Step::Adopt),
            None if prior.value.is_null() && context.ledger.is_unclaimed(&document.key) => Some(Step::Remake),
            None => Some(Step::Create),
        };
        let steps: Vec<_> = documents.values().filter_map(|document| Some((&**document, step(document)?))).collect();

        let claim =
            |key| if held.contains_key(key) { Some(Claim::Keeps) } else { (!may_adopt).then_some(Claim::Creates) };
        let claims = documents.iter().filter(|(_, document)| !self.is_second_plan() && !document.is_from_crds());
        let claims = claims.filter_map(|(key, _)| Some((key, claim(key)?)));
        context.claim(call, claims);

        let is_wanted = !steps.is_empty() && !call.is_during_apply() && !planned.get("adopt").is_unknown();
        let Some(session) = is_wanted.then(|| Session::open(context, call).ok()).flatten() else { return };
        documents.values().for_each(|document| session.hide(|secrets| secrets.add_object(document.manifest.outline())));
        let id = prior.value.get("id").as_str().unwrap_or_default();
        let (name, manager) = (&crds::release_name(planned).unwrap_or_default(), &manager(planned));
        let steps = self.without_left_alone(&session, Release { name, id, manager }, steps).await;
        let looks = steps.into_iter().map(|(document, step)| self.look(&session, document, step));
        let steps: Vec<_> = session.concurrently(looks).await.into_iter().flatten().collect();
        self.warn_of_adoption(&steps);
        session
            .concurrently(steps.iter().map(|(document, step)| self.warn_of_excluded(&session, document, *step)))
            .await;

        let are_known = ["field_manager", ignored::NAME].iter().all(|name| planned.get(name).is_wholly_known());
        if are_known && session.rehearses() {
            let earlier = (!prior.value.is_null()).then(|| self::manager(&prior.value).name);
            let ignored = &ignored::patterns(planned);
            rehearsal::Settings { front, manager, earlier: earlier.as_deref(), ignored, id, release: name }
                .rehearse(&session, steps)
                .await;
        }
    }

    /// A replacement that is not for a taint is planned first as an update, which passes its private state on.
    fn is_second_plan(&self) -> bool {
        self.prior.value.is_null() && !self.prior.private.is_empty()
    }

    /// Settles the steps for `crds/`, and says which of its objects the apply will leave alone.
    async fn without_left_alone<'d>(
        &self,
        session: &Session<'_>,
        release: Release<'_>,
        steps: Vec<(&'d Document, Step<'d>)>,
    ) -> Vec<(&'d Document, Step<'d>)> {
        let (mut remaining, mut decisions, mut left) = (Vec::new(), Vec::new(), Vec::new());
        for (document, step) in steps {
            let Step::Upgrade(held) = step else {
                remaining.push((document, step));
                continue;
            };
            decisions.push(async move {
                let _room = session.room_for(document.manifest.bulk()).await;
                let found = session.briefly(Box::pin(session.find(&document.address))).await?.ok()?;
                let found = found.filter(|found| found.live["metadata"]["deletionTimestamp"].is_null());
                Some((document, step, found.map(|found| release.decide(&document.manifest.whole(), held, &found.live))))
            });
        }
        for (document, step, decision) in session.concurrently(decisions.into_iter()).await.into_iter().flatten() {
            match decision {
                None => remaining.push((document, Step::Create)),
                Some(Decision::Write) if self.context.ledger.is_listed_by_resource(&document.key) => {
                    self.call.report(crds::shared_with_manifest(&document.address));
                }
                Some(Decision::Write) => remaining.push((document, step)),
                Some(Decision::Matches) => {}
                Some(Decision::Leave(why)) => left.push((&document.address, why)),
            }
        }
        crds::warn_of_left_alone(self.call, &Vec::from_iter(left.iter().map(|(address, why)| (*address, &**why))));
        remaining
    }

    /// Settles a step that depends on the live object, as the apply will. `None` if that cannot be read.
    async fn look<'d>(
        &self,
        session: &Session<'_>,
        document: &'d Document,
        step: Step<'d>,
    ) -> Option<(&'d Document, Step<'d>)> {
        let find = async || session.briefly(Box::pin(session.find(&document.address))).await?.ok();
        let step = match step {
            Step::Adopt => match find().await? {
                Some(Found { live, .. }) if live["metadata"]["deletionTimestamp"].is_null() => Step::Adopt,
                _ => Step::Create,
            },
            Step::Update(held) if plan::immutable_changes(held, document, None).is_some() => match find().await? {
                Some(found) if plan::immutable_changes(held, document, Some(&found.live)).is_some() => Step::Remake,
                Some(_) => step,
                None => Step::Create,
            },
            other => other,
        };
        // A replacement keeps a CRD, and updates it.
        if matches!(step, Step::Adopt | Step::Update(_) | Step::Remake) {
            let _room = session.room_for(document.manifest.bulk()).await;
            session
                .warn_of_crd_losses(&document.address, matches!(step, Step::Adopt), |_| {
                    document.manifest.whole().into_owned()
                })
                .await;
        }
        Some((document, step))
    }

    async fn warn_of_excluded(&self, session: &Session<'_>, document: &Document, step: Step<'_>) {
        let (before, memory, has_drifted) = match step {
            Step::Update(held) => {
                (held.document.manifest.outline(), &held.memory, held.fields != *held.document.fields())
            }
            Step::Adopt => (&Json::Null, &Memory::imported(), false),
            Step::Create | Step::Remake | Step::Upgrade(_) => return,
        };
        let (manifest, is_custom) = (document.manifest.outline(), lifecycle::is_custom(&document.key.group));
        // Drift may have put another member of a union in place of the configured one.
        let since = if has_drifted { &Json::Null } else { before };
        if document.key.group_kind() != lifecycle::CRD && unions::may_exclude(since, manifest, is_custom) {
            let computed = &ignored::paths(&ignored::patterns(self.planned), manifest);
            let objects = Objects { session, manager: &manager(self.planned), computed };
            objects.warn_of_excluded(&document.address, before, Desired::of(manifest), memory).await;
        }
    }

    fn warn_of_adoption(&self, steps: &[(&Document, Step<'_>)]) {
        let adopted = steps.iter().filter(|(_, step)| matches!(step, Step::Adopt));
        let adopted = adopted.map(|(document, _)| &document.address);
        if let Some(warning) = warning_about("This plan adopts objects that already exist", adopted.clone()) {
            let adopted = listed(adopted);
            self.call.report(warning.detail(format!(
                "{adopted}\n\nThe plan shows them as new. They are updated in place, and from then on deleted with the \
                 bundle."
            )));
        }
    }
}

//! The dry runs of a bundle: in its plan, and once more before it deletes an object to make it again.

use cluster::Rejection;
use std::collections::BTreeMap;

use tfplugin::{Diagnostic, Result, Value};

use super::crds::Release;
use super::documents::{Document, Documents};
use super::inventory::{Inventory, InventoryEntry, Replacement};
use super::node_ports::InTheWay;
use super::owners::BundleOwners;
use super::resource_type::ResourceType;
use super::{failures, first_install, ignored, listed, plan};
use crate::Json;
use crate::catalog::lifecycle::{self, Stage};
use crate::decision::{Action, Policy};
use crate::live::apply::{DesiredObject, Objects};
use crate::live::{ArgumentNames, Context, DryRun, Intent, Refusal, Session};
use crate::manifest::{PrivateState, content};
use crate::object::field_path::Pattern;
use crate::object::{Address, members, secret};
use crate::ownership::Manager;
use crate::schema::stand_ins::StandIns;

/// One slip in a generator can spoil thousands of objects.
const MOST_REFUSALS_SHOWN: usize = 50;

/// What an apply would do about a document.
pub struct Step<'a> {
    pub document: &'a Document,
    pub entry: Option<&'a InventoryEntry>,
    pub action: Action,
}

/// How the apply would write.
#[derive(Clone, Copy)]
pub struct Settings<'a> {
    pub resource_type: ResourceType,
    pub manager: &'a Manager,
    /// The field manager of the last apply.
    pub earlier: Option<&'a str>,
    pub ignored: &'a [Pattern],
    /// The bundle's; empty if it is new.
    pub id: &'a str,
    /// A chart's `namespace/name`.
    pub release: &'a str,
    /// The [name](first_install::name) of a first install.
    pub install: Option<&'a str>,
    pub in_the_way: &'a InTheWay,
}

/// A dry run that failed.
struct Failed<'a> {
    document: &'a Document,
    refusal: Refusal,
    /// If the name is taken: the bundles that have that object, and the id of the killed install that it tells of.
    owners: BundleOwners,
    killed: Option<String>,
}

impl Settings<'_> {
    pub async fn dry_run(self, session: &Session<'_>, steps: Vec<Step<'_>>) {
        // A change of what is written early, such as a definition, excuses the refusals of the rest, so those go first.
        let is_early = |document: &Document| {
            Stage::of(document.key.group_kind()) == Stage::Foundations
                || document.key.group_kind() == ("", "LimitRange")
        };
        let (first, rest): (Vec<_>, Vec<_>) = steps.into_iter().partition(|step| is_early(step.document));
        let mut refusals: Vec<Failed<'_>> = Vec::new();
        for wave in [first, rest] {
            let work = wave.into_iter().map(|step| self.one(session, step));
            refusals.extend(session.concurrently(work).await.into_iter().flatten());
        }
        if let Some(killed) = refusals.iter().find_map(|failed| failed.killed.clone()) {
            let resumed = refusals.extract_if(.., |failed| failed.owners.has(&killed));
            let resumed = listed(resumed.map(|failed| &failed.document.address));
            session.call.report(Diagnostic::warning("This plan resumes an install that did not finish").detail(format!(
                "An apply has created these objects and stored no state:\n\n{resumed}\n\nThe plan shows them as new. They \
                 are taken over and updated. If that apply is still running, wait for it to end."
            )));
        }
        refusals.sort_by_key(|failed| &failed.document.key);

        let mut groups = BTreeMap::<_, Vec<_>>::new();
        for Failed { document, refusal, .. } in refusals {
            groups
                .entry((refusal.rejection == Rejection::NameTaken, refusal.note))
                .or_default()
                .push((document, refusal));
        }
        let names = ArgumentNames::of(session.call);
        groups
            .into_values()
            .filter_map(|group| summed_up(group, names))
            .for_each(|diagnostic| session.call.report(diagnostic));
    }

    async fn one<'d>(self, session: &Session<'_>, step: Step<'d>) -> Option<Failed<'d>> {
        let Step { document, entry, ref action } = step;
        let _room = session.room_for(document.manifest.bulk()).await;
        let (address, manifest) = (&document.address, &*document.manifest.whole());
        let without_taken_ports = self.in_the_way.avoided_by(manifest);
        let manifest = without_taken_ports.as_ref().unwrap_or(manifest);
        session.hide(|secrets| secrets.add_fields(&document.redaction.sensitive_fields));
        let intent = match action {
            Action::Create => Intent::Create,
            Action::Replace(_) => Intent::ReplaceSameName,
            _ => Intent::Update,
        };
        let write = |session| async move {
            let computed = &ignored::paths(self.ignored, manifest);
            let objects = Objects { session: &session, manager: self.manager, computed };
            let written = match (action, entry) {
                (Action::Create | Action::Replace(_), _) => objects.create(DesiredObject::of(manifest)).await,
                _ if document.is_from_crds() => {
                    let Some(found) = session.find(address).await? else { return Ok(()) };
                    let release = Release { name: self.release, id: self.id, manager: self.manager, upgrades: true };
                    release.write(objects, DesiredObject::of(manifest), entry, &found.live).await
                }
                (_, None) => {
                    let found =
                        if self.resource_type == ResourceType::Chart { session.find(address).await? } else { None };
                    let private_state =
                        found.map_or_else(PrivateState::imported, |found| self.resource_type.adopting(&found.live));
                    objects.update(address, &Json::Null, DesiredObject::of(manifest), &private_state).await
                }
                (_, Some(entry)) => {
                    let mut private_state = entry.private_state.clone();
                    private_state.predecessors.extend(self.earlier.map(str::to_owned));
                    private_state.predecessors.retain(|name| *name != self.manager.name);
                    objects
                        .update(address, &entry.document.manifest.whole(), DesiredObject::of(manifest), &private_state)
                        .await
                }
            };
            written.map(drop)
        };
        let dry_run = DryRun { address: address.clone(), intent, stand_ins: StandIns::default() };
        let mut refusal = session.refusal_of(manifest, dry_run, write).await?;
        let (mut owners, mut killed) = (BundleOwners::default(), None);
        if refusal.rejection == Rejection::NameTaken {
            let found = session.briefly(Box::pin(session.find(address))).await?.ok()??;
            let cause =
                plan::decide_on_live(session, Policy::BUNDLE, self.id, document, None, Some(&found.live)).err()?;
            refusal.failure = Diagnostic::error(failures::taken(document, Some(&found), &cause)).into();
            owners = BundleOwners::of(&found.live);
            killed = self.install.and_then(|name| first_install::unfinished_id(name, &found.live));
        }
        Some(Failed { document, refusal, owners, killed })
    }
}

/// One diagnostic for refusals that end in the same note.
fn summed_up(mut group: Vec<(&Document, Refusal)>, names: ArgumentNames) -> Option<Diagnostic> {
    let (document, first) = group.first()?;
    let (first, count) = (first.clone(), group.len());
    let message = |refusal: &Refusal| Diagnostic::from(refusal.failure.clone());
    let failure = if first.rejection == Rejection::NameTaken {
        failures::already_exist(&listed(group.iter().map(|(_, refusal)| message(refusal).summary)), names)
    } else if count == 1 {
        first.failure.clone().note(&document.whereabouts())
    } else {
        group.truncate(MOST_REFUSALS_SHOWN);
        let paragraph = |(document, refusal): &(&Document, Refusal)| {
            let Diagnostic { summary, detail, .. } = message(refusal);
            let cause = if refusal.failure.request().is_some() { detail } else { format!("{summary}. {detail}") };
            format!("{}, in {}:\n{cause}", document.address, document.location.for_author())
        };
        let more = (count > group.len()).then(|| format!("And {} more.", count - group.len()));
        let paragraphs: Vec<String> = group.iter().map(paragraph).chain(more).collect();
        let summary = format!("The cluster would refuse {count} objects of this resource");
        Diagnostic::error(summary).detail(paragraphs.join("\n\n")).into()
    };
    Some(Refusal { failure, ..first }.into())
}

/// The last look before an object is deleted to make this one.
pub async fn before_replacing_one(objects: Objects<'_>, manifest: &Json) -> Result<()> {
    last_look(objects, manifest, StandIns::default()).await.map_or(Ok(()), |refusal| Err(refusal.into()))
}

async fn last_look(objects: Objects<'_>, manifest: &Json, stand_ins: StandIns) -> Option<Refusal> {
    let dry_run = DryRun { address: Address::of(manifest), intent: Intent::ReplaceNow, stand_ins };
    let Objects { manager, computed, .. } = objects;
    let write = |session| async move {
        Objects { session: &session, manager, computed }.create(DesiredObject::of(manifest)).await
    };
    objects.session.refusal(dry_run, write).await
}

/// What the plan of a create tells the destroy step of a replacement, which is given no configuration.
pub fn replacement(context: &Context, documents: Option<&Documents>) -> Replacement {
    let all = || documents.into_iter().flat_map(Documents::values);
    let definitions: Vec<_> = all().filter(|it| it.key.group_kind() == lifecycle::CRD).collect();
    let is_recreated = |document: &Document| {
        // At that step the old definition is still in force.
        let is_redefined =
            definitions.iter().any(|it| lifecycle::contains(it.manifest.outline(), document.key.group_kind(), None));
        context.is_stored(&document.key) && lifecycle::loss(document.manifest.outline()).is_none() && !is_redefined
    };
    let recreated = all().filter(|document| is_recreated(document));
    Replacement {
        keys: documents.map(|all| all.keys().map(ToString::to_string).collect()),
        manifests: recreated.map(|it| (it.key.to_string(), without_secret_values(&it.manifest.whole()))).collect(),
        is_unverified: false,
        release: None,
    }
}

fn without_secret_values(manifest: &Json) -> Json {
    let mut bare = manifest.clone();
    for member in secret::members(manifest).iter().filter(|member| !manifest[**member].is_null()) {
        bare[*member] = members(&manifest[*member]).map(|(key, _)| (key.clone(), Json::Null)).collect();
    }
    content::remove_last_applied(&mut bare);
    bare
}

fn with_stand_ins(manifest: &Json) -> Option<(Json, StandIns)> {
    let mut stand_ins = StandIns::default();
    if !secret::is_secret(manifest) {
        return Some((manifest.clone(), stand_ins));
    }
    let mut value = Value::from_json(manifest);
    for member in secret::members(manifest) {
        value.set(
            member,
            Value::Map(members(&manifest[*member]).map(|(key, _)| (key.clone(), Value::Unknown)).collect()),
        );
    }
    Some((stand_ins.in_manifest(&value)?.to_json()?, stand_ins))
}

/// The last look before the replacement of a whole bundle deletes `to_delete`.
pub async fn before_replacing(
    objects: Objects<'_>,
    id: &str,
    to_delete: &Inventory,
    replacement: &Replacement,
) -> Result<()> {
    let due = to_delete.iter().filter(|(_, entry)| !entry.owners.without(id).is_held());
    let due = due.filter_map(|(key, _)| with_stand_ins(replacement.manifests.get(&key.to_string())?));
    let look = |(manifest, stand_ins): (Json, StandIns)| async move { last_look(objects, &manifest, stand_ins).await };
    // The replacement may be what brings an account, or what mends the bundle's own webhook.
    let has_own_rules = to_delete.values().any(|entry| Stage::of(entry.document.key.group_kind()) == Stage::Webhooks);
    let lasts = |Refusal { rejection, .. }: &Refusal| match rejection {
        Rejection::MissingDependency | Rejection::MissingScope => false,
        Rejection::Policy | Rejection::Unavailable => !has_own_rules,
        _ => true,
    };
    let refusals = objects.session.concurrently(due.map(look)).await.into_iter().flatten().filter(lasts);
    let mut refusals = refusals.take(MOST_REFUSALS_SHOWN).map(Diagnostic::from);
    let Some(first) = refusals.next() else { return Ok(()) };
    refusals.for_each(|refusal| objects.session.call.report(refusal));
    Err(first)
}

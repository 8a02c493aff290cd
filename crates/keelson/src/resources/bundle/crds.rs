//! Decides whether a chart's `crds/` may write an object that exists. A CRD serves the whole cluster, so a release
//! that merely ships a copy must not take anything from the objects of others.
//!
//! The refresh, the plan and the write all ask [`Release::decide`], each about the object as it then is.

use serde_json::json;
use tfplugin::{Call, Diagnostic, Result, Severity, Value};

use super::documents::{Document, Documents};
use super::inventory::{Inventory, InventoryEntry};
use super::owners::BundleOwners;
use super::{listed, warning_about};
use crate::Json;
use crate::catalog::lifecycle::CRD;
use crate::live::apply::{DesiredObject, Objects, Written};
use crate::live::{Edit, Failure, ObjectError, Session};
use crate::manifest::view::View;
use crate::manifest::{PrivateState, content};
use crate::object::{Address, crd, group_kind, put, uid};
use crate::ownership::{DEFAULT_MANAGER, Manager, Owners};

/// The annotation that has the `namespace/name` of the release which last wrote the object, after a `-` once that
/// release has gone. It is on the object because a replacement passes no state on.
const WRITER: &str = "keelson/crds-of";

pub const OUT_OF_DATE: &str = "it differs from the chart's copy, and helm_release never upgrades it";

#[derive(Debug, PartialEq)]
pub enum Decision {
    Write,
    /// It is not this release's to write, but has all that the chart asks for.
    Matches,
    /// Why, as a clause.
    Leave(String),
}

#[derive(Clone, Copy)]
pub struct Release<'a> {
    /// As in `namespace/name`.
    pub name: &'a str,
    /// The resource's; empty if it is new.
    pub id: &'a str,
    pub manager: &'a Manager,
    /// False for a `helm_release`.
    pub upgrades: bool,
}

/// A chart's `namespace/name`, if it is known.
pub fn release_name(chart: &Value) -> Option<String> {
    Some(format!("{}/{}", chart.get("namespace").as_text()?, chart.get("name").as_str()?))
}

/// The manifest as a release writes it.
pub fn signed(manifest: &Json, release: &str) -> Json {
    let mut signed = manifest.clone();
    put(&mut signed, &["metadata", "annotations", WRITER], release.into());
    signed
}

/// It is the same for as long as the object's spec is.
pub fn edition(live: &Json) -> Option<String> {
    Some(format!("{}/{}", uid(live)?, live["metadata"]["generation"].as_i64()?))
}

fn writer(live: &Json) -> Option<&str> {
    live["metadata"]["annotations"][WRITER].as_str()
}

fn owners_of_writer(live: &Json) -> Owners<'_> {
    Owners::of(live).listed("metadata").listed("annotations").listed(WRITER)
}

impl Release<'_> {
    pub fn decide(self, manifest: &Json, entry: Option<&InventoryEntry>, live: &Json) -> Decision {
        if !self.upgrades {
            return if matches(manifest, live) { Decision::Matches } else { Decision::Leave(OUT_OF_DATE.into()) };
        }
        let lost = crd::lost(live, manifest);
        if !lost.is_empty() {
            return Decision::Leave(format!("the chart's copy lacks {}", crd::in_words(&lost)));
        }
        let (owners, bundles) = (Owners::of(live), BundleOwners::of(live));
        // Another resource that applies the object under the same field manager leaves the annotation with no owner.
        let signature = writer(live).filter(|_| owners_of_writer(live).managers().next().is_some());
        let is_ours = match writer(live) {
            Some(_) => signature.is_some_and(|release| release.trim_start_matches('-') == self.name),
            // State from before the annotation, or an object that has moved here from the templates.
            None => entry.is_some_and(|entry| {
                entry.private_state.written && entry.private_state.ownership_record.other_uid.is_none()
            }),
        };
        let is_anothers = match signature {
            _ if bundles.without(self.id).is_held() || bundles.is_vacant() && !is_ours => true,
            _ if is_ours => false,
            Some(release) => !release.starts_with('-'),
            None => {
                bundles.is_unmarked() && [DEFAULT_MANAGER, &self.manager.name].iter().any(|it| owners.is_applied_by(it))
            }
        };
        // The list of versions is owned whole, so it passes to whoever changes any part of a schema.
        let is_as_written = group_kind(live) != CRD
            || owners.member("spec").member("versions").managers().any(|name| {
                name == self.manager.name || owners_of_writer(live).managers().any(|signer| signer == name)
            });

        if !is_anothers && (is_ours && is_as_written || crd::extends(live, manifest)) {
            Decision::Write
        } else if matches(manifest, live) {
            Decision::Matches
        } else if is_anothers {
            Decision::Leave("another chart, bundle or manifest has it".into())
        } else if crd::gained(live, manifest).is_empty() {
            Decision::Leave("someone else wrote it last, and the chart's copy adds no field or version".into())
        } else {
            Decision::Leave("someone else wrote it last, and the chart's copy gives a field another type".into())
        }
    }

    /// Writes what [`Release::decide`] has allowed for `live`, and fails if the object is by then one that it would not.
    pub async fn write(
        self,
        objects: Objects<'_>,
        desired: DesiredObject<'_>,
        entry: Option<&InventoryEntry>,
        live: &Json,
    ) -> Result<Written, ObjectError> {
        let manifest = desired.manifest;
        let address = Address { api_version: Address::of(manifest).api_version, ..Address::of(live) };
        let (before, mut private_state) = match entry.filter(|entry| entry.private_state.written) {
            Some(entry) => (signed(&entry.document.manifest.whole(), self.name), entry.private_state.clone()),
            None => (Json::Null, PrivateState::imported()),
        };
        // Whoever installed it has no say in the upgrade. A controller that only injects a value keeps that.
        let installers = Owners::of(live).member("spec").member("versions");
        for name in installers.managers().chain(owners_of_writer(live).managers()) {
            if name != self.manager.name && !private_state.predecessors.iter().any(|known| known == name) {
                private_state.predecessors.push(name.to_owned());
            }
        }
        let check = |now: &Json| match self.decide(manifest, entry, now) {
            Decision::Leave(why) => Err(Diagnostic::error(format!("{address} changed during the apply"))
                .detail(format!("It was not written, since {why}. Apply again."))),
            _ => Ok(()),
        };
        let desired = DesiredObject { manifest: &signed(manifest, self.name), ..desired };
        objects.update_if(&address, &before, desired, &private_state, &check).await
    }

    /// Lets other releases upgrade an object that this one no longer has.
    pub async fn give_up(self, session: &Session<'_>, document: &Document) {
        let _room = session.room_for(document.manifest.bulk()).await;
        let decide = |live: &Json| match writer(live) == Some(self.name) {
            true => Ok(Edit::Patch(json!({"metadata": {"annotations": {WRITER: format!("-{}", self.name)}}}))),
            false => Ok(Edit::Nothing),
        };
        let work = async {
            let Some(found) = session.find(&document.address).await? else { return Ok(()) };
            match session.edit(&found.object, Some(found.live), &self.manager.name, decide).await {
                Ok(_) | Err(Failure::Absent) => Ok(()),
                Err(failure) => Err(failure.explain("annotate", &found.object)),
            }
        };
        if let Err(failure) = work.await {
            session.call.report(Diagnostic { severity: Severity::Warning, ..failure.into() });
        }
    }
}

/// Whether the object has all that the manifest asks for, labels and annotations aside.
pub fn matches(manifest: &Json, live: &Json) -> bool {
    let mut requested = content::of(manifest);
    requested["metadata"] = json!({});
    let manager = &Manager { force: true, ..Manager::default() };
    View { manager, computed: &[], private_state: &PrivateState::default() }.shown(&requested, live) == requested
}

/// An object that `crds/` never wrote is someone else's, even once the chart has moved it to its templates.
pub fn forget_unwritten(inventory: &mut Inventory, documents: &Documents) {
    inventory.retain(|key, entry| {
        let has_moved = entry.document.is_from_crds() && documents.get(key).is_some_and(|it| !it.is_from_crds());
        !has_moved || entry.private_state.written
    });
}

pub fn warn_of_left_alone(call: &Call, left: &[(&Address, &str)]) {
    let summary = "The chart's crds/ is not applied to";
    let Some(warning) = warning_about(summary, left.iter().map(|(address, _)| *address)) else { return };
    call.report(warning.detail(format!(
        "These are left alone, whatever the plan shows for them:\n\n{}\n\nTo upgrade one on purpose, change it \
         in the resource that has it. Or take it from `helm show crds CHART`, and pass it to `kubectl apply --server-side \
         --force-conflicts -f -`. Its objects then lose any field that the chart's copy lacks.",
        listed(left.iter().map(|(address, why)| format!("{address}: {why}")))
    )));
}

/// For an object that a `kubernetes_manifest` has, but has never written. Only a plan of both resources can know that.
pub fn shared_with_manifest(address: &Address) -> Diagnostic {
    Diagnostic::error(format!("{address} is in a chart's crds/ and in a kubernetes_manifest")).detail(
        "The chart would upgrade it, and the manifest would undo that. Leave it to the manifest, with an exclude block \
         or skip_crds = true on the chart.",
    )
}

#[cfg(test)]
mod tests {
    use super::*;

    /// `fields` are those of its schema, of which the first word is the description.
    fn definition(fields: &str) -> Json {
        let properties: Json = fields.split(' ').skip(1).map(|name| (name, json!({"type": "string"}))).collect();
        let schema = json!({"type": "object", "description": fields.split(' ').next(), "properties": properties});
        let versions = json!([{"name": "v1", "served": true, "storage": true, "schema": {"openAPIV3Schema": schema}}]);
        json!({"apiVersion": "apiextensions.k8s.io/v1", "kind": CRD.1, "metadata": {"name": "a.b"}, "spec": {"versions": versions}})
    }

    #[test]
    fn an_existing_crd_is_written_only_if_that_takes_nothing_from_anyone() {
        let (lacks, anothers, foreign) = ("the chart's copy lacks", "another chart", "someone else");
        for (manager, signature, owners, wanted, expected) in [
            ("kubectl", "", "", "old a b", "matches"),
            ("kubectl", "", "", "old a b c", "write"),
            ("kubectl", "", "", "old a", lacks),
            ("kubectl", "", "", "old a c", lacks),
            ("kubectl", "", "", "new a b", foreign),
            ("kubectl", "shop/web", "", "new a b", foreign),
            ("kubectl", "shop/web", "", "new a b c", "write"),
            ("Terraform", "shop/web", "", "new a b", "write"),
            ("Terraform", "-shop/web", "", "new a b", "write"),
            ("Terraform", "shop/web", "", "new a", lacks),
            ("Terraform", "shop/web", "creator,bundle", "new a b c", anothers),
            ("Terraform", "shop/web", "creator,-bundle", "new a b c", "write"),
            ("Terraform", "shop/other", "", "new a b c", anothers),
            ("Terraform", "shop/other", "", "old a b", "matches"),
            ("Terraform", "-shop/other", "", "new a b c", "write"),
            ("Terraform", "-shop/other", "", "new a b", foreign),
            ("Terraform", "", "", "new a b c", anothers),
            ("Terraform", "", "-bundle", "new a b c", "write"),
        ] {
            let mut live = definition("old a b");
            let entry = |name, fields| json!({"manager": name, "operation": "Apply", "fieldsV1": fields});
            let mut entries = vec![entry(manager, json!({"f:spec": {"f:versions": {}}}))];
            if !signature.is_empty() {
                live = signed(&live, signature);
                entries.push(entry("Terraform", json!({"f:metadata": {"f:annotations": {format!("f:{WRITER}"): {}}}})));
            }
            live["metadata"]["managedFields"] = entries.into();
            put(&mut live, &["metadata", "annotations", "keelson/bundle"], owners.into());

            let release = Release { name: "shop/web", id: "own", manager: &Manager::default(), upgrades: true };
            let decision = match release.decide(&definition(wanted), None, &live) {
                Decision::Write => "write".into(),
                Decision::Matches => "matches".into(),
                Decision::Leave(why) => why,
            };
            assert!(decision.starts_with(expected), "{manager} {signature} {owners}, {wanted}: {decision}");
        }
    }
}

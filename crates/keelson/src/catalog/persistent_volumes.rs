//! PersistentVolumes and their claims.

use cluster::quantity::Quantity;
use tfplugin::{Call, Diagnostic, Path, Value};

use super::common::*;
use super::readiness;
use super::volume_sources::{secret_ref, sources, spell_out_azure_disk};
use super::words::*;
use crate::timeouts::minutes;

pub const KINDS: &[&Kind] = &[&VOLUME, &PVC];

const VOLUME: Kind = Kind {
    names: &["kubernetes_persistent_volume_v1", "kubernetes_persistent_volume"],
    kind: "PersistentVolume",
    plural: "persistentvolumes",
    scope: Scope::Cluster,
    fields: || vec![cluster_metadata(), volume_spec()],
    data_source: DataSource { accepts: &["spec"], must_exist: true, ..DataSource::BASE },
    wait: Wait::after_create(None, Until::Ready(readiness::volume)),
    write_timeout: minutes(5),
    deletable: Some(readiness::volume_unclaimed),
    references: &["/spec/claimRef"],
    validate: azure_disk_fits_its_kind,
    to_api: |volume| volume.get_mut("spec").into_iter().for_each(spell_out_azure_disk),
    ..Kind::BASE
};

fn access_modes() -> Field {
    string_set("access_modes").required().check(Check::OneOf(&[
        "ReadWriteOnce",
        "ReadOnlyMany",
        "ReadWriteMany",
        "ReadWriteOncePod",
    ]))
}

fn volume_mode() -> Field {
    one_of("volume_mode", &["Filesystem", "Block"])
}

fn volume_spec() -> Field {
    let term = blocks("node_selector_term", "nodeSelectorTerms", node_selector_term())
        .required()
        .with("match_expressions.key", Field::required)
        .with("match_expressions.operator", Field::required);
    let fields = vec![
        quantity_map("capacity").required(),
        access_modes(),
        one_of("persistent_volume_reclaim_policy", &["Retain", "Delete", "Recycle"]).default("Retain"),
        string("storage_class_name"),
        string("volume_attributes_class_name").shared().kept(),
        string_set("mount_options"),
        volume_mode().default("Filesystem").immutable(),
        block("claim_ref", vec![string("name").required(), string("namespace").default("default").spelled_out()])
            .computed()
            .kept(),
        // Anyone can set it once, which must not plan a replacement, and then it never changes.
        block("node_affinity", vec![block("required", vec![term])])
            .shared()
            .replace_if(|edit| !edit.before.items().is_empty()),
        source(),
    ];
    block("spec", fields).required().at_most(0)
}

fn source() -> Field {
    let csi = vec![
        string("driver").required(),
        string("volume_handle").required(),
        string_map("volume_attributes"),
        string("fs_type"),
        boolean("read_only"),
        secret_ref("controller_publish_secret_ref"),
        // The one part of a source that can be added later.
        secret_ref("controller_expand_secret_ref").shared().replace_if(|edit| !edit.before.items().is_empty()),
        secret_ref("node_stage_secret_ref"),
        secret_ref("node_publish_secret_ref"),
        secret_ref("node_expand_secret_ref").shared(),
    ];
    block("persistent_volume_source", sources())
        .and(block("csi", csi))
        .required()
        .inline()
        .immutable()
        .kept_where_computed()
}

fn azure_disk_fits_its_kind(call: &Call, config: &Value) {
    let disk = lookup(config, "spec.persistent_volume_source.azure_disk").at(0);
    let is_managed_disk =
        disk.get("data_disk_uri").as_str().is_some_and(|uri| uri.to_lowercase().starts_with("/subscriptions/"));
    if is_managed_disk && !disk.get("kind").is_unknown() && disk.get("kind").as_str() != Some("Managed") {
        let path =
            Path::attribute("spec").index(0).field("persistent_volume_source").index(0).field("azure_disk").index(0);
        call.report(
            Diagnostic::error("Invalid value for kind")
                .detail("data_disk_uri names a managed disk, so kind must be \"Managed\".")
                .at(path),
        );
    }
}

const PVC: Kind = Kind {
    names: &["kubernetes_persistent_volume_claim_v1", "kubernetes_persistent_volume_claim"],
    kind: "PersistentVolumeClaim",
    plural: "persistentvolumeclaims",
    fields: || {
        let spec = claim_spec()
            .immutable()
            .kept_where_computed()
            .with("resources.requests", |requests| requests.replace_if(shrinks))
            // Once a class is in force, the server lets it change but not go.
            .with("volume_attributes_class_name", |class| class.in_place().kept())
            .with("storage_class_name", |class| class.replace_if(was_set))
            .with("volume_name", |volume| volume.replace_if(was_set));
        vec![
            metadata(),
            spec,
            boolean("wait_until_bound").default(true).local("Whether create waits until the claim is Bound."),
        ]
    },
    data_source: DataSource { accepts: &["spec"], ..DataSource::ALIASED },
    wait: Wait::after_create(Some("wait_until_bound"), Until::Ready(readiness::claim)),
    write_timeout: minutes(5),
    ..Kind::BASE
};

fn was_set(edit: &FieldChange<'_>) -> bool {
    edit.before.as_str().is_some_and(|before| !before.is_empty())
}

/// A size that is not known yet is taken to grow: a wrong guess then costs a failed apply, and not the data.
pub fn shrinks(edit: &FieldChange<'_>) -> bool {
    let size = |requests: &Value| Quantity::parse(requests.get("storage").as_str()?);
    size(edit.before).zip(size(edit.after)).is_some_and(|(before, after)| after < before)
}

/// As a template has it. A claim itself cannot change much of it.
pub fn claim_spec() -> Field {
    let reference = |name| block(name, vec![string("api_group"), string("kind").required(), string("name").required()]);
    let fields = vec![
        access_modes(),
        block("resources", vec![quantity_map("requests"), quantity_map("limits")]).required(),
        string("storage_class_name").computed().describe(
            "The name of the StorageClass. `\"\"` means the default class, as leaving it out does. For a claim with no \
             class, leave it out and give the claim the annotation `\"volume.beta.kubernetes.io/storage-class\" = \"\"`.",
        ),
        string("volume_attributes_class_name").shared(),
        volume_mode().computed().usually("Filesystem"),
        // A provisioner names the volume after its claim.
        string("volume_name").computed().picked_if(|seen| {
            seen.value.as_str().and_then(|name| name.strip_prefix("pvc-"))
                == lookup(seen.resource, "metadata.uid").as_str()
        }),
        label_selector("selector"),
        // Each matters only when the volume is made, and the server copies either into the other.
        reference("data_source").shared().kept(),
        reference("data_source_ref").shared().kept().picked_if(|seen| seen.value == seen.block.get("data_source")),
    ];
    block("spec", fields).required()
}

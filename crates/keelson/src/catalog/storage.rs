//! The `storage.k8s.io` group.

use super::common::*;
use super::words::*;

pub const KINDS: &[&Kind] = &[&STORAGE_CLASS, &CSI_DRIVER, &BETA_CSI_DRIVER, &VOLUME_ATTRIBUTES_CLASS];

const STORAGE: Kind = Kind { api_version: "storage.k8s.io/v1", scope: Scope::Cluster, ..Kind::BASE };

const STORAGE_CLASS: Kind = Kind {
    names: &["kubernetes_storage_class_v1", "kubernetes_storage_class"],
    kind: "StorageClass",
    plural: "storageclasses",
    fields: || {
        let topology =
            blocks("match_label_expressions", "matchLabelExpressions", vec![string("key"), string_set("values")]);
        vec![
            cluster_metadata(),
            string("storage_provisioner").json("provisioner").required().immutable(),
            string_map("parameters").immutable(),
            one_of("reclaim_policy", &["Delete", "Retain", "Recycle"]).default("Delete").immutable(),
            one_of("volume_binding_mode", &["Immediate", "WaitForFirstConsumer"]).default("Immediate").immutable(),
            boolean("allow_volume_expansion").default(true).distinct(),
            string_set("mount_options"),
            blocks("allowed_topologies", "allowedTopologies", vec![topology]),
        ]
    },
    data_source: DataSource {
        accepts: &[
            "parameters",
            "reclaim_policy",
            "volume_binding_mode",
            "allow_volume_expansion",
            "mount_options",
            "allowed_topologies",
        ],
        ..DataSource::ALIASED
    },
    ..STORAGE
};

const CSI_DRIVER: Kind = Kind {
    names: &["kubernetes_csi_driver_v1"],
    kind: "CSIDriver",
    plural: "csidrivers",
    fields: || {
        let token = vec![string("audience").required(), int("expiration_seconds").at_least(600)];
        let modes = strings("volume_lifecycle_modes").check(Check::OneOf(&["Persistent", "Ephemeral"]));
        let spec = vec![
            // A manifest may leave it out, which means true.
            boolean("attach_required").required().distinct().replace_if(|edit| {
                edit.after.is_unknown() || edit.before.as_bool().unwrap_or(true) != edit.after.as_bool().unwrap_or(true)
            }),
            modes.computed().usually(vec!["Persistent".into()]).immutable(),
            boolean("pod_info_on_mount"),
            one_of("fs_group_policy", &["ReadWriteOnceWithFSType", "File", "None"])
                .shared()
                .blank("ReadWriteOnceWithFSType"),
            boolean("requires_republish").shared(),
            boolean("se_linux_mount").shared(),
            boolean("storage_capacity").shared(),
            blocks("token_request", "tokenRequests", token).shared(),
        ];
        let spec = block("spec", spec).computed().replace_if(|edit| {
            // A spec that is left to the server has the defaults of its immutable values.
            let specs = [edit.before, edit.after];
            let [was_optional, is_optional] = specs.map(|it| lookup(it, "attach_required").as_bool() == Some(false));
            let [had_other_modes, has_other_modes] = specs.map(|it| {
                lookup(it, "volume_lifecycle_modes").items().iter().any(|mode| mode.as_str() != Some("Persistent"))
            });
            edit.after.is_unknown() && (was_optional || had_other_modes)
                || is_optional && !was_optional
                || has_other_modes && !had_other_modes
        });
        vec![cluster_metadata(), spec]
    },
    ..STORAGE
};

const BETA_CSI_DRIVER: Kind = Kind {
    names: &["kubernetes_csi_driver"],
    successor: Some(CSI_DRIVER.names[0]),
    api_version: "storage.k8s.io/v1beta1",
    data_source: DataSource::NONE,
    ..CSI_DRIVER
};

const VOLUME_ATTRIBUTES_CLASS: Kind = Kind {
    names: &["kubernetes_volume_attributes_class_v1"],
    kind: "VolumeAttributesClass",
    plural: "volumeattributesclasses",
    fields: || {
        vec![
            cluster_metadata(),
            string("driver_name").required().immutable(),
            string_map("parameters").required().immutable(),
        ]
    },
    ..STORAGE
};

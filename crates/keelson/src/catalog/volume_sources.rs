//! The storage systems that both a pod's volume and a PersistentVolume can name.

use super::words::*;
use crate::Json;

fn fs_type() -> Field {
    string("fs_type")
}

fn read_only() -> Field {
    boolean("read_only")
}

pub fn secret_ref(name: &'static str) -> Field {
    block(name, vec![string("name"), string("namespace").computed()])
}

/// As a PersistentVolume has them.
pub fn sources() -> Vec<Field> {
    vec![
        block(
            "aws_elastic_block_store",
            vec![string("volume_id").json("volumeID").required(), int("partition"), fs_type(), read_only()],
        ),
        azure_disk(),
        block(
            "azure_file",
            vec![
                string("secret_name").required(),
                string("secret_namespace"),
                string("share_name").required(),
                read_only(),
            ],
        ),
        ceph_fs(),
        block(
            "cinder",
            vec![
                string("volume_id").json("volumeID").required(),
                fs_type(),
                read_only(),
                secret_ref("secret_ref").shared(),
            ],
        ),
        fibre_channel(),
        block(
            "flex_volume",
            vec![string("driver").required(), string_map("options"), secret_ref("secret_ref"), fs_type(), read_only()],
        ),
        block("flocker", vec![string("dataset_name"), string("dataset_uuid").json("datasetUUID")]),
        block("gce_persistent_disk", vec![string("pd_name").required(), int("partition"), fs_type(), read_only()]),
        block(
            "glusterfs",
            vec![string("endpoints_name").json("endpoints").required(), string("path").required(), read_only()],
        ),
        host_path(),
        iscsi(),
        block("local", vec![string("path"), fs_type().shared()]),
        block("nfs", vec![string("server").required(), string("path").required(), read_only()]),
        block("photon_persistent_disk", vec![string("pd_id").json("pdID").required(), fs_type()]),
        block("portworx_volume", vec![string("volume_id").json("volumeID").required(), fs_type(), read_only()])
            .shared(),
        quobyte(),
        rbd(),
        vsphere(),
    ]
}

fn azure_disk() -> Field {
    let fields = vec![
        string("disk_name").required(),
        string("data_disk_uri").json("diskURI").required(),
        string("caching_mode").required(),
        string("kind").computed().usually("Shared"),
        fs_type().blank("ext4"),
        read_only().default(false),
    ];
    block("azure_disk", fields)
}

/// Left out, `fsType` becomes "ext4". For whoever goes back, hashicorp/kubernetes would then replace the volume.
pub fn spell_out_azure_disk(volume: &mut Json) {
    if let Some(Json::Object(disk)) = volume.get_mut("azureDisk") {
        disk.entry("fsType").or_insert("".into());
    }
}

fn ceph_fs() -> Field {
    let fields = vec![
        string_set("monitors").required(),
        string("path"),
        string("user"),
        string("secret_file"),
        secret_ref("secret_ref"),
        read_only(),
    ];
    block("ceph_fs", fields).json("cephfs")
}

fn fibre_channel() -> Field {
    let targets = string_set("target_ww_ns").json("targetWWNs").required();
    block("fc", vec![targets, int("lun").required(), strings("wwids").shared(), fs_type(), read_only()])
}

fn host_path() -> Field {
    let types = &["DirectoryOrCreate", "Directory", "FileOrCreate", "File", "Socket", "CharDevice", "BlockDevice"];
    block("host_path", vec![string("path"), one_of("type", types)])
}

fn iscsi() -> Field {
    let fields = vec![
        string("target_portal").required(),
        strings("portals").shared(),
        string("iqn").required(),
        int("lun"),
        string("iscsi_interface").default("default"),
        string("initiator_name").shared(),
        boolean("chap_auth_discovery").shared(),
        boolean("chap_auth_session").shared(),
        secret_ref("secret_ref").shared(),
        fs_type(),
        read_only(),
    ];
    block("iscsi", fields)
}

fn quobyte() -> Field {
    let fields =
        vec![string("registry").required(), string("volume").required(), string("user"), string("group"), read_only()];
    block("quobyte", fields)
}

fn rbd() -> Field {
    let fields = vec![
        string_set("ceph_monitors").json("monitors").required(),
        string("rbd_image").json("image").required(),
        string("rbd_pool").json("pool").default("rbd"),
        string("rados_user").json("user").default("admin"),
        string("keyring").computed().usually("/etc/ceph/keyring"),
        secret_ref("secret_ref"),
        fs_type(),
        read_only().default(false),
    ];
    block("rbd", fields)
}

fn vsphere() -> Field {
    let policy =
        [string("storage_policy_id").json("storagePolicyID"), string("storage_policy_name")].map(Field::shared);
    block("vsphere_volume", [string("volume_path").required(), fs_type()].into_iter().chain(policy).collect())
}

# Volumes, with one of each source, their claims and their classes.
resource "kubernetes_persistent_volume_v1" "minimal" {
  metadata {
    name   = "${var.space}-minimal"
    labels = { team = "a" } # added later
  }
  spec {
    capacity     = { storage = "1Gi" }
    access_modes = ["ReadWriteOnce"]
    persistent_volume_source {
      host_path { path = "/a" }
    }
  }
}

resource "kubernetes_persistent_volume_v1" "rich" {
  metadata {
    name        = "${var.space}-rich"
    labels      = { team = "a", "app.kubernetes.io/name" = "rich" } # then { team = "b", tier = "c" }
    annotations = { "example.com/note" = "a" }                      # removed later
  }
  spec {
    capacity                         = { storage = "1024Mi" }            # then { storage = "2Gi" }
    access_modes                     = ["ReadWriteOnce", "ReadOnlyMany"] # then ["ReadWriteMany"]
    storage_class_name               = "a"                               # then "b"
    mount_options                    = ["ro", "noatime"]                 # then ["rw"]
    volume_mode                      = "Block"
    persistent_volume_reclaim_policy = "Delete" # removed later
    claim_ref { name = "absent" }
    node_affinity {
      required {
        node_selector_term {
          match_expressions {
            key      = "zone"
            operator = "In"
            values   = ["a"]
          }
          match_fields {
            key      = "metadata.name"
            operator = "In"
            values   = ["a"]
          }
        }
      }
    }
    persistent_volume_source {
      csi {
        driver            = "csi.example.com"
        volume_handle     = "a"
        fs_type           = "xfs"
        read_only         = true
        volume_attributes = { a = "b" }
        controller_expand_secret_ref {
          name      = "controller-expand"
          namespace = "a"
        }
        controller_publish_secret_ref {
          name      = "controller-publish"
          namespace = "a"
        }
        node_publish_secret_ref {
          name      = "node-publish"
          namespace = "a"
        }
        node_stage_secret_ref {
          name      = "node-stage"
          namespace = "a"
        }
      }
    }
  }
}

resource "kubernetes_persistent_volume_v1" "blank" {
  metadata {
    name        = "${var.space}-blank"
    labels      = { team = null, empty = "" } # then { team = "a", empty = null }
    annotations = {}
  }
  spec {
    capacity           = { storage = "1Gi" }
    access_modes       = ["ReadWriteOnce"]
    storage_class_name = ""
    mount_options      = []
    persistent_volume_source {
      csi {
        driver            = "csi.example.com"
        volume_handle     = "a"
        fs_type           = ""
        volume_attributes = {}
      }
    }
  }
}

resource "kubernetes_persistent_volume_v1" "source" {
  for_each = toset([
    "aws", "azure-disk", "azure-file", "ceph", "cinder", "fc", "flex", "flocker", "gce",
    "gluster", "host", "iscsi", "nfs", "photon", "quobyte", "rbd", "vsphere",
  ])
  metadata { name = "${var.space}-source-${each.key}" }
  spec {
    capacity     = { storage = "1Gi" }
    access_modes = ["ReadWriteOnce"]
    persistent_volume_source {
      dynamic "aws_elastic_block_store" {
        for_each = each.key == "aws" ? [1] : []
        content {
          volume_id = "vol-1"
          fs_type   = "xfs"
          partition = 1
          read_only = true
        }
      }
      dynamic "azure_disk" {
        for_each = each.key == "azure-disk" ? [1] : []
        content {
          caching_mode  = "None"
          data_disk_uri = "/subscriptions/a/disks/b"
          disk_name     = "b"
          kind          = "Managed"
        }
      }
      dynamic "azure_file" {
        for_each = each.key == "azure-file" ? [1] : []
        content {
          secret_name      = "passwords"
          share_name       = "a"
          read_only        = true
          secret_namespace = "a"
        }
      }
      dynamic "ceph_fs" {
        for_each = each.key == "ceph" ? [1] : []
        content {
          monitors    = ["192.0.2.2:6789", "192.0.2.1:6789"]
          path        = "/a"
          user        = "u"
          secret_file = "/s"
          read_only   = true
          secret_ref {
            name      = "passwords"
            namespace = "a"
          }
        }
      }
      dynamic "cinder" {
        for_each = each.key == "cinder" ? [1] : []
        content {
          volume_id = "a"
          fs_type   = "xfs"
          read_only = true
        }
      }
      dynamic "fc" {
        for_each = each.key == "fc" ? [1] : []
        content {
          target_ww_ns = ["500a0982991b8dc5"]
          lun          = 0
          fs_type      = "xfs"
          read_only    = true
        }
      }
      dynamic "flex_volume" {
        for_each = each.key == "flex" ? [1] : []
        content {
          driver    = "example.com/flex"
          fs_type   = "xfs"
          options   = { a = "b" }
          read_only = true
          secret_ref {
            name      = "passwords"
            namespace = "a"
          }
        }
      }
      dynamic "flocker" {
        for_each = each.key == "flocker" ? [1] : []
        content { dataset_name = "a" }
      }
      dynamic "gce_persistent_disk" {
        for_each = each.key == "gce" ? [1] : []
        content {
          pd_name   = "a"
          fs_type   = "xfs"
          partition = 2
          read_only = true
        }
      }
      dynamic "glusterfs" {
        for_each = each.key == "gluster" ? [1] : []
        content {
          endpoints_name = "gluster"
          path           = "a"
          read_only      = true
        }
      }
      dynamic "host_path" {
        for_each = each.key == "host" ? [1] : []
        content {
          path = "/var/log"
          type = "Directory"
        }
      }
      dynamic "iscsi" {
        for_each = each.key == "iscsi" ? [1] : []
        content {
          target_portal = "192.0.2.3:3260"
          iqn           = "iqn.2001-04.com.example:a"
          lun           = 1
          fs_type       = "xfs"
          read_only     = true
        }
      }
      dynamic "nfs" {
        for_each = each.key == "nfs" ? [1] : []
        content {
          server    = "nfs.example.com"
          path      = "/a"
          read_only = true
        }
      }
      dynamic "photon_persistent_disk" {
        for_each = each.key == "photon" ? [1] : []
        content {
          pd_id   = "a"
          fs_type = "xfs"
        }
      }
      dynamic "quobyte" {
        for_each = each.key == "quobyte" ? [1] : []
        content {
          registry  = "registry.example.com:7861"
          volume    = "a"
          user      = "u"
          group     = "g"
          read_only = true
        }
      }
      dynamic "rbd" {
        for_each = each.key == "rbd" ? [1] : []
        content {
          ceph_monitors = ["192.0.2.1:6789"]
          rbd_image     = "a"
          fs_type       = "xfs"
          secret_ref {
            name      = "passwords"
            namespace = "a"
          }
        }
      }
      dynamic "vsphere_volume" {
        for_each = each.key == "vsphere" ? [1] : []
        content {
          volume_path = "[a] b.vmdk"
          fs_type     = "xfs"
        }
      }
    }
  }
}

resource "kubernetes_persistent_volume_v1" "local" {
  metadata {
    name   = "${var.space}-local"
    labels = { tier = "fast" }
  }
  spec {
    capacity           = { storage = "1Gi" }
    access_modes       = ["ReadWriteOnce"]
    storage_class_name = var.space
    node_affinity {
      required {
        node_selector_term {
          match_expressions {
            key      = "zone"
            operator = "Exists"
          }
        }
      }
    }
    persistent_volume_source {
      local { path = "/a" }
    }
  }
}

resource "kubernetes_persistent_volume_claim_v1" "minimal" {
  metadata {
    name      = "minimal"
    namespace = var.space
    labels    = { team = "a" } # added later
  }
  spec {
    access_modes = ["ReadWriteOnce"]
    resources {
      requests = { storage = "1Gi" } # then { storage = "2Gi" }
    }
  }
}

resource "kubernetes_persistent_volume_claim_v1" "rich" {
  metadata {
    name        = "rich"
    namespace   = var.space
    labels      = { team = "a", "app.kubernetes.io/name" = "rich" } # then { team = "b", tier = "c" }
    annotations = { "example.com/note" = "a" }                      # removed later
  }
  spec {
    access_modes       = ["ReadWriteOnce"]
    storage_class_name = var.space
    volume_mode        = "Filesystem"
    volume_name        = kubernetes_persistent_volume_v1.local.metadata[0].name
    resources {
      requests = { storage = "1024Mi" }
      limits   = { storage = "2Gi" }
    }
    selector {
      match_labels = { tier = "fast" }
      match_expressions {
        key      = "a"
        operator = "DoesNotExist"
      }
    }
  }
}

resource "kubernetes_persistent_volume_claim_v1" "blank" {
  metadata {
    name        = "blank"
    namespace   = var.space
    labels      = { team = null, empty = "" } # then { team = "a", empty = null }
    annotations = {}
  }
  spec {
    access_modes       = ["ReadWriteOnce"]
    storage_class_name = ""
    volume_name        = ""
    resources {
      requests = { storage = "1Gi" }
      limits   = {}
    }
  }
}

resource "kubernetes_storage_class_v1" "minimal" {
  metadata {
    name   = "${var.space}-minimal"
    labels = { team = "a" } # added later
  }
  storage_provisioner = "example.com/a"
}

resource "kubernetes_storage_class_v1" "rich" {
  metadata {
    name        = "${var.space}-rich"
    labels      = { team = "a", "app.kubernetes.io/name" = "rich" } # then { team = "b", tier = "c" }
    annotations = { "example.com/note" = "a" }                      # removed later
  }
  storage_provisioner    = "example.com/a"
  parameters             = { type = "ssd" }
  reclaim_policy         = "Retain"
  volume_binding_mode    = "WaitForFirstConsumer"
  allow_volume_expansion = false # then true
  mount_options          = ["ro", "noatime"]
  allowed_topologies {
    match_label_expressions {
      key    = "zone"
      values = ["b", "a"]
    }
    match_label_expressions {
      key    = "rack"
      values = ["a"]
    }
  }
}

resource "kubernetes_storage_class_v1" "blank" {
  metadata {
    name        = "${var.space}-blank"
    labels      = { team = null, empty = "" } # then { team = "a", empty = null }
    annotations = {}
  }
  storage_provisioner = "example.com/a"
  parameters          = {}
  mount_options       = []
}

resource "kubernetes_csi_driver_v1" "minimal" {
  metadata {
    name   = "${var.space}-minimal"
    labels = { team = "a" } # added later
  }
  spec { attach_required = false }
}

resource "kubernetes_csi_driver_v1" "rich" {
  metadata {
    name        = "${var.space}-rich"
    labels      = { team = "a", "app.kubernetes.io/name" = "rich" } # then { team = "b", tier = "c" }
    annotations = { "example.com/note" = "a" }                      # removed later
  }
  spec {
    attach_required        = true # then false
    pod_info_on_mount      = true
    volume_lifecycle_modes = ["Persistent", "Ephemeral"]
  }
}

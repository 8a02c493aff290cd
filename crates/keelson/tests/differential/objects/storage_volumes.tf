# More of a pod spec: the volumes of storage systems. ceph_fs is in never_sent.tf.
volume {
  name = "aws"
  aws_elastic_block_store {
    volume_id = "vol-1"
    fs_type   = "xfs"
    partition = 1
    read_only = true
  }
}
volume {
  name = "azure-disk"
  azure_disk {
    caching_mode  = "None"
    data_disk_uri = "/subscriptions/a/disks/b"
    disk_name     = "b"
    kind          = "Managed"
  }
}
volume {
  name = "azure-file"
  azure_file {
    secret_name = "passwords"
    share_name  = "a"
    read_only   = true
  }
}
volume {
  name = "cinder"
  cinder {
    volume_id = "a"
    fs_type   = "xfs"
    read_only = true
  }
}
volume {
  name = "fc"
  fc {
    target_ww_ns = ["500a0982991b8dc5"]
    lun          = 0
    fs_type      = "xfs"
    read_only    = true
  }
}
volume {
  name = "flex"
  flex_volume {
    driver    = "example.com/flex"
    fs_type   = "xfs"
    options   = { a = "b" }
    read_only = true
    secret_ref { name = "passwords" }
  }
}
volume {
  name = "flocker"
  flocker { dataset_name = "a" }
}
volume {
  name = "gce"
  gce_persistent_disk {
    pd_name   = "a"
    fs_type   = "xfs"
    partition = 2
    read_only = true
  }
}
volume {
  name = "gluster"
  glusterfs {
    endpoints_name = "gluster"
    path           = "a"
    read_only      = true
  }
}
volume {
  name = "host"
  host_path {
    path = "/var/log"
    type = "Directory"
  }
}
volume {
  name = "iscsi"
  iscsi {
    target_portal = "192.0.2.3:3260"
    iqn           = "iqn.2001-04.com.example:a"
    lun           = 1
    fs_type       = "xfs"
    read_only     = true
  }
}
volume {
  name = "nfs"
  nfs {
    server    = "nfs.example.com"
    path      = "/a"
    read_only = true
  }
}
volume {
  name = "photon"
  photon_persistent_disk {
    pd_id   = "a"
    fs_type = "xfs"
  }
}
volume {
  name = "quobyte"
  quobyte {
    registry  = "registry.example.com:7861"
    volume    = "a"
    user      = "u"
    group     = "g"
    read_only = true
  }
}
volume {
  name = "rbd"
  rbd {
    ceph_monitors = ["192.0.2.1:6789"]
    rbd_image     = "a"
    fs_type       = "xfs"
    secret_ref { name = "passwords" }
  }
}
volume {
  name = "vsphere"
  vsphere_volume {
    volume_path = "[a] b.vmdk"
    fs_type     = "xfs"
  }
}
volume {
  name = "plain-host"
  host_path { path = "/tmp" }
}

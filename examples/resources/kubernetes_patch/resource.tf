# Stop gp2 from being the default storage class. A destroy makes it the default again.
resource "kubernetes_patch" "gp2" {
  api_version = "storage.k8s.io/v1"
  kind        = "StorageClass"
  metadata {
    name = "gp2"
  }
  patch = {
    metadata = {
      annotations = { "storageclass.kubernetes.io/is-default-class" = "false" }
    }
  }
}

# Change one value in one container, which is found by its name.
resource "kubernetes_patch" "coredns" {
  api_version = "apps/v1"
  kind        = "Deployment"
  metadata {
    name      = "coredns"
    namespace = "kube-system"
  }
  patch = {
    spec = { template = { spec = {
      containers = [{
        name      = "coredns"
        resources = { limits = { memory = "512Mi" } }
      }]
    } } }
  }

  # An EKS add-on owns this field by server-side apply.
  force = true

  # Removing this resource leaves the limit as it is.
  on_destroy = "keep"
}

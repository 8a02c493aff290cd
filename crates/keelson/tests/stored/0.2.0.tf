# Written by 0.2.0, which added the cluster, Helm's records, write-only values and the stand-ins.

terraform {
  required_providers {
    helm    = { source = "hashicorp/helm" }
    kubectl = { source = "alekc/kubectl" }
  }
}

variable "mode" { default = "fast" }

locals {
  namespace = "release-2"
}

resource "kubernetes_config_map_v1" "it" {
  metadata {
    name      = "typed"
    namespace = local.namespace
  }
  data = { (var.mode) = "yes" }
}

resource "kubernetes_manifest" "it" {
  manifest = {
    apiVersion = "v1"
    kind       = "ConfigMap"
    metadata   = { name = "manifest", namespace = local.namespace }
    data       = { (var.mode) = "yes" }
  }
}

resource "kubernetes_bundle" "it" {
  yaml = yamlencode({
    apiVersion = "v1"
    kind       = "ConfigMap"
    metadata   = { name = "bundled", namespace = local.namespace }
    data       = { (var.mode) = "yes" }
  })
}

resource "kubectl_manifest" "it" {
  yaml_body = yamlencode({
    apiVersion = "v1"
    kind       = "ConfigMap"
    metadata   = { name = "kubectl", namespace = local.namespace }
    data       = { (var.mode) = "yes" }
  })
}

resource "kubernetes_chart" "it" {
  name      = "charted"
  chart     = "./chart"
  namespace = local.namespace
  set       = [{ name = "mode", value = var.mode }]
}

resource "kubernetes_chart" "write_only" {
  name            = "write-only"
  chart           = "./chart"
  namespace       = local.namespace
  set             = [{ name = "mode", value = var.mode }]
  set_wo          = [{ name = "password", value = "made-up" }]
  set_wo_revision = 1
}

resource "helm_release" "it" {
  name      = "released"
  chart     = "./chart"
  namespace = local.namespace
  set       = [{ name = "mode", value = var.mode }]
}

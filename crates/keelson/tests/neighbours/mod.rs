//! Controllers that write to our objects, and definitions that change under them.

mod controllers;
mod crds;
mod lists;
mod unions;

const FAMILIES: [&str; 2] = ["manifest", "bundle"];

/// Each family's copy of the objects in `var.objects`, named after the family and the namespace. See [`copies`].
const BOTH: &str = r#"
    variable "objects" { type = any }
    variable "force" { default = false }
    variable "ignored" { default = null }
    locals {
      copies = { for family in ["manifest", "bundle"] : family => { for key, object in var.objects :
        key => merge(object, { metadata = { name = "${family}-${var.namespace}", namespace = var.namespace } })
      } }
    }
    resource "kubernetes_manifest" "each" {
      for_each        = local.copies.manifest
      manifest        = each.value
      computed_fields = var.ignored
      field_manager { force_conflicts = var.force }
    }
    resource "kubernetes_bundle" "all" {
      yaml          = join("---\n", [for object in local.copies.bundle : yamlencode(object)])
      ignore_fields = var.ignored
      field_manager { force_conflicts = var.force }
    }
"#;

/// A reference to each family's object of this kind.
fn copies(stack: &testbed::Stack, kind: &str) -> [String; 2] {
    FAMILIES.map(|family| format!("{kind}/{family}-{}", stack.namespace()))
}

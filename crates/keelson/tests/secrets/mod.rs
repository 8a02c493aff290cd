//! No plan, state or error gains a secret.

mod bytes;
mod errors;
mod free_text;
mod left_out;
mod lists;
mod marked;
mod moves;
mod sensitive_fields;

use testbed::Stack;

/// A reported case, moved to the stack's own namespace.
fn case(hcl: &str, name: &str) -> String {
    let named = format!("name = \"{name}\"");
    hcl.replace(&format!("metadata {{ {named} }}"), &format!("metadata {{\n{named}\nnamespace = var.namespace\n}}"))
        .replace("namespace = \"default\"", "namespace = var.namespace")
        .replace("namespace: default", "namespace: ${var.namespace}")
}

fn edit(stack: &Stack, reference: &str, patch: serde_json::Value) {
    crate::manifest::support::patch_as(stack, "kubectl-edit", reference, patch);
}

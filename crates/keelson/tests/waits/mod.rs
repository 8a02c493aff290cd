//! Waits, in every family that has them. Each object is named after its family.

mod endings;
mod rollouts;
mod status;

use serde_json::Value;
use testbed::Run;

const FAMILIES: [&str; 3] = ["typed", "manifest", "bundle"];
const UNTYPED: [&str; 2] = ["manifest", "bundle"];

const PATIENCE: &str = "variable \"patience\" { default = \"10m\" }\n";

/// A manifest and a bundle that wait. In `object`, `NAME` stands for the family.
fn untyped(label: &str, object: &Value) -> String {
    let [manifest, bundle] = UNTYPED.map(|family| {
        let mut object = object.clone();
        object["metadata"]["name"] = "NAME".into();
        object["metadata"]["namespace"] = "${var.namespace}".into();
        object.to_string().replace("NAME", family)
    });
    format!(
        r#"
        resource "kubernetes_manifest" "{label}" {{
          manifest = {manifest}
          wait {{ rollout = true }}
          timeouts {{ update = var.patience }}
        }}
        resource "kubernetes_bundle" "{label}" {{
          yaml = yamlencode({bundle})
          wait = true
          timeouts {{ update = var.patience }}
        }}
        "#
    )
}

/// `spec` and `pod` are further lines for those blocks.
fn typed(type_name: &str, app: &str, spec: &str, pod: &str) -> String {
    format!(
        r#"
        resource "{type_name}" "{app}" {{
          metadata {{
            name      = "typed"
            namespace = var.namespace
          }}
          timeouts {{ update = var.patience }}
          spec {{
            {spec}
            template {{
              metadata {{ labels = {{ app = "{app}" }} }}
              spec {{
                {pod}
                container {{
                  name  = "app"
                  image = var.image
                }}
              }}
            }}
          }}
        }}
        "#
    )
}

/// The object of this kind has, in each of these families, an error that holds `words`.
#[track_caller]
fn assert_each_fails(run: &Run, kind: &str, families: &[&str], words: &str) {
    for family in families {
        let is_said = run.text.split("Error: ").any(|error| {
            let summary = error.lines().next().unwrap_or_default();
            summary.starts_with(kind) && summary.contains(&format!("/{family}\"")) && error.contains(words)
        });
        assert!(is_said, "the {family} {kind} has no error that says {words:?}:\n{}", run.text);
    }
}

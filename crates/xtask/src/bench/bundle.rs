//! An install file the size of the largest real ones: 100 objects and 6 MiB, nearly all of it definitions.

use std::fmt::Write;

const DEFINITIONS: usize = 20;
const CONFIG_MAPS: usize = 80;
const DESCRIPTION: &str =
    "Says how this part of the object behaves, what its default is and when a change takes effect.";

pub const HCL: &str = r#"
resource "kubernetes_bundle" "it" {
  yaml      = file("install.yaml")
  namespace = var.namespace
}"#;

pub fn yaml() -> Result<String, std::fmt::Error> {
    let mut yaml = String::new();
    for index in 0..DEFINITIONS {
        write!(
            yaml,
            "---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: things{index}.bench.example.com
spec:
  group: bench.example.com
  scope: Namespaced
  names: {{kind: Thing{index}, plural: things{index}}}
  versions:
  - name: v1
    served: true
    storage: true
    schema:
      openAPIV3Schema:
"
        )?;
        schema(&mut yaml, 8, &[8, 13, 10])?;
    }
    for index in 0..CONFIG_MAPS {
        write!(
            yaml,
            "---\napiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: settings-{index}\ndata:\n  mode: fast\n"
        )?;
    }
    Ok(yaml)
}

/// `widths` is the number of properties at each depth.
fn schema(yaml: &mut String, indent: usize, widths: &[usize]) -> std::fmt::Result {
    let margin = " ".repeat(indent);
    let Some((&width, deeper)) = widths.split_first() else {
        return write!(yaml, "{margin}description: {DESCRIPTION} {DESCRIPTION}\n{margin}type: string\n");
    };
    write!(yaml, "{margin}type: object\n{margin}properties:\n")?;
    (0..width).try_for_each(|index| {
        writeln!(yaml, "{margin}  setting{index}:")?;
        schema(yaml, indent + 4, deeper)
    })
}

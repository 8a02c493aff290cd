//! Bundles beside `kubectl apply --server-side`.

use std::fmt::Write;
use std::path::Path;
use std::time::{Duration, Instant};

use testbed::{DistantProxy, Running, tools};

use super::rig::Rig;
use super::workloads::{Bench, CREATE, DESTROY, PLAN, ROUND_TRIP};

pub const OBJECTS: usize = DEFINITIONS + CONFIG_MAPS;
const DEFINITIONS: usize = 20;
const CONFIG_MAPS: usize = 80;
const DESCRIPTION: &str =
    "Says how this part of the object behaves, what its default is and when a change takes effect.";

pub const HCL: &str = r#"
resource "kubernetes_bundle" "it" {
  yaml      = file("install.yaml")
  namespace = var.namespace
}"#;

impl Bench<'_> {
    pub(super) fn large_bundle(&self) -> crate::Result {
        let yaml = large_yaml()?;
        let workload = format!("bundle, {:.1} MiB", yaml.len() as f64 / f64::from(1 << 20));
        self.bundle(&workload, &yaml, &self.cluster.user_kubeconfig())?;
        let proxy = DistantProxy::start(self.cluster, ROUND_TRIP);
        self.bundle(&format!("{workload}, far"), &yaml, &proxy.user_kubeconfig())
    }

    pub(super) fn bundle(&self, workload: &str, yaml: &str, kubeconfig: &Path) -> crate::Result {
        let rig = Rig::new(self.cluster, self.keelson, HCL)?;
        rig.stack.file("install.yaml", yaml).env("KUBE_CONFIG_PATH", kubeconfig);
        self.report(workload, "create", "Keelson", rig.measure(CREATE)?);
        self.report(workload, "plan", "Keelson", rig.median(self.arguments.plans, PLAN)?);
        if !self.arguments.keelson_only {
            // It makes the same requests whether it creates the objects or finds them.
            let mut kubectl = rig.stack.command(tools::KUBECTL.program());
            kubectl.env("KUBECONFIG", kubeconfig).args(["--namespace", rig.stack.namespace()]);
            kubectl.args(["apply", "--server-side", "--filename=install.yaml"]);
            let start = Instant::now();
            Running::start(&mut kubectl, Duration::from_secs(1200)).wait().succeeded();
            let wall = start.elapsed().as_secs_f64();
            println!("| {workload} | {} | apply --server-side | kubectl | {wall:.2} | | | | |", self.objects);
        }
        self.report(workload, "destroy", "Keelson", rig.measure(DESTROY)?);
        Ok(())
    }
}

pub fn config_maps(count: usize) -> String {
    let one = |index| {
        format!("---\napiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: settings-{index}\ndata:\n  mode: fast\n")
    };
    (0..count).map(one).collect()
}

/// An install file the size of the largest real ones: 6 MiB, nearly all of it CRDs.
fn large_yaml() -> Result<String, std::fmt::Error> {
    let mut yaml = String::new();
    for index in 0..DEFINITIONS {
        yaml += &definition(index, &[8, 13, 10])?;
    }
    Ok(yaml + &config_maps(CONFIG_MAPS))
}

pub fn definition(index: usize, widths: &[usize]) -> Result<String, std::fmt::Error> {
    let mut yaml = format!(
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
    );
    schema(&mut yaml, 8, widths).map(|()| yaml)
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

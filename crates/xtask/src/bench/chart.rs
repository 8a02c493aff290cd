//! A small and a large chart, each as a `kubernetes_chart`, and as a `helm_release` under Keelson and hashicorp/helm.

use std::fs;
use std::path::Path;

use testbed::{DistantProxy, tools};

use super::bundle;
use super::rig::{Figures, Rig, median};
use super::workloads::{Bench, CREATE, DESTROY, PLAN, ROUND_TRIP};
use crate::result::Result;

pub const OBJECTS: usize = 50;
pub const LARGE_OBJECTS: usize = 120;
const CRDS: usize = 10;
const STEPS: [&str; 6] = ["install", "upgrade", "plan", "plan, far", "upgrade, far", "destroy"];

/// Neither waits, because Helm polls, and its interval would be most of the figure.
const RESOURCE: &str = r#"
variable "tag" {}

resource "TYPE" "it" {
  name      = "bench"
  chart     = "./chart"
  namespace = var.namespace
  wait      = false
  set       = [{ name = "tag", value = var.tag }]
}"#;

const CHART: &str = "Keelson, kubernetes_chart";
const RELEASE: &str = "Keelson, helm_release";
const ORIGINAL: &str = "hashicorp/helm";

impl Bench<'_> {
    /// With [`LARGE_OBJECTS`], it has the shape of a monitoring stack.
    pub(super) fn chart(&self) -> Result {
        let proxy = DistantProxy::start(self.cluster, ROUND_TRIP);
        let mut providers = vec![(CHART, Vec::new(), 0), (RELEASE, Vec::new(), 0)];
        providers.extend((!self.arguments.keelson_only).then(|| (ORIGINAL, Vec::new(), 0)));
        for _ in 0..self.arguments.rounds.max(1) {
            for (provider, rounds, state_size) in &mut providers {
                let rig = self.chart_rig(provider)?;
                rounds.push(self.chart_round(&rig, &proxy.user_kubeconfig(), state_size)?);
            }
        }
        for (provider, rounds, state_size) in providers {
            for (index, step) in STEPS.into_iter().enumerate() {
                let step =
                    if index == 0 { format!("{step}, state of {} KiB", state_size >> 10) } else { step.to_owned() };
                self.report("chart", &step, provider, median(rounds.iter().map(|round| round[index]).collect()));
            }
        }
        Ok(())
    }

    fn chart_rig(&self, provider: &str) -> Result<Rig> {
        let helm = tools::HELM_3.program();
        if provider == CHART {
            let hcl = RESOURCE.replace("TYPE", "kubernetes_chart");
            return Rig::named(self.cluster, ("kubernetes", "3.1.0"), self.keelson, Some(&helm), &hcl);
        }
        let hcl = format!(
            "terraform {{\n  required_providers {{ helm = {{ source = \"hashicorp/helm\" }} }}\n}}\n{}",
            RESOURCE.replace("TYPE", "helm_release")
        );
        if provider == RELEASE {
            return Rig::named(self.cluster, ("helm", "3.1.2"), self.keelson, Some(&helm), &hcl);
        }
        Rig::named(self.cluster, ("helm", "3.1.2"), &tools::HELM_PROVIDER.program(), None, &hcl)
    }

    fn chart_round(&self, rig: &Rig, far: &Path, state_size: &mut u64) -> Result<[Figures; 6]> {
        rig.stack.file("chart/templates/all.yaml", include_str!("chart.yaml"));
        let crds = if self.objects == LARGE_OBJECTS { 0..CRDS } else { 0..0 };
        for index in crds.clone() {
            rig.stack.file(&format!("chart/crds/{index}.yaml"), bundle::definition(index, &[7, 12, 13])?);
            rig.stack.file("chart/templates/more.yaml", include_str!("large-chart.yaml"));
        }
        let apply = |version: &str| {
            rig.stack.file("chart/Chart.yaml", format!("apiVersion: v2\nname: bench\nversion: {version}\n"));
            rig.stack.set("tag", version);
            let figures = rig.measure(CREATE);
            self.settle(rig, |deployments, pods| deployments == pods);
            figures
        };
        let [install, upgrade, plan] = [apply("1.0.0")?, apply("1.1.0")?, rig.median(self.arguments.plans, PLAN)?];
        *state_size = fs::metadata(rig.stack.directory().join("terraform.tfstate"))?.len();
        rig.stack.env("KUBE_CONFIG_PATH", far);
        let [far_plan, far_upgrade] = [rig.median(self.arguments.plans, PLAN)?, apply("1.2.0")?];
        rig.stack.env("KUBE_CONFIG_PATH", self.cluster.user_kubeconfig());
        let destroy = rig.measure(DESTROY)?;
        for index in crds {
            self.cluster.kubectl(&["delete", "crd", &format!("things{index}.bench.example.com")]);
        }
        self.settle(rig, |_, pods| pods == 0);
        Ok([install, upgrade, plan, far_plan, far_upgrade, destroy])
    }
}

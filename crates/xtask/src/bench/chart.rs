//! One chart of 50 objects, as a `kubernetes_chart` and as a `helm_release`.

use testbed::tools;

use super::rig::{Figures, Rig, median};
use super::workloads::{Bench, CREATE, DESTROY, PLAN};
use crate::result::Result;

pub const OBJECTS: usize = 50;
const TEMPLATE: &str = include_str!("chart.yaml");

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

impl Bench<'_> {
    pub(super) fn chart(&self) -> Result {
        let mut providers = vec![("Keelson", Vec::new())];
        providers.extend((!self.arguments.keelson_only).then(|| ("helm_release", Vec::new())));
        for _ in 0..self.arguments.rounds.max(1) {
            for (provider, rounds) in &mut providers {
                rounds.push(self.chart_round(&self.chart_rig(*provider == "Keelson")?)?);
            }
        }
        for (provider, rounds) in providers {
            for (index, step) in ["install", "upgrade", "plan", "destroy"].into_iter().enumerate() {
                self.report("chart", step, provider, median(rounds.iter().map(|round| round[index]).collect()));
            }
        }
        Ok(())
    }

    fn chart_rig(&self, is_keelson: bool) -> Result<Rig> {
        if is_keelson {
            let rig = Rig::new(self.cluster, self.keelson, &RESOURCE.replace("TYPE", "kubernetes_chart"))?;
            rig.stack.env("PATH", tools::HELM.directory());
            return Ok(rig);
        }
        let hcl = format!(
            "terraform {{\n  required_providers {{ helm = {{ source = \"hashicorp/helm\" }} }}\n}}\n\
             provider \"helm\" {{ kubernetes = {{ config_path = {:?} }} }}\n{}",
            self.cluster.user_kubeconfig(),
            RESOURCE.replace("TYPE", "helm_release")
        );
        Rig::named(self.cluster, ("helm", "3.1.2"), &tools::HELM_PROVIDER.program(), &hcl)
    }

    fn chart_round(&self, rig: &Rig) -> Result<[Figures; 4]> {
        let apply = |version: &str| {
            rig.stack.file("chart/Chart.yaml", format!("apiVersion: v2\nname: bench\nversion: {version}\n"));
            rig.stack.file("chart/templates/all.yaml", TEMPLATE).set("tag", version);
            let figures = rig.measure(CREATE);
            self.settle(rig, |deployments, pods| deployments == pods);
            figures
        };
        let figures =
            [apply("1.0.0")?, apply("1.1.0")?, rig.median(self.arguments.plans, PLAN)?, rig.measure(DESTROY)?];
        self.settle(rig, |_, pods| pods == 0);
        Ok(figures)
    }
}

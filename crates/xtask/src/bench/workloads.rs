//! What all benchmarks share, and the workloads of many small objects.

use std::path::{Path, PathBuf};
use std::time::Duration;

use serde_json::json;
use testbed::{Cluster, Provider};

use super::rig::{Figures, Rig, median};
use crate::result::Result;

pub const ROUND_TRIP: Duration = Duration::from_millis(100);
pub const CREATE: &[&str] = &["apply", "-auto-approve"];

/// The exit code fails the benchmark if the plan has a change.
pub const PLAN: &[&str] = &["plan", "-detailed-exitcode"];

pub const DESTROY: &[&str] = &["destroy", "-auto-approve"];

/// Above this hashicorp/kubernetes takes hours.
pub const HASHICORP_LIMIT: usize = 200;

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
pub enum Workload {
    Typed,
    Manifest,
    Bundle,
    Chart,
    LargeChart,
    Query,
    DryRun,
    Distance,
    Definition,
}

#[derive(clap::Args)]
pub struct Arguments {
    /// The workloads to run
    #[arg(default_values = ["typed", "manifest", "bundle", "chart", "large-chart", "query", "dry-run", "distance", "definition"])]
    pub workloads: Vec<Workload>,
    /// The numbers of objects, each a multiple of 4
    #[arg(long, value_delimiter = ',', default_values = ["200", "2000"])]
    pub objects: Vec<usize>,
    /// How many times each plan runs; the median is reported
    #[arg(long, default_value = "3")]
    pub plans: usize,
    /// How many times each stack is created and destroyed; the median is reported
    #[arg(long, default_value = "1")]
    pub rounds: usize,
    /// Measure this binary, and make no release build
    #[arg(long, value_name = "PATH")]
    pub binary: Option<PathBuf>,
    /// Leave hashicorp/kubernetes out
    #[arg(long)]
    pub keelson_only: bool,
}

pub struct Bench<'a> {
    pub cluster: &'a Cluster,
    pub keelson: &'a Path,
    pub objects: usize,
    pub arguments: &'a Arguments,
}

impl Bench<'_> {
    pub fn report(&self, workload: &str, step: &str, provider: &str, figures: Figures) {
        println!("| {workload} | {} | {step} | {provider} | {figures} |", self.objects);
    }

    pub fn life_cycle(&self, workload: &str, hcl: &str) -> Result {
        let has_hashicorp = self.objects <= HASHICORP_LIMIT && !self.arguments.keelson_only;
        let hashicorp = has_hashicorp.then(|| ("hashicorp", Provider::Hashicorp.program()));
        let providers: Vec<_> = hashicorp.into_iter().chain([("Keelson", self.keelson.to_owned())]).collect();
        let mut rounds = vec![Vec::new(); providers.len()];
        // The providers take turns, so that a slow spell of the machine falls on both.
        for _ in 0..self.arguments.rounds.max(1) {
            for ((_, program), rounds) in providers.iter().zip(&mut rounds) {
                rounds.push(self.round(&Rig::new(self.cluster, program, hcl)?)?);
            }
        }
        for ((provider, _), rounds) in providers.iter().zip(rounds) {
            for (index, step) in ["create", "plan", "destroy"].into_iter().enumerate() {
                self.report(workload, step, provider, median(rounds.iter().map(|round| round[index]).collect()));
            }
        }
        Ok(())
    }

    fn round(&self, rig: &Rig) -> Result<[Figures; 3]> {
        rig.stack.set("objects", self.objects);
        let create = rig.measure(CREATE)?;
        self.settle(rig, |deployments, pods| deployments == pods);
        let plan = rig.median(self.arguments.plans, PLAN)?;
        let destroy = rig.measure(DESTROY)?;
        self.settle(rig, |_, pods| pods == 0);
        Ok([create, plan, destroy])
    }

    /// Lets the controllers finish, so that their work is not counted against the next step.
    pub fn settle(&self, rig: &Rig, is_done: impl Fn(usize, usize) -> bool) {
        let list = |group: &str, plural: &str| {
            self.cluster.api().list(&format!("{group}/namespaces/{}/{plural}", rig.stack.namespace()))
        };
        loop {
            let running = list("/api/v1", "pods").iter().filter(|pod| pod["status"]["phase"] == "Running").count();
            if is_done(list("/apis/apps/v1", "deployments").len(), running) {
                return;
            }
            std::thread::sleep(Duration::from_secs(1));
        }
    }

    /// The plan of new objects, with dry runs and without.
    pub fn first_plans(&self) -> Result {
        const SETTINGS: [&str; 2] = ["off", "warn"];
        for (workload, hcl) in [("typed", include_str!("typed.tf")), ("manifest", include_str!("manifest.tf"))] {
            let rig = Rig::new(self.cluster, self.keelson, hcl)?;
            rig.stack.set("objects", self.objects);
            let mut runs = SETTINGS.map(|_| Vec::new());
            for _ in 0..self.arguments.plans.max(1) {
                for (setting, runs) in SETTINGS.into_iter().zip(&mut runs) {
                    rig.stack.env("KUBE_DRY_RUN", setting);
                    runs.push(rig.measure(&["plan"])?);
                }
            }
            let [off, on] = runs.map(median);
            self.report(workload, "first plan, no dry runs", "Keelson", off);
            self.report(workload, &format!("first plan, {:.2} times that", on.wall / off.wall), "Keelson", on);
        }
        Ok(())
    }

    pub fn query(&self) -> Result {
        let rig = Rig::new(self.cluster, self.keelson, "provider \"kubernetes\" {}")?;
        let namespace = self.cluster.fresh_namespace();
        for index in 0..self.objects {
            let config_map =
                json!({"metadata": {"name": format!("found-{index}")}, "data": {"text": "x".repeat(4096)}});
            self.cluster.api().create(&format!("/api/v1/namespaces/{namespace}/configmaps"), &config_map);
        }
        let settings = format!("provider = kubernetes\nlimit = {}\ninclude_resource = true", self.objects);
        let list = format!(
            "list \"kubernetes_config_map_v1\" \"all\" {{\n{settings}\nconfig {{ namespace = {namespace:?} }}\n}}"
        );
        rig.stack.file("all.tfquery.hcl", list);
        self.report("query", "list", "Keelson", rig.median(self.arguments.plans, &["query"])?);
        Ok(())
    }
}

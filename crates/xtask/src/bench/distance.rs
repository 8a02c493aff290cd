//! Plans and a bundle, with the cluster a round trip away.

use std::path::Path;

use testbed::{DistantProxy, Provider};

use super::bundle;
use super::rig::{Rig, median};
use super::workloads::{Bench, CREATE, PLAN, ROUND_TRIP};
use crate::result::Result;

const BUNDLED: usize = 2000;

impl Bench<'_> {
    pub(super) fn distance(&self) -> Result {
        let proxy = DistantProxy::start(self.cluster, ROUND_TRIP);
        let (typed, far) = (include_str!("typed.tf"), &proxy.user_kubeconfig());
        self.near_and_far("typed", typed, ("Keelson", self.keelson), far)?;
        if !self.arguments.keelson_only {
            self.near_and_far("typed", typed, ("hashicorp", &Provider::Hashicorp.program()), far)?;
        }
        self.near_and_far("manifest", include_str!("manifest.tf"), ("Keelson", self.keelson), far)?;
        Bench { objects: BUNDLED, ..*self }.bundle("bundle, far", &bundle::config_maps(BUNDLED), far)
    }

    fn near_and_far(&self, workload: &str, hcl: &str, (provider, program): (&str, &Path), far: &Path) -> Result {
        let rig = Rig::new(self.cluster, program, hcl)?;
        rig.stack.set("objects", self.objects);
        rig.measure(CREATE)?;
        self.settle(&rig, |deployments, pods| deployments == pods);
        let mut runs = [Vec::new(), Vec::new()];
        for _ in 0..self.arguments.plans.max(1) {
            for (kubeconfig, runs) in [&self.cluster.user_kubeconfig(), far].into_iter().zip(&mut runs) {
                rig.stack.env("KUBE_CONFIG_PATH", kubeconfig);
                runs.push(rig.measure(PLAN)?);
            }
        }
        let [near, far] = runs.map(median);
        self.report(workload, "plan", provider, near);
        self.report(
            &format!("{workload}, far"),
            &format!("plan, {:.2} times that", far.wall / near.wall),
            provider,
            far,
        );
        Ok(())
    }
}

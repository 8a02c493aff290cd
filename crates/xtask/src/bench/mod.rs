//! `cargo xtask bench`. `docs/performance.md` has the method and the figures.

mod bundle;
mod chart;
mod definition;
mod distance;
pub mod meter;
mod rig;
mod workloads;

use std::env;

use testbed::{Cluster, Kubernetes};

pub use self::workloads::Arguments;
use self::workloads::{Bench, HASHICORP_LIMIT, Workload};
use crate::cargo;
use crate::result::Result;

pub fn run(arguments: Arguments) -> Result {
    if arguments.objects.iter().any(|count| *count == 0 || count % 4 != 0) {
        return Err("each number of objects must be a positive multiple of 4".into());
    }
    let keelson = match &arguments.binary {
        Some(binary) => binary.clone(),
        None => {
            cargo::run(&["build", "--release", "--package", "keelson"])?;
            env::current_exe()?.with_file_name("../release/terraform-provider-kubernetes")
        }
    };
    // Each stack of the testbed names the debug build, although the mirror takes its place.
    cargo::run(&["build", "--workspace"])?;
    let cluster = Cluster::start(Kubernetes::Current);
    cluster.kubectl(&["create", "clusterrolebinding", "bench", "--clusterrole=cluster-admin", "--user=user"]);

    println!(
        "| Workload | Objects | Step | Provider | Wall, s | Provider CPU, s | Peak, MiB | Requests | CLI CPU, s |"
    );
    println!("|---|--:|---|---|--:|--:|--:|--:|--:|");
    for &objects in &arguments.objects {
        let bench = Bench { cluster: &cluster, keelson: &keelson, objects, arguments: &arguments };
        for workload in &arguments.workloads {
            match workload {
                Workload::Typed => bench.life_cycle("typed", include_str!("typed.tf"))?,
                Workload::Manifest => bench.life_cycle("manifest", include_str!("manifest.tf"))?,
                Workload::Query => bench.query()?,
                Workload::DryRun => bench.first_plans()?,
                Workload::Bundle
                | Workload::Chart
                | Workload::LargeChart
                | Workload::Distance
                | Workload::Definition => {}
            }
        }
    }
    if arguments.workloads.contains(&Workload::Chart) {
        Bench { cluster: &cluster, keelson: &keelson, objects: chart::OBJECTS, arguments: &arguments }.chart()?;
    }
    if arguments.workloads.contains(&Workload::Distance) {
        Bench { cluster: &cluster, keelson: &keelson, objects: HASHICORP_LIMIT, arguments: &arguments }.distance()?;
    }
    // Last, because CRDs slow hashicorp/kubernetes and the API server down.
    if arguments.workloads.contains(&Workload::LargeChart) {
        Bench { cluster: &cluster, keelson: &keelson, objects: chart::LARGE_OBJECTS, arguments: &arguments }.chart()?;
    }
    if arguments.workloads.contains(&Workload::Definition) {
        Bench { cluster: &cluster, keelson: &keelson, objects: 1, arguments: &arguments }.definition()?;
    }
    if arguments.workloads.contains(&Workload::Bundle) {
        Bench { cluster: &cluster, keelson: &keelson, objects: bundle::OBJECTS, arguments: &arguments }
            .large_bundle()?;
    }
    Ok(())
}

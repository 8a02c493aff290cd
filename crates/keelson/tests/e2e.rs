//! Every test that needs a CLI or a cluster. They are one program, so that they link once and share control planes.

mod absent;
mod adopt;
mod bundle;
mod catalog;
mod chart;
mod conformance;
mod differential;
mod distance;
mod dry_runs;
mod edits;
mod faults;
mod functions;
mod install;
mod limits;
mod manifest;
mod neighbours;
mod provider_block;
mod random_edits;
mod recreate;
mod secrets;
mod special;
mod stand_ins;
mod stored;
mod typed;
mod waits;

use std::sync::LazyLock;

use testbed::{Cluster, Kubernetes};

/// For the few tests that cannot share with all the others, but can with each other. Each has claimed something here:
/// the Deployments in `default` (`stored`), every cluster-wide role and class (`adopt`), the names in `cases/founding`.
static QUIET: LazyLock<Cluster> = LazyLock::new(|| Cluster::start(Kubernetes::Current));

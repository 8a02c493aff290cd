//! A throw-away Kubernetes cluster and a driver for Terraform and OpenTofu, for tests, the demo and the benchmark.
//!
//! It knows the provider only as a binary. Every call blocks, has a deadline, and panics with the
//! evidence when it fails. Nothing that it starts outlives the process. It runs on Linux on x86-64.
//!
//! ```no_run
//! use testbed::{Action, Stack};
//!
//! let stack = Stack::new(r#"
//!     variable "tide" { default = "low" }
//!     resource "kubernetes_config_map_v1" "tides" {
//!       metadata {
//!         name      = "tides"
//!         namespace = var.namespace
//!       }
//!       data = { tide = var.tide }
//!     }
//! "#);
//! stack.apply();
//!
//! let plan = stack.set("tide", "high").plan();
//! assert_eq!(plan.action("kubernetes_config_map_v1.tides"), Action::Update);
//! stack.apply_plan(&plan);
//!
//! assert_eq!(stack.live("configmap/tides")["data"]["tide"], "high");
//! stack.assert_plan_is_empty();
//! ```
//!
//! | To | Use |
//! |---|---|
//! | Plan, apply, import and destroy | [`Stack`], which gives a [`Run`], a [`Running`] or a [`Plan`] |
//! | Switch the CLI or the provider, on the same state | [`Stack::cli`], [`Stack::provider`] |
//! | Read state | [`Stack::attributes`], [`Stack::instance`], [`Stack::output`], [`Stack::state`] |
//! | See or change live objects | [`Stack::live`], [`Stack::kubectl`], [`Cluster::api`] with [`Stack::path`] |
//! | Keep apart from other tests | `var.namespace` in the configuration, [`unique_name`], [`Cluster::start`] |
//! | Try other credentials | [`Cluster::user_kubeconfig`], [`Cluster::client_certificate`], [`Stack::env`] |
//! | Make a wait last or fail | The annotation [`HOLD`]; the image tags `missing` and `fail` |
//! | Break or count requests | [`FaultProxy`] |
//! | Put the cluster far away | [`DistantProxy`] |
//! | Change or deny writes | [`Webhook`] |
//! | Serve charts | [`ChartRepository`] |
//! | Wait for a controller | [`eventually`] |

mod cluster;
mod files;
mod janitor;
mod json;
mod node;
mod process;
mod proxy;
mod readable;
mod repository;
mod run;
mod server;
mod stack;
pub mod tools;
mod wait;
mod webhook;

pub use cluster::{Api, Cluster, Identity, Kubernetes, Response};
pub use files::unique_name;
pub use janitor::temp_dir;
pub use node::{HOLD, NODE, PROVISIONER};
pub use proxy::{DistantProxy, Fault, FaultProxy, Request};
pub use repository::ChartRepository;
pub use run::{Run, Running};
pub use stack::{Action, Cli, Plan, Provider, Stack, dev_overrides};
pub use wait::eventually;
pub use webhook::Webhook;

//! `kubernetes_bundle`: all the objects of an install file as one resource, each handled by [`crate::live::apply`].
//!
//! | | |
//! |---|---|
//! | `resource`, `engine` | The resource's schema, and its steps as Terraform calls them |
//! | `resource_type`, `upgrade` | Where charts differ; state that an earlier release wrote |
//! | `sources`, `documents` | The objects in the YAML, and their names in state. No cluster is asked |
//! | `packed`, `compressed` | A manifest in little memory, and a chart's `yaml` in little state |
//! | `customize`, `hooks` | The documents that `patch` edits, and those that `exclude` or a Helm annotation leaves out |
//! | `crds`, `marks` | For charts: when `crds/` may write an object that exists, and Helm's label and annotations |
//! | `helm_options` | What `force_update` and `recreate_pods` add to the upgrade of a `helm_release` |
//! | `fields`, `redaction`, `mask` | An object as the plan shows it, and what it hides |
//! | `report`, `compared` | The attributes that a reviewer reads, and what changes in one object |
//! | `summary`, `review`, `text_diff`, `addresses` | One of those attributes each |
//! | `rbac` | The rights that a role gains and loses |
//! | `ignored` | The fields that are left to others |
//! | `inventory` | The objects that a bundle holds, to and from state |
//! | `plan`, `refresh`, `apply`, `failures`, `waits`, `remove` | The life cycle |
//! | `preview`, `dry_run` | What a plan says of the objects that are written: warnings and dry runs |
//! | `leaving` | What a plan says of the objects that leave |
//! | `owners`, `handover` | How objects are shared, and pass from one bundle to another, without being deleted |
//! | `annotations`, `first_install`, `added_objects`, `added_fields` | How the work of an apply that was killed is found again |
//! | `node_ports` | The Services that must go before their successors come |
//!
//! No diagnostic points at `yaml`: the CLI would print its expression, and that may be a heredoc with a Secret in it.

mod added_fields;
mod added_objects;
pub(super) mod addresses;
mod annotations;
mod apply;
mod compared;
pub(super) mod compressed;
pub(super) mod crds;
mod customize;
mod documents;
mod dry_run;
mod engine;
mod failures;
mod fields;
mod first_install;
mod handover;
pub(super) mod helm_options;
pub(super) mod hooks;
pub mod ignored;
pub(super) mod inventory;
mod leaving;
pub(super) mod marks;
mod mask;
mod node_ports;
mod owners;
pub(super) mod packed;
mod plan;
mod preview;
mod rbac;
pub(super) mod redaction;
mod refresh;
mod remove;
pub(super) mod report;
mod resource;
mod resource_type;
mod review;
mod sources;
pub(super) mod summary;
pub(super) mod text_diff;
mod upgrade;
mod waits;

pub(super) use apply::{Apply, Task};
pub(super) use documents::{Document, Documents, FROM_CRDS, Location, Placed};
pub(super) use engine::{ApplySteps, Engine, TIMEOUT};
pub(super) use fields::DIGEST;
pub(super) use inventory::Inventory;
pub use resource::BundleResource;
pub(super) use resource::with_shared_arguments;
pub(super) use resource_type::{HELM_PROVIDER, ResourceType, is_helm_release};
pub(super) use sources::{Contents, PATCHED, Rendered, Source, Sources};
use tfplugin::Diagnostic;

use crate::object::Address;

/// One indented line for each, to stand in a message.
pub(super) fn listed(lines: impl IntoIterator<Item = impl std::fmt::Display>) -> String {
    let mut lines: Vec<String> = lines.into_iter().map(|line| format!("  {line}")).collect();
    lines.sort();
    lines.join("\n")
}

/// `None` if there are no objects. Terraform shows only one of the warnings that share a summary, so this names one.
fn warning_about<'a>(summary: &str, mut objects: impl Iterator<Item = &'a Address>) -> Option<Diagnostic> {
    let first = objects.next()?;
    Some(Diagnostic::warning(match objects.count() {
        0 => format!("{summary}: {first}"),
        more => format!("{summary}: {first} and {more} more"),
    }))
}

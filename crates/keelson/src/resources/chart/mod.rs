//! `kubernetes_chart`: the bundle's engine, on a `yaml` that the real `helm` renders.
//!
//! | | |
//! |---|---|
//! | `resource`, `schema` | The resource's steps as Terraform calls them, and its arguments |
//! | `record`, `release` | What state says was rendered, and the rendering that a configuration asks for |
//! | `redaction` | Hides values and credentials in messages and notes |
//! | `values`, `source`, `files` | The inputs: merged values, and the chart's files from wherever they are |
//! | `helm`, `render`, `additions` | Running Helm, and the two templates that we add to its copy of the chart |
//! | `volatile`, `pending` | What a plan cannot know: values that are drawn anew, and what the same apply will bring |
//! | `secrets` | The Secrets that a second install must not end without, and the keys that a plan changes |
//! | `install`, `hooks` | The order of an install or an upgrade |
//! | `ownership` | Whether the release in the cluster is the one in state, so that hooks may run on it |
//! | `view`, `repeated` | State as the engine and as the reader see it. Keeps a label that changes on every object out of the way |
//! | `takeover` | Helm's own record of a release |
//!
//! No diagnostic points at values or credentials: the CLI would print their expressions.

mod additions;
mod files;
mod helm;
mod hooks;
mod install;
mod ownership;
mod pending;
mod record;
mod redaction;
mod release;
mod render;
mod repeated;
mod resource;
mod schema;
mod secrets;
mod source;
mod takeover;
mod values;
mod view;
mod volatile;

pub use resource::ChartResource;

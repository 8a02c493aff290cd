//! `kubernetes_chart`: the bundle's engine, on a `yaml` that the real `helm` renders.
//!
//! | | |
//! |---|---|
//! | `resource`, `schema` | The resource's steps as Terraform calls them, and its arguments |
//! | `plan`, `apply`, `destroy` | Those steps |
//! | `record`, `release` | What state says was rendered, and the rendering that a configuration asks for |
//! | `redaction`, `origins`, `own_text` | Hides values and credentials in messages; which text of a rendering may be printed |
//! | `values`, `source`, `dependencies`, `files`, `crd_files` | The inputs: merged values, and the chart's files from wherever they are |
//! | `helm`, `render`, `additions` | Running Helm, and the templates that we add to its copy of the chart |
//! | `postrender` | The user's program that edits what Helm has rendered |
//! | `write_only` | State that has digests in place of the rendered text |
//! | `past_secrets` | What state remembers of the secrets that only earlier revisions have |
//! | `renderings`, `lookups` | The runs for one install or upgrade, and what they find of the release's own objects |
//! | `volatile`, `stand_ins`, `pending` | What a plan cannot know: values that are drawn anew or unknown, and what the same apply will bring |
//! | `other_providers` | The same for a `helm_release`, which knows nothing of their plans |
//! | `outlook` | What it can say all the same |
//! | `secrets` | The Secrets that a second install must not end without, and the keys that a plan changes |
//! | `install`, `hooks` | The order of an install or an upgrade |
//! | `ownership` | Whether the release in the cluster is the one in state, so that hooks may run on it |
//! | `view`, `repeated` | State as the engine and as the reader see it. Keeps a label that changes on every object out of the way |
//! | `history`, `takeover` | Helm's own records of a release, and the state that an import or a move makes of one |
//!
//! No diagnostic points at values or credentials: the CLI would print their expressions.

pub(super) mod additions;
mod apply;
mod crd_files;
pub(super) mod dependencies;
mod destroy;
pub(super) mod files;
pub(super) mod helm;
pub(super) mod history;
mod hooks;
mod install;
mod lookups;
mod origins;
mod other_providers;
mod outlook;
mod own_text;
mod ownership;
pub(super) mod past_secrets;
mod pending;
mod plan;
mod postrender;
pub(super) mod record;
pub(super) mod redaction;
mod release;
mod render;
mod renderings;
mod repeated;
mod resource;
pub(super) mod schema;
mod secrets;
pub(super) mod source;
mod stand_ins;
pub(super) mod takeover;
pub(super) mod values;
pub(super) mod view;
mod volatile;
pub(super) mod write_only;

pub use resource::ChartResource;

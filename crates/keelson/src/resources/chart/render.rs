//! One run of `helm template`. Helm reads the cluster through a relay, so `lookup` and the capabilities are real.

use std::collections::BTreeSet;
use std::fs;

use cluster::{ApiResource, Relay};
use tfplugin::{Diagnostic, Result};

use super::additions;
use super::files::{Files, within_chart};
use super::helm::{Helm, unwritable};
use super::values::Values;
use crate::catalog::lifecycle;
use crate::object::Address;
use crate::object::key::Key;
use crate::resources::bundle::FROM_CRDS;
use crate::{Json, yaml};

const FAILED: &str = "Helm cannot render the chart";

pub struct Renderer<'a> {
    pub helm: &'a Helm,
    pub major_version: u32,
    pub relay: &'a Relay,
    pub name: &'a str,
    pub namespace: &'a str,
    pub revision: i64,
    pub skip_crds: bool,
}

#[derive(Clone, Default)]
pub struct Rendering {
    pub yaml: String,
    /// The kinds that `crds/` defines.
    pub kinds: Vec<ApiResource>,
    /// `version`, `appVersion` and `notes`.
    pub facts: Json,
}

impl Rendering {
    pub fn fact(&self, name: &str) -> &str {
        self.facts[name].as_str().unwrap_or_default()
    }
}

fn defined_kinds(definition: &Json) -> Vec<ApiResource> {
    let name = |name: &str| definition["spec"]["names"][name].as_str().unwrap_or_default().to_owned();
    let namespaced = definition["spec"]["scope"] == "Namespaced";
    let kind = |api_version| ApiResource { api_version, kind: name("kind"), plural: name("plural"), namespaced };
    lifecycle::defined_versions(definition).into_iter().map(kind).collect()
}

/// The kinds in every `crds/`, even that of a subchart which the values turn off.
pub fn kinds_on_offer(files: &Files) -> Vec<ApiResource> {
    let texts = files.texts().filter(|(name, _)| within_chart(name).starts_with("crds/"));
    texts
        .flat_map(|(_, text)| yaml::documents(text).unwrap_or_default())
        .flat_map(|it| defined_kinds(&it.object))
        .collect()
}

impl Renderer<'_> {
    pub async fn render(&self, mut files: Files, values: &Values) -> Result<Rendering> {
        let directory = tempfile::tempdir_in(self.helm.path("")).map_err(unwritable)?;
        let (chart, output) = (directory.path().join("chart"), directory.path().join("output"));
        additions::add(&mut files, self.revision, &values.integers);
        files.write(&chart).map_err(unwritable)?;

        let mut command = self.helm.command();
        command.env("HELM_KUBEAPISERVER", self.relay.url()).env("KUBECACHEDIR", directory.path().join("cache"));
        command.args(["template", "--dry-run=server", "--disable-openapi-validation", "--values=-"]);
        // Without it, Helm 3 adds every API version that it has ever heard of to the cluster's.
        command.args((self.major_version == 3).then_some("--validate"));
        command.args((self.revision > 1).then_some("--is-upgrade"));
        command.args((!self.skip_crds).then_some("--include-crds"));
        // What Helm prints it first holds against the cluster, which may not have the kinds yet, or has the objects.
        command.arg("--output-dir").arg(&output);
        command.arg(format!("--namespace={}", self.namespace)).args(["--", self.name]).arg(&chart);
        let run = self.helm.run(&mut command, values.document().as_bytes(), FAILED).await;
        run.map_err(|error| Diagnostic { detail: error.detail.replace(self.relay.url(), ""), ..error })?;

        let mut rendered = Files::default();
        if let Some(root) = fs::read_dir(&output).map_err(unwritable)?.next() {
            rendered.read_directory(&root.map_err(unwritable)?.path(), "", &[]).map_err(unwritable)?;
        }
        assemble(rendered)
    }
}

fn assemble(mut rendered: Files) -> Result<Rendering> {
    let mut rendering = Rendering { facts: rendered.document(additions::FACTS), ..Rendering::default() };
    rendered.0.remove(additions::FACTS);
    let mut definitions = BTreeSet::new();
    for (name, bytes) in &rendered.0 {
        let text = String::from_utf8_lossy(bytes);
        if !within_chart(name).starts_with("crds/") {
            rendering.yaml += &format!("{}\n", text.strip_suffix('\n').unwrap_or(&text));
            continue;
        }
        let documents = yaml::documents(&text)
            .map_err(|error| Diagnostic::error(FAILED).detail(format!("{name} is not valid, near {error}.")))?;
        for yaml::Document { object, .. } in documents {
            // Subcharts may bring the same one. Helm keeps the first too.
            if definitions.insert(Key::of(&Address::of(&object))) {
                rendering.yaml += &format!("---\n# Source: {FROM_CRDS}\n{object}\n");
                rendering.kinds.extend(defined_kinds(&object));
            }
        }
    }
    Ok(rendering)
}

//! One run of `helm template`. Helm reads the cluster through a relay, so `lookup` and the capabilities are real.

use std::fs;

use cluster::{ApiResource, Relay};
use tfplugin::{Diagnostic, Result, Value};

use super::crd_files::{CrdFiles, is_crd_file};
use super::files::Files;
use super::helm::{self, Helm, unwritable};
use super::schema::{is_set, text_of};
use super::values::Values;
use super::{additions, postrender, write_only};
use crate::Json;
use crate::resources::bundle::Sources;

const FAILED: &str = "Helm cannot render the chart";

pub struct Renderer<'a> {
    pub helm: &'a Helm,
    pub helm_version: &'a str,
    pub relay: &'a Relay,
    pub sources: &'a Sources,
    pub crd_files: &'a CrdFiles,
    /// For all but its values.
    pub config: &'a Value,
    pub revision: i64,
    pub is_upgrade: bool,
    /// The documents that stand in `yaml` in place of the chart's `crds/`.
    pub kept_crds: Option<String>,
}

#[derive(Clone, Default)]
pub struct Rendering {
    pub yaml: String,
    /// The kinds that `crds/` defines.
    pub kinds: Vec<ApiResource>,
    /// The documents of the chart's `crds/`, if `yaml` has others in their place.
    pub unapplied_crds: String,
    /// `version`, `appVersion`, `notes`, and all of `Chart.yaml` as `chart`.
    pub facts: Json,
}

impl Rendering {
    pub fn fact(&self, name: &str) -> &str {
        self.facts[name].as_str().unwrap_or_default()
    }
}

impl Renderer<'_> {
    /// What is to be applied.
    pub async fn render(&self, files: Files, values: &Values) -> Result<Rendering> {
        let mut rendering = self.template(files, values, !is_set(self.config, "skip_crds")).await?;
        rendering.yaml = postrender::apply(self.config, rendering.yaml).await?;
        if write_only::is_used(self.config) {
            rendering.yaml = write_only::patched(self.sources, self.config, &rendering.yaml)?;
        }
        Ok(rendering)
    }

    /// What Helm alone gives.
    pub async fn template(&self, mut files: Files, values: &Values, has_crds: bool) -> Result<Rendering> {
        let directory = tempfile::tempdir_in(self.helm.path("")).map_err(unwritable)?;
        let (chart, output) = (directory.path().join("chart"), directory.path().join("output"));
        let has_all_notes = is_set(self.config, "render_subchart_notes");
        if has_all_notes {
            additions::add_own_facts(&mut files, false);
        }
        additions::add_first(&mut files, self.revision, &values.integers);
        additions::add_facts(&mut files);
        files.write(&chart).map_err(unwritable)?;

        let mut command = self.helm.command();
        command.env("HELM_KUBEAPISERVER", self.relay.url()).env("KUBECACHEDIR", directory.path().join("cache"));
        command.args(["template", "--dry-run=server", "--disable-openapi-validation", "--values=-"]);
        // Without it, Helm 3 adds every API version that it has ever heard of to the cluster's.
        command.args((helm::major(self.helm_version) == "3").then_some("--validate"));
        command.args(self.is_upgrade.then_some("--is-upgrade"));
        command.args(has_crds.then_some("--include-crds"));
        // What Helm prints it first holds against the cluster, which may not have the kinds yet, or has the objects.
        command.arg("--output-dir").arg(&output);
        command
            .arg(format!("--namespace={}", text_of(self.config, "namespace")))
            .args(["--", text_of(self.config, "name")])
            .arg(&chart);
        let run = self.helm.run(&mut command, values.document().as_bytes(), FAILED).await;
        run.map_err(|error| Diagnostic { detail: error.detail.replace(self.relay.url(), ""), ..error })?;

        let mut written = match fs::read_dir(&output).map_err(unwritable)?.next() {
            Some(root) => root.and_then(|root| Files::read_all(&root.path())).map_err(unwritable)?,
            None => Files::default(),
        };
        let mut facts = written.document(additions::FACTS);
        written.0.remove(additions::FACTS);
        written.0.remove(additions::OWN_FACTS);
        let of_subcharts = written.0.extract_if(.., |name, _| name.ends_with(additions::OWN_FACTS));
        let of_subcharts: Vec<Json> =
            of_subcharts.map(|(_, bytes)| additions::own_facts(&String::from_utf8_lossy(&bytes))).collect();
        if has_all_notes && facts.is_object() {
            let all = [&facts].into_iter().chain(&of_subcharts).map(|facts| &facts["notes"]);
            facts["notes"] = additions::joined_notes(all).into();
        }
        let (mut yaml, mut kinds) = self.crd_files.chosen(&written)?;
        let mut unapplied_crds = String::new();
        if let Some(kept) = self.kept_crds.clone().filter(|_| has_crds || is_set(self.config, "skip_crds")) {
            (unapplied_crds, kinds) = (std::mem::replace(&mut yaml, kept), Vec::new());
        }
        for (_, bytes) in written.0.iter().filter(|(name, _)| !is_crd_file(name)) {
            let text = String::from_utf8_lossy(bytes);
            yaml += text.strip_suffix('\n').unwrap_or(&text);
            yaml.push('\n');
        }
        Ok(Rendering { yaml, kinds, unapplied_crds, facts })
    }
}

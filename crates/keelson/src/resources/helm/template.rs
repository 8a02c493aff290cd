//! `data.helm_template`.

use std::collections::BTreeMap;
use std::sync::Arc;

use async_trait::async_trait;
use tfplugin::schema::Schema;
use tfplugin::{Call, Diagnostic, Reader, Result, Value};

use super::{chart, schema};
use crate::live::{Context, Session};
use crate::object::items;
use crate::resources::bundle::hooks;
use crate::resources::chart::files::Files;
use crate::resources::chart::helm::{Helm, unwritable};
use crate::resources::chart::redaction::{hide_inputs, quoting_no_values};
use crate::resources::chart::schema::{is_set, text_of};
use crate::resources::chart::source::Source;
use crate::resources::chart::values::Values;
use crate::resources::chart::{additions, dependencies};
use crate::resources::stand_in;
use crate::timeouts::{Deadline, LONGEST};
use crate::{Json, yaml};

/// What hashicorp/helm tells a chart when it asks no cluster.
const KUBE_VERSION: &str = "v1.20.0";
const FAILED: &str = "Helm cannot render the chart";

pub struct HelmTemplate {
    pub major: i64,
    pub context: Arc<Context>,
}

/// The documents in Helm's output, each with the path of its template within the chart.
fn documents(output: &str) -> Vec<(&str, &str)> {
    let mut starts: Vec<usize> = output.match_indices("\n---").map(|(at, _)| at + 1).collect();
    starts.insert(0, 0);
    let ends = starts.iter().skip(1).copied().chain([output.len()]);
    let texts = starts.iter().zip(ends).map(|(start, end)| output[*start..end].trim_start_matches("---").trim());
    fn path(document: &str) -> Option<&str> {
        Some(document.lines().find_map(|line| line.strip_prefix("# Source: "))?.split_once('/')?.1)
    }
    texts.filter(|text| !text.is_empty()).map(|text| (path(text).unwrap_or_default(), text)).collect()
}

fn is_test(document: &str) -> bool {
    let is_test = |object: &Json| hooks::events(object).iter().any(|event| event.starts_with("test"));
    yaml::documents(document).is_ok_and(|all| all.iter().any(|it| is_test(&it.object)))
}

fn shown<'a>(mut all: Vec<(&'a str, &'a str)>, patterns: &[Value]) -> Result<Vec<(&'a str, &'a str)>> {
    let patterns: Vec<&str> = patterns.iter().filter_map(Value::as_text).collect();
    let options = glob::MatchOptions { require_literal_separator: true, ..Default::default() };
    let matches =
        |pattern: &str, path: &str| glob::Pattern::new(pattern).is_ok_and(|it| it.matches_with(path, options));
    if let Some(pattern) = patterns.iter().find(|pattern| !all.iter().any(|(path, _)| matches(pattern, path))) {
        return Err(Diagnostic::error(format!("The chart renders no template {pattern:?}"))
            .detail("show_only takes paths within the chart, such as \"templates/deployment.yaml\"."));
    }
    all.retain(|(path, _)| patterns.is_empty() || patterns.iter().any(|pattern| matches(pattern, path)));
    Ok(all)
}

impl HelmTemplate {
    fn configuration(&self, config: &Value) -> Value {
        let mut chart = chart::configuration(self.major, config, Value::Null);
        let as_string = |setting: &Value| {
            let mut setting = setting.clone();
            setting.set("type", "string");
            setting
        };
        let strings = config.get("set_string").items().iter().map(as_string);
        chart.set("set", Vec::from_iter(chart.get("set").items().iter().cloned().chain(strings)));
        chart
    }

    async fn run_helm(
        &self,
        call: &Call,
        helm: &Helm,
        chart: &Value,
        mut files: Files,
        values: &Values,
    ) -> Result<String> {
        additions::add_own_facts(&mut files, true);
        additions::add_first(&mut files, 1, &values.integers);
        files.write(&helm.path("chart")).map_err(unwritable)?;
        let mut command = helm.command();
        command.args(["template", "--values=-", "--disable-openapi-validation"]);
        let mut relay = None;
        if is_set(chart, "validate") {
            let relay = relay.insert(Session::open(&self.context, call)?.relay().await?);
            command.env("HELM_KUBEAPISERVER", relay.url()).arg("--validate");
        } else {
            command.arg(format!("--kube-version={}", chart.get("kube_version").as_text().unwrap_or(KUBE_VERSION)));
            let versions = chart.get("api_versions").items().iter().filter_map(Value::as_text);
            command.args(versions.map(|version| format!("--api-versions={version}")));
        }
        let flags =
            [("include_crds", "--include-crds"), ("is_upgrade", "--is-upgrade"), ("disable_webhooks", "--no-hooks")];
        command.args(flags.iter().filter(|(name, _)| is_set(chart, name)).map(|(_, flag)| flag));
        command.arg(format!("--namespace={}", text_of(chart, "namespace"))).args(["--", text_of(chart, "name")]);
        let output = helm.run(command.arg(helm.path("chart")), values.document().as_bytes(), FAILED).await;
        let url = relay.as_ref().map_or(FAILED, |relay| relay.url());
        output.map_err(|error| Diagnostic { detail: error.detail.replace(url, ""), ..error })
    }

    async fn render(&self, call: &Call, mut config: Value) -> Result<Value> {
        stand_in::fill_defaults(&schema::template_defaults(self.major), &mut config);
        let (chart, helm) = (&self.configuration(&config), &Helm::new(&self.context)?);
        hide_inputs(&self.context, call, chart);
        let values = &Values::with_write_only(chart)?;
        let mut files = Source::of(chart).fetch(helm, chart, chart.get("version").as_text()).await?;
        if is_set(chart, "dependency_update") {
            dependencies::add_remote(helm, &mut files).await?;
        }
        let output = self.run_helm(call, helm, chart, files.clone(), values).await;
        let output = output.map_err(|error| quoting_no_values(error, values, &files, chart))?;

        let (mut facts, mut all): (Vec<_>, Vec<_>) =
            documents(&output).into_iter().partition(|(path, _)| path.ends_with(additions::OWN_FACTS));
        facts.sort_by_key(|(path, _)| path.strip_suffix(additions::OWN_FACTS));
        let facts: Vec<Json> = facts.iter().map(|(_, document)| additions::own_facts(document)).collect();
        all.retain(|(_, document)| {
            !(is_set(chart, "skip_tests") && document.contains("helm.sh/hook") && is_test(document))
        });
        let (mut manifest, mut manifests) = (String::new(), BTreeMap::<&str, String>::new());
        for (path, document) in shown(all, config.get("show_only").items())? {
            let document = format!("---\n{document}\n");
            manifest += &document;
            *manifests.entry(path).or_default() += &document;
        }
        let charts_with_notes = if is_set(chart, "render_subchart_notes") { facts.len() } else { 1 };
        config.set("notes", additions::joined_notes(facts.iter().take(charts_with_notes).map(|it| &it["notes"])));
        config.set("crds", Vec::from_iter(facts.iter().flat_map(|it| items(&it["crds"])).map(Value::from_json)));
        config.set("manifest", manifest);
        config.set("manifests", Value::object(manifests.into_iter().map(|(path, text)| (path, text.into()))));
        config.set("id", text_of(chart, "name"));
        Ok(config)
    }
}

#[async_trait]
impl Reader for HelmTemplate {
    fn schema(&self) -> Schema {
        schema::template(self.major)
    }

    fn validate(&self, call: &Call, config: &Value) {
        crate::timeouts::validate(call, config.get("timeouts"), &tfplugin::Path::attribute("timeouts"));
    }

    async fn read(&self, call: &Call, config: Value) -> Result<Value> {
        let deadline = Deadline::start(config.get("timeouts"), "read", LONGEST);
        tokio::select! {
            rendered = self.render(call, config) => rendered,
            () = tokio::time::sleep_until(deadline.at) => {
                Err(Diagnostic::error("The chart was not rendered in time").detail(deadline.advice()))
            }
            () = call.stopped() => Err(Diagnostic::error("Interrupted")),
        }
    }
}

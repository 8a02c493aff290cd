//! A release as Helm stores it. Pure.

use std::io::Read;

use base64::prelude::{BASE64_STANDARD, Engine as _};
use flate2::Compression;
use flate2::read::{GzDecoder, GzEncoder};
use serde_json::json;
use tfplugin::{Diagnostic, Result, Value};

use super::super::files::Files;
use super::super::hooks::{kind_order, weight};
use super::super::schema::text_of;
use crate::object::meaning::same_meaning;
use crate::object::{group_kind, items, members};
use crate::resources::bundle::hooks::{EVENTS, events, words};
use crate::resources::bundle::{Location, PATCHED, Sources, compressed};
use crate::{Json, timeouts, yaml};

const MOST_BYTES: u64 = 256 << 20;
/// What Kubernetes allows for the data of a Secret or a ConfigMap.
const LARGEST_RECORD: usize = 1 << 20;

pub fn decode(record: &Json) -> Option<Json> {
    let mut bytes = BASE64_STANDARD.decode(record["data"]["release"].as_str()?).ok()?;
    if record["kind"] == "Secret" {
        bytes = BASE64_STANDARD.decode(bytes).ok()?;
    }
    let mut text = Vec::new();
    GzDecoder::new(&bytes[..]).take(MOST_BYTES).read_to_end(&mut text).ok()?;
    cluster::json::parse(&text)
}

/// The Secret or ConfigMap.
pub fn encode(release: &Json, kind: &str) -> Result<Json> {
    let mut bytes = Vec::new();
    let gzipped = GzEncoder::new(release.to_string().as_bytes(), Compression::default()).read_to_end(&mut bytes);
    let mut data = BASE64_STANDARD.encode(bytes);
    if gzipped.is_err() || data.len() > LARGEST_RECORD {
        return Err(Diagnostic::error("The record would be larger than the 1 MiB that Kubernetes allows"));
    }
    let (name, revision) = (release["name"].as_str().unwrap_or_default(), release["version"].to_string());
    let labels = json!({
        "owner": "helm", "name": name, "version": revision, "status": release["info"]["status"],
        "modifiedAt": timeouts::now().to_string(),
    });
    let metadata = json!({"name": format!("sh.helm.release.v1.{name}.v{revision}"), "labels": labels});
    let mut record = json!({"apiVersion": "v1", "kind": kind, "metadata": metadata});
    if kind == "Secret" {
        (record["type"], data) = ("helm.sh/release.v1".into(), BASE64_STANDARD.encode(data));
    }
    record["data"] = json!({"release": data});
    Ok(record)
}

pub fn first_deployed(release: &Json) -> Option<String> {
    release["info"]["first_deployed"].as_str().filter(|time| !time.is_empty()).map(str::to_owned)
}

pub fn values(release: &Json) -> Json {
    if release["config"].is_object() { release["config"].clone() } else { json!({}) }
}

/// Its objects and hooks, as a chart's `yaml`.
pub fn yaml_of(release: &Json) -> String {
    let hook =
        |hook: &Json| Some(format!("\n---\n# Source: {}\n{}\n", hook["path"].as_str()?, hook["manifest"].as_str()?));
    let hooks: String = items(&release["hooks"]).iter().filter_map(hook).collect();
    format!("{}{hooks}", release["manifest"].as_str().unwrap_or_default())
}

/// The member `chart`. It lacks the chart's other files, which no command of Helm reads from a record.
pub fn chart(metadata: &Json, files: &Files) -> Json {
    let templates = files.0.iter().filter(|(name, _)| name.starts_with("templates/"));
    let templates: Json =
        templates.map(|(name, data)| json!({"name": name, "data": BASE64_STANDARD.encode(data)})).collect();
    json!({"metadata": as_in_chart_yaml(metadata), "templates": templates, "values": files.document("values.yaml")})
}

/// To a template, Helm 4 gives `.Chart` with the names of its Go fields, and with the empty ones.
fn as_in_chart_yaml(metadata: &Json) -> Json {
    let member = |(field, value): (&String, &Json)| {
        let name: String = match field.as_str() {
            "IsRoot" => return None,
            "APIVersion" => "apiVersion".to_owned(),
            "URL" => "url".to_owned(),
            "ImportValues" => "import-values".to_owned(),
            _ => field.chars().take(1).flat_map(char::to_lowercase).chain(field.chars().skip(1)).collect(),
        };
        let value: Json = match name.as_str() {
            _ if same_meaning(value, &Json::Null) => return None,
            "dependencies" | "maintainers" => items(value).iter().map(as_in_chart_yaml).collect(),
            _ => value.clone(),
        };
        Some((name, value))
    };
    members(metadata).filter_map(member).collect()
}

/// The same as [`chart`], where only a state is at hand.
pub fn chart_in(sources: &Sources, state: &Value) -> Json {
    let source = sources.get(text_of(state, "yaml")).ok();
    let name = source.iter().flat_map(|source| source.placed()).find_map(|(_, location)| match location {
        Location::Template { name, .. } if !location.is_in_crds() => Some(name.split_once('/')?.0.to_owned()),
        _ => None,
    });
    let name = name.unwrap_or_else(|| text_of(state, "chart").rsplit('/').next().unwrap_or_default().to_owned());
    let (version, app_version) = (text_of(state, "chart_version"), text_of(state, "app_version"));
    json!({"metadata": {"apiVersion": "v2", "name": name, "version": version, "appVersion": app_version}})
}

/// The templates and the default values of the member `chart`.
pub fn files(chart: &Json) -> Files {
    let template = |file: &Json| {
        let data = BASE64_STANDARD.decode(file["data"].as_str().unwrap_or_default()).ok()?;
        Some((file["name"].as_str()?.to_owned(), data))
    };
    let templates = items(&chart["templates"]).iter().filter_map(template);
    Files(templates.chain([("values.yaml".to_owned(), format!("{:#}", chart["values"]).into_bytes())]).collect())
}

/// The members `manifest` and `hooks`: what is applied, since Helm's rollback does not render. A document that no patch
/// has changed keeps its text.
pub fn contents(sources: &Sources, state: &Value) -> Result<(String, Vec<Json>)> {
    let (source, whole) = (sources.get(text_of(state, "yaml"))?, compressed::expand(text_of(state, "yaml"))?);
    let lines: Vec<&str> = whole.lines().collect();
    let (mut objects, mut hooks, mut is_patched) = (Vec::new(), Vec::new(), source.is_patched);
    let patched = source.patched(state)?;
    is_patched |= patched.len() != source.placed().len();
    for (manifest, location) in patched.iter().filter(|(_, location)| !location.is_in_crds()) {
        let (path, line) = match location {
            Location::Template { name, line, .. } => (name.as_str(), *line),
            Location::Line { line, .. } => ("", *line),
            Location::Earlier => ("", 0),
        };
        // The items of a list share their place.
        let rendered: Vec<_> = source.placed().iter().filter(|(_, other)| other == location).collect();
        is_patched |= !rendered.iter().any(|(other, _)| other == manifest);
        let document = match rendered[..] {
            [(other, _)] if other == manifest => document_at(&lines, line),
            _ => yaml::to_string(&manifest.whole()).trim_end().to_owned(),
        };
        let manifest = manifest.outline();
        if events(manifest).is_empty() {
            objects.push((kind_order(group_kind(manifest).1), format!("---\n# Source: {path}\n{document}\n")));
        } else {
            hooks.extend(hook(manifest, path, document).map(|hook| (kind_order(group_kind(manifest).1), hook)));
        }
    }
    objects.sort_by_key(|(order, _)| *order);
    hooks.sort_by_key(|(order, _)| *order);
    let manifest = objects.iter().map(|(_, document)| document.as_str());
    let manifest = is_patched.then_some(PATCHED).into_iter().chain(manifest).collect();
    Ok((manifest, hooks.into_iter().map(|(_, hook)| hook).collect()))
}

/// The text between the separators around a line, which counts from 1.
fn document_at(lines: &[&str], line: usize) -> String {
    let is_separator = |line: &&&str| {
        line.strip_prefix("---").is_some_and(|rest| !rest.starts_with(|it: char| it != ' ' && it != '#'))
    };
    let (before, after) = lines.split_at(line.saturating_sub(1).min(lines.len()));
    let start = before.len() - before.iter().rev().take_while(|line| !is_separator(line)).count();
    let end = before.len() + after.iter().enumerate().take_while(|(at, line)| *at == 0 || !is_separator(line)).count();
    let own = lines[start..end].iter().enumerate().filter(|(at, line)| *at > 0 || !line.starts_with("# Source: "));
    Vec::from_iter(own.map(|(_, line)| *line)).join("\n").trim().to_owned()
}

/// `None` if Helm does not know one of its events, and so leaves it out.
fn hook(manifest: &Json, path: &str, document: String) -> Option<Json> {
    let known = |event: String| match event.as_str() {
        "test" | "test-success" => Some("test".to_owned()),
        other => EVENTS.contains(&other).then_some(event),
    };
    Some(json!({
        "name": manifest["metadata"]["name"].as_str().unwrap_or_default(),
        "kind": manifest["kind"],
        "path": path,
        "manifest": document,
        "events": events(manifest).into_iter().map(known).collect::<Option<Vec<_>>>()?,
        "weight": weight(manifest),
        "delete_policies": words(manifest, "helm.sh/hook-delete-policy"),
        "output_log_policies": words(manifest, "helm.sh/hook-output-log-policy"),
    }))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn helm_3_and_4_give_a_record_the_same_metadata() {
        let expected = json!({
            "apiVersion": "v2", "appVersion": "1.1", "annotations": {"Foo": "Bar"}, "maintainers": [{"url": "u"}],
            "dependencies": [{"name": "b", "import-values": ["A"]}],
        });
        let of_helm_4 = json!({
            "APIVersion": "v2", "AppVersion": "1.1", "Annotations": {"Foo": "Bar"}, "Maintainers": [{"Email": "", "URL": "u"}],
            "Dependencies": [{"Name": "b", "ImportValues": ["A"], "Tags": []}], "Deprecated": false, "IsRoot": true,
        });
        for metadata in [&expected, &of_helm_4] {
            assert_eq!(as_in_chart_yaml(metadata), expected);
        }
    }

    #[test]
    fn a_release_reads_back_from_either_kind_unless_it_is_too_large() {
        let mut release = json!({"name": "web", "version": 3, "info": {"status": "deployed"}, "manifest": "é"});
        for kind in ["Secret", "ConfigMap"] {
            let record = encode(&release, kind).unwrap();
            assert_eq!(record["metadata"]["name"], "sh.helm.release.v1.web.v3");
            assert_eq!(decode(&record).unwrap(), release);
        }
        let mut random = fastrand::Rng::with_seed(1);
        release["manifest"] = (0..1_200_000).map(|_| random.alphanumeric()).collect::<String>().into();
        assert!(encode(&release, "Secret").unwrap_err().summary.contains("1 MiB"));
    }

    #[test]
    fn a_document_keeps_its_comments_and_loses_its_source() {
        let text = "---\n# Source: a\n# why\nkind: A\ndata: |\n  ---\n----: x\n--- # next\nkind: B\n\n";
        let lines: Vec<&str> = text.lines().collect();
        assert_eq!(document_at(&lines, 4), "# why\nkind: A\ndata: |\n  ---\n----: x");
        assert_eq!(document_at(&lines, 9), "kind: B");
    }
}

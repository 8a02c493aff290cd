//! What the pinned API server says of its own fields.

use std::collections::{BTreeMap, BTreeSet};

use keelson::catalog::{self, Kind};
use serde_json::Value as Json;
use testbed::Cluster;

/// Schemas by the name of their type, such as `io.k8s.api.core.v1.PodSpec`.
pub struct OpenApi(BTreeMap<String, Json>);

pub struct Member<'a> {
    pub description: String,
    /// Its own type, or that of its items, if that is an object.
    pub api_type: Option<&'a str>,
}

impl OpenApi {
    pub fn fetch(cluster: &Cluster) -> OpenApi {
        let current = catalog::tables().iter().filter(|table| table.kind.successor.is_none());
        let mut schemas = BTreeMap::new();
        for api_version in current.map(|table| table.kind.api_version).collect::<BTreeSet<_>>() {
            let path = format!("/openapi/v3/{}/{api_version}", if api_version == "v1" { "api" } else { "apis" });
            let mut document = Json::Null;
            // The server publishes these a moment after it is ready.
            cluster.eventually(&path, || {
                document = cluster.api().request("GET", &path, None).body;
                document["components"]["schemas"].is_object()
            });
            schemas.extend(document["components"]["schemas"].as_object().cloned().unwrap_or_default());
        }
        OpenApi(schemas)
    }

    /// For a deprecated kind, whose API may be gone, its successor's.
    pub fn type_of(&self, kind: &Kind) -> Option<&str> {
        let kind = kind.successor.and_then(catalog::named).map_or(kind, |successor| successor.kind);
        let (group, version) = kind.api_version.split_once('/').unwrap_or(("", kind.api_version));
        let fits = |name: &Json| name["group"] == group && name["version"] == version && name["kind"] == kind.kind;
        let mut schemas = self.0.iter();
        schemas.find(|(_, schema)| fits(&schema["x-kubernetes-group-version-kind"][0])).map(|(name, _)| name.as_str())
    }

    pub fn summary(&self, api_type: &str) -> String {
        first_sentence(self.0.get(api_type).and_then(|schema| schema["description"].as_str()).unwrap_or_default())
    }

    pub fn member(&self, api_type: &str, name: &str) -> Option<Member<'_>> {
        let property = self.0.get(api_type)?["properties"].get(name)?;
        let item = property.get("items").unwrap_or(property);
        let reference = item["allOf"][0]["$ref"].as_str().or(item["$ref"].as_str());
        let api_type = reference.and_then(|reference| reference.rsplit('/').next());
        let own = property["description"].as_str().map(first_sentence);
        Some(Member { description: own.or(api_type.map(|name| self.summary(name))).unwrap_or_default(), api_type })
    }
}

/// As Markdown, and without a leading "Optional:", which is the API's view and not always the provider's.
pub fn first_sentence(text: &str) -> String {
    let labels = ["Optional:", "Optional.", "Required:", "Required."];
    let text = labels.iter().fold(text.trim(), |text, label| text.trim_start_matches(label).trim_start());
    let paragraph =
        ["\n\n", "More info:"].iter().filter_map(|end| text.split(end).next()).min_by_key(|part| part.len());

    let mut words = Vec::new();
    for word in paragraph.unwrap_or(text).split_whitespace() {
        words.push(word);
        let is_abbreviation =
            ["e.g.", "i.e.", "ex.", "vs.", "eg."].contains(&&*word.trim_start_matches('(').to_lowercase());
        if word.ends_with('.') && !is_abbreviation {
            break;
        }
    }
    let escaped = |(index, part): (usize, &str)| match index % 2 {
        0 => part.replace('<', "&lt;").replace('*', "\\*"),
        _ => part.to_owned(),
    };
    let sentence = words.join(" ").split('`').enumerate().map(escaped).collect::<Vec<_>>().join("`");
    let sentence = sentence.trim_end_matches(['.', ':']);
    if sentence.is_empty() { String::new() } else { format!("{sentence}.") }
}

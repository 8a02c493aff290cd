//! A kind's OpenAPI schema: converts scalars to the types that it wants, and finds what it does not allow.

use std::fmt;

use tfplugin::Path;

use crate::Json;
use crate::object::nulls::STORED_NULL;
use crate::object::{field_path, group_version, items, members};

/// How the schemas of kinds that are compiled into the API server are named.
const BUILT_IN: [&str; 3] = ["io.k8s.api.", "io.k8s.apiextensions-apiserver.", "io.k8s.kube-aggregator."];

/// The schema of one place. Where nothing is said, anything goes.
#[derive(Clone, Copy)]
pub struct Schema<'a> {
    all: &'a Json,
    node: &'a Json,
    pub is_built_in: bool,
}

#[derive(Debug, PartialEq)]
pub enum Problem {
    UnknownField { path: Path, nearest: Option<String> },
    WrongType { path: Path, wanted: &'static str },
}

impl Problem {
    pub fn is_unknown_field(&self) -> bool {
        matches!(self, Problem::UnknownField { .. })
    }
}

impl fmt::Display for Problem {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Problem::UnknownField { path, nearest: None } => write!(out, "There is no field {path}."),
            Problem::UnknownField { path, nearest: Some(nearest) } => {
                write!(out, "There is no field {path}. The nearest known one is {nearest:?}.")
            }
            Problem::WrongType { path, wanted } => write!(out, "{path} must be {wanted}."),
        }
    }
}

impl<'a> Schema<'a> {
    /// `all` is a group-version's schemas, as [`cluster::Client::openapi`] gives them.
    pub fn find(all: &'a Json, api_version: &str, kind: &str) -> Option<Schema<'a>> {
        let (group, version) = group_version(api_version);
        let is_it = |named: &Json| named["group"] == group && named["version"] == version && named["kind"] == kind;
        let (name, node) =
            members(all).find(|(_, node)| items(&node["x-kubernetes-group-version-kind"]).iter().any(is_it))?;
        Some(Schema { all, node, is_built_in: BUILT_IN.iter().any(|prefix| name.starts_with(prefix)) })
    }

    /// From [`crd_schema::of`](super::crd_schema::of).
    pub fn of(node: &'a Json) -> Schema<'a> {
        Schema { all: &Json::Null, node, is_built_in: false }
    }

    pub fn as_json(self) -> &'a Json {
        self.node
    }

    pub fn member(self, name: &str) -> Schema<'a> {
        self.at(self.node["properties"].get(name).unwrap_or(&self.node["additionalProperties"]))
    }

    pub fn item(self) -> Schema<'a> {
        self.at(&self.node["items"])
    }

    pub fn of_path(self, path: &Path) -> Schema<'a> {
        path.0.iter().fold(self, |outer, step| field_path::name(step).map_or(outer.item(), |name| outer.member(name)))
    }

    /// Whether the server gives this value to a field that is left out.
    pub fn is_default(self, value: &Json) -> bool {
        !self.node["default"].is_null() && self.with_defaults(&self.node["default"]) == *value
    }

    fn with_defaults(self, json: &Json) -> Json {
        match json {
            Json::Array(items) => items.iter().map(|item| self.item().with_defaults(item)).collect(),
            Json::Object(_) => {
                let defaults = self.defaulted().into_iter().map(|name| (name, &self.member(name).node["default"]));
                let all = defaults.chain(members(json).map(|(name, member)| (name.as_str(), member)));
                all.map(|(name, member)| (name, self.member(name).with_defaults(member))).collect()
            }
            scalar => scalar.clone(),
        }
    }

    /// Whether the server stores this member whatever it is.
    pub fn leaves_free(self, name: &str) -> bool {
        let more = &self.node["additionalProperties"];
        self.node["properties"].get(name).is_none()
            && (*more == true || !more.is_object() && self.node["x-kubernetes-preserve-unknown-fields"] == true)
    }

    pub fn is_nullable(self) -> bool {
        self.node["nullable"] == true
    }

    /// The members that have a default.
    pub fn defaulted(self) -> Vec<&'a str> {
        let defaulted = members(&self.node["properties"]).filter(|(_, property)| !property["default"].is_null());
        defaulted.map(|(name, _)| name.as_str()).collect()
    }

    fn at(self, node: &'a Json) -> Schema<'a> {
        let reference = node["$ref"].as_str().or(node["allOf"][0]["$ref"].as_str());
        let name = reference.and_then(|reference| reference.rsplit('/').next());
        Schema { node: name.map_or(node, |name| &self.all[name]), ..self }
    }

    /// The value with its scalars converted, and what is wrong with it. Nulls are left alone.
    pub fn fit(self, json: &Json) -> (Json, Vec<Problem>) {
        let mut problems = Vec::new();
        (self.convert(json, &Path::default, &mut problems), problems)
    }

    fn convert(self, json: &Json, path: &dyn Fn() -> Path, problems: &mut Vec<Problem>) -> Json {
        let converted = match (self.node["type"].as_str(), json) {
            _ if json.is_null() || json == STORED_NULL => Ok(json.clone()),
            _ if self.is_int_or_string() => int_or_string(json).ok_or("a number or a string"),
            (Some("object"), Json::Object(given)) => {
                let mut member = |name: &str, value: &Json| {
                    let path = || field_path::member(&path(), name);
                    if !value.is_null() && !self.allows(name) {
                        problems.push(Problem::UnknownField { path: path(), nearest: self.nearest(name) });
                    }
                    self.member(name).convert(value, &path, problems)
                };
                Ok(given.iter().map(|(name, value)| (name.clone(), member(name, value))).collect())
            }
            (Some("array"), Json::Array(given)) => {
                let item = |(index, value)| self.item().convert(value, &|| path().index(index), problems);
                Ok(given.iter().enumerate().map(item).collect())
            }
            (Some("object"), _) => Err("an object"),
            (Some("array"), _) => Err("a list"),
            (Some("string"), Json::Number(_) | Json::Bool(_)) => Ok(json.to_string().into()),
            (Some("string"), _) => Some(json.clone()).filter(Json::is_string).ok_or("a string"),
            (Some("integer"), _) => {
                Some(unquoted(json)).filter(|it| it.is_i64() || it.is_u64()).ok_or("a whole number")
            }
            (Some("number"), _) => Some(unquoted(json)).filter(Json::is_number).ok_or("a number"),
            (Some("boolean"), _) => Some(unquoted(json)).filter(Json::is_boolean).ok_or("true or false"),
            _ => Ok(json.clone()),
        };
        converted.unwrap_or_else(|wanted| {
            problems.push(Problem::WrongType { path: path(), wanted });
            json.clone()
        })
    }

    fn is_int_or_string(self) -> bool {
        self.node["format"] == "int-or-string" || self.node["x-kubernetes-int-or-string"] == true
    }

    pub fn allows(self, name: &str) -> bool {
        let is_open = self.node["x-kubernetes-preserve-unknown-fields"] == true
            || self.node.get("additionalProperties").is_some_and(|more| more != false);
        is_open || self.node["properties"].as_object().is_none_or(|properties| properties.contains_key(name))
    }

    fn nearest(self, name: &str) -> Option<String> {
        members(&self.node["properties"]).map(|(known, _)| known).min_by_key(|known| distance(name, known)).cloned()
    }
}

fn unquoted(json: &Json) -> Json {
    let parse = |text: &str| text.parse::<i64>().map(Json::from).or_else(|_| serde_json::from_str(text)).ok();
    json.as_str().and_then(parse).unwrap_or_else(|| json.clone())
}

/// Terraform turns the numbers in a list of mixed types into strings, and `"8080"` is no valid name for a port.
fn int_or_string(json: &Json) -> Option<Json> {
    match json {
        Json::String(text) => {
            let number = text.parse::<i32>().ok().filter(|number| number.to_string() == *text);
            Some(number.map_or_else(|| json.clone(), Json::from))
        }
        Json::Number(number) if number.is_f64() => Some(number.to_string().into()),
        Json::Number(_) => Some(json.clone()),
        _ => None,
    }
}

/// The edit distance, ignoring case.
fn distance(a: &str, b: &str) -> usize {
    let b = b.as_bytes();
    let mut row: Vec<usize> = (0..=b.len()).collect();
    for letter in a.bytes() {
        let mut diagonal = row[0];
        row[0] += 1;
        for (column, other) in b.iter().enumerate() {
            let substituted = diagonal + usize::from(!letter.eq_ignore_ascii_case(other));
            diagonal = row[column + 1];
            row[column + 1] = substituted.min(row[column] + 1).min(diagonal + 1);
        }
    }
    row[b.len()]
}

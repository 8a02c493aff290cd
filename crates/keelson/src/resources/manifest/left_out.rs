//! The configured values that `object` lacks without `show_values`: `env` values, arguments, and text under a key that
//! ends as a credential's does. Other resources read `object`, so a placeholder would reach them as if it were the value.
//!
//! The lists here are in `docs/guides/manifest.md` too.

use tfplugin::{Path, Step};

use crate::Json;
use crate::arguments::dynamic::{is_unknown, unknown};
use crate::catalog::{Position, Printable, lifecycle};
use crate::object::{field_path, group_kind, items, members, remove};

const ENV: [&str; 3] = ["env", "envs", "envvars"];
const ARGUMENTS: [&str; 3] = ["args", "arguments", "command"];
const CREDENTIALS: [&str; 9] =
    ["password", "passwd", "passphrase", "token", "secret", "apikey", "accesskey", "secretkey", "privatekey"];

/// What a key says of its value.
#[derive(Clone, Copy, PartialEq)]
enum Sort {
    Plain,
    Env,
    Arguments,
    Credential,
}

impl Sort {
    /// Capitals and punctuation make no difference.
    fn of(key: &str) -> Sort {
        let letters: String =
            key.chars().filter(char::is_ascii_alphanumeric).map(|it| it.to_ascii_lowercase()).collect();
        let lists = [(&ENV[..], Sort::Env), (&ARGUMENTS, Sort::Arguments), (&CREDENTIALS, Sort::Credential)];
        let found = lists.into_iter().find(|(endings, _)| endings.iter().any(|ending| letters.ends_with(ending)));
        found.map_or(Sort::Plain, |(_, sort)| sort)
    }
}

#[derive(Clone, Copy)]
struct Place<'a> {
    /// Of the key that leads here.
    sort: Sort,
    is_item: bool,
    is_string_map: bool,
    /// `None` in a kind that has no table.
    position: Option<Position>,
    printable: Printable<'a>,
}

/// The places in one manifest.
pub struct LeftOut<'a> {
    manifest: &'a Json,
    paths: Vec<Path>,
    /// Maps with an unknown member that may turn out to be text. Terraform fixes a known map's keys in the plan.
    undecided: Vec<Path>,
}

impl<'a> LeftOut<'a> {
    pub fn of(manifest: &'a Json) -> LeftOut<'a> {
        let mut left_out = LeftOut { manifest, paths: Vec::new(), undecided: Vec::new() };
        // A CRD has such keys as the names of the fields that it describes.
        if group_kind(manifest) != lifecycle::CRD {
            let (position, printable) = (Position::of(manifest), Printable::of(manifest, &Json::Null));
            let top = Place { sort: Sort::Plain, is_item: false, is_string_map: false, position, printable };
            left_out.search(manifest, top, &Path::default);
        }
        left_out
    }

    pub fn is_empty(&self) -> bool {
        self.paths.is_empty() && self.undecided.is_empty()
    }

    fn search(&mut self, json: &'a Json, place: Place<'a>, path: &dyn Fn() -> Path) {
        for (index, item) in items(json).iter().enumerate() {
            self.search(item, Place { is_item: true, ..place }, &|| path().index(index));
        }
        for (key, value) in members(json) {
            let is_entry = !place.is_item && matches!(place.sort, Sort::Env | Sort::Arguments);
            let inner = Place {
                sort: if is_entry { Sort::Credential } else { Sort::of(key) },
                is_item: false,
                is_string_map: key == "annotations" || place.position.is_some_and(|it| it.has_string_map(key)),
                position: place.position.map(|position| position.member(key)),
                printable: place.printable.member(key),
            };
            match is_left_out(place, inner, key, value) {
                Some(true) => self.paths.push(path().key(key)),
                Some(false) => self.search(value, inner, &|| path().key(key)),
                None => self.undecided.push(path()),
            }
        }
    }

    pub fn remove_from(&self, object: &mut Json) {
        for (key, parent) in self.paths.iter().filter_map(split) {
            if let Some(parent) = counterpart(object, self.manifest, parent) {
                remove(parent, key);
            }
        }
        for path in &self.undecided {
            if let Some(map) = counterpart(object, self.manifest, &path.0) {
                *map = unknown();
            }
        }
    }

    /// Gives `object` the configured values that it lacks. At or below a `computed` path, it gets `live` instead.
    pub fn restore_in(&self, object: &mut Json, computed: &[Path], live: Option<Json>) {
        for path in &self.paths {
            let configured = field_path::get(self.manifest, &path.0);
            let is_computed = computed.iter().any(|computed| starts_with(path, computed));
            let value = if is_computed { live.as_ref() } else { Some(configured) };
            if let (Some((key, parent)), Some(value)) = (split(path), value.filter(|_| !configured.is_null()))
                && let Some(Json::Object(parent)) = counterpart(object, self.manifest, parent)
            {
                parent.entry(key).or_insert_with(|| value.clone());
            }
        }
    }
}

/// For the member at `inner`. `None` while that depends on an unknown value.
fn is_left_out(outer: Place<'_>, inner: Place<'_>, key: &str, value: &Json) -> Option<bool> {
    let is_value = key == "value" && outer.sort != Sort::Plain;
    // A label is printed under any key, and a selector that lacked one would select too much.
    if !is_value && inner.sort == Sort::Plain || inner.printable.allows("name") {
        return Some(false);
    }
    let is_text = |json: &Json| json.is_string() && !is_unknown(json);
    if is_value {
        Some(true)
    } else if outer.is_string_map {
        Some(inner.sort != Sort::Env)
    } else if outer.position.is_some() {
        // The other fields of built-in kinds that end so are flags and references.
        Some(inner.sort == Sort::Arguments)
    } else if items(value).iter().any(is_text) || inner.sort != Sort::Env && (is_text(value) || value.is_null()) {
        Some(true)
    } else if is_unknown(value) || items(value).iter().any(is_unknown) {
        None
    } else {
        Some(false)
    }
}

fn split(path: &Path) -> Option<(&str, &[Step])> {
    let (last, parent) = path.0.split_last()?;
    Some((field_path::name(last)?, parent))
}

fn starts_with(path: &Path, start: &Path) -> bool {
    let is_same =
        |(a, b): (&Step, &Step)| a == b || field_path::name(a).is_some_and(|it| Some(it) == field_path::name(b));
    start.0.len() <= path.0.len() && path.0.iter().zip(&start.0).all(is_same)
}

/// The part of `object` that stands for a path in `manifest`. A list has the configured items first, unless it is
/// computed or hashicorp/kubernetes stored it.
fn counterpart<'o>(object: &'o mut Json, manifest: &Json, steps: &[Step]) -> Option<&'o mut Json> {
    let Some((step, rest)) = steps.split_first() else { return Some(object) };
    let configured = field_path::get(manifest, std::slice::from_ref(step));
    let inner = match step {
        Step::Index(index) if !configured["name"].is_null() && object[*index]["name"] != configured["name"] => {
            let named = items(object).iter().position(|item| item["name"] == configured["name"]);
            // The name may be masked.
            object.get_mut(named.unwrap_or(*index))
        }
        _ => field_path::get_mut(object, std::slice::from_ref(step)),
    };
    counterpart(inner?, configured, rest)
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    /// `?` is unknown.
    fn object(heading: &str, body: &Json) -> Json {
        let mut object: Json =
            serde_json::from_str(&body.to_string().replace("\"?\"", &unknown().to_string())).unwrap();
        let (api_version, kind) = heading.split_once(' ').unwrap();
        (object["apiVersion"], object["kind"]) = (api_version.into(), kind.into());
        object
    }

    #[test]
    fn what_is_left_out_can_be_put_back() {
        let pod = |container: Json| json!({"spec": {"automountServiceAccountToken": "?", "containers": [container]}});
        let reference = json!({"name": "B", "valueFrom": {"secretKeyRef": {"name": "b", "key": "token"}}});
        let stays = json!({"spec": {
            "secretName": "a", "maxToken": 5, "env": "prod", "password": {"secretKeyRef": {"name": "a", "key": "b"}},
            "selector": {"token": "a"}, "tokenURL": "https://a",
        }, "metadata": {"labels": {"a.io/token": "a"}}});
        let schema = json!({"spec": {"properties": {"args": {"type": "array"}}}});
        for (heading, manifest, expected) in [
            (
                "v1 Pod",
                pod(json!({"command": ["a"], "args": "?", "env": [{"name": "A", "value": "?"}, reference]})),
                pod(json!({"env": [{"name": "A"}, reference]})),
            ),
            (
                "v1 ConfigMap",
                json!({"data": {"DB_PASSWORD": "?", "api-key": 1, "env": "prod", "value": "a"}}),
                json!({"data": {"env": "prod", "value": "a"}}),
            ),
            (
                "x.io/v1 Sea",
                json!({"spec": {"apiKey": "a", "a": [{"token": {"value": "a"}}], "env": {"A": "b"}, "extraArgs": ["a", "?"]}}),
                json!({"spec": {"a": [{"token": {}}], "env": {}}}),
            ),
            ("x.io/v1 Sea", stays.clone(), stays),
            ("apiextensions.k8s.io/v1 CustomResourceDefinition", schema.clone(), schema),
        ] {
            let manifest = object(heading, &manifest);
            let (left_out, mut shown) = (LeftOut::of(&manifest), manifest.clone());
            left_out.remove_from(&mut shown);
            assert_eq!(shown, object(heading, &expected));
            left_out.restore_in(&mut shown, &[], None);
            assert_eq!(shown, manifest);
        }
    }

    #[test]
    fn only_configured_places_go_wherever_the_item_stands() {
        let manifest = object("x.io/v1 Sea", &json!({"a": [{"name": "app", "token": "a"}], "b": {"password": "?"}}));
        let mut live = json!({"a": [{"name": "proxy", "token": "b"}, {"name": "app", "token": "drift"}], "b": {}});
        LeftOut::of(&manifest).remove_from(&mut live);
        assert_eq!(live, json!({"a": [{"name": "proxy", "token": "b"}, {"name": "app"}], "b": unknown()}));
    }
}

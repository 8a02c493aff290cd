//! `review`: the few lines of each object that a reviewer looks for.
//!
//! They cannot stand in `objects`, since a map that is partly known has all its keys, and the CLI prints each of them.

use std::sync::LazyLock;

use regex::RegexSet;
use tfplugin::schema::Attribute;
use tfplugin::{Type, Value};

use super::fields::{CHANGES, Fields, LARGE_VALUE};
use crate::catalog::lifecycle::{CRD, RBAC};
use crate::object::key::Key;

pub const NAME: &str = "review";

pub fn attribute() -> Attribute {
    Attribute::computed(NAME, Type::map(Type::map(Type::String))).describe(
        "The images, privileges, RBAC rules and ports of each object or hook that has any, by its key in `objects`. Even the first \
         plan knows them. A chart also lists the keys of existing Secrets that an install or a hook changes.",
    )
}

/// `lines` turns those of one object into a value.
pub fn of<'a>(objects: impl Iterator<Item = (&'a Key, &'a Fields)>, lines: fn(Fields) -> Value) -> Value {
    let all = objects.map(|(key, fields)| (key, notable(key, fields)));
    Value::Map(all.filter(|(_, it)| !it.is_empty()).map(|(key, it)| (key.to_string(), lines(it))).collect())
}

/// What a line is about.
#[derive(Clone, Copy, PartialEq)]
pub enum Topic {
    Image,
    Exposure,
    Privilege,
}

impl Topic {
    pub fn of(path: &str) -> Topic {
        let exposure = ["spec.type", "spec.externalIPs", "spec.externalName", "spec.hostnames"];
        if path.ends_with(".image") || path.contains(".image.") {
            Topic::Image
        } else if path.contains(".ports") || path.ends_with("].host") || exposure.contains(&path) {
            Topic::Exposure
        } else {
            Topic::Privilege
        }
    }
}

/// Of a line as `path=text`.
static NOTABLE: LazyLock<Option<RegexSet>> = LazyLock::new(|| {
    RegexSet::new([
        r"^spec[^=]*\.(image(\.(registry|repository|tag|digest|reference))?|serviceAccount(Name)?|hostPath\.path)=",
        r"^spec[^=]*\.(privileged|allowPrivilegeEscalation|host(Network|PID|IPC|Process))=true$",
        r"^spec[^=]*\.(capabilities\.add=|runAsUser=0$|procMount=Unmasked$)",
        r"^spec[^=]*Profile\.type=Unconfined$",
        r"^spec\.(type=(NodePort|LoadBalancer)$|(externalIPs|externalName|hostnames|rules\[\d+\]\.host)=)",
        r"^metadata\.labels\[pod-security\.kubernetes\.io/enforce\]=",
    ])
    .ok()
});

/// In a very large object, any of the above may be within one of these.
fn may_hide_notable(path: &str) -> bool {
    let field = if path.ends_with(']') { path.rsplit_once('[').map_or(path, |(field, _)| field) } else { path };
    let names =
        ["spec", "template", "jobTemplate", "securityContext", "ports", "volumes", "containers", "initContainers"];
    field.rsplit('.').next().is_some_and(|name| names.contains(&name))
}

/// Goes by the lines of `objects`, so that what is hidden there is hidden here.
pub fn notable(key: &Key, fields: &Fields) -> Fields {
    let (kind, mut shown) = (key.group_kind(), Fields::new());
    for (path, text) in fields.iter().filter(|_| kind != CRD) {
        if let Some((item, member)) = item_of(kind, path) {
            let line = shown.entry(item.to_owned()).or_default();
            let gap = if line.is_empty() { "" } else { " " };
            *line += &if member.is_empty() { text.clone() } else { format!("{gap}{member}={text}") };
        } else if NOTABLE.as_ref().is_some_and(|notable| notable.is_match(&format!("{path}={text}")))
            || (text == LARGE_VALUE || text == CHANGES) && path.starts_with("spec") && may_hide_notable(path)
        {
            shown.insert(path.clone(), text.clone());
        }
    }
    shown
}

/// A rule, a subject or a port takes one line. Gives the path of that, and the rest of `path`.
fn item_of<'p>(kind: (&str, &str), path: &'p str) -> Option<(&'p str, &'p str)> {
    let start = match kind {
        (RBAC, _) if ["rules", "subjects", "roleRef", "aggregationRule"].iter().any(|it| path.starts_with(it)) => 0,
        _ if path.starts_with("spec.") => path.find(".ports[")? + 1,
        _ => return None,
    };
    let end = match path[start..].char_indices().find(|(_, letter)| matches!(letter, '.' | '[')) {
        Some((at, '[')) => start + at + path[start + at..].find(']')? + 1,
        Some((at, _)) => start + at,
        None => path.len(),
    };
    Some((&path[..end], path[end..].trim_start_matches('.')))
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::Json;
    use crate::resources::bundle::ResourceType;
    use crate::resources::bundle::sources::Source;

    fn review(mut object: Json) -> Vec<String> {
        object["metadata"]["name"] = "it".into();
        let documents = Source::parse(&object.to_string(), ResourceType::Bundle).unwrap().documents(None).unwrap();
        let shown = documents.values().flat_map(|it| notable(&it.key, it.fields()));
        shown.map(|(path, text)| format!("{path} = {text}")).collect()
    }

    #[test]
    fn a_pod_shows_what_it_runs_and_what_it_may_do() {
        let context = json!({"privileged": true, "allowPrivilegeEscalation": false, "runAsUser": 1000, "capabilities": {"add": ["NET_ADMIN"], "drop": ["ALL"]}});
        let container = json!({"name": "app", "image": "app:1", "securityContext": context, "env": [{"name": "image", "value": "x"}], "ports": [{"containerPort": 80, "hostPort": 8080}]});
        let spec = json!({"containers": [container], "hostNetwork": true, "hostPID": false, "volumes": [{"name": "a", "hostPath": {"path": "/"}}]});
        let expected = [
            "spec.containers[app].image = app:1",
            "spec.containers[app].ports[80] = containerPort=80 hostPort=8080",
            r#"spec.containers[app].securityContext.capabilities.add = ["NET_ADMIN"]"#,
            "spec.containers[app].securityContext.privileged = true",
            "spec.hostNetwork = true",
            "spec.volumes[a].hostPath.path = (hidden)",
        ];
        assert_eq!(review(json!({"apiVersion": "v1", "kind": "Pod", "spec": spec})), expected);
    }

    #[test]
    fn a_rule_or_a_subject_is_one_line() {
        let role = json!({"apiVersion": format!("{RBAC}/v1"), "kind": "Role", "rules": [{"resources": ["pods"], "verbs": ["*"]}]});
        assert_eq!(review(role), [r#"rules[0] = resources=["pods"] verbs=["*"]"#]);
        let subjects = json!([{"kind": "User", "name": "a@example.com"}]);
        let binding = json!({"apiVersion": format!("{RBAC}/v1"), "kind": "RoleBinding", "roleRef": {"name": "admin"}, "subjects": subjects});
        assert_eq!(review(binding), ["roleRef = name=admin", "subjects[a@example.com] = kind=User name=a@example.com"]);
    }

    #[test]
    fn data_is_never_shown_and_a_large_value_that_may_hide_something_is() {
        for kind in ["Secret", "ConfigMap"] {
            assert!(
                review(json!({"apiVersion": "v1", "kind": kind, "data": {"image": "YQ==", "spec": "YQ=="}})).is_empty()
            );
        }
        let env: Vec<Json> = (0..600).map(|index| json!({"name": format!("A{index}")})).collect();
        let container = json!({"name": "app", "image": "app:1", "env": env, "securityContext": {"privileged": true}});
        let shown = review(json!({"apiVersion": "v1", "kind": "Pod", "spec": {"containers": [container]}}));
        assert!(shown[1] == "spec.containers[app].securityContext = (large value)", "{shown:?}");
    }
}

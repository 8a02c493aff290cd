//! `review`: the few lines of each object that a reviewer looks for.
//!
//! They cannot stand in `objects`, since a map that is partly known has all its keys, and the CLI prints each of them.

use std::sync::LazyLock;

use regex::RegexSet;
use tfplugin::schema::Attribute;
use tfplugin::{Type, Value};

use super::documents::Documents;
use super::fields::Fields;
use super::inventory::lines;
use crate::catalog::lifecycle::{CRD, RBAC};

pub const NAME: &str = "review";

pub fn attribute() -> Attribute {
    Attribute::computed(NAME, Type::map(Type::map(Type::String))).describe(
        "The images, privileges, RBAC rules and ports of each object that has any, by its key in `objects`. Even the first \
         plan knows them. A chart also lists the keys of existing Secrets that an install or a hook changes.",
    )
}

pub fn of(documents: &Documents) -> Value {
    // Definitions are large, and their schemas name the very fields that are looked for.
    let all = documents.iter().filter(|(key, _)| key.group_kind() != CRD);
    let all = all.map(|(key, document)| (key, notable(key.group_kind(), document.fields())));
    Value::Map(all.filter(|(_, it)| !it.is_empty()).map(|(key, it)| (key.to_string(), lines(it))).collect())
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
        // In a very large object, any of the above may be behind a digest.
        r"^([^=]*\.)?(spec|template|jobTemplate|securityContext|(ports|volumes|containers|initContainers)(\[[^\]]*\])?)=\(digest ",
    ])
    .ok()
});

/// Goes by the lines of `objects`, so that what is hidden there is hidden here.
fn notable(kind: (&str, &str), fields: &Fields) -> Fields {
    let mut shown = Fields::new();
    for (path, text) in fields {
        if let Some((item, member)) = item_of(kind, path) {
            let line = shown.entry(item.to_owned()).or_default();
            let gap = if line.is_empty() { "" } else { " " };
            *line += &if member.is_empty() { text.clone() } else { format!("{gap}{member}={text}") };
        } else if NOTABLE.as_ref().is_some_and(|notable| notable.is_match(&format!("{path}={text}"))) {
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
    use crate::object::group_kind;
    use crate::resources::bundle::ResourceType;
    use crate::resources::bundle::sources::Source;

    fn review(mut object: Json) -> Vec<String> {
        object["metadata"]["name"] = "it".into();
        let documents = Source::parse(&object.to_string(), ResourceType::Bundle).unwrap().documents(None).unwrap();
        let shown = documents.values().flat_map(|it| notable(group_kind(&object), it.fields()));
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
            "spec.volumes[a].hostPath.path = /",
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
    fn data_is_never_shown_and_a_digest_that_may_hide_something_is() {
        for kind in ["Secret", "ConfigMap"] {
            assert!(
                review(json!({"apiVersion": "v1", "kind": kind, "data": {"image": "YQ==", "spec": "YQ=="}})).is_empty()
            );
        }
        let env: Vec<Json> = (0..600).map(|index| json!({"name": format!("A{index}")})).collect();
        let container = json!({"name": "app", "image": "app:1", "env": env, "securityContext": {"privileged": true}});
        let shown = review(json!({"apiVersion": "v1", "kind": "Pod", "spec": {"containers": [container]}}));
        assert!(shown[1].starts_with("spec.containers[app].securityContext = (digest "), "{shown:?}");
    }
}

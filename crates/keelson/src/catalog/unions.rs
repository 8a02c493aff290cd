//! Fields that cannot stand beside each other. For built-in kinds they are listed here, and a CRD's schema states them
//! with `oneOf` or `not`.

use tfplugin::Path;

use super::lifecycle;
use crate::Json;
use crate::object::pairing::{key, pair, partners};
use crate::object::{field_path, group_kind, items, members};

const HANDLERS: &[&str] = &["livenessProbe", "readinessProbe", "startupProbe", "postStart", "preStop"];
const ACTIONS: &[&str] = &["exec", "httpGet", "tcpSocket", "grpc", "sleep"];

/// In an object that stands under one of the first names, at most one of the second is set.
const UNIONS: &[(&[&str], &[&str])] = &[
    (&["env"], &["value", "valueFrom"]),
    (&["valueFrom"], &["configMapKeyRef", "secretKeyRef", "fieldRef", "resourceFieldRef", "fileKeyRef"]),
    (&["envFrom"], &["configMapRef", "secretRef"]),
    (HANDLERS, ACTIONS),
    (&["volumeMounts"], &["subPath", "subPathExpr"]),
    (&["items"], &["fieldRef", "resourceFieldRef"]),
    (&["sources"], &["secret", "configMap", "downwardAPI", "serviceAccountToken", "clusterTrustBundle"]),
    (&["resourceClaims"], &["resourceClaimName", "resourceClaimTemplateName"]),
    (&["spec"], &["minAvailable", "maxUnavailable"]),
    (&["clientConfig"], &["url", "service"]),
    (&["paramRef"], &["name", "selector"]),
    (&["backend", "defaultBackend"], &["service", "resource"]),
    (&["port"], &["name", "number"]),
    (&["from", "to"], &["ipBlock", "podSelector"]),
    (&["from", "to"], &["ipBlock", "namespaceSelector"]),
    (&["metrics"], &["resource", "containerResource", "pods", "object", "external"]),
    (&["target"], &["averageUtilization", "averageValue"]),
    (&["target"], &["value", "averageValue"]),
];

/// A member that is allowed only while its sibling `selector` has one of the `values`.
struct Conditional {
    within: &'static [&'static str],
    member: &'static str,
    selector: &'static str,
    values: &'static [&'static str],
}

const fn only_if(
    within: &'static [&'static str],
    member: &'static str,
    selector: &'static str,
    values: &'static [&'static str],
) -> Conditional {
    Conditional { within, member, selector, values }
}

const CONDITIONALS: &[Conditional] = &[
    only_if(&["strategy", "updateStrategy"], "rollingUpdate", "type", &["RollingUpdate"]),
    only_if(&["spec"], "sessionAffinityConfig", "sessionAffinity", &["ClientIP"]),
    only_if(&["spec"], "loadBalancerSourceRanges", "type", &["LoadBalancer"]),
    only_if(&["seccompProfile", "appArmorProfile"], "localhostProfile", "type", &["Localhost"]),
    only_if(&["limitResponse"], "queuing", "type", &["Queue"]),
    only_if(&["limits"], "default", "type", &["Container", "PersistentVolumeClaim"]),
    only_if(&["limits"], "defaultRequest", "type", &["Container", "PersistentVolumeClaim"]),
    only_if(&["tolerations"], "value", "operator", &["Equal"]),
    only_if(&["tolerations"], "tolerationSeconds", "effect", &["NoExecute"]),
    only_if(&["matchExpressions"], "values", "operator", &["In", "NotIn", "Gt", "Lt"]),
    only_if(&["topologySpreadConstraints"], "minDomains", "whenUnsatisfiable", &["DoNotSchedule"]),
];

/// The members of a Service's `spec` that decide which others it may have. See [`super::service_types`].
pub const SERVICE_SELECTORS: [&str; 4] = ["type", "externalIPs", "externalTrafficPolicy", "sessionAffinity"];

/// The members without which an object under this name is invalid, once it has had them. No table marks these required.
pub fn needed_members(name: &str) -> &'static [&'static str] {
    match name {
        _ if HANDLERS.contains(&name) => ACTIONS,
        _ if ACTIONS.contains(&name) => &["port"],
        "seccompProfile" | "appArmorProfile" => &["type"],
        _ => &[],
    }
}

/// The API takes an empty string for no value.
pub(super) fn is_set(value: &Json) -> bool {
    !value.is_null() && value != ""
}

/// Whether a built-in kind leaves no room for the member `name` once `other` has this value. `within` is the name under
/// which their object stands.
fn excludes(within: &str, (other, value): (&str, &Json), name: &str) -> bool {
    let in_union = |(places, union): &(&[&str], &[&str])| {
        places.contains(&within) && union.contains(&name) && union.contains(&other)
    };
    let rules_out = |rule: &Conditional| {
        let is_other_choice = value.as_str().is_some_and(|text| text.is_ascii() && !rule.values.contains(&text));
        rule.within.contains(&within) && rule.member == name && rule.selector == other && is_other_choice
    };
    let are_volume_sources = within == "volumes" && name != "name" && other != "name";
    other != name
        && is_set(value)
        && (UNIONS.iter().any(in_union) || CONDITIONALS.iter().any(rules_out) || are_volume_sources)
}

/// The member of `object`, a part of a built-in kind, that leaves no room for `name`.
pub fn excluder<'a>(within: &str, object: &'a Json, name: &str) -> Option<&'a str> {
    let mut others = members(object).map(|(other, value)| (other.as_str(), value));
    others.find(|other| excludes(within, *other, name)).map(|(other, _)| other)
}

/// A field that the configuration does not set, and that must go for one that it does.
#[derive(Debug, PartialEq)]
pub struct Excluded {
    pub path: Path,
    /// The name of that configured sibling.
    pub by: String,
}

/// The fields of `object` that `configured` leaves no room for. `schema` is a custom kind's, or null.
pub fn excluded(configured: &Json, object: &Json, schema: &Json) -> Vec<Excluded> {
    let mut search = Search { is_custom: lifecycle::is_custom(group_kind(object).0), found: Vec::new() };
    search.within("", &Path::default(), configured, object, schema);
    search.found
}

pub fn remove(object: &mut Json, excluded: &[Excluded]) {
    for Excluded { path, .. } in excluded {
        field_path::set(object, path, Json::Null);
    }
}

struct Search {
    is_custom: bool,
    found: Vec<Excluded>,
}

impl Search {
    fn within(&mut self, within: &str, path: &Path, configured: &Json, object: &Json, schema: &Json) {
        if configured == object {
            return;
        }
        for (index, partner) in pair(within, items(object), items(configured)).into_iter().enumerate() {
            if let Some(partner) = partner {
                self.within(within, &path.index(index), &configured[partner], &object[index], &schema["items"]);
            }
        }
        for (name, member) in members(object).filter(|(_, member)| is_set(member)) {
            let path = field_path::member(path, name);
            if !configured[name].is_null() {
                let inner = schema["properties"].get(name).unwrap_or(&schema["additionalProperties"]);
                self.within(name, &path, &configured[name], member, inner);
                continue;
            }
            // A configured field that another writer has taken away excludes nothing.
            let mut siblings = members(configured).filter(|(other, it)| !it.is_null() && !object[other].is_null());
            let excluder = siblings.find(|(other, _)| match self.is_custom {
                true => schema_excludes(schema, configured, other, name),
                false => excludes(within, (other, &object[other]), name),
            });
            if let Some((by, _)) = excluder {
                self.found.push(Excluded { path, by: by.clone() });
            }
        }
    }
}

/// Whether the schema allows the configured members, and allows `name` beside them only in place of `other`.
fn schema_excludes(schema: &Json, configured: &Json, other: &str, name: &str) -> bool {
    let is_configured = |member: &str| !configured[member].is_null();
    allows(schema, &|it| is_configured(it) || it == name) == Some(false)
        && allows(schema, &is_configured) == Some(true)
        && allows(schema, &|it| is_configured(it) && it != other || it == name) == Some(true)
}

/// What a schema's `oneOf`, `anyOf`, `allOf` and `not` say of an object that has just these members. `None` if that
/// depends on their values.
fn allows(schema: &Json, has: &dyn Fn(&str) -> bool) -> Option<bool> {
    let clause = |clause: &Json| {
        let is_about_values =
            members(&clause["properties"]).any(|(name, rules)| has(name) && *rules != Json::Object(Default::default()));
        let has_required = items(&clause["required"]).iter().filter_map(Json::as_str).all(has);
        if !has_required {
            return Some(false);
        }
        allows(clause, has).filter(|is_allowed| !is_allowed || !is_about_values)
    };
    let count =
        |keyword: &str| -> Option<usize> { items(&schema[keyword]).iter().map(|it| clause(it).map(usize::from)).sum() };
    Some(
        (schema["oneOf"].is_null() || count("oneOf")? == 1)
            && (schema["anyOf"].is_null() || count("anyOf")? > 0)
            && count("allOf")? == items(&schema["allOf"]).len()
            && (schema["not"].is_null() || !clause(&schema["not"])?),
    )
}

/// Whether an edit from `before` to `after` sets anything that can exclude a field. If not, a plan need not read the
/// object to find out.
pub fn may_exclude(before: &Json, after: &Json, is_custom: bool) -> bool {
    fn search(within: &str, before: &Json, after: &Json, is_custom: bool) -> bool {
        let in_item = |(item, partner): (&Json, &Json)| {
            // An edited item with no merge key may be written whole.
            let is_keyless_edit = item.is_object() && item != partner && key(within, item).is_none();
            is_keyless_edit || search(within, partner, item, is_custom)
        };
        let in_member = |(name, member): (&String, &Json)| {
            let is_selector = CONDITIONALS.iter().any(|it| it.within.contains(&within) && it.selector == name);
            let is_in_union = within == "volumes"
                || UNIONS.iter().any(|(places, union)| places.contains(&within) && union.contains(&name.as_str()));
            let may_be_one_value = member.is_object() || member.is_array();
            let is_new = !is_set(&before[name]) && is_set(member);
            is_selector
                || is_new && (is_custom || is_in_union || may_be_one_value)
                || search(name, &before[name], member, is_custom)
        };
        let mut changed = members(after).filter(|(name, member)| before[name] != **member && *name != "metadata");
        // Other managers' members may go with a dropped object.
        let drops_an_object =
            after.is_object() && members(before).any(|(name, member)| member.is_object() && !after[name].is_object());
        // A custom kind may store it in place of another manager's value.
        let adds_a_null = is_custom && members(after).any(|(name, it)| it.is_null() && before.get(name).is_none());
        before != after
            && (drops_an_object
                || adds_a_null
                || items(after).iter().zip(partners(within, after, before)).any(in_item)
                || changed.any(in_member))
    }
    let is_service_edit =
        !is_custom && SERVICE_SELECTORS.iter().any(|name| before["spec"][name] != after["spec"][name]);
    let ends_aggregation = !is_custom && before["aggregationRule"].is_object() && after["aggregationRule"].is_null();
    is_service_edit || ends_aggregation || search("", before, after, is_custom)
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn names(api_version: &str, configured: Json, mut object: Json, schema: &Json) -> String {
        object["apiVersion"] = api_version.into();
        let found = excluded(&configured, &object, schema);
        found.iter().map(|it| format!("{} for {}", it.path, it.by)).collect::<Vec<_>>().join(", ")
    }

    #[test]
    fn a_built_in_union_loses_the_member_that_is_not_configured() {
        let env = |item: Json| json!({"env": [item]});
        let both = env(json!({"name": "A", "value": "1", "valueFrom": {"fieldRef": {}}}));
        let strategy = |kind: &str| json!({"strategy": {"type": kind, "rollingUpdate": {}}});
        for (configured, object, expected) in [
            (env(json!({"name": "A", "value": "1"})), both.clone(), "env[0].valueFrom for value"),
            (env(json!({"name": "A", "valueFrom": {}})), both.clone(), "env[0].value for valueFrom"),
            (env(json!({"name": "B", "value": "1"})), both.clone(), ""),
            (both.clone(), both, ""),
            (env(json!({"name": "A", "value": "1"})), env(json!({"name": "A", "valueFrom": {}})), ""),
            (env(json!({"name": "A", "value": ""})), env(json!({"name": "A", "value": "", "valueFrom": {}})), ""),
            (json!({"data": {"value": "1"}}), json!({"data": {"value": "1", "valueFrom": "2"}}), ""),
            (
                json!({"target": {"value": "1"}}),
                json!({"target": {"value": "1", "averageValue": "2"}}),
                "target.averageValue for value",
            ),
            (
                json!({"limits": [{"type": "Pod"}]}),
                json!({"limits": [{"type": "Pod", "default": {}}]}),
                "limits[0].default for type",
            ),
            (json!({"strategy": {"type": "Recreate"}}), strategy("Recreate"), "strategy.rollingUpdate for type"),
            (json!({"strategy": {"type": "RollingUpdate"}}), strategy("RollingUpdate"), ""),
        ] {
            assert_eq!(names("v1", configured.clone(), object, &Json::Null), expected, "{configured}");
        }
    }

    #[test]
    fn a_schema_excludes_only_by_what_it_states() {
        let required = |name: &str| json!({"required": [name]});
        let by_value = json!({"required": ["url"], "properties": {"url": {"pattern": "^s"}}});
        for (rules, expected) in [
            (json!({"oneOf": [required("url"), required("file")]}), "source.file for url"),
            (json!({"not": {"required": ["url", "file"]}}), "source.file for url"),
            (json!({"allOf": [{"not": {"required": ["file", "url"]}}]}), "source.file for url"),
            (json!({"anyOf": [required("url"), required("file")]}), ""),
            (json!({"oneOf": [by_value, required("file")]}), ""),
            (json!({"not": required("file")}), ""),
            (json!({}), ""),
        ] {
            let object = json!({"source": {"url": "u", "file": "f", "note": "n"}});
            let schema = json!({"properties": {"source": rules}});
            assert_eq!(names("a.io/v1", json!({"source": {"url": "u"}}), object, &schema), expected, "{rules}");
        }
    }
}

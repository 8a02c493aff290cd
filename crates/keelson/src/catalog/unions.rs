//! Members of built-in kinds that cannot stand beside each other.

use crate::Json;
use crate::object::members;

const UNIONS: [&[&str]; 4] = [
    &["value", "valueFrom"],
    &["configMapKeyRef", "secretKeyRef", "fieldRef", "resourceFieldRef"],
    &["exec", "httpGet", "tcpSocket", "grpc", "sleep"],
    &["minAvailable", "maxUnavailable"],
];
/// Each applies only while its sibling has that value.
const CHOSEN_BY: [(&str, &str, &str); 2] =
    [("rollingUpdate", "type", "RollingUpdate"), ("sessionAffinityConfig", "sessionAffinity", "ClientIP")];

/// The member of `block` that leaves no room for `name`. `list` is the name under which the block stands.
pub fn excluder<'a>(list: &str, block: &'a Json, name: &str) -> Option<&'a str> {
    let excludes = |(other, value): &(&String, &Json)| {
        let other = other.as_str();
        UNIONS.iter().any(|union| union.contains(&name) && union.contains(&other))
            || CHOSEN_BY.iter().any(|&(member, chooser, choice)| (member, chooser) == (name, other) && *value != choice)
            || list == "volumes" && name != "name" && other != "name"
    };
    members(block).filter(|(other, _)| *other != name).find(excludes).map(|(other, _)| other.as_str())
}

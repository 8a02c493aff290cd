//! What a role allows, so that a summary can name the rights that come and go and not the rules that hold them.

use std::collections::{BTreeMap, BTreeSet};

use super::fields::Fields;

/// The verbs for each resource or URL, as in `deployments.apps` or `secrets named a`.
pub type Rights = BTreeMap<String, BTreeSet<String>>;

/// Far beyond any real role.
const MOST_RIGHTS: usize = 20_000;

/// From the lines of `objects`, so that what is hidden there is hidden here. `None` if they do not have every rule.
pub fn rights(fields: &Fields) -> Option<Rights> {
    let mut rules = BTreeMap::<&str, BTreeMap<&str, Vec<String>>>::new();
    for (path, text) in fields.iter().filter(|(path, _)| path.starts_with("rules[")) {
        let (rule, member) = path.split_once("].")?;
        rules.entry(rule).or_default().insert(member, serde_json::from_str(text).ok()?);
    }
    if fields.get("rules").is_some_and(|text| text != "[]") {
        return None;
    }
    let mut rights = Rights::new();
    for rule in rules.values() {
        let list = |name: &str| rule.get(name).map_or(&[][..], Vec::as_slice);
        let (groups, resources, names) = (list("apiGroups"), list("resources"), list("resourceNames"));
        if rights.len() + groups.len() * resources.len() > MOST_RIGHTS {
            return None;
        }
        let named = if names.is_empty() { String::new() } else { format!(" named {}", names.join(" or ")) };
        let mut targets = list("nonResourceURLs").to_vec();
        for group in groups {
            let dot = if group.is_empty() { "" } else { "." };
            targets.extend(resources.iter().map(|resource| format!("{resource}{dot}{group}{named}")));
        }
        for target in targets {
            rights.entry(target).or_default().extend(list("verbs").iter().cloned());
        }
    }
    Some(rights)
}

/// What `one` has and `other` lacks, as in `get, list on pods, secrets`.
pub fn beyond(one: &Rights, other: &Rights) -> Vec<String> {
    let mut targets = BTreeMap::<String, Vec<&str>>::new();
    for (target, verbs) in one {
        let is_new = |verb: &&String| other.get(target).is_none_or(|known| !known.contains(*verb));
        let verbs: Vec<&str> = verbs.iter().filter(is_new).map(String::as_str).collect();
        if !verbs.is_empty() {
            targets.entry(verbs.join(", ")).or_default().push(target);
        }
    }
    targets.iter().map(|(verbs, targets)| format!("{verbs} on {}", targets.join(", "))).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn of(lines: &[(&str, &str)]) -> Option<Rights> {
        rights(&lines.iter().map(|(path, text)| (format!("rules{path}"), (*text).to_owned())).collect())
    }

    #[test]
    fn only_the_rights_that_differ_are_named() {
        let groups = ("[0].apiGroups", r#"["", "x.io"]"#);
        let old = of(&[groups, ("[0].resources", r#"["a"]"#), ("[0].verbs", r#"["get"]"#)]).unwrap();
        let url = [("[1].nonResourceURLs", r#"["/metrics"]"#), ("[1].verbs", r#"["get"]"#)];
        let new = of(&[groups, ("[0].resources", r#"["a"]"#), ("[0].verbs", r#"["list", "get"]"#), url[0], url[1]]);
        assert_eq!(beyond(&new.clone().unwrap(), &old), ["get on /metrics", "list on a, a.x.io"]);
        assert_eq!(beyond(&old, &new.unwrap()), [""; 0]);
        assert_eq!(of(&[groups, ("[0].resources", "(long text)")]), None);
    }
}

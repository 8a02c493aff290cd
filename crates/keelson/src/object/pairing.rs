//! Finds which item of one list is which item of another.

use std::collections::{HashMap, VecDeque};

use super::{items, names, without_nulls};
use crate::Json;

/// For each item of one list, its index in the other.
pub type Pairs = Vec<Option<usize>>;

/// The members that identify an item of the list with this JSON name. These are the API's merge keys, kept here so
/// that a refresh needs no schema; `name` is the convention everywhere else, in custom kinds too.
pub fn merge_key(list: &str) -> &'static [&'static str] {
    match list {
        "ports" => &["containerPort", "port", "protocol"],
        "volumeMounts" => &["mountPath"],
        "volumeDevices" => &["devicePath"],
        "hostAliases" => &["ip"],
        "topologySpreadConstraints" => &["topologyKey", "whenUnsatisfiable"],
        _ => &["name"],
    }
}

/// An item's merge key as text, if it has one. Keys are stored in private state, so their spelling is fixed.
pub fn key(list: &str, item: &Json) -> Option<String> {
    let parts: Vec<String> = merge_key(list)
        .iter()
        .filter_map(|&member| match &item[member] {
            Json::Null => None,
            // The server's default, so it tells nothing apart.
            Json::String(text) if member == "protocol" && text == "TCP" => None,
            Json::String(text) => Some(text.clone()),
            other => Some(other.to_string()),
        })
        .collect();
    (!parts.is_empty()).then(|| parts.join("/"))
}

/// Pairs equal keys, in order among repeats.
pub fn by_key(ours: &[Option<String>], theirs: &[Option<String>]) -> Pairs {
    let mut waiting: HashMap<&str, VecDeque<usize>> = HashMap::new();
    for (index, key) in theirs.iter().enumerate() {
        if let Some(key) = key {
            waiting.entry(key).or_default().push_back(index);
        }
    }
    ours.iter().map(|key| waiting.get_mut(key.as_deref()?)?.pop_front()).collect()
}

/// The indexes below `count` that no item is paired with.
pub fn unpaired(pairs: &Pairs, count: usize) -> Vec<usize> {
    let mut free = vec![true; count];
    pairs.iter().flatten().for_each(|&index| free[index] = false);
    (0..count).filter(|&index| free[index]).collect()
}

/// Pairs what is left on both sides, in order. In an edit, those are the items whose key was changed.
pub fn pair_leftovers(pairs: &mut Pairs, count: usize) {
    let leftovers = unpaired(pairs, count);
    for (pair, index) in pairs.iter_mut().filter(|pair| pair.is_none()).zip(leftovers) {
        *pair = Some(index);
    }
}

/// Pairs by merge key. Items that have none are paired with an equal item, else with the most alike.
pub fn pair(list: &str, ours: &[Json], theirs: &[Json]) -> Pairs {
    // The server may spell out an absent name as an empty one, and takes an empty protocol for an absent one.
    let key = |list: &str, item: &Json| {
        let mut key = key(list, item).filter(|key| !key.is_empty())?;
        if list == "ports" && item["protocol"] == "" {
            key.pop();
        }
        Some(key)
    };
    let identities = |items: &[Json]| -> Vec<Option<String>> {
        items.iter().map(|item| key(list, item).or_else(|| Some(without_nulls(item).to_string()))).collect()
    };
    let (our_identities, their_identities) = (identities(ours), identities(theirs));
    let mut pairs = by_key(&our_identities, &their_identities);

    let free: Vec<usize> =
        unpaired(&pairs, theirs.len()).into_iter().filter(|&index| key(list, &theirs[index]).is_none()).collect();
    let mut candidates: Vec<(usize, usize, usize)> = (0..ours.len())
        .filter(|&our| pairs[our].is_none() && key(list, &ours[our]).is_none())
        .flat_map(|our| free.iter().map(move |&their| (likeness(&ours[our], &theirs[their]), our, their)))
        .filter(|(likeness, ..)| *likeness > 0)
        .collect();
    candidates.sort_by_cached_key(|&(likeness, our, their)| {
        (std::cmp::Reverse(likeness), unshared(&ours[our], &theirs[their]), our, their)
    });
    let mut taken = vec![false; theirs.len()];
    for (_, our, their) in candidates {
        if pairs[our].is_none() && !std::mem::replace(&mut taken[their], true) {
            pairs[our] = Some(their);
        }
    }
    keep_order(&mut pairs, |our, _| &our_identities[our]);
    keep_order(&mut pairs, |_, their| &their_identities[their]);
    pairs
}

/// Nothing but their places tells apart items that have one identity, so their partners come in the same order.
fn keep_order<'a>(pairs: &mut Pairs, identity: impl Fn(usize, usize) -> &'a Option<String>) {
    let mut groups: HashMap<&Option<String>, Vec<usize>> = HashMap::new();
    for (our, their) in pairs.iter().enumerate().filter_map(|(our, their)| Some((our, (*their)?))) {
        groups.entry(identity(our, their)).or_default().push(our);
    }
    for group in groups.into_values().filter(|group| group.len() > 1) {
        let mut partners: Pairs = group.iter().map(|&our| pairs[our]).collect();
        partners.sort_unstable();
        group.into_iter().zip(partners).for_each(|(our, their)| pairs[our] = their);
    }
}

/// For each item of the list `ours`, its partner in the list `theirs`, or null.
pub fn partners<'a>(list: &str, ours: &Json, theirs: &'a Json) -> Vec<&'a Json> {
    let pairs = pair(list, items(ours), items(theirs));
    pairs.into_iter().map(|index| index.map_or(&Json::Null, |index| &theirs[index])).collect()
}

/// Two for each leaf that two values share. An empty object is a little like any other object.
fn likeness(a: &Json, b: &Json) -> usize {
    match (a, b) {
        (Json::Object(ours), Json::Object(theirs)) if ours.is_empty() || theirs.is_empty() => 1 + usize::from(a == b),
        (Json::Object(members), _) => members.iter().map(|(name, member)| likeness(member, &b[name])).sum(),
        (Json::Array(a), Json::Array(b)) => a.iter().zip(b).map(|(a, b)| likeness(a, b)).sum(),
        _ => 2 * usize::from(!a.is_null() && a == b),
    }
}

/// How many members and items only one of two values has, with all that is inside them.
fn unshared(a: &Json, b: &Json) -> usize {
    let in_members = names(a, b).map(|name| unshared(&a[name], &b[name]));
    let in_items = (0..items(a).len().max(items(b).len())).map(|index| unshared(&a[index], &b[index]));
    usize::from(a.is_null() != b.is_null()) + in_members.chain(in_items).sum::<usize>()
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn items_find_their_partners() {
        for (list, ours, theirs, expected) in [
            (
                "metrics",
                json!([{"selector": {"operator": "In", "key": ""}}]),
                json!([{"selector": {}}, {"selector": {"operator": "In"}}]),
                vec![Some(1)],
            ),
            ("egress", json!([{"ports": [{"protocol": "TCP"}]}]), json!([{}, {"ports": [{}]}]), vec![Some(1)]),
            ("rules", json!([{"a": 1, "b": 1, "c": 1}]), json!([{"a": 1}, {"a": 1, "b": 2}]), vec![Some(1)]),
            (
                "endpoints",
                json!([{"a": 1, "b": {}}, {"a": 1, "b": {}}]),
                json!([{"a": 1}, {"a": 1, "b": {"c": 1}}]),
                vec![Some(0), Some(1)],
            ),
            ("ports", json!([{"port": 5, "protocol": ""}]), json!([{"port": 5, "protocol": "TCP"}]), vec![Some(0)]),
            ("forZones", json!([{}]), json!([{"name": ""}]), vec![Some(0)]),
            ("env", json!([{"name": "A"}, {"name": "B"}]), json!([{"name": "X"}, {"name": "B"}]), vec![None, Some(1)]),
            (
                "env",
                json!([{"name": "A", "value": "1"}, {"name": "A", "value": "2"}]),
                json!([{"name": "X"}, {"name": "A", "value": "2"}, {"name": "A"}]),
                vec![Some(1), Some(2)],
            ),
            (
                "ports",
                json!([{"port": 53}, {"port": 53, "protocol": "UDP"}]),
                json!([{"port": 53, "protocol": "UDP"}, {"port": 53, "protocol": "TCP"}]),
                vec![Some(1), Some(0)],
            ),
            (
                "tolerations",
                json!([{"key": "a", "effect": "NoExecute"}, {"key": "b"}]),
                json!([{"key": "w", "effect": "NoExecute"}, {"key": "a", "effect": "NoExecute", "operator": "Equal"}]),
                vec![Some(1), None],
            ),
        ] {
            assert_eq!(pair(list, ours.as_array().unwrap(), theirs.as_array().unwrap()), expected, "{ours}");
        }
    }
}

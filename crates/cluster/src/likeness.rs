//! Judges whether a live object is what the server would have made of a request.
//!
//! The server fills in defaults, drops zeros and respells quantities, and webhooks add things anywhere.

use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::{Value, json};

use crate::quantity::Quantity;

/// What a create's body asks to have stored.
pub(crate) fn content(body: &Value) -> Value {
    let mut content = body.as_object().cloned().unwrap_or_default();
    content.retain(|key, _| !matches!(key.as_str(), "apiVersion" | "kind" | "status"));
    let metadata = &body["metadata"];
    content.insert("metadata".into(), json!({"labels": metadata["labels"], "annotations": metadata["annotations"]}));
    if body["kind"] == "Secret"
        && let Some(Value::Object(plain)) = content.remove("stringData")
    {
        let mut data = body["data"].as_object().cloned().unwrap_or_default();
        for (key, text) in plain {
            data.insert(key, BASE64_STANDARD.encode(text.as_str().unwrap_or_default()).into());
        }
        content.insert("data".into(), data.into());
    }
    content.into()
}

/// Whether everything in `sent` is in `live`.
pub(crate) fn is_within(sent: &Value, live: &Value) -> bool {
    match (sent, live) {
        (Value::Object(members), Value::Object(_) | Value::Null) => {
            members.iter().all(|(key, member)| is_within(member, &live[key]))
        }
        (Value::Array(items), Value::Array(candidates)) => {
            items.iter().all(|item| candidates.iter().any(|candidate| is_within(item, candidate)))
        }
        // A zero may have been dropped, or replaced by a default.
        _ => sent == live || is_zero(sent) || amount(sent).is_some_and(|sent| Some(sent) == amount(live)),
    }
}

/// The parts of `stored` that `sent` speaks of, with the values that they have in `stored`.
pub(crate) fn as_stored(sent: &Value, stored: &Value) -> Value {
    match (sent, stored) {
        (Value::Object(members), _) => {
            members.iter().map(|(key, member)| (key.clone(), as_stored(member, &stored[key]))).collect()
        }
        (Value::Array(items), Value::Array(candidates)) => {
            let counterpart = |(index, item): (usize, &Value)| {
                let same_name =
                    || candidates.iter().find(|other| other["name"].is_string() && other["name"] == item["name"]);
                let unchanged = candidates.iter().find(|other| is_within(item, other));
                Some(as_stored(item, unchanged.or_else(same_name).or(candidates.get(index))?))
            };
            items.iter().enumerate().filter_map(counterpart).collect()
        }
        _ => stored.clone(),
    }
}

fn is_zero(value: &Value) -> bool {
    value.is_null() || *value == false || *value == 0 || *value == "" || value.as_array().is_some_and(Vec::is_empty)
}

/// A number, or a quantity such as `500m` or `1Gi`.
fn amount(value: &Value) -> Option<Quantity> {
    value.as_str().map_or_else(|| Quantity::parse(&value.as_number()?.to_string()), Quantity::parse)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_what_the_server_does_to_a_request_is_tolerated() {
        for (sent, live, expected) in [
            (json!({"a": "x"}), json!({"a": "x", "default": 1}), true),
            (json!({"a": "x"}), json!({"a": "y"}), false),
            (json!({"a": "x"}), json!({}), false),
            (json!({"a": {"b": false, "c": 0, "d": "", "e": []}}), json!({}), true),
            (json!({"a": {"b": true}}), json!({}), false),
            (json!({"cpu": "0.5", "memory": "1024Mi"}), json!({"cpu": "500m", "memory": "1Gi"}), true),
            (json!({"cpu": 2, "size": "1e3"}), json!({"cpu": "2", "size": "1k"}), true),
            (json!({"memory": "1G"}), json!({"memory": "1Gi"}), false),
            (json!({"a": [{"name": "app"}]}), json!({"a": [{"name": "sidecar"}, {"name": "app", "b": 1}]}), true),
            (json!({"a": [{"name": "app"}]}), json!({"a": [{"name": "other"}]}), false),
            (json!({"metadata": {"labels": {"a": "x"}}}), json!({"metadata": {}}), false),
            (json!({"metadata": {"resourceVersion": "1"}, "status": {"a": 1}}), json!({"metadata": {}}), true),
            (json!({"kind": "Secret", "stringData": {"a": "x"}}), json!({"data": {"a": "eA=="}}), true),
            (json!({"kind": "Secret", "stringData": {"a": "y"}}), json!({"data": {"a": "eA=="}}), false),
        ] {
            assert_eq!(is_within(&content(&sent), &live), expected, "{sent} in {live}");
        }
    }

    #[test]
    fn a_dry_run_gives_the_rewritten_values_without_the_additions() {
        let sent = json!({"containers": [{"name": "app", "image": "a"}]});
        let stored =
            json!({"ip": "1", "containers": [{"name": "sidecar"}, {"name": "app", "image": "mirror/a", "b": 1}]});
        assert_eq!(as_stored(&sent, &stored), json!({"containers": [{"name": "app", "image": "mirror/a"}]}));
    }
}

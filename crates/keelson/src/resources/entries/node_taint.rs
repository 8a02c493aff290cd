//! `kubernetes_node_taint`.
//!
//! A node may have a key once for each effect, so those two tell its taints apart.

use cluster::ObjectRef;
use serde_json::json;
use tfplugin::{Call, Diagnostic, Path, Result, Value};

use super::table::{EntriesType, How};
use crate::Json;
use crate::arguments::tables::{self, api_resource, text};
use crate::arguments::target;
use crate::catalog::{blocks, checks, one_of, string};
use crate::live::Edit;
use crate::object::items;
use crate::object::keyed_path::KeyedPath;
use crate::ownership::managed_fields::applied_by;

const PLACE: &str = "spec.taints";

pub const TAINT: EntriesType = EntriesType {
    name: "kubernetes_node_taint",
    description: "Manages some taints of a node, and leaves its other taints alone.",
    kind: Some(|| api_resource("v1", "Node", "nodes", false)),
    attribute: "taint",
    fields: || {
        let taint = vec![
            string("key").required().must(checks::label_key).describe("The key that a toleration must match."),
            string("value").required().must(checks::label_value).describe("The value, which may be empty."),
            one_of("effect", &["NoSchedule", "PreferNoSchedule", "NoExecute"]).required().describe(
                "What happens to pods that do not tolerate it: `NoSchedule`, `PreferNoSchedule` or `NoExecute`.",
            ),
        ];
        vec![
            target::metadata().without("namespace"),
            blocks("taint", "taints", taint).required().describe("A taint to set, which a destroy removes."),
            tables::id("The node's name, and then `,KEY=VALUE:EFFECT` for each taint."),
        ]
    },
    validate,
    id,
    id_from: &["metadata", "taint"],
    read: |state, ours, live| {
        let found = written(state, ours).into_iter().filter_map(|taint| find(items(&live["spec"]["taints"]), taint));
        json!({"taints": found.collect::<Vec<_>>()})
    },
    write: How::Taints,
    ..EntriesType::BASE
};

fn id(state: &Value) -> String {
    let taints = state.get("taint").items().iter().map(|taint| {
        let [key, value, effect] = ["key", "value", "effect"].map(|name| text(taint, name).unwrap_or_default());
        format!(",{key}={value}:{effect}")
    });
    text(state, "metadata.name").unwrap_or_default().to_owned() + &taints.collect::<String>()
}

fn validate(call: &Call, config: &Value) {
    let taints = config.get("taint").items();
    for (index, taint) in taints.iter().enumerate() {
        if let Some(both @ (key, effect)) = text(taint, "key").zip(text(taint, "effect"))
            && taints[..index].iter().any(|earlier| text(earlier, "key").zip(text(earlier, "effect")) == Some(both))
        {
            let detail = format!("A node can have {key} only once with the effect {effect}. Keep one.");
            call.report(Diagnostic::error("Repeated taint").detail(detail).at(Path::attribute("taint").index(index)));
        }
    }
}

fn is_same(a: &Json, b: &Json) -> bool {
    a["key"] == b["key"] && a["effect"] == b["effect"]
}

fn find<'a>(taints: impl IntoIterator<Item = &'a Json>, wanted: &Json) -> Option<&'a Json> {
    taints.into_iter().find(|taint| is_same(taint, wanted))
}

/// The taints in a state that its resource wrote. hashicorp/kubernetes' state has all of the node's, but its id only
/// these.
fn written<'a>(state: &Value, ours: &'a Json) -> Vec<&'a Json> {
    let in_id = text(state, "id")
        .unwrap_or_default()
        .split(',')
        .skip(1)
        .filter_map(|taint| Some(json!({"key": taint.split_once('=')?.0, "effect": taint.rsplit_once(':')?.1})));
    in_id.filter_map(|taint| find(items(&ours["taints"]), &taint)).collect()
}

pub struct TaintsChange<'a> {
    before: Vec<&'a Json>,
    after: &'a [Json],
    force: bool,
}

impl<'a> TaintsChange<'a> {
    pub fn new(prior: &Value, before: &'a Json, after: &'a Json, force: bool) -> TaintsChange<'a> {
        TaintsChange { before: written(prior, before), after: items(&after["taints"]), force }
    }

    pub fn decide(&self, node: &ObjectRef, live: &Json, manager: &str) -> Result<Edit> {
        let present = items(&live["spec"]["taints"]);
        let mut taints = Vec::new();
        for taint in present {
            let was_ours = find(self.before.iter().copied(), taint).is_some();
            match find(self.after, taint) {
                Some(wanted) if wanted["value"] == taint["value"] => taints.push(taint),
                Some(wanted) if was_ours || self.force => taints.push(wanted),
                Some(_) => {
                    let [key, value, effect] =
                        ["key", "value", "effect"].map(|name| taint[name].as_str().unwrap_or_default());
                    return Err(Diagnostic::error(format!("{node} already has that taint with another value")).detail(
                        format!("Someone else has set {key}={value}:{effect}. Set force = true to overwrite it."),
                    ));
                }
                None if was_ours => {}
                None => taints.push(taint),
            }
        }
        taints.extend(self.after.iter().filter(|wanted| find(present, wanted).is_none()));
        if taints.iter().copied().eq(present) {
            return Ok(Edit::Nothing);
        }
        let mut object = if self.after.is_empty() { live.clone() } else { applied_by(live, manager) };
        *KeyedPath::at(PLACE).entry(&mut object) = json!(taints);
        // Whoever last changed any taint owns the whole list, so ownership says nothing and is always overridden.
        Ok(if self.after.is_empty() { Edit::Become(object) } else { Edit::Apply { fields: object, force: true } })
    }
}

//! An edit that a policy refuses must fail and leave the object as it was, whichever field the refusal names.

use std::sync::{Arc, Mutex};

use serde_json::{Value as Json, json};
use testbed::{Cluster, Webhook};

use super::{Outcome, Scene, foreign, labelled, members};
use crate::random_edits::sketch::Sketch;
use crate::random_edits::trial::Fault;

pub const REFUSED: &str = "refused";

/// The policy sees only objects that have this label, so it costs other steps nothing.
const LABEL: &str = "policed";
const WORDS: &str = "is against the policy";

pub struct Policy {
    rule: Arc<Mutex<Option<Rule>>>,
    _webhook: Webhook,
}

#[derive(Clone, Debug)]
struct Rule {
    /// The field that the refusal names.
    path: String,
    /// If set, an object that lacks this JSON pointer is allowed, which rewards a provider for removing the field.
    only_with: Option<String>,
}

impl Policy {
    pub fn start(cluster: &Cluster) -> Policy {
        let rule = Arc::new(Mutex::new(None));
        let shared = rule.clone();
        let review = move |object: Json| match shared.lock().unwrap().clone() {
            Some(Rule { path, only_with }) if only_with.as_ref().is_none_or(|it| object.pointer(it).is_some()) => {
                let cause = json!({"reason": "FieldValueForbidden", "field": path, "message": WORDS});
                let message = format!("{path} {WORDS}");
                Err(json!({"code": 422, "reason": "Invalid", "message": message, "details": {"causes": [cause]}}))
            }
            _ => Ok(object),
        };
        Policy { rule, _webhook: Webhook::for_label(cluster, LABEL, review) }
    }

    fn enforcing<T>(&self, rule: &Rule, work: impl FnOnce() -> T) -> T {
        *self.rule.lock().unwrap() = Some(rule.clone());
        let result = work();
        *self.rule.lock().unwrap() = None;
        result
    }
}

pub fn refusal(scene: &Scene<'_>, first: &Sketch, second: &Sketch) -> Outcome {
    // Either the policy refuses any edit, or only a label beside the field that it names.
    let is_absolute = scene.rng("absolute").bool() && scene.is_complete(second);
    let Some(shared) = foreign::share(scene, first) else { return Ok(None) };
    let edit = labelled(if is_absolute { second } else { &shared.ours }, LABEL);
    let plan = || scene.plan(&shared.state, scene.subject.config(&edit));
    let Some(unopposed) = plan().ok().filter(|planned| !planned.replaces()) else { return Ok(None) };

    let before = scene.live();
    let mut fields = scene.shuffled(members(&before), |(pointer, _)| pointer.clone());
    if scene.rng("foreign").bool() {
        fields.sort_by_key(|(pointer, _)| shared.alone.pointer(pointer).is_some());
    }
    let Some((pointer, path)) = fields.into_iter().next() else { return Ok(None) };
    // A plan that removes something or undoes drift may satisfy such a policy honestly.
    let removes = shared.fields.keys().chain([&path]).any(|path| foreign::is_said_to_go(scene, &unopposed, path));
    let is_settled = || scene.plan(&shared.state, scene.subject.config(&shared.ours)).is_ok_and(|it| it.is_empty());
    let is_conditional = !is_absolute && !removes && !pointer.starts_with("/metadata/labels") && is_settled();
    let rule = Rule { path, only_with: is_conditional.then_some(pointer) };
    let story = format!("{}\nThe edit is {}\nThe policy is {rule:?}", shared.story, scene.subject.manifest(&edit));

    scene.bench.policy.enforcing(&rule, || {
        // The server calls no webhook for the kinds that configure admission.
        let (url, label) = (scene.subject.url() + "?dryRun=All", json!({"metadata": {"labels": {LABEL: "yes"}}}));
        if scene.bench.api().request("PATCH", &url, Some(&label)).is_success() {
            return Ok(None);
        }
        let result = plan().and_then(|planned| scene.apply(planned));
        scene.expect_unchanged(&before, &story)?;
        match result {
            Ok(_) => Err(Fault::new("a refused apply succeeds", &story)),
            Err(error) => Ok(error.contains(WORDS).then_some(REFUSED)),
        }
    })
}

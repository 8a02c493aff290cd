//! Helm's hook annotations, and which hooks are no objects of a resource.

use std::sync::Arc;

use tfplugin::{Call, Diagnostic, Value};

use super::documents::{Document, Documents, Location, Placed};
use super::listed;
use super::resource_type::ResourceType;
use crate::Json;
use crate::catalog::lifecycle;
use crate::object::key::Key;
use crate::object::{Address, group_kind};

/// The attribute that has a chart's hooks as `objects` has its objects.
pub const NAME: &str = "hook_objects";
/// Those at which a chart runs hooks.
pub const EVENTS: [&str; 8] = [
    "pre-install",
    "post-install",
    "pre-upgrade",
    "post-upgrade",
    "pre-rollback",
    "post-rollback",
    "pre-delete",
    "post-delete",
];

/// The lower-case words of an annotation such as `helm.sh/hook`.
pub fn words(manifest: &Json, annotation: &str) -> Vec<String> {
    let words = manifest["metadata"]["annotations"][annotation].as_str().unwrap_or_default().split(',');
    words.map(|word| word.trim().to_lowercase()).filter(|word| !word.is_empty()).collect()
}

/// When a hook runs, as in `pre-install`. None for any other object.
pub fn events(manifest: &Json) -> Vec<String> {
    words(manifest, "helm.sh/hook")
}

/// A chart runs its hooks itself. A bundle cannot, so it leaves out those that must not run at an install.
pub fn is_left_out(resource_type: ResourceType, manifest: &Json) -> bool {
    let events = events(manifest);
    let is_untimely =
        |event: &String| event.starts_with("test") || event.ends_with("-delete") || event.ends_with("-rollback");
    !events.is_empty() && (resource_type == ResourceType::Chart || events.iter().all(is_untimely))
}

/// The hooks that a chart may run. `named_at_random` has the numbers of those whose names no plan can know.
pub fn documents(chart: &Value, hooks: &[Placed], named_at_random: &[usize]) -> Documents {
    let mut documents = Documents::new();
    for (hook, location) in hooks.iter().filter(|_| chart.get("disable_webhooks").as_bool() != Some(true)) {
        let manifest = hook.outline();
        if !events(manifest).iter().any(|event| EVENTS.contains(&event.as_str())) {
            continue;
        }
        let mut key = Key::of(&Address::of(manifest));
        key.namespace = key.namespace.or(chart.get("namespace").as_str().map(str::to_owned));
        key.namespace.take_if(|_| lifecycle::is_cluster_scoped(group_kind(manifest)));
        if matches!(location, Location::Template { number, .. } if named_at_random.contains(number)) {
            key.name = "(random name)".to_owned();
        } else if key.name.is_empty() {
            key.name = format!("{}*", manifest["metadata"]["generateName"].as_str().unwrap_or_default());
        }
        // Hooks for different events may share a name.
        let name = key.name.clone();
        for count in 2.. {
            if !documents.contains_key(&key) {
                break;
            }
            key.name = format!("{name} ({count})");
        }
        documents.insert(key.clone(), Arc::new(Document::new(key, hook.clone(), location.clone())));
    }
    documents
}

pub fn warn_of_left_out(call: &Call, hooks: &[Placed]) {
    let lines = listed(
        hooks.iter().map(|(hook, _)| format!("{}: {}", Address::of(hook.outline()), events(hook.outline()).join(", "))),
    );
    if !lines.is_empty() {
        call.report(Diagnostic::warning("The bundle leaves out Helm hooks").detail(format!(
            "These are meant for a test, a delete or a rollback, so they are not applied:\n\n{lines}\n\n\
             kubernetes_chart runs a chart's hooks at their proper times. To end this warning, name them in exclude blocks."
        )));
    }
}

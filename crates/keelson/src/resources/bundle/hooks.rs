//! Helm's hook annotations, and which hooks are no objects of a resource.

use tfplugin::{Call, Diagnostic};

use super::documents::Placed;
use super::listed;
use super::resource_type::ResourceType;
use crate::Json;
use crate::object::Address;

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

//! What a refresh or an apply says of the configured fields that other managers have changed.

use cluster::ObjectRef;
use tfplugin::Diagnostic;

use crate::live::ArgumentNames;
use crate::manifest::other_managers::Changed;
use crate::manifest::writers::Reason;
use crate::ownership::is_kubectl;

/// For the fields that are left to their writers. No plan shows those, so this does, unless the configuration asks for
/// it.
pub fn left_alone(object: &ObjectRef, changed: &[Changed], names: ArgumentNames) -> Option<Diagnostic> {
    let line = |field: &Changed| {
        let why = match field.reason? {
            Reason::HandOver => "and that field is known to pass to such a writer",
            Reason::Controller => "which also writes the object's status",
            Reason::Rotation => "and undoing a rotation would lose a credential",
            Reason::Placeholder | Reason::Patch | Reason::Addition => return None,
        };
        Some(format!("  {} is managed by {:?}, {why}", field.path, field.manager))
    };
    let lines = changed.iter().filter_map(line).reduce(|all, line| format!("{all}\n{line}"))?;
    let list = match names.are_in_provider_block {
        true => "the provider block's ignore_fields",
        false => "a manifest's computed_fields or in the ignore_fields of a bundle or a chart",
    };
    Some(Diagnostic::warning(format!("Another field manager has changed fields of {object}")).detail(format!(
        "These differ from the configuration, and are left as they are:\n\n{lines}\n\n\
         To end this warning, remove the field from the configuration, or list it in {list}. To take it back, set {}.",
        names.force_conflicts
    )))
}

/// For drift whose writer may be a controller. `argument` is the one that would leave a field to it.
pub fn taken_back(object: &ObjectRef, changed: &[Changed], argument: &str, names: ArgumentNames) -> Option<Diagnostic> {
    let fields = || changed.iter().filter(|field| field.reason.is_none() && !is_kubectl(&field.manager));
    let lines = fields().map(|field| format!("  {} was changed by {:?}", field.configured_path, field.manager));
    let lines = lines.reduce(|all, line| format!("{all}\n{line}"))?;
    let paths: Vec<String> = fields().map(|field| format!("{:?}", field.configured_path.to_string())).collect();
    let (place, argument) =
        if names.are_in_provider_block { ("provider block", "ignore_fields") } else { ("resource", argument) };
    Some(Diagnostic::warning(format!("{object} was changed outside Terraform")).detail(format!(
        "{lines}\n\nThat is drift, which an apply undoes. If that writer is meant to decide, add this to the {place}:\n\n  \
         {argument} = [{}]",
        paths.join(", ")
    )))
}

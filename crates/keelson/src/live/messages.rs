//! The errors and warnings that every sort of resource gives in the same words.

use std::fmt::Display;

use cluster::ObjectRef;
use tfplugin::{Diagnostic, Path};

use crate::catalog::unions::Excluded;
use crate::manifest::dropped::Filled;

pub fn name_taken(object: &ObjectRef, import_id: &str, terminating: bool, may_be_ours: bool) -> Diagnostic {
    let detail = match terminating {
        true => "It is being deleted. Apply again once it has gone.".to_owned(),
        false if may_be_ours => format!(
            "Keelson left it untouched. If this resource is being replaced under create_before_destroy, the old object \
             still has the name: choose another name, or go without create_before_destroy, which a resource also \
             inherits from those that depend on it.\n\n\
             Otherwise another resource or state may own it. To manage it here, add an import block with id = \
             {import_id:?}. To create a separate object, choose another name."
        ),
        false => format!(
            "Keelson left it untouched: it is not in this resource's state, so someone else may own it.\n\n\
             To manage it here, add an import block with id = {import_id:?}. \
             To create a separate object, choose another name."
        ),
    };
    Diagnostic::error(format!("{object} already exists")).detail(detail)
}

/// For a plan whose update may have no other reason.
pub fn waits_again(object: &dyn Display) -> Diagnostic {
    Diagnostic::warning(format!("{object} has not become ready"))
        .detail("The wait after its last change failed. This plan has an update for it, so that the apply waits again.")
}

/// For a plan whose update may have no other reason.
pub fn killed_update(object: &dyn Display, fields: &str) -> Diagnostic {
    Diagnostic::warning(format!("An update of {object} was not recorded")).detail(format!(
        "An apply that did not finish has added {fields}. This update removes those that the configuration lacks."
    ))
}

/// For a plan whose update may have no other reason. The CLI folds warnings that share a summary.
pub fn records_import(object: &dyn Display) -> Diagnostic {
    Diagnostic::warning("An import needs one update").detail(format!(
        "Terraform stores nothing of a configuration whose plan is empty. This update records which fields of {object} \
         are configured, so that dropping one later removes it. It writes nothing to the cluster."
    ))
}

/// `None` if there are no such fields.
pub fn excluded_fields(object: &dyn Display, excluded: &[Excluded]) -> Option<Diagnostic> {
    let lines = excluded.iter().map(|Excluded { path, by }| format!("  {path} cannot stand beside {by}"));
    let lines = lines.reduce(|all, line| format!("{all}\n{line}"))?;
    Some(Diagnostic::warning(format!("The update removes fields of {object} that are not configured")).detail(format!(
        "{lines}\n\nTo keep one of these, configure it too, or in place of the field that excludes it."
    )))
}

/// `None` if there are no such fields.
pub fn filled_fields(object: &dyn Display, filled: &[Filled]) -> Option<Diagnostic> {
    let lines = filled.iter().map(|Filled { field, manager }| format!("  {field} is left to {manager:?}"));
    let lines = lines.reduce(|all, line| format!("{all}\n{line}"))?;
    Some(Diagnostic::warning(format!("{object} keeps values that are configured as empty")).detail(format!(
        "{lines}\n\nAn empty value leaves room for the field manager that has filled it. To empty the field, use kubectl."
    )))
}

/// `None` if there are no such lists.
pub fn lost_additions(object: &dyn Display, lists: &[Path]) -> Option<Diagnostic> {
    let lines = lists.iter().map(|path| format!("  {path} has items from another field manager"));
    let lines = lines.reduce(|all, line| format!("{all}\n{line}"))?;
    Some(Diagnostic::warning(format!("The update removes list items of {object} that are not configured")).detail(
        format!("{lines}\n\nThe update writes or removes the whole block around that list. To keep the items, configure them."),
    ))
}

/// For a data source or an ephemeral resource.
pub fn nothing_to_read(object: &dyn Display) -> Diagnostic {
    Diagnostic::error(format!("{object} does not exist")).detail(
        "Check its name and namespace. If this configuration makes it, take the name from a value that is known only after \
         apply, such as that resource's id, so that the plan does not read it.",
    )
}

pub fn nothing_to_import(object: &ObjectRef) -> Diagnostic {
    Diagnostic::error(format!("{object} does not exist"))
        .detail("There is nothing to import. Check the id, and which cluster the provider is configured for.")
}

pub fn not_served(api_version: &str, kind: &str, advice: &str) -> Diagnostic {
    Diagnostic::error(format!("This cluster does not serve {api_version} {kind}")).detail(advice)
}

pub fn not_deleted(object: &dyn Display, why: &str) -> Diagnostic {
    Diagnostic::warning(format!("{object} was not deleted")).detail(format!("{why}, so it stays in the cluster."))
}

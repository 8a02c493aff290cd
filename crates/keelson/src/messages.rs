//! The errors and warnings that every sort of resource gives in the same words.

use std::fmt::Display;

use cluster::{Error, ObjectRef};
use tfplugin::Diagnostic;

/// The usual error for a request that failed. `verb` is what we tried: "read", "create", "update", "delete", "list".
pub fn failed(verb: &str, object: &dyn Display, error: &Error) -> Diagnostic {
    let advice = match error {
        Error::Api(status)
            if status.code == 403 && status.message.contains("cannot") && status.message.contains("User") =>
        {
            "\n\nGrant that user the right, or use other credentials."
        }
        _ => "",
    };
    Diagnostic::error(format!("Could not {verb} {object}")).detail(format!("{error}{advice}"))
}

pub fn name_taken(object: &ObjectRef, import_id: &str, terminating: bool) -> Diagnostic {
    let detail = match terminating {
        true => "It is being deleted. Apply again once it has gone.".to_owned(),
        false => format!(
            "Keelson left it untouched: it is not in this resource's state, so someone else may own it.\n\n\
             To manage it here, add an import block with id = {import_id:?}. \
             To create a separate object, choose another name."
        ),
    };
    Diagnostic::error(format!("{object} already exists")).detail(detail)
}

/// Rule 3's warning. `lines` come from [`crate::drift::memory::Changes::overridden`].
pub fn overridden(object: &ObjectRef, lines: &[String]) -> Diagnostic {
    Diagnostic::warning(format!("The cluster changed values of {object}")).detail(format!(
        "The API server or an admission webhook did not store these as configured:\n\n  {}\n\n\
         State keeps the configured values, and later plans will not try to undo this.",
        lines.join("\n  ")
    ))
}

/// For a create that ended in [`Error::Uncertain`].
pub fn unconfirmed(object: &ObjectRef, error: &Error) -> Diagnostic {
    let mut failure = failed("create", object, error);
    failure.detail += "\n\nIt is in state for now. The next plan finds out whether this request made it.";
    failure
}

pub fn vanished(object: &ObjectRef) -> Diagnostic {
    Diagnostic::error(format!("{object} no longer exists"))
        .detail("It was deleted after it was last read. Plan again, with a refresh, to create it.")
}

pub fn nothing_to_import(object: &ObjectRef) -> Diagnostic {
    Diagnostic::error(format!("{object} does not exist"))
        .detail("There is nothing to import. Check the id, and which cluster the provider is configured for.")
}

/// Rule 5's warning.
pub fn replacement_loses(object: &dyn Display, loss: &str, causes: &str) -> Diagnostic {
    Diagnostic::warning(format!("Replacing {object} can lose data")).detail(format!(
        "{loss}\n\nKubernetes cannot change {causes} in place. To keep the object, take that change back."
    ))
}

pub fn newer_format() -> Diagnostic {
    Diagnostic::error("This state was written by a newer Keelson")
        .detail("Its private data is in a format that this release does not know. Use the release that wrote it.")
}

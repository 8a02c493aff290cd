//! The errors and warnings that are particular to typed resources.

use cluster::{Error, ObjectRef};
use tfplugin::{Diagnostic, Path, Value};

use crate::catalog::Table;
use crate::identity;
use crate::messages::{failed, name_taken, replacement_loses};
use crate::session::Session;

pub const NOT_SERVED: &str = "This cluster does not serve";

pub async fn explain(
    session: &Session<'_>,
    table: &Table,
    verb: &str,
    object: &ObjectRef,
    error: &Error,
) -> Diagnostic {
    let kind = table.kind;
    let version = async || match session.client.version().await {
        Ok(version) => format!("Kubernetes {}", version["gitVersion"].as_str().unwrap_or("of unknown version")),
        Err(_) => "Kubernetes of unknown version".to_owned(),
    };
    match error {
        Error::AlreadyExists { terminating, .. } => {
            name_taken(object, &identity::id(object), *terminating).at(table.locate("metadata.name"))
        }
        Error::NotServed { .. } if matches!(session.client.resolve(kind.api_version, kind.kind).await, Ok(None)) => {
            let advice = kind
                .successor
                .map_or(String::new(), |successor| format!(" Use {successor}; a moved block keeps the object."));
            Diagnostic::error(format!("{NOT_SERVED} {} {}", kind.api_version, kind.kind)).detail(format!(
                "{} needs that API, and the cluster runs {}.{advice}",
                kind.names[0],
                version().await
            ))
        }
        Error::Api(status) if !unknown_fields(&status.message).is_empty() => {
            let fields = unknown_fields(&status.message);
            let names: Vec<String> = fields.iter().map(|field| format!("{} ({field})", table.locate(field))).collect();
            Diagnostic::error(format!("This cluster is too old for a setting of {object}"))
                .detail(format!(
                    "It runs {}, which does not know {}. Nothing was written. Remove the setting, or upgrade the cluster.",
                    version().await,
                    names.join(", ")
                ))
                .at(table.locate(fields[0]))
        }
        _ => {
            let cause = error.status().and_then(|status| status.causes.first());
            failed(verb, object, error).at(cause.map_or_else(Path::default, |cause| table.locate(&cause.field)))
        }
    }
}

/// The paths in the server's `strict decoding error: unknown field "a.b", unknown field "c"`.
fn unknown_fields(message: &str) -> Vec<&str> {
    let list = message.rsplit_once("strict decoding error").map_or("", |(_, list)| list);
    list.split("unknown field \"").skip(1).filter_map(|rest| rest.split('"').next()).collect()
}

pub fn deprecated_resource(old: &str, new: &str) -> Diagnostic {
    Diagnostic::warning(format!("{old} is deprecated")).detail(format!(
        "Use {new}. Rename the resource and add this block, and the object stays as it is:\n\n  \
         moved {{\n    from = {old}.NAME\n    to   = {new}.NAME\n  }}"
    ))
}

pub fn warning_of_loss(table: &Table, prior: &Value, replace: &[Path]) -> Option<Diagnostic> {
    let loss = (table.kind.loses?)(prior);
    let causes: Vec<String> = replace.iter().map(Path::to_string).collect();
    Some(replacement_loses(&table.kind.object(prior), &loss, &causes.join(", ")).at(replace.first()?.clone()))
}

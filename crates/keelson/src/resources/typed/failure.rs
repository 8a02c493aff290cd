//! The errors and warnings that are particular to typed resources.

use cluster::{Error, ObjectRef, Rejection};
use tfplugin::{Diagnostic, Path, Result, Value};

use crate::Json;
use crate::catalog::Table;
use crate::live::ObjectError;
use crate::live::failed;
use crate::live::messages::not_served;
use crate::live::{Failure, Session};
use crate::object::address::short_id;
use crate::ownership::TYPED_MANAGER;
use crate::schema::plan::Planned;

/// Whether the cluster lacks the table's API.
pub async fn is_not_served(session: &Session<'_>, table: &Table, failure: &Failure) -> bool {
    matches!(failure, Failure::Request(Error::NotServed { .. }))
        && session.lacks_kind(table.kind.api_version, table.kind.kind).await
}

/// `None` only if the API server says that there is no such object.
pub async fn get(
    session: &Session<'_>,
    table: &Table,
    verb: &str,
    object: &ObjectRef,
) -> Result<Option<Json>, ObjectError> {
    match session.try_get(object).await {
        Ok(live) => Ok(live),
        Err(failure) => Err(explain(session, table, verb, object, failure).await),
    }
}

pub async fn explain(
    session: &Session<'_>,
    table: &Table,
    verb: &str,
    object: &ObjectRef,
    failure: Failure,
) -> ObjectError {
    let Failure::Request(error) = &failure else { return failure.explain(verb, object) };
    let kind = table.kind;
    let version = async || match session.version().await {
        Ok(version) => format!("Kubernetes {}", version["gitVersion"].as_str().unwrap_or("of unknown version")),
        Err(_) => "Kubernetes of unknown version".to_owned(),
    };
    match error {
        Error::AlreadyExists { terminating, .. } => {
            let taken = session.name_taken(object, TYPED_MANAGER, &short_id(object), *terminating).await;
            taken.at(table.locate("metadata.name"))
        }
        _ if is_not_served(session, table, &failure).await => {
            let advice = kind
                .successor
                .map_or(String::new(), |successor| format!(" Use {successor}; a moved block keeps the object."));
            let runs = format!("{} needs that API, and the cluster runs {}.{advice}", kind.names[0], version().await);
            ObjectError::rejected(Rejection::Invalid(Vec::new()), not_served(kind.api_version, kind.kind, &runs))
        }
        _ if !error.unknown_fields().is_empty() => {
            let fields = error.unknown_fields();
            let names: Vec<String> = fields.iter().map(|field| format!("{} ({field})", table.locate(field))).collect();
            let message = Diagnostic::error(format!("This cluster is too old for a setting of {object}"))
                .detail(format!(
                    "It runs {}, which does not know {}. Nothing was written. Remove the setting, or upgrade the cluster.",
                    version().await,
                    names.join(", ")
                ))
                .at(table.locate(fields[0]));
            ObjectError::rejected(error.rejection(), message)
        }
        _ => {
            let cause = error.status().and_then(|status| status.causes.first());
            failed(verb, object, error).at(cause.map_or_else(Path::default, |cause| table.locate(&cause.field)))
        }
    }
}

pub fn warning_of_leftovers(table: &Table, prior: &Value, planned: &Planned) -> Option<Diagnostic> {
    let first = planned.leftovers.first().filter(|_| planned.replace.is_empty())?;
    let names: Vec<String> = planned.leftovers.iter().map(Path::to_string).collect();
    let warning = Diagnostic::warning(format!("{} keeps settings that are not configured", table.kind.object(prior)));
    let detail = format!(
        "Nothing tells whether the configuration has dropped these or never held them, so they stay: {}.\n\n\
         To keep one, configure it. To remove one, set it to an empty value such as {{}} or \"\", or to the value that \
         you want.",
        names.join(", ")
    );
    Some(warning.detail(detail).at(first.clone()))
}

//! Gets an edit past unconfigured fields that the server will not have beside it.

use cluster::{Error, ObjectRef};
use tfplugin::{Diagnostic, Path};

use super::{Edit, Failure, Session};
use crate::Json;
use crate::object::field_path;
use crate::schema::obstacles::{Obstacles, without};

impl Session<'_> {
    /// As [`Session::edit`], where `decide` gives the object as it should be.
    pub async fn edit_past(
        &self,
        object: &ObjectRef,
        known: Option<Json>,
        manager: &str,
        obstacles: &Obstacles,
        mut decide: impl FnMut(&Json) -> Json + Send,
    ) -> Result<Json, Failure> {
        let attempt = |live: Json| {
            let target = decide(&live);
            async move { self.send_past(object, &live, manager, target, obstacles).await }
        };
        self.edit_in_steps(object, known, attempt).await
    }

    /// A field goes only if that takes a complaint away, and only in a write that the server then accepts. Otherwise
    /// the first refusal stands.
    pub(super) async fn send_past(
        &self,
        object: &ObjectRef,
        live: &Json,
        manager: &str,
        mut target: Json,
        obstacles: &Obstacles,
    ) -> Result<Json, Failure> {
        let refusal = match self.send(object, live, manager, Edit::Become(target.clone())).await {
            Err(Failure::Request(error)) if error.is_invalid() => error,
            result => return result,
        };
        let (mut blamed, mut removed) = (blamed_fields(&refusal), Vec::new());
        let message = refusal.status().map_or("", |status| status.message.as_str());
        'cleared: loop {
            for suspect in obstacles.suspects(live, &target, &blamed, message) {
                let rest = without(&target, &suspect);
                match self.send(object, live, manager, Edit::Become(rest.clone())).await {
                    Ok(reply) => {
                        removed.push(suspect.to_string());
                        self.call.report(gave_way(object, &removed));
                        return Ok(reply);
                    }
                    Err(Failure::Request(error)) if error.is_invalid() => {
                        let remaining = blamed_fields(&error);
                        if remaining.len() < blamed.len() {
                            removed.push(suspect.to_string());
                            (target, blamed) = (rest, remaining);
                            continue 'cleared;
                        }
                    }
                    Err(failure) => return Err(failure),
                }
            }
            return Err(refusal.into());
        }
    }
}

/// For a custom kind's `oneOf` and `not`, the server names the field only in its message.
fn blamed_fields(error: &Error) -> Vec<Path> {
    let causes = error.status().into_iter().flat_map(|status| &status.causes);
    let blamed = causes.filter_map(|cause| {
        let quoted = || cause.message.split_once(": \"\": \"").and_then(|(_, rest)| rest.split('"').next());
        let field = if cause.field == "<nil>" { quoted()? } else { &cause.field };
        // A map's key comes in brackets without quotes.
        field_path::parse(field).or_else(|_| field_path::parse(field.rsplit_once('[').map_or("", |it| it.0))).ok()
    });
    blamed.collect()
}

fn gave_way(object: &ObjectRef, fields: &[String]) -> Diagnostic {
    Diagnostic::warning(format!("Fields of {object} gave way to this edit")).detail(format!(
        "Kubernetes does not allow these beside the new settings, and the configuration does not set them, so they are \
         removed: {}.",
        fields.join(", ")
    ))
}

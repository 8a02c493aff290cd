//! One call's dealings with the cluster, and the words for what goes wrong in them.

use std::sync::{Mutex, PoisonError};

use cluster::{Client, Error, ObjectRef};
use tfplugin::{Call, Diagnostic, Result};

use crate::Json;
use crate::context::Context;
use crate::secrets::Secrets;

pub struct Session<'a> {
    pub call: &'a Call,
    pub client: Client,
    secrets: Mutex<Secrets>,
}

impl<'a> Session<'a> {
    pub fn open(context: &Context, call: &'a Call) -> Result<Session<'a>> {
        Ok(Session { call, client: context.client(call)?, secrets: Mutex::default() })
    }

    /// Notes values that [`Session::close`] must hide.
    pub fn hide(&self, note: impl FnOnce(&mut Secrets)) {
        note(&mut self.secrets.lock().unwrap_or_else(PoisonError::into_inner));
    }

    /// Takes secret values out of all that the call has to say. Every session that writes must end here.
    pub fn close<T>(&self, result: Result<T>) -> Result<T> {
        let secrets = self.secrets.lock().unwrap_or_else(PoisonError::into_inner);
        self.call.take_diagnostics().into_iter().for_each(|diagnostic| self.call.report(secrets.redact(diagnostic)));
        result.map_err(|diagnostic| secrets.redact(diagnostic))
    }

    /// Gives up `work` when the user interrupts. Not for writes, whose outcome must reach state.
    pub async fn unless_stopped<T>(&self, work: impl Future<Output = T>) -> Result<T> {
        tokio::select! {
            done = work => Ok(done),
            () = self.call.stopped() => Err(Diagnostic::error("Interrupted")),
        }
    }

    /// `None` only if the API server says that there is no such object.
    pub async fn get(&self, object: &ObjectRef) -> Result<Option<Json>> {
        self.unless_stopped(self.client.get(object)).await?.map_err(|error| failed("read", object, &error))
    }
}

/// The usual error for a request that failed. `verb` is what we tried: "read", "create", "update", "delete", "list".
pub fn failed(verb: &str, object: &dyn std::fmt::Display, error: &Error) -> Diagnostic {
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

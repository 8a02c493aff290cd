//! Why work on an object failed. A dry run judges these values, and they become a [`Diagnostic`] only as they leave.

use std::fmt::Display;

use cluster::{Error, ObjectRef, Rejection};
use tfplugin::{Diagnostic, Path};

use crate::catalog::lifecycle;

/// A failure inside one step. The caller knows what it was attempting, and [`Failure::explain`] adds that.
pub enum Failure {
    /// The object does not exist.
    Absent,
    Request(Error),
    Explained(ObjectError),
}

/// A failure that has all that its message needs.
#[derive(Clone)]
pub enum ObjectError {
    Request(Box<FailedRequest>),
    /// The server's rejection, in words that took further requests to find.
    Rejected(Rejection, Box<Diagnostic>),
    /// Keelson itself refuses.
    Refused(Box<Diagnostic>),
}

#[derive(Clone)]
pub struct FailedRequest {
    /// Such as `update ConfigMap "shop/settings"`.
    pub attempt: String,
    pub error: Error,
    /// Closing paragraphs.
    notes: String,
    attribute: Path,
}

impl Failure {
    /// `verb` is what we tried: "read", "create", "update", "delete", "list".
    pub fn explain(self, verb: &str, object: &ObjectRef) -> ObjectError {
        match self {
            Failure::Absent => ObjectError::rejected(
                Rejection::MissingDependency,
                Diagnostic::error(format!("{object} no longer exists"))
                    .detail("It was deleted after it was last read. Plan again, with a refresh, to create it."),
            ),
            Failure::Request(error) => failed(verb, object, &error),
            Failure::Explained(error) => error,
        }
    }
}

/// The usual error for a request that failed.
pub fn failed(verb: &str, object: &dyn Display, error: &Error) -> ObjectError {
    let notes = if error.lacks_rights() { "\n\nGrant that user the right, or use other credentials." } else { "" };
    let (attempt, error) = (format!("{verb} {object}"), error.clone());
    ObjectError::Request(Box::new(FailedRequest {
        attempt,
        error,
        notes: notes.to_owned(),
        attribute: Path::default(),
    }))
}

/// Only a custom kind can still come in the same apply.
pub fn kind_not_served(group: &str, message: Diagnostic) -> ObjectError {
    ObjectError::rejected(if lifecycle::is_custom(group) { Rejection::MissingScope } else { Rejection::Other }, message)
}

impl ObjectError {
    pub fn rejected(rejection: Rejection, message: Diagnostic) -> ObjectError {
        ObjectError::Rejected(rejection, Box::new(message))
    }

    pub fn rejection(&self) -> Rejection {
        match self {
            ObjectError::Request(request) => request.error.rejection(),
            ObjectError::Rejected(rejection, _) => rejection.clone(),
            ObjectError::Refused(_) => Rejection::Other,
        }
    }

    pub fn request(&self) -> Option<&FailedRequest> {
        if let ObjectError::Request(request) = self { Some(request) } else { None }
    }

    /// Points at an attribute, unless it points at one already.
    pub fn at(mut self, attribute: Path) -> ObjectError {
        let path = match &mut self {
            ObjectError::Request(request) => &mut request.attribute,
            ObjectError::Rejected(_, message) | ObjectError::Refused(message) => &mut message.path,
        };
        if path.0.is_empty() {
            *path = attribute;
        }
        self
    }

    /// Adds a closing paragraph.
    pub fn note(mut self, paragraph: &str) -> ObjectError {
        let text = match &mut self {
            ObjectError::Request(request) => &mut request.notes,
            ObjectError::Rejected(_, message) | ObjectError::Refused(message) => &mut message.detail,
        };
        *text += &format!("\n\n{paragraph}");
        self
    }
}

impl From<ObjectError> for Diagnostic {
    fn from(error: ObjectError) -> Diagnostic {
        match error {
            ObjectError::Request(request) => {
                let FailedRequest { attempt, error, notes, attribute } = *request;
                Diagnostic::error(format!("Could not {attempt}")).detail(format!("{error}{notes}")).at(attribute)
            }
            ObjectError::Rejected(_, message) | ObjectError::Refused(message) => *message,
        }
    }
}

impl From<Diagnostic> for ObjectError {
    fn from(message: Diagnostic) -> ObjectError {
        ObjectError::Refused(Box::new(message))
    }
}

impl From<Diagnostic> for Failure {
    fn from(message: Diagnostic) -> Failure {
        Failure::Explained(message.into())
    }
}

impl From<ObjectError> for Failure {
    fn from(error: ObjectError) -> Failure {
        Failure::Explained(error)
    }
}

impl From<Error> for Failure {
    fn from(error: Error) -> Failure {
        Failure::Request(error)
    }
}

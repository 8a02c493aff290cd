//! What a failed request says about the object that it carried. Pure.
//!
//! Admission answers 403 or 422 for unlike reasons, which differ only in their words.

use cluster::{Error, Status};

use crate::catalog::lifecycle;
use crate::live::Failure;

#[derive(Clone, Debug, PartialEq)]
pub enum Answer {
    /// The server's own decoding or validation refused it, at these fields if it names any.
    Invalid(Vec<String>),
    /// A field that the kind does not have.
    UnknownField,
    /// A policy or a webhook refused it, by rules that may look at any value.
    Policy,
    /// Admission that is built into the server refused it, such as Pod Security.
    Admission,
    /// It needs what only so many objects can have: quota, or the place of the default class.
    Exhausted,
    /// Its address or node port is in use.
    Allocated,
    Taken,
    /// Any other refusal, Keelson's own included.
    Refused,

    /// The account may not write this kind here.
    Denied,
    /// The account may not grant these rights.
    Escalation,
    /// Something that the object needs is missing, and the same apply may bring it.
    NotYet,
    /// Likewise its namespace or its kind, which holds for others too.
    Nowhere,
    /// A webhook takes no dry runs, or another writer came between.
    Undecided,
    /// The server fails for this kind.
    Unavailable,
    Unreachable,
}

const NOT_YET: [&str; 5] = [
    "error looking up service account",
    "no PriorityClass with name",
    "pod rejected: RuntimeClass",
    "status unknown for quota",
    "not yet ready to handle request",
];

impl Failure {
    /// Whether the server's own rules refuse the object. Unlike a policy or a lack of rights, they do not relent.
    pub fn is_by_validation(&self) -> bool {
        let Failure::Request(error @ Error::Api(_)) = self else { return false };
        matches!(Answer::of(error), Answer::Invalid(_) | Answer::UnknownField | Answer::Admission | Answer::Allocated)
    }
}

impl Answer {
    pub fn of(error: &Error) -> Answer {
        match error {
            Error::Api(status) => Answer::of_status(status, error.is_transient(), error.is_conflict()),
            Error::AlreadyExists { .. } => Answer::Taken,
            Error::BadName { .. } => Answer::Invalid(Vec::new()),
            Error::NotServed { path } => match path.strip_prefix("/apis/").and_then(|rest| rest.split('/').next()) {
                Some(group) if lifecycle::is_custom(group) => Answer::Nowhere,
                _ => Answer::Invalid(Vec::new()),
            },
            _ => Answer::Unreachable,
        }
    }

    /// Whether the server's own validation refused it, which nothing else in an apply can put right.
    pub fn is_invalid(&self) -> bool {
        matches!(self, Answer::Invalid(_) | Answer::UnknownField)
    }

    /// Whether the request ended before the server had judged the object.
    pub fn is_no_judgement(&self) -> bool {
        use Answer::*;
        matches!(self, Denied | Escalation | NotYet | Nowhere | Undecided | Unavailable | Unreachable)
    }

    fn of_status(status: &Status, is_transient: bool, is_conflict: bool) -> Answer {
        let says = |words: &str| status.message.contains(words);
        match status.code {
            400 if says("does not support dry run") => Answer::Undecided,
            _ if status.message.starts_with("admission webhook") && says("denied the request") => Answer::Policy,
            // A binding whose parameters are still to come.
            _ if says("ValidatingAdmissionPolicy '") && says("no params found") => Answer::NotYet,
            _ if says("ValidatingAdmissionPolicy '") => Answer::Policy,
            400 | 422 | 500 if says("unknown field \"") || says("field not declared in schema") => Answer::UnknownField,
            _ if is_transient => Answer::Unavailable,
            403 if says("is attempting to grant RBAC permissions") => Answer::Escalation,
            403 if says("forbidden: User \"") || !says("is forbidden: ") => Answer::Denied,
            403 if NOT_YET.into_iter().any(says) => Answer::NotYet,
            403 if says("exceeded quota") || says("is already marked as default") => Answer::Exhausted,
            403 => Answer::Admission,
            404 if status.message.starts_with("namespaces \"") => Answer::Nowhere,
            404 => Answer::NotYet,
            409 if is_conflict => Answer::Undecided,
            422 if says("is already allocated") => Answer::Allocated,
            400 | 413 | 422 | 500 => Answer::Invalid(status.causes.iter().map(|cause| cause.field.clone()).collect()),
            _ => Answer::Refused,
        }
    }
}

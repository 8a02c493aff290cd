//! The one reader of the API server's words. It answers 403, 422 or 500 for unlike reasons, which differ in nothing else.

use crate::error::{Error, Status};

/// What a failed request says about the object that it carried.
#[derive(Clone, Debug, PartialEq)]
pub enum Rejection {
    /// The server's own decoding or validation refused it, at these fields if it names any.
    Invalid(Vec<String>),
    /// It has a field that the kind does not.
    UnknownField,
    /// A policy or a webhook refused it, by rules that may look at any value.
    Policy,
    /// Its namespace's Pod Security level refused it.
    PodSecurity,
    /// Other admission that is built into the server refused it, such as a LimitRange.
    Admission,
    /// It needs what only so many objects can have: quota, or the place of the default class.
    Exhausted,
    /// Its address or node port is in use.
    Allocated,
    NameTaken,
    /// The account may not write this kind here.
    Forbidden,
    /// The account may not grant these rights.
    Escalation,
    /// Something that it needs is missing, such as its service account.
    MissingDependency,
    /// Its namespace or its kind is missing.
    MissingScope,
    /// A webhook takes no dry runs, or another writer came between.
    Undecided,
    /// The server fails for this kind.
    Unavailable,
    Unreachable,
    Other,
}

const MISSING_DEPENDENCIES: [&str; 5] = [
    "error looking up service account",
    "no PriorityClass with name",
    "pod rejected: RuntimeClass",
    "status unknown for quota",
    "not yet ready to handle request",
];

impl Rejection {
    /// Whether the server's own validation refused it, which nothing else in an apply can put right.
    pub fn is_invalid(&self) -> bool {
        matches!(self, Rejection::Invalid(_) | Rejection::UnknownField)
    }

    /// Whether the server's own rules refuse the object. Unlike a policy or a lack of rights, they do not relent.
    pub fn is_by_validation(&self) -> bool {
        self.is_invalid() || matches!(self, Rejection::PodSecurity | Rejection::Admission | Rejection::Allocated)
    }

    /// Whether the request ended before the server had judged the object.
    pub fn is_no_judgement(&self) -> bool {
        use Rejection::*;
        matches!(
            self,
            Forbidden | Escalation | MissingDependency | MissingScope | Undecided | Unavailable | Unreachable
        )
    }
}

impl Error {
    pub fn rejection(&self) -> Rejection {
        let status = match self {
            Error::Api(status) => status,
            Error::AlreadyExists { .. } => return Rejection::NameTaken,
            Error::BadName { .. } => return Rejection::Invalid(Vec::new()),
            Error::NotServed { .. } => return Rejection::MissingScope,
            _ => return Rejection::Unreachable,
        };
        let says = |words: &str| status.message.contains(words);
        match status.code {
            400 if says("does not support dry run") => Rejection::Undecided,
            _ if status.message.starts_with("admission webhook") && says("denied the request") => Rejection::Policy,
            // A binding whose parameters are still to come.
            _ if says("ValidatingAdmissionPolicy '") && says("no params found") => Rejection::MissingDependency,
            _ if says("ValidatingAdmissionPolicy '") => Rejection::Policy,
            400 | 422 | 500 if says("unknown field \"") || says("field not declared in schema") => {
                Rejection::UnknownField
            }
            _ if self.is_transient() => Rejection::Unavailable,
            403 if says("is attempting to grant RBAC permissions") => Rejection::Escalation,
            403 if says("forbidden: User \"") || !says("is forbidden: ") => Rejection::Forbidden,
            403 if MISSING_DEPENDENCIES.into_iter().any(says) => Rejection::MissingDependency,
            403 if says("exceeded quota") || says("is already marked as default") => Rejection::Exhausted,
            403 if says("PodSecurity") => Rejection::PodSecurity,
            403 => Rejection::Admission,
            404 if status.message.starts_with("namespaces \"") => Rejection::MissingScope,
            404 => Rejection::MissingDependency,
            409 if self.is_conflict() => Rejection::Undecided,
            422 if says("is already allocated") => Rejection::Allocated,
            400 | 413 | 422 | 500 => Rejection::Invalid(status.causes.iter().map(|it| it.field.clone()).collect()),
            _ => Rejection::Other,
        }
    }

    fn message(&self) -> &str {
        self.status().map_or("", |status| &status.message)
    }

    /// Whether RBAC refused the request, and not admission.
    pub fn lacks_rights(&self) -> bool {
        self.is_forbidden() && self.message().contains("cannot") && self.message().contains("User")
    }

    /// Kubernetes allows two variables of one name, but server-side apply does not.
    pub fn repeats_a_key(&self) -> bool {
        self.message().contains("duplicate entries for key")
    }

    /// The paths in `strict decoding error: unknown field "a.b", unknown field "c"`.
    pub fn unknown_fields(&self) -> Vec<&str> {
        let list = self.message().rsplit_once("strict decoding error").map_or("", |(_, list)| list);
        list.split("unknown field \"").skip(1).filter_map(|rest| rest.split('"').next()).collect()
    }

    /// The managers in a server-side apply's causes, such as `conflict with "helm" using apps/v1`.
    pub fn conflicting_managers(&self) -> impl Iterator<Item = &str> {
        let causes = self.status().into_iter().flat_map(|status| &status.causes);
        causes.filter_map(|cause| cause.message.split('"').nth(1))
    }

    /// Whether the message names an object as `namespace/name`.
    pub fn names(&self, namespace: &str, name: &str) -> bool {
        let id = format!("{namespace}/{name}");
        let mut words = self.message().split(|letter: char| !letter.is_alphanumeric() && !"-./".contains(letter));
        words.any(|word| word.trim_end_matches('.') == id)
    }

    /// Whether server-side apply failed because the stored object does not fit a schema of its kind.
    pub fn violates_schema(&self) -> bool {
        const SIGNS: [&str; 6] = [
            "failed to create typed live",
            "failed to create manager for existing fields",
            "not declared in schema",
            ", got &",
            "expected map, got",
            "expected list, got",
        ];
        self.status().is_some_and(|Status { code, message, .. }| {
            let blames_the_body = message.starts_with("failed to create typed patch");
            *code == 500 && !blames_the_body && SIGNS.iter().any(|sign| message.contains(sign))
        })
    }

    /// Whether server-side apply failed because the body does not fit the schema, which it reports as a 500.
    pub(crate) fn is_about_body(&self) -> bool {
        let message = self.message();
        let is_conversion =
            message.starts_with("failed to create typed") || message.starts_with("failed to convert new object");
        // A conversion webhook may be down for a moment.
        is_conversion && !message.contains("conversion webhook")
    }
}

impl Status {
    /// For a create whose name is taken.
    pub(crate) fn is_about_terminating_object(&self) -> bool {
        self.message.starts_with("object is being deleted")
    }
}

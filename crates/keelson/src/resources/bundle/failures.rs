//! The errors of a bundle's objects. One slip can spoil thousands, so those with one cause make one error.

use std::collections::BTreeMap;
use std::sync::Arc;

use cluster::Rejection;
use tfplugin::Diagnostic;

use super::documents::Document;
use crate::decision::Refusal;
use crate::live::{ArgumentNames, Found, ObjectError};

const MOST_SHOWN_APART: usize = 3;

/// `verb` is what could not be done. `blame` adds what is particular to one object.
pub fn grouped(
    verb: &str,
    mut failures: Vec<(Arc<Document>, Diagnostic)>,
    blame: fn(&Document, Diagnostic) -> Diagnostic,
) -> Vec<Diagnostic> {
    failures.sort_by(|(one, _), (other, _)| one.key.cmp(&other.key));
    let mut by_cause = BTreeMap::<String, Vec<_>>::new();
    for (document, failure) in failures {
        let cause = failure.detail.replace(&format!("{:?}", document.key.name), "");
        by_cause.entry(cause).or_default().push(blame(&document, failure));
    }
    let as_one = |alike: Vec<Diagnostic>| match alike.first().filter(|_| alike.len() > MOST_SHOWN_APART) {
        Some(first) => {
            let detail = format!("They fail for the same reason. The first: {}.\n\n{}", first.summary, first.detail);
            vec![Diagnostic::error(format!("Could not {verb} {} objects", alike.len())).detail(detail)]
        }
        None => alike,
    };
    by_cause.into_values().flat_map(as_one).collect()
}

/// The line for an object that has the name of a new document.
pub fn taken(document: &Document, found: Option<&Found>, refusal: &Refusal) -> String {
    let object = found.map_or_else(|| document.address.to_string(), |found| found.object.to_string());
    let why =
        if *refusal == Refusal::Terminating { ": it is being deleted, so apply again once it has gone" } else { "" };
    format!("{object}, {}{why}", document.location)
}

pub fn already_exist(lines: &str, ArgumentNames { adopt, .. }: ArgumentNames) -> ObjectError {
    let message = Diagnostic::error("Objects of this resource already exist").detail(format!(
        "Nothing was written. These are not in this resource's state, so someone else may own them:\n\n{lines}\n\n\
         To manage them here, and delete them with this resource, set {adopt}. A resource that is replaced under \
         create_before_destroy needs that too, to take over its own objects."
    ));
    ObjectError::rejected(Rejection::NameTaken, message)
}

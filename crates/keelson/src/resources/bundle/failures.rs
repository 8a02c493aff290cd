//! The errors of a bundle's objects. One slip can spoil thousands, so those with one cause make one error.

use std::collections::BTreeMap;
use std::sync::Arc;

use tfplugin::Diagnostic;

use super::documents::Document;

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

//! Reports the failed writes of a bundle. One slip can spoil thousands, so those with one cause make one error.

use std::collections::BTreeMap;
use std::sync::Arc;

use tfplugin::{Call, Diagnostic};

use super::documents::Document;

const MOST_SHOWN_APART: usize = 3;

pub fn report(call: &Call, mut failures: Vec<(Arc<Document>, Diagnostic)>) {
    failures.sort_by(|(one, _), (other, _)| one.key.cmp(&other.key));
    let mut by_cause = BTreeMap::<String, Vec<_>>::new();
    for (document, failure) in failures {
        let cause = failure.detail.replace(&format!("{:?}", document.key.name), "");
        by_cause.entry(cause).or_default().push(document.blame(failure));
    }
    for mut alike in by_cause.into_values() {
        let count = alike.len();
        if count > MOST_SHOWN_APART {
            let first = alike.swap_remove(0);
            let detail = format!("They fail for the same reason. The first: {}.\n\n{}", first.summary, first.detail);
            alike = vec![Diagnostic::error(format!("Could not write {count} objects of the bundle")).detail(detail)];
        }
        alike.into_iter().for_each(|failure| call.report(failure));
    }
}

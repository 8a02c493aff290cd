//! The provider's types that a stack's files name.

use std::collections::BTreeSet;
use std::fs;
use std::path::Path;

pub(super) fn collect(directory: &Path, types: &mut BTreeSet<String>) {
    for path in fs::read_dir(directory).into_iter().flatten().flatten().map(|entry| entry.path()) {
        if path.is_dir() {
            collect(&path, types);
        } else if path.extension().is_some_and(|it| ["tf", "json", "hcl", "tfstate"].iter().any(|known| it == *known)) {
            let text = fs::read_to_string(path).unwrap_or_default();
            for (start, _) in text.match_indices("kubernetes_") {
                let mut words = text[start..].split(|letter: char| !letter.is_ascii_alphanumeric() && letter != '_');
                types.extend(words.next().map(str::to_owned));
            }
        }
    }
}

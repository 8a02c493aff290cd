//! Patterns for dotted names such as `deployment_v1.spec.replicas`, and lists of exceptions written with them.

use std::cell::Cell;

/// Matches the end of a name, at a dot. `a*b` ends in `b` and has `a` before that. `{a,b}` is either.
pub struct Pattern(Vec<(String, String)>);

impl Pattern {
    pub fn new(text: &str) -> Pattern {
        let split = |text: String| match text.split_once('*') {
            Some((within, end)) => {
                (format!(".{within}"), if end.is_empty() { String::new() } else { format!(".{end}") })
            }
            None => (String::new(), format!(".{text}")),
        };
        Pattern(expand(text).into_iter().map(split).collect())
    }

    /// `name` starts with a dot.
    pub fn matches(&self, name: &str) -> bool {
        self.0.iter().any(|(within, end)| name.strip_suffix(end).is_some_and(|start| start.contains(within)))
    }
}

fn expand(text: &str) -> Vec<String> {
    let Some((before, rest)) = text.split_once('{') else { return vec![text.to_owned()] };
    let (choices, after) = rest.split_once('}').expect("a brace is closed");
    choices.split(',').flat_map(|choice| expand(&format!("{before}{choice}{after}"))).collect()
}

/// The start of the names of a type's fields.
pub fn root(type_name: &str) -> String {
    format!(".{}", type_name.trim_start_matches("kubernetes_"))
}

/// Patterns, each with the reason for it. One that nothing needs is a fault, so the list cannot grow stale.
pub struct Exceptions(Vec<(Pattern, &'static str, &'static str, Cell<usize>)>);

impl Exceptions {
    pub fn new(list: &[(&'static str, &'static str)]) -> Exceptions {
        Exceptions(list.iter().map(|&(text, reason)| (Pattern::new(text), text, reason, Cell::new(0))).collect())
    }

    pub fn reason(&self, name: &str) -> Option<&'static str> {
        let (_, _, reason, uses) = self.0.iter().find(|(pattern, ..)| pattern.matches(name))?;
        uses.set(uses.get() + 1);
        Some(reason)
    }

    pub fn excuse(&self, name: &str) -> bool {
        self.reason(name).is_some()
    }

    pub fn unused(&self) -> impl Iterator<Item = String> {
        let unused = self.0.iter().filter(|(.., uses)| uses.get() == 0);
        unused.map(|(_, text, ..)| format!("nothing needs the exception {text}"))
    }

    pub fn print(&self) {
        self.0.iter().for_each(|(_, text, reason, uses)| println!("  {:4} {text}: {reason}", uses.get()));
    }
}

#[track_caller]
pub fn assert_none(faults: &[String]) {
    assert!(faults.is_empty(), "{} faults:\n{}", faults.len(), faults.join("\n"));
}

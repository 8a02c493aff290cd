//! Renders the files in `objects/` for one step of a test.
//!
//! A comment at the end of a line applies to that line, and to the whole block if it opens one:
//!
//! | Comment | Meaning |
//! |---|---|
//! | `# then VALUE` | The edit gives the attribute this value |
//! | `# added later`, `# removed later` | The edit adds or removes it |
//! | `# since 2.38`, `# since 3.1` | Older releases of hashicorp/kubernetes lack it |
//! | `# include FILE`, alone on a line | The body of a pod spec goes here |

use std::fs;
use std::path::Path;

use testbed::Provider;

use super::hashicorp;

const FILES: &[&str] = &["access.tf", "core.tf", "network.tf", "storage.tf", "workloads.tf"];

#[derive(Clone, Copy, PartialEq)]
pub enum Edition {
    First,
    /// Every edit but those of the included pod specs.
    EditedAroundPods,
    Edited,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Names {
    Versioned,
    /// Only the types that have an unversioned name, under that name.
    Unversioned,
    /// Those same types, under their versioned names and with a `moved` block each.
    Moved,
    /// Every type, under its unversioned name if it has one.
    Mixed,
}

#[derive(Clone, Copy)]
pub struct Configuration {
    pub edition: Edition,
    pub names: Names,
    /// The oldest provider that must accept it.
    pub written_for: Provider,
}

impl Configuration {
    pub fn first(names: Names, written_for: Provider) -> Configuration {
        Configuration { edition: Edition::First, names, written_for }
    }

    pub fn all_objects(self) -> String {
        let text: String = FILES.iter().map(|file| self.render(file)).collect();
        let has_alias = |name: &str| hashicorp::alias(name).is_some();
        // An alias shares its table, so the costliest variations are left to the versioned name.
        let aliased = |label: &str| !matches!(label, "blank" | "source" | "late");
        let unversion = |text: String| hashicorp::aliases().fold(text, |text, (name, alias)| text.replace(name, alias));
        match self.names {
            Names::Versioned => text,
            Names::Mixed => unversion(text),
            Names::Unversioned => unversion(only(&text, |name, label| has_alias(name) && aliased(label))),
            Names::Moved => {
                let text = only(&text, |name, label| has_alias(name) && aliased(label));
                let moves: String = resources(&text)
                    .map(|(name, label, _)| moved(hashicorp::alias(name).unwrap(), name, label))
                    .collect();
                text + &moves
            }
        }
    }

    pub fn render(self, file: &str) -> String {
        self.lines(file, self.edition != Edition::First)
    }

    fn lines(self, file: &str, is_edited: bool) -> String {
        let path = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/differential/objects").join(file);
        let source = fs::read_to_string(path).unwrap();
        let mut text = String::new();
        let mut lines = source.lines();
        while let Some(line) = lines.next() {
            if let Some(included) = line.trim().strip_prefix("# include ") {
                text += &self.lines(included, self.edition == Edition::Edited);
                continue;
            }
            let (code, comment) =
                line.split_once(" # ").filter(|(code, _)| !code.trim().is_empty()).unwrap_or((line, ""));
            let is_present = match comment {
                "added later" => is_edited,
                "removed later" => !is_edited,
                "since 2.38" => self.written_for != Provider::Hashicorp2_25,
                "since 3.1" => self.written_for == Provider::Hashicorp,
                _ if comment.is_empty() || comment.starts_with("then ") => true,
                _ => panic!("{file} has the unknown comment {comment:?}"),
            };
            if is_present {
                match comment.strip_prefix("then ").zip(code.split_once('=')).filter(|_| is_edited) {
                    Some((value, (name, _))) => text += &format!("{name}= {value}\n"),
                    None => text += &format!("{code}\n"),
                }
            } else if code.trim_end().ends_with('{') {
                let closing = format!("{}}}", &code[..code.len() - code.trim_start().len()]);
                lines.find(|line| *line == closing).expect("the block ends at its own indentation");
            }
        }
        text
    }
}

/// The type, label and text of each resource.
pub fn resources(text: &str) -> impl Iterator<Item = (&str, &str, &str)> {
    text.split("\nresource ").skip(1).map(|resource| {
        let words: Vec<&str> = resource.splitn(5, '"').collect();
        (words[1], words[3], resource)
    })
}

pub fn only(text: &str, is_wanted: impl Fn(&str, &str) -> bool) -> String {
    resources(text)
        .filter(|(name, label, _)| is_wanted(name, label))
        .map(|(.., text)| format!("\nresource {text}"))
        .collect()
}

pub fn moved(from: &str, to: &str, label: &str) -> String {
    format!("\nmoved {{\n  from = {from}.{label}\n  to = {to}.{label}\n}}\n")
}

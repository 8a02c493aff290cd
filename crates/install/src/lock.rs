//! Edits `.terraform.lock.hcl` as text, so that whatever we do not change keeps its bytes.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;
use std::ops::Range;
use std::path::{Path, PathBuf};

use hcl_edit::Span;
use hcl_edit::structure::Block;
use serde::{Deserialize, Serialize};

use super::files::{self, BYTE_ORDER_MARK};
use super::output::Result;
use super::versions::{Constraint, Version};

pub struct LockFile {
    pub path: PathBuf,
    pub entries: Vec<Entry>,
    /// `None` is no file.
    text: Option<String>,
    on_disk: Option<String>,
}

#[derive(Clone)]
pub struct Entry {
    pub address: String,
    pub version: Option<Version>,
    pub hashes: Vec<String>,
    /// Those of the stack and all its modules, when `init` last changed the entry.
    constraints: Option<String>,
    span: Range<usize>,
    hashes_span: Option<Range<usize>>,
}

/// A lock file as it was before we changed it.
#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Snapshot {
    pub file: Option<String>,
    /// The text of each entry that we changed or took out, by address.
    pub entries: BTreeMap<String, String>,
}

impl fmt::Display for Entry {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(&self.address)?;
        self.version.iter().try_for_each(|version| write!(out, " {version}"))
    }
}

impl Entry {
    /// The version of ours that is surest to suit whatever this one suited.
    pub fn stand_in(&self) -> Option<Version> {
        let (version, constraint) =
            (self.version.clone()?, Constraint::parse(self.constraints.as_deref().unwrap_or(""))?);
        [version.last_patch(), version].into_iter().find(|version| constraint.allows(version))
    }

    fn of(block: &Block, offset: usize) -> Option<Entry> {
        let value = |name| block.body.get_attribute(name).map(|attribute| &attribute.value);
        let hashes = value("hashes").and_then(|hashes| hashes.as_array());
        let span = block.span()?;
        Some(Entry {
            address: block.labels.first()?.as_str().to_lowercase(),
            version: value("version").and_then(|version| Version::parse(version.as_str()?)),
            hashes: hashes.into_iter().flatten().filter_map(|hash| Some(hash.as_str()?.to_owned())).collect(),
            constraints: value("constraints").and_then(|text| Some(text.as_str()?.to_owned())),
            span: span.start + offset..span.end + offset,
            hashes_span: hashes.and_then(Span::span).map(|span| span.start + offset..span.end + offset),
        })
    }
}

impl LockFile {
    pub fn read(path: &Path) -> Result<LockFile> {
        let lock = files::read_text(path).and_then(|text| LockFile::new(path, text));
        lock.map_err(|error| format!("{error} Repair or delete that file, and run this command again."))
    }

    fn new(path: &Path, text: Option<String>) -> Result<LockFile> {
        let mut lock = LockFile { path: path.to_owned(), entries: Vec::new(), text: None, on_disk: text.clone() };
        lock.become_text(text)?;
        Ok(lock)
    }

    fn become_text(&mut self, text: Option<String>) -> Result {
        let source = text.as_deref().unwrap_or_default();
        let offset = if source.starts_with(BYTE_ORDER_MARK) { BYTE_ORDER_MARK.len() } else { 0 };
        let body = files::parse_hcl(&self.path, source)?;
        self.entries = body.get_blocks("provider").filter_map(|block| Entry::of(block, offset)).collect();
        self.text = text;
        Ok(())
    }

    /// Says whether there was anything to write.
    pub fn write(self) -> Result<bool> {
        match &self.text {
            text if *text == self.on_disk => return Ok(false),
            Some(text) => files::replace(&self.path, text.as_bytes(), &self.path)?,
            None => files::remove(&self.path)?,
        }
        Ok(true)
    }

    pub fn snapshot(&self) -> Snapshot {
        Snapshot { file: self.text.clone(), entries: BTreeMap::new() }
    }

    pub fn entry(&self, address: &str) -> Option<&Entry> {
        self.entries.iter().find(|entry| entry.address == address)
    }

    pub fn text_of(&self, entry: &Entry) -> &str {
        &self.text()[entry.span.clone()]
    }

    fn text(&self) -> &str {
        self.text.as_deref().unwrap_or_default()
    }

    fn newline(&self) -> &'static str {
        if self.text().contains("\r\n") { "\r\n" } else { "\n" }
    }

    fn splice(&mut self, span: Range<usize>, replacement: &str) -> Result {
        let mut text = self.text().to_owned();
        text.replace_range(span, replacement);
        self.become_text(Some(text))
    }

    /// Replaces, removes or adds an entry. A new one goes where the CLIs would put it.
    pub fn set(&mut self, address: &str, entry_text: Option<&str>) -> Result {
        let (newline, end) = (self.newline(), self.text().len());
        let next = self.entries.iter().find(|entry| entry.address.as_str() > address).map(|entry| entry.span.start);
        match (self.entry(address).map(|entry| entry.span.clone()), entry_text, next) {
            (Some(span), Some(text), _) => self.splice(span, text),
            (Some(span), None, _) => {
                let (before, after) = (&self.text()[..span.start], self.text()[span.end..].trim_start());
                let text = if after.is_empty() { [before.trim_end(), newline] } else { [before, after] };
                self.become_text(Some(text.concat()))
            }
            (None, Some(text), Some(next)) => self.splice(next..next, &format!("{text}{newline}{newline}")),
            (None, Some(text), None) => self.splice(end..end, &format!("{newline}{text}{newline}")),
            (None, None, _) => Ok(()),
        }
    }

    /// Says whether it was missing.
    pub fn add_entry(&mut self, address: &str, version: &Version, hashes: &BTreeSet<String>) -> Result<bool> {
        if self.entry(address).is_some() {
            return Ok(false);
        }
        let text = format!("provider \"{address}\" {{\n  version = \"{version}\"\n  hashes = {}\n}}", list(hashes));
        self.set(address, Some(&text.replace('\n', self.newline()))).map(|()| true)
    }

    pub fn set_hashes(&mut self, entry: &Entry, hashes: &BTreeSet<String>) -> Result {
        // The CLIs accept any package for an entry that lists no hashes.
        let Some(span) = entry.hashes_span.clone() else { return Ok(()) };
        self.splice(span, &list(hashes).replace('\n', self.newline()))
    }

    /// In each entry of these addresses that does not have the new one yet.
    pub fn replace_hash(&mut self, addresses: &[String], old: &str, new: &str) -> Result {
        let has = |entry: &Entry, wanted: &str| entry.hashes.iter().any(|hash| hash == wanted);
        let is_due = |entry: &&Entry| addresses.contains(&entry.address) && has(entry, old) && !has(entry, new);
        for entry in self.entries.clone().iter().rev().filter(is_due) {
            self.splice(entry.span.clone(), &self.text_of(entry).replace(old, new))?;
        }
        Ok(())
    }

    /// Brings back the comments and line ends that `init` has dropped, or the absence of a file.
    pub fn revert_if_same_entries(&mut self, earlier: Option<&str>) -> Result {
        let earlier = LockFile::new(&self.path, earlier.map(str::to_owned))?;
        let words = |lock: &LockFile| -> BTreeMap<String, String> {
            let entries = lock.entries.iter();
            entries.map(|entry| (entry.address.clone(), lock.text_of(entry).split_whitespace().collect())).collect()
        };
        if words(self) == words(&earlier) { self.become_text(earlier.text) } else { Ok(()) }
    }
}

fn list(hashes: &BTreeSet<String>) -> String {
    format!("[\n{}  ]", hashes.iter().map(|hash| format!("    {hash:?},\n")).collect::<String>())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn entry(name: &str) -> String {
        format!("provider \"{name}\" {{\n  version = \"1.0.0\"\n  hashes = [\n    \"h1:{name}\", # é\n  ]\n}}\n")
    }

    #[test]
    fn an_entry_that_is_taken_out_goes_back_byte_for_byte() {
        let plain = format!("# Heading\n\n{}\n{}\n{}", entry("a"), entry("b"), entry("c"));
        for text in [plain.clone(), plain.replace('\n', "\r\n"), format!("{BYTE_ORDER_MARK}{plain}")] {
            for address in ["a", "b", "c"] {
                let mut lock = LockFile::new(Path::new("lock"), Some(text.clone())).unwrap();
                let saved = lock.text_of(lock.entry(address).unwrap()).to_owned();

                lock.set(address, None).unwrap();
                assert_eq!(lock.entries.len(), 2);
                assert!(lock.entry(address).is_none());

                lock.set(address, Some(&saved)).unwrap();
                assert_eq!(lock.text(), text);
            }
        }
    }

    #[test]
    fn hashes_change_in_one_entry() {
        let mut lock = LockFile::new(Path::new("lock"), Some(format!("{}\n{}", entry("a"), entry("b")))).unwrap();
        lock.replace_hash(&["a".into()], "h1:a", "h1:new").unwrap();
        lock.set_hashes(&lock.entries[1].clone(), &["h1:more".into(), "h1:b".into()].into()).unwrap();
        assert_eq!(lock.entries[0].hashes, ["h1:new"]);
        assert_eq!(lock.entries[1].hashes, ["h1:b", "h1:more"]);
    }
}

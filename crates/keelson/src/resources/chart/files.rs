//! A chart's files in memory, as Helm would load them, with its subcharts unpacked.

use std::collections::BTreeMap;
use std::fs;
use std::io::{self, Read};
use std::path::{Component, Path};

use flate2::read::GzDecoder;
use regex::Regex;
use serde_json::json;

use crate::object::meaning::digest;
use crate::{Json, yaml};

/// Helm's own limit, for a chart with all its subcharts.
const MOST_BYTES: u64 = 100 << 20;
const DEEPEST_SUBCHART: usize = 10;

/// By path, with forward slashes.
#[derive(Clone, Default)]
pub struct Files(pub BTreeMap<String, Vec<u8>>);

/// The bytes that have been read.
#[derive(Default)]
struct Room(u64);

impl Room {
    fn take(&mut self, bytes: u64) -> io::Result<()> {
        self.0 = self.0.saturating_add(bytes);
        match self.0 > MOST_BYTES {
            true => Err(io::Error::other(format!("unpacked, it is larger than the limit of {} MiB", MOST_BYTES >> 20))),
            false => Ok(()),
        }
    }
}

impl Files {
    /// From a directory or an archive.
    pub fn load(path: &Path) -> io::Result<Files> {
        let (mut files, room) = (Files::default(), &mut Room::default());
        if !path.is_dir() {
            room.take(fs::metadata(path)?.len())?;
            files.unpack("", &fs::read(path)?, &mut Room::default())?;
        } else if path.join("Chart.yaml").exists() {
            let rules = fs::read(path.join(".helmignore")).unwrap_or_default();
            let rules = String::from_utf8_lossy(&rules).trim_start_matches('\u{feff}').to_owned() + "\ntemplates/.?*";
            files.read_directory(
                path,
                "",
                &rules.lines().filter_map(Rule::parse).collect::<io::Result<Vec<_>>>()?,
                room,
            )?;
        }
        // Helm would hold it against the unpacked subcharts too.
        files.0.remove(".helmignore");
        if files.0.contains_key("Chart.yaml") { Ok(files) } else { Err(io::Error::other("it has no Chart.yaml")) }
    }

    /// Every file below a directory.
    pub fn read_all(directory: &Path) -> io::Result<Files> {
        let mut files = Files::default();
        files.read_directory(directory, "", &[], &mut Room::default()).map(|()| files)
    }

    fn read_directory(&mut self, directory: &Path, prefix: &str, rules: &[Rule], room: &mut Room) -> io::Result<()> {
        for entry in fs::read_dir(directory)? {
            let entry = entry?;
            let (path, name) = (entry.path(), format!("{prefix}{}", entry.file_name().to_string_lossy()));
            if rules.iter().any(|rule| rule.ignores(&name, path.is_dir())) {
                continue;
            } else if path.is_dir() {
                self.read_directory(&path, &format!("{name}/"), rules, room)?;
            } else if path.is_file() {
                room.take(fs::metadata(&path)?.len())?;
                self.add(name, fs::read(path)?, room)?;
            } else {
                return Err(io::Error::other(format!("{name} is not a regular file")));
            }
        }
        Ok(())
    }

    fn unpack(&mut self, prefix: &str, archive: &[u8], room: &mut Room) -> io::Result<()> {
        for entry in tar::Archive::new(GzDecoder::new(archive).take(2 * MOST_BYTES)).entries()? {
            let mut entry = entry?;
            room.take(entry.size().saturating_add(entry.path_bytes().len() as u64))?;
            if !entry.header().entry_type().is_file() {
                continue;
            }
            // Everything is in one directory, which is named after the chart.
            let path = String::from_utf8_lossy(&entry.path_bytes()).replace('\\', "/");
            let name = path.split_once('/').map(|(_, name)| name).filter(|name| !name.is_empty());
            let stays_inside = |name: &&str| Path::new(name).components().all(|it| matches!(it, Component::Normal(_)));
            let name = name.filter(stays_inside).ok_or_else(|| io::Error::other("it has a file outside the chart"))?;
            let mut bytes = Vec::new();
            entry.read_to_end(&mut bytes)?;
            self.add(format!("{prefix}{name}"), bytes, room)?;
        }
        Ok(())
    }

    fn add(&mut self, name: String, bytes: Vec<u8>, room: &mut Room) -> io::Result<()> {
        let is_subchart = |stem: &&str| within_chart(stem).strip_prefix("charts/").is_some();
        match name.strip_suffix(".tgz").filter(is_subchart) {
            Some(_) if name.matches("charts/").count() > DEEPEST_SUBCHART => {
                Err(io::Error::other("its subcharts are nested too deeply"))
            }
            Some(stem) => self.unpack(&format!("{stem}.unpacked/"), &bytes, room),
            None => {
                self.0.insert(name, bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&bytes).to_vec());
                Ok(())
            }
        }
    }

    pub fn write(&self, directory: &Path) -> io::Result<()> {
        self.0.iter().try_for_each(|(name, bytes)| {
            let path = directory.join(name);
            fs::create_dir_all(path.parent().unwrap_or(directory))?;
            fs::write(path, bytes)
        })
    }

    /// A checkout with other line endings has the same one.
    pub fn digest(&self) -> String {
        let content = |bytes: &[u8]| match str::from_utf8(bytes) {
            Ok(text) => digest(&text.replace("\r\n", "\n").into()),
            Err(_) => digest(&bytes.escape_ascii().to_string().into()),
        };
        digest(&self.0.iter().map(|(name, bytes)| json!([name, content(bytes)])).collect())
    }

    pub fn texts(&self) -> impl Iterator<Item = (&String, &str)> {
        self.0.iter().filter_map(|(name, bytes)| Some((name, str::from_utf8(bytes).ok()?)))
    }

    /// Null if it is missing or malformed, which Helm reports when it renders.
    pub fn document(&self, name: &str) -> Json {
        let documents = self.0.get(name).and_then(|bytes| yaml::documents_as_written(str::from_utf8(bytes).ok()?).ok());
        documents.into_iter().flatten().next().map(|document| document.object).unwrap_or_default()
    }
}

/// A path from the root of the innermost chart that has it.
pub fn within_chart(mut path: &str) -> &str {
    while let Some((_, inner)) = path.strip_prefix("charts/").and_then(|below| below.split_once('/')) {
        path = inner;
    }
    path
}

/// A line of `.helmignore`.
struct Rule {
    pattern: Regex,
    is_negated: bool,
    needs_directory: bool,
}

impl Rule {
    fn parse(line: &str) -> Option<io::Result<Rule>> {
        let line = Some(line.trim()).filter(|line| !line.is_empty() && !line.starts_with('#'))?;
        let glob = line.strip_prefix('!').unwrap_or(line).trim_end_matches('/');
        let mut pattern = if glob.contains('/') { "^" } else { "(?:^|/)" }.to_owned();
        let (mut letters, mut in_class) = (glob.trim_start_matches('/').chars(), false);
        while let Some(letter) = letters.next() {
            in_class |= letter == '[';
            pattern += &match letter {
                '\\' => regex::escape(&String::from_iter(letters.next())),
                _ if in_class => letter.into(),
                '*' => "[^/]*".into(),
                '?' => "[^/]".into(),
                _ => regex::escape(&String::from(letter)),
            };
            in_class &= letter != ']';
        }
        let pattern = Regex::new(&(pattern + "$"));
        let pattern = pattern.map_err(|_| io::Error::other(format!("{line:?} in .helmignore is not a pattern")));
        Some(pattern.map(|pattern| Rule {
            pattern,
            is_negated: line.starts_with('!'),
            needs_directory: line.ends_with('/'),
        }))
    }

    /// Unlike in Git, a negated rule ignores all that it does not match.
    fn ignores(&self, path: &str, is_directory: bool) -> bool {
        (self.pattern.is_match(path) && (is_directory || !self.needs_directory)) != self.is_negated
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn rules_ignore_what_helm_ignores() {
        for (rule, path, is_directory, expected) in [
            ("*.tfstate", "a/b.tfstate", false, true),
            ("*.tfstate", "b.tfstate.d", false, false),
            (".git/", ".git", true, true),
            (".git/", ".git", false, false),
            ("/ci", "templates/ci", true, false),
            ("docs/*.m[a-d]", "docs/a.md", false, true),
            ("docs/*.md", "docs/a/b.md", false, false),
            ("!*.yaml", "a.txt", false, true),
        ] {
            assert_eq!(Rule::parse(rule).unwrap().unwrap().ignores(path, is_directory), expected, "{rule} on {path}");
        }
    }

    #[test]
    fn an_archive_cannot_write_outside_the_chart() {
        let mut header = tar::Header::new_old();
        header.as_old_mut().name[..9].copy_from_slice(b"c/../../x");
        header.set_size(0);
        header.set_cksum();
        let mut archive = Vec::new();
        flate2::read::GzEncoder::new(&header.as_bytes()[..], Default::default()).read_to_end(&mut archive).unwrap();
        assert!(
            Files::default()
                .unpack("", &archive, &mut Room::default())
                .unwrap_err()
                .to_string()
                .contains("outside the chart")
        );
    }
}

//! Fills in the blocks of the written pages that follow `<!-- example: PATH -->` or `<!-- output: NAME -->`.

use std::fs;
use std::path::PathBuf;

use super::examples;
use super::outputs::Outputs;
use crate::cargo;
use crate::result::Result;

const FENCE: &str = "```";

/// The pages that people write, beside the generated reference.
pub fn paths() -> Vec<PathBuf> {
    let root = cargo::workspace_root();
    let directories = ["", "docs", "docs/guides", "docs/reference"].map(|directory| root.join(directory));
    let entries = directories.iter().flat_map(fs::read_dir).flatten().flatten().map(|entry| entry.path());
    entries.filter(|path| path.extension().is_some_and(|ending| ending == "md")).collect()
}

pub fn filled(page: &str, outputs: &Outputs) -> Result<String> {
    let (mut lines, mut filled) = (page.lines(), String::new());
    while let Some(line) = lines.next() {
        filled += &format!("{line}\n");
        let comment = line.strip_prefix("<!-- ").and_then(|rest| rest.strip_suffix(" -->")?.split_once(": "));
        let content = match comment {
            Some(("example", path)) => fs::read_to_string(examples::directory(path))?,
            Some(("output", name)) => outputs.get(name).ok_or_else(|| format!("no output is named {name}"))?.clone(),
            _ => continue,
        };
        let opening = lines.next().filter(|line| line.starts_with(FENCE));
        let closing = lines.find(|line| *line == FENCE);
        let (opening, closing) = opening.zip(closing).ok_or_else(|| format!("a code block must follow {line}"))?;
        filled += &format!("{opening}\n{content}{closing}\n");
    }
    Ok(filled)
}

/// The pages that differ from what they should be, with that text.
pub fn stale(outputs: &Outputs) -> Result<Vec<(PathBuf, String)>> {
    let mut stale = Vec::new();
    for path in paths() {
        let page = fs::read_to_string(&path)?.replace("\r\n", "\n");
        let wanted = filled(&page, outputs).map_err(|error| format!("{}: {error}", path.display()))?;
        if wanted != page {
            stale.push((path, wanted));
        }
    }
    Ok(stale)
}

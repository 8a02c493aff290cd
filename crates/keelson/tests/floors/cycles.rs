//! No module of any crate imports in a circle. A name counts as coming from the file that defines it, whoever
//! re-exports it.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::Path;
use std::sync::LazyLock;

use regex::Regex;

/// A path from the crate's root.
type Name = Vec<String>;

static USE: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"(?m)^ *(pub(?:\(\w+\))? )?use ([^;]*);").unwrap());
static PATH: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"[A-Za-z_]\w*(?:::\w+)*").unwrap());
static ITEM: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"(?m)^[\w() ]*?\b(?:fn|struct|enum|const|static|trait|type) (\w+)").unwrap());
/// Comments, and the declarations of modules.
static IGNORED: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"(?m)^ *(//.*|(pub\S* )?mod \w+;)").unwrap());

#[derive(Default)]
struct Module {
    defines: BTreeSet<String>,
    imports: Vec<String>,
    exports: Vec<String>,
    /// The names and paths in its code.
    mentions: BTreeSet<String>,
}

impl Module {
    fn parse(text: &str) -> Module {
        let text = IGNORED.replace_all(text.split("#[cfg(test)]\nmod tests {").next().unwrap(), "");
        let mut module = Module::default();
        for found in USE.captures_iter(&text) {
            let list = if found.get(1).is_some() { &mut module.exports } else { &mut module.imports };
            list.extend(flatten(&found[2]));
        }
        let code = USE.replace_all(&text, "");
        module.defines = ITEM.captures_iter(&code).map(|found| found[1].to_owned()).collect();
        module.mentions = PATH.find_iter(&code).map(|found| found.as_str().to_owned()).collect();
        module
    }
}

/// The paths in `a::{b, c as d}`. The project nests no braces.
fn flatten(tree: &str) -> Vec<String> {
    let (prefix, names) = tree.split_once('{').unwrap_or(("", tree));
    let names = names.trim_end_matches('}').split(',').filter_map(|name| name.split_whitespace().next());
    names.map(|name| format!("{prefix}{name}").trim_end_matches("::self").to_owned()).collect()
}

#[derive(Default)]
struct Crate(BTreeMap<Name, Module>);

impl Crate {
    fn read(&mut self, directory: &Path, parent: &[String]) {
        for path in fs::read_dir(directory).unwrap().map(|entry| entry.unwrap().path()) {
            let stem = path.file_stem().unwrap().to_str().unwrap();
            let is_root = ["mod", "lib"].contains(&stem) || stem == "main" && !path.with_file_name("lib.rs").exists();
            let name: Name = parent.iter().cloned().chain((!is_root).then(|| stem.to_owned())).collect();
            if path.is_dir() {
                self.read(&path, &name);
            } else if path.extension().is_some_and(|it| it == "rs") && stem != "tests" {
                self.0.insert(name, Module::parse(&fs::read_to_string(&path).unwrap()));
            }
        }
    }

    /// `None` for a path into another crate.
    fn absolute(&self, from: &Name, path: &str) -> Option<Name> {
        let mut name = from.clone();
        for (index, part) in path.split("::").enumerate() {
            match part {
                "crate" => name.clear(),
                "super" => drop(name.pop()),
                "self" => {}
                _ => name.push(part.to_owned()),
            }
            if index == 0 && !self.0.contains_key(&name) {
                return None;
            }
        }
        Some(name)
    }

    /// The module that defines what `name` stands for. A module may take a name that its parent has only imported.
    fn home(&self, name: &Name, through_imports: bool) -> Option<Name> {
        let depth = (0..=name.len()).rev().find(|depth| self.0.contains_key(&name[..*depth]))?;
        let (owner, module) = self.0.get_key_value(&name[..depth])?;
        let item = match name.get(depth) {
            Some(item) if item != "*" && !module.defines.contains(item) => item,
            _ => return Some(owner.clone()),
        };
        let is_source = |path: &&String| path.ends_with(&format!("::{item}")) || path.ends_with("::*");
        let sources = module.exports.iter().chain(module.imports.iter().filter(|_| through_imports)).filter(is_source);
        let mut names = sources.filter_map(|path| self.absolute(owner, &path.replace('*', item)));
        names.find_map(|name| self.home(&name, false))
    }

    fn dependencies(&self, name: &Name) -> BTreeSet<Name> {
        let module = &self.0[name];
        let is_used = |path: &&String| path.rsplit("::").next().is_some_and(|last| module.mentions.contains(last));
        let inline = module.mentions.iter().filter(|path| path.contains("::"));
        let paths = module.imports.iter().chain(module.exports.iter().filter(is_used)).chain(inline);
        paths.filter_map(|path| self.home(&self.absolute(name, path)?, true)).filter(|home| home != name).collect()
    }

    /// The imports that lie on a circle.
    fn circular_imports(&self) -> Vec<String> {
        let graph: BTreeMap<&Name, _> = self.0.keys().map(|name| (name, self.dependencies(name))).collect();
        let reaches = |from: &Name, to: &Name| {
            let (mut seen, mut open) = (BTreeSet::new(), Vec::from_iter(&graph[from]));
            while let Some(next) = open.pop() {
                if seen.insert(next) {
                    open.extend(&graph[next]);
                }
            }
            seen.contains(to)
        };
        let edges = graph.iter().flat_map(|(from, all)| all.iter().map(move |to| (*from, to)));
        let circular = edges.filter(|(from, to)| reaches(to, from));
        circular.map(|(from, to)| format!("{} imports {}", from.join("::"), to.join("::"))).collect()
    }
}

#[test]
fn no_module_imports_in_a_circle() {
    let mut circular = Vec::new();
    for entry in fs::read_dir(Path::new(env!("CARGO_MANIFEST_DIR")).join("..")).unwrap().map(Result::unwrap) {
        let mut modules = Crate::default();
        modules.read(&entry.path().join("src"), &[]);
        circular
            .extend(modules.circular_imports().iter().map(|line| format!("{}: {line}", entry.file_name().display())));
    }
    assert!(circular.is_empty(), "{}", circular.join("\n"));
}

#[test]
fn a_circle_is_found_through_a_re_export() {
    let found = |b: &str| {
        let files = [("", "pub use a::*;\npub use b::B;"), ("a", "use super::B;\npub struct A;"), ("b", b)];
        let module =
            |(name, text): (&str, &str)| (name.split_whitespace().map(Into::into).collect(), Module::parse(text));
        Crate(files.map(module).into()).circular_imports()
    };
    assert_eq!(found("pub struct B(crate::A);"), ["a imports b", "b imports a"]);
    assert!(found("pub struct B;").is_empty());
}

//! The modules of `src` import only from lower floors.

mod cycles;

use std::fs;
use std::path::{Path, PathBuf};

use regex::Regex;

/// From the bottom. Modules on one floor know nothing of each other.
const FLOORS: &[&[&str]] = &[
    &["yaml"],
    &["go_regex", "object", "program", "timeouts"],
    &["ownership", "private"],
    &["catalog"],
    &["decision", "ownership_record"],
    &["cluster_id", "schema"],
    &["manifest"],
    &["live"],
    &["arguments"],
    &[
        "resources::absent",
        "resources::bundle",
        "resources::credentials",
        "resources::entries",
        "resources::manifest",
        "resources::patch",
        "resources::stand_in",
        "resources::typed",
    ],
    &["resources::chart"],
    &["resources::helm", "resources::kubectl"],
    &["actions", "data", "functions", "list", "settings"],
    &["provider"],
];

fn sources(directory: &Path) -> Vec<PathBuf> {
    let paths = fs::read_dir(directory).unwrap().map(|entry| entry.unwrap().path());
    paths.flat_map(|path| if path.is_dir() { sources(&path) } else { vec![path] }).collect()
}

/// The floor of the module that a path is in, and that module.
fn locate(path: &str) -> Option<(usize, &'static str)> {
    let is_in = |module: &&&str| format!("{path}::").starts_with(&format!("{module}::"));
    FLOORS.iter().enumerate().find_map(|(floor, modules)| Some((floor, *modules.iter().find(is_in)?)))
}

/// Each path that a file names from the crate's root, or from above itself.
fn imports(module: &str, text: &str) -> Vec<String> {
    let absolute = Regex::new(r"\bcrate::((?:\w+::)*)(?:\{([^}]*)\}|(\w+))").unwrap();
    let relative = Regex::new(r"(?m)^use ((?:super::)+)(?:\{([^}]*)\}|(\w+))").unwrap();
    let mut paths = Vec::new();
    for found in absolute.captures_iter(text).chain(relative.captures_iter(text)) {
        let mut prefix = found[1].to_owned();
        if prefix.starts_with("super::") {
            let parts: Vec<&str> = module.split_inclusive("::").collect();
            prefix = parts[..parts.len() - prefix.matches("super").count()].concat();
        }
        let names = found.get(2).or(found.get(3)).unwrap().as_str().split(',').map(str::trim);
        paths.extend(names.filter(|name| !name.is_empty()).map(|name| format!("{prefix}{name}")));
    }
    paths
}

#[test]
fn modules_depend_only_downward() {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("src");
    let (mut upward, mut crossings) = (Vec::new(), 0);
    for file in sources(&root) {
        let module = file.strip_prefix(&root).unwrap().with_extension("").to_str().unwrap().replace('/', "::");
        let module = module.trim_end_matches("::mod");
        if ["lib", "main", "resources"].contains(&module) {
            continue;
        }
        let (floor, home) = locate(module).unwrap_or_else(|| panic!("{module} is on no floor"));
        for path in imports(module, &fs::read_to_string(&file).unwrap()).iter().filter(|path| *path != "Json") {
            match locate(path) {
                Some((_, other)) if other == home => {}
                Some((below, _)) if below < floor => crossings += 1,
                _ => upward.push(format!("{module} imports {path}")),
            }
        }
    }
    assert_eq!(upward, Vec::<String>::new());
    assert!(crossings > 300, "only {crossings} imports were recognised");
}

/// The compiler keeps the session's client inside `live`. This keeps others from making one of their own.
#[test]
fn only_live_has_a_client() {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("src");
    let has_one = |file: &PathBuf| fs::read_to_string(file).unwrap().contains("Client::new");
    assert_eq!(sources(&root).into_iter().filter(has_one).collect::<Vec<_>>(), [root.join("live/context.rs")]);
}

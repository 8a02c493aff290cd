//! Templates for Helm's copy of the chart, for what `helm template` has no flag to take or to print.

use serde_json::json;
use tfplugin::Step;

use super::files::{Files, within_chart};
use crate::Json;

/// Helm renders the deepest paths first, and then goes backwards through the alphabet.
const FIRST: &str = "templates/z/z/z/z/z/z/z/z/z/z/z/z/z/z/z/z/z/z/z/z/z/z/z/z/keelson.yaml";
pub const FACTS: &str = "templates/0-keelson-facts.yaml";

/// In each chart and subchart. It is a comment, so Helm takes it for no object.
pub const OWN_FACTS: &str = "templates/0-keelson-own-facts.yaml";

fn notes(files: &Files, chart: &str) -> &'static str {
    match files.0.contains_key(&format!("{chart}templates/NOTES.txt")) {
        true => r#"(include (print .Template.BasePath "/NOTES.txt") . | replace "<no value>" "")"#,
        false => r#""""#,
    }
}

/// Has the chart, and each subchart that is turned on, tell its `notes` and perhaps the texts in its `crds`.
pub fn add_own_facts(files: &mut Files, with_crds: bool) {
    let charts = files.0.keys().filter(|name| within_chart(name) == "Chart.yaml");
    let charts: Vec<String> = charts.filter_map(|name| name.strip_suffix("Chart.yaml")).map(str::to_owned).collect();
    let crds = r#"{{ range $path, $_ := .Files.Glob "crds/**.{yaml,yml,json}" }}{{ $crds = append $crds ($.Files.Get $path) }}{{ end }}"#;
    for chart in charts {
        let (notes, crds) = (notes(files, &chart), if with_crds { crds } else { "" });
        let template =
            format!(r#"{{{{ $crds := list }}}}{crds}# {{{{ dict "notes" {notes} "crds" $crds | toJson }}}}"#);
        files.0.insert(format!("{chart}{OWN_FACTS}"), template.into());
    }
}

/// What one of those has told, from the text of its document.
pub fn own_facts(document: &str) -> Json {
    document.lines().find_map(|line| serde_json::from_str(line.strip_prefix("# ")?).ok()).unwrap_or_default()
}

/// As Helm joins the notes of a chart and its subcharts.
pub fn joined_notes<'a>(notes: impl Iterator<Item = &'a Json>) -> String {
    Vec::from_iter(notes.filter_map(Json::as_str).filter(|notes| !notes.is_empty())).join("\n")
}

/// Sets the revision, and makes integers of the values that are.
pub fn add_first(files: &mut Files, revision: i64, integers: &[(Vec<Step>, i64)]) {
    let assignments = |is_global: bool| -> String {
        let chosen =
            integers.iter().filter(|(path, _)| (path.first() == Some(&Step::Key("global".into()))) == is_global);
        chosen.filter_map(|(path, number)| assignment(path, *number)).collect()
    };
    // Each subchart has its own copy of the global values.
    let first = format!(
        r#"{{{{ $_ := set .Release "Revision" {revision} }}}}{}
{{{{ define "keelson.globals" }}}}{}{{{{ range .Subcharts }}}}{{{{ include "keelson.globals" . }}}}{{{{ end }}}}{{{{ end }}}}
{{{{ include "keelson.globals" . }}}}"#,
        assignments(false),
        assignments(true)
    );
    files.0.insert(FIRST.to_owned(), first.into());
}

pub fn add_facts(files: &mut Files) {
    let notes = notes(files, "");
    let facts = format!(
        r#"{{{{ dict "version" .Chart.Version "appVersion" .Chart.AppVersion "chart" .Chart "notes" {notes} | toJson }}}}"#
    );
    files.0.insert(FACTS.to_owned(), facts.into());
}

/// An action that makes the value at a path an integer. `None` in a list of lists.
fn assignment(path: &[Step], number: i64) -> Option<String> {
    let word = |step: &Step| match step {
        Step::Attribute(name) | Step::Key(name) => json!(name).to_string(),
        Step::Index(index) => index.to_string(),
    };
    let at = |path: &[Step]| format!("(index .Values {})", path.iter().map(word).collect::<Vec<_>>().join(" "));
    let integer = format!("(int64 \"{number}\")");
    let (parent, key, value) = match path {
        [parent @ .., key @ Step::Key(_)] => (parent, key, integer),
        [parent @ .., key @ Step::Key(_), Step::Index(index)] => {
            let list = at(&path[..path.len() - 1]);
            (parent, key, format!("(concat (slice {list} 0 {index}) (list {integer}) (slice {list} {}))", index + 1))
        }
        _ => return None,
    };
    Some(format!("{{{{ $_ := set {} {} {value} }}}}", at(parent), word(key)))
}

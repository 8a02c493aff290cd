//! Two templates for Helm's copy of the chart, for what `helm template` has no flag to take or to print.

use serde_json::json;
use tfplugin::Step;

use super::files::Files;

/// Helm renders the deepest paths first, and then goes backwards through the alphabet.
const FIRST: &str = "templates/z/z/z/z/z/z/z/z/z/z/z/z/z/z/z/z/z/z/z/z/z/z/z/z/keelson.yaml";
pub const FACTS: &str = "templates/0-keelson-facts.yaml";

pub fn add(files: &mut Files, revision: i64, integers: &[(Vec<Step>, i64)]) {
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
    let notes = match files.0.contains_key("templates/NOTES.txt") {
        true => r#"(include (print .Template.BasePath "/NOTES.txt") . | replace "<no value>" "")"#,
        false => r#""""#,
    };
    let facts = format!(
        r#"{{{{ dict "version" .Chart.Version "appVersion" .Chart.AppVersion "chart" .Chart "notes" {notes} | toJson }}}}"#
    );
    files.0.extend([(FIRST.to_owned(), first.into()), (FACTS.to_owned(), facts.into())]);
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

//! The text that stands in a chart's own files, and so is no secret of the user's.

use std::collections::HashSet;
use std::sync::LazyLock;

use regex::Regex;
use tfplugin::Value;

use super::files::{Files, within_chart};
use super::values;

/// Each line of the chart's files, and each value that stands whole in one.
pub fn lines(files: &Files, chart: &Value) -> HashSet<String> {
    static QUOTED: LazyLock<Regex> = LazyLock::new(|| Regex::new(r#""([^"]*)"|'([^']*)'"#).expect("it is valid"));
    let given: Vec<&str> = chart.get("values").items().iter().filter_map(Value::as_str).collect();
    let mut lines = HashSet::new();
    for (name, text) in files.texts() {
        // Users keep their own values beside the chart's.
        let path = within_chart(name);
        let is_users = !["values.yaml", "Chart.yaml"].contains(&path) && (!path.contains('/') || given.contains(&text));
        if is_users || path.starts_with("crds/") {
            continue;
        }
        if path == "values.yaml" {
            let defaults = values::strings("", &files.document(name));
            lines.extend(defaults.iter().flat_map(|(_, text)| text.lines()).map(|line| line.trim().to_owned()));
        }
        for line in text.lines().map(str::trim) {
            let item = line.trim_start_matches("- ");
            let value = item.split_once(": ").map_or(item, |(_, value)| value.trim());
            let quoted = QUOTED.captures_iter(line).filter_map(|it| Some(it.get(1).or(it.get(2))?.as_str().trim()));
            lines.extend([line, item, value].into_iter().chain(quoted).map(str::to_owned));
        }
    }
    lines
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn only_what_stands_whole_in_the_charts_own_files_is_public() {
        let files = [
            ("values.yaml", "mode: fast # or slow\ntext: |\n  first line\n"),
            (
                "templates/a.yaml",
                "args:\n  - --verbose\n  - --user={{ .Values.user }}\ncommand: [\"sh\", '-c']\npath: /data\n",
            ),
            ("charts/db/files/db.conf", "  port = 5432\n"),
            ("production.yaml", "password: swordfish\n"),
            ("env/production.yaml", "token: hunter2\n"),
        ];
        let files = Files(files.iter().map(|(name, text)| (name.to_string(), text.as_bytes().to_vec())).collect());
        let lines = lines(&files, &Value::from_json(&json!({"values": ["token: hunter2\n"]})));
        for line in ["fast", "first line", "--verbose", "sh", "-c", "/data", "port = 5432"] {
            assert!(lines.contains(line), "{line}");
        }
        for line in ["slow", "verbose", "--user=", "5432", "swordfish", "hunter2"] {
            assert!(!lines.contains(line), "{line}");
        }
    }
}

//! Undoes Terraform's layout, so that a test can search for a sentence as the provider wrote it.

/// What Terraform and OpenTofu wrap to when their output is not a terminal.
const WRAP_WIDTH: usize = 77;

pub(crate) fn text(output: &str) -> String {
    without_overrides_warning(&unwrapped(output))
}

fn unwrapped(output: &str) -> String {
    let mut text = String::new();
    let mut in_diagnostics = false;
    // The width of the line before, if it is one that Terraform would wrap.
    let mut prose_width = None;
    for line in output.lines().filter(|line| !matches!(*line, "╷" | "╵")) {
        let line = line.strip_prefix("│ ").or(line.strip_prefix('│')).unwrap_or(line);
        let is_summary = line.starts_with("Error: ") || line.starts_with("Warning: ");
        in_diagnostics |= is_summary;
        let is_progress = line.contains("ing...") || line.contains(" complete after ");
        let is_prose = in_diagnostics && !is_summary && !is_progress && !line.is_empty() && !line.starts_with(' ');
        let first_word_width = line.split(' ').next().unwrap_or_default().chars().count();
        if is_prose && prose_width.is_some_and(|width| width + 1 + first_word_width >= WRAP_WIDTH) {
            text.pop();
            text.push(' ');
        }
        text.push_str(line);
        text.push('\n');
        prose_width = is_prose.then(|| line.chars().count());
    }
    text
}

fn without_overrides_warning(text: &str) -> String {
    let around = text
        .split_once("\nWarning: Provider development overrides are in effect")
        .and_then(|(before, rest)| Some((before, rest.split_once("releases.\n")?.1)));
    around.map_or_else(|| text.to_owned(), |(before, after)| format!("{before}{after}"))
}

#[cfg(test)]
mod tests {
    #[test]
    fn wrapped_sentences_are_joined_and_other_lines_kept() {
        let output = "\
╷
│ Error: The rollout did not finish
│ 
│   with kubernetes_deployment_v1.crane,
│ 
│ The pod crane-5d8f7c9b6-x2x4q cannot start, because its container is in
│ ImagePullBackOff.
│ Check the image.
╵
";
        let expected = "\
Error: The rollout did not finish

  with kubernetes_deployment_v1.crane,

The pod crane-5d8f7c9b6-x2x4q cannot start, because its container is in ImagePullBackOff.
Check the image.
";
        assert_eq!(super::text(output), expected);
    }
}

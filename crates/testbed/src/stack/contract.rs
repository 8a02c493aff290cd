//! What no run with Keelson may show, whatever the test is about.

use crate::Run;

const FORBIDDEN_OUTPUT: &[&str] = &[
    "Provider produced inconsistent",
    "Provider produced invalid",
    "Provider produced null object",
    "Provider returned invalid result object",
    "Plugin did not respond",
    "plugin crashed",
    "panicked",
];

pub(super) fn find_violation(run: &Run) -> Option<String> {
    match FORBIDDEN_OUTPUT.iter().find(|words| run.text.contains(**words)) {
        Some(words) => Some(format!("the output holds {words:?}")),
        None => tolerated_inconsistency(&run.log).map(|entry| format!("apply broke the plan's promise:\n{entry}")),
    }
}

/// As [`find_violation`], for a test that is not about dry runs: one that warns of a write which then succeeds is wrong.
pub(super) fn find_violation_or_false_alarm(run: &Run) -> Option<String> {
    let is_false_alarm = run.success && run.says("Apply complete!") && has_alarm(&run.text);
    find_violation(run).or_else(|| is_false_alarm.then(|| FALSE_ALARM.to_owned()))
}

pub(super) const FALSE_ALARM: &str = "the plan warned of a write that the apply then made";

pub(super) fn has_alarm(output: &str) -> bool {
    ["A dry run found this", "Two resources would create", "the CRDs that this plan writes"]
        .iter()
        .any(|words| output.contains(words))
}

/// For resources with the legacy type system, Terraform only logs what is otherwise an error.
fn tolerated_inconsistency(log: &str) -> Option<String> {
    // A refresh that finds drift is logged in the same words, and is as it should be.
    let is_innocent =
        |line: &&str| !line.contains("produced an unexpected new value for") || line.contains("during refresh");
    let mut lines = log.lines().skip_while(is_innocent);
    let first = lines.next()?;
    let details = lines.take_while(|line| line.starts_with(' '));
    Some([first].into_iter().chain(details).collect::<Vec<_>>().join("\n"))
}

#[cfg(test)]
mod tests {
    use super::tolerated_inconsistency;

    const DRIFT: &str =
        "[WARN]  Provider \"p\" produced an unexpected new value for a.b during refresh.\n      - .data\n";
    const BROKEN_PROMISE: &str =
        "[WARN]  Provider \"p\" produced an unexpected new value for a.b, but we are tolerating it\n      - .name";

    #[test]
    fn an_apply_is_held_to_its_plan_but_a_refresh_is_not() {
        assert_eq!(tolerated_inconsistency(DRIFT), None);
        assert_eq!(
            tolerated_inconsistency(&format!("{DRIFT}{BROKEN_PROMISE}\n{DRIFT}")).as_deref(),
            Some(BROKEN_PROMISE)
        );
    }
}

//! The `wait` block, as a rule over an object.

use regex::Regex;
use tfplugin::schema::{Attribute, Block, NestedBlock};
use tfplugin::{Call, Diagnostic, Path, Type, Value};

use crate::catalog::Printable;
use crate::catalog::readiness::{self, Verdict};
use crate::object::{field_path, free_text, secret};
use crate::{Json, timeouts};

pub fn block(description: &'static str) -> NestedBlock {
    let condition = Block::new([
        Attribute::optional("type", Type::String).describe("The condition's type, such as `Ready`."),
        Attribute::optional("status", Type::String).describe("The status that it must have; `True` by default."),
    ]);
    let block = Block::new([
        Attribute::optional("fields", Type::map(Type::String))
            .describe("Field paths, each with a regular expression that its value must match, or `*` for any value."),
        Attribute::optional("rollout", Type::Bool)
            .describe("Whether to wait until a workload has rolled out, or an object of another kind reports `Ready`."),
    ])
    .with(NestedBlock::list("condition", condition.describe("An entry that `status.conditions` must have.")));
    NestedBlock::list("wait", block.describe(description)).items(0, 1)
}

#[derive(Default)]
pub struct Goal {
    rollout: bool,
    conditions: Vec<(String, String)>,
    /// No pattern is any value.
    fields: Vec<(Path, Option<Regex>)>,
}

impl Goal {
    /// From `wait_for` or `wait`, if a configuration has either. What is unknown is left out.
    pub fn of(config: &Value) -> Result<Option<Goal>, Vec<Diagnostic>> {
        let (block, path) = match config.get("wait_for") {
            older if !older.is_null() => (older, Path::attribute("wait_for")),
            _ => (config.get("wait").at(0), Path::attribute("wait").index(0)),
        };
        if block.is_null() {
            return Ok(None);
        }
        let mut goal = Goal { rollout: block.get("rollout").as_bool() == Some(true), ..Goal::default() };
        let mut errors = Vec::new();
        let mut refuse = |path: Path, why: String| errors.push(Diagnostic::error("Invalid wait").detail(why).at(path));
        for (index, condition) in block.get("condition").items().iter().enumerate() {
            let status = condition.get("status").as_str().unwrap_or("True");
            match condition.get("type").as_str() {
                Some(name) if !name.is_empty() => goal.conditions.push((name.to_owned(), status.to_owned())),
                _ if condition.get("type").is_unknown() => {}
                _ => {
                    refuse(path.field("condition").index(index), "A condition needs a type, such as \"Ready\".".into())
                }
            }
        }
        for (field, pattern) in block.get("fields").as_map().into_iter().flatten() {
            let pattern = pattern.as_str().filter(|pattern| *pattern != "*").map(Regex::new).transpose();
            match (field_path::parse(field), pattern) {
                (Ok(field), Ok(pattern)) => goal.fields.push((field, pattern)),
                (Err(why), _) => refuse(path.field("fields"), format!("{field:?} is not a field path: {why}.")),
                (_, Err(error)) => {
                    // The lines before the last repeat the pattern.
                    let error = error.to_string();
                    let why = error.lines().last().unwrap_or_default().trim_start_matches("error: ");
                    refuse(path.field("fields"), format!("The pattern for {field} is not valid: {why}"));
                }
            }
        }
        if errors.is_empty() { Ok(Some(goal)) } else { Err(errors) }
    }

    pub fn judge(&self, live: &Json) -> Verdict {
        let verdicts = (self.rollout.then(|| readiness::any_kind(live)).into_iter())
            .chain(self.conditions.iter().map(|(name, status)| readiness::has_condition(live, name, status)))
            .chain(self.fields.iter().map(|(path, pattern)| judge_field(live, path, pattern.as_ref())));
        let mut reasons = Vec::new();
        for verdict in verdicts {
            match verdict {
                Verdict::Failed(_) => return verdict,
                Verdict::Waiting(why) if !reasons.contains(&why) => reasons.push(why),
                _ => {}
            }
        }
        let awaits_recovery = self.conditions.iter().any(|(name, _)| name == "Stalled");
        if let Some(failure @ Verdict::Failed(_)) = readiness::stalled(live)
            && !(reasons.is_empty() || self.rollout || awaits_recovery)
        {
            return failure;
        }
        Verdict::ready_if(reasons.is_empty(), reasons.join("; "))
    }
}

fn judge_field(live: &Json, path: &Path, pattern: Option<&Regex>) -> Verdict {
    let top = path.0.first().and_then(field_path::name).unwrap_or_default();
    if let Some(stale) = readiness::stale(live, &live["status"]).filter(|_| top == "status") {
        return stale;
    }
    let (text, pattern) = match (field_path::get(live, &path.0), pattern) {
        (Json::Null, _) => return Verdict::Waiting(format!("it has no {path}")),
        (_, None) => return Verdict::Ready,
        (Json::Object(_) | Json::Array(_), _) => {
            return Verdict::Failed(format!("{path} is a list or a map, which no pattern but \"*\" can match"));
        }
        (Json::String(text), Some(pattern)) => (text.clone(), pattern),
        (scalar, Some(pattern)) => (scalar.to_string(), pattern),
    };
    let is_secret =
        secret::members(live).contains(&top) || path.0.last().and_then(field_path::name) == Some(secret::LAST_APPLIED);
    let quoted = |text: &str| match is_printable(live, path) {
        true => format!("\"{text}\""),
        false => format!("\"{}\"", free_text::mark(text)),
    };
    let seen = if is_secret { "has a value".to_owned() } else { format!("is {}", quoted(&text)) };
    Verdict::ready_if(
        pattern.is_match(&text),
        format!("{path} {seen}, which does not match {}", quoted(pattern.as_str())),
    )
}

/// A phase, and a condition's type, status and reason, are a controller's own words.
fn is_printable(live: &Json, path: &Path) -> bool {
    let names: Vec<&str> = path.0.iter().filter_map(field_path::name).collect();
    let place = names.iter().fold(Printable::of(live, &Json::Null), |place, name| place.member(name));
    matches!(names[..], ["status", "phase"] | ["status", "conditions", "type" | "status" | "reason"])
        || field_path::get(live, &path.0).as_str().is_none_or(|text| place.allows(text))
}

pub fn validate(call: &Call, config: &Value) {
    Goal::of(config).err().into_iter().flatten().for_each(|error| call.report(error));
    timeouts::validate(call, config.get("timeouts").at(0), &Path::attribute("timeouts").index(0));
}

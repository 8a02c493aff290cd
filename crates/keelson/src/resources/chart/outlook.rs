//! What a chart's plan can say for certain, given several renderings of which any may be the one that is applied.

use std::collections::BTreeSet;
use std::sync::Arc;

use tfplugin::{Call, Diagnostic, Instance, Result, Value};

use super::helm::major;
use super::record::{Record, values_digest};
use super::repeated;
use super::schema::is_set;
use super::values::{self, Values};
use super::view::View;
use super::volatile::blur;
use crate::catalog::lifecycle;
use crate::resources::bundle::{
    Contents, Document, Documents, Engine, HELM_PROVIDER, hooks, inventory, report, summary, text_diff,
};

pub struct Outlook<'a> {
    pub engine: &'a Engine,
    /// As state has it.
    pub prior: &'a Instance,
}

impl Outlook<'_> {
    /// Adds what is particular to a chart to the attributes that the engine has planned for `desired`.
    pub fn present(&self, planned: &mut Value, desired: &Value, contents: &Contents) -> Result<()> {
        repeated::fold(planned, contents);
        planned.set("hooks", View(self.engine).hooks(desired)?.listing());
        if let Some(occasion) = Record::of(desired).due {
            summary::add(planned, "Hooks that run", due_hooks(&contents.hooks, &occasion));
            if is_set(desired, "atomic") {
                let hooks = match self.prior.value.is_null() {
                    true => due_hooks(&contents.hooks, "delete"),
                    false => due_hooks(&self.engine.sources.contents(&self.prior.value)?.hooks, "rollback"),
                };
                summary::add(planned, "Hooks that run if it fails", hooks);
            }
            let options = [
                ("force_update", "force_update replaces each object whole, so what others have added to it goes."),
                ("recreate_pods", "recreate_pods deletes the pods of each workload."),
            ];
            let in_force = options.iter().filter(|(name, _)| occasion == "upgrade" && is_set(desired, name));
            summary::add(planned, "Options", in_force.map(|(_, line)| (*line).to_owned()).collect());
            let may_expire = |it: &&Arc<Document>| lifecycle::time_to_live(it.manifest.outline()).is_some();
            let jobs = contents.documents.values().filter(may_expire).filter(|_| !self.prior.value.is_null());
            summary::add(
                planned,
                "Jobs that run again if they have expired",
                jobs.map(|it| it.key.describe()).collect(),
            );
        }
        summary::add(planned, "Helm", helm_lines(&self.prior.value, desired));
        summary::add(planned, "Values that change", changed_values(&self.prior.value, desired));
        Ok(())
    }

    /// The plan, if `desired` were certain. Also says whether it hides text.
    pub fn of(&self, desired: &Value) -> Result<(Value, bool)> {
        let value = View(self.engine).for_engine(self.prior.value.clone(), Some(desired))?;
        let (prior, contents) =
            (Instance { value, private: self.prior.private.clone() }, self.engine.sources.contents(desired)?);
        let mut planned = desired.clone();
        let hides_text = self.engine.report(&prior, &contents, &mut planned)?;
        self.present(&mut planned, desired, &contents)?;
        Ok((planned, hides_text))
    }

    /// The attributes that may hide a difference between two renderings, with nothing hidden.
    fn unredacted(&self, desired: &Value) -> Result<Value> {
        let contents = self.engine.sources.unredacted(desired)?;
        let lines = contents.documents.iter().map(|(key, it)| (key.to_string(), inventory::lines(it.fields().clone())));
        let mut state = desired.clone();
        state.set("objects", Value::Map(lines.collect()));
        state.set("notes", Record::of(desired).notes);
        report::describe(&mut state, self.engine.sources.resource_type, &contents);
        // The first plan has only their keys, which are not hidden.
        if self.prior.value.is_null() {
            ["objects", hooks::NAME].iter().for_each(|name| state.set(name, Value::Null));
        }
        Ok(state)
    }

    /// Makes unknown all that `outcomes` disagree on, of which the first is planned. Gives the lines that their summaries
    /// share.
    pub fn blur(&self, planned: &mut Value, outcomes: &[Value]) -> Result<String> {
        let Some((first, others)) = outcomes.split_first() else { return Ok(String::new()) };
        let mut shared = planned.get(summary::NAME).as_str().unwrap_or_default().to_owned();
        let others: Vec<&Value> = others.iter().filter(|other| *other != first).collect();
        if others.is_empty() {
            return Ok(shared);
        }
        let (mut plan, unredacted) = (self.of(first)?.0, self.unredacted(first)?);
        for other in others {
            let mut other_plan = self.of(other)?.0;
            let lines: BTreeSet<&str> = other_plan.get(summary::NAME).as_str().unwrap_or_default().lines().collect();
            shared = shared.split_inclusive('\n').filter(|line| lines.contains(line.trim_end_matches('\n'))).collect();
            share_texts([&mut *planned, &mut plan, &mut other_plan]);
            *planned = blur(&blur(planned, &plan, &other_plan), &unredacted, &self.unredacted(other)?);
        }
        Ok(shared)
    }
}

/// A random line may by chance be as it was. Which texts a plan lists must not depend on that.
fn share_texts(plans: [&mut Value; 3]) {
    let texts = |plan: &Value| plan.get(text_diff::NAME).as_map().cloned().unwrap_or_default();
    let names: BTreeSet<String> = plans.iter().flat_map(|plan| texts(plan).into_keys()).collect();
    for plan in plans.into_iter().filter(|_| !names.is_empty()) {
        let mut all = texts(plan);
        for name in &names {
            all.entry(name.clone()).or_insert(Value::Null);
        }
        plan.set(text_diff::NAME, Value::Map(all));
    }
}

/// A warning binds nothing, so it can say what `changes` cannot. `summary` has the lines that are certain.
pub fn warn_of_unknown(call: &Call, release: &str, paragraphs: &[String], summary: &str) {
    // A heading whose lines have all gone.
    let lines: Vec<&str> = summary.lines().collect();
    let has_lines = |index: usize| lines.get(index + 1).is_some_and(|next| next.starts_with(' '));
    let kept = lines.iter().enumerate().filter(|(index, line)| line.starts_with(' ') || has_lines(*index));
    let summary: String = kept.map(|(_, line)| format!("\n  {line}")).collect();
    let expected = (!summary.is_empty()).then(|| format!("Whatever they turn out to be, this is expected:\n{summary}"));
    let warning = Diagnostic::warning(format!("Part of the plan for the release {release} is known only after apply"));
    call.report(warning.detail(Vec::from_iter(paragraphs.iter().cloned().chain(expected)).join("\n\n")));
}

/// By their keys, which are known even where a name is not.
pub fn due_hooks(all: &Documents, occasion: &str) -> Vec<String> {
    let of_event = |event: String| {
        let due = all.values().filter(|hook| hooks::events(hook.manifest.outline()).contains(&event));
        let (running, others): (Vec<_>, Vec<_>) =
            due.partition(|hook| ["Job", "Pod"].contains(&hook.key.kind.as_str()));
        let is_brief = !running.is_empty() && others.len() > 1;
        let named = running.iter().chain(others.iter().filter(|_| !is_brief));
        let names: Vec<String> = named.map(|hook| format!("{}/{}", hook.key.kind, hook.key.name)).collect();
        let rest = if is_brief { format!(" and {} other objects", others.len()) } else { String::new() };
        (!names.is_empty()).then(|| format!("{event}: {}{rest}", names.join(", ")))
    };
    ["pre", "post"].into_iter().filter_map(|when| of_event(format!("{when}-{occasion}"))).collect()
}

/// What a reviewer should know of Helm's own part.
pub fn helm_lines(prior: &Value, desired: &Value) -> Vec<String> {
    let (before, after, mut lines) = (Record::of(prior), Record::of(desired), Vec::new());
    if before.helm_outside {
        lines.push(format!(
            "Revision {} was made outside this state. The next one has your configuration.",
            before.last_seen_revision()
        ));
    }
    if let Some((old, new)) = before.helm_version.zip(after.helm_version)
        && major(&old) != major(&new)
    {
        lines.push(format!(
            "Helm {new} renders this upgrade, and Helm {old} rendered the last. That alone may change objects."
        ));
    }
    lines
}

/// Their paths. None after an import, since state then lacks the values.
fn changed_values(prior: &Value, desired: &Value) -> Vec<String> {
    if !Values::of(prior).is_ok_and(|values| values_digest(&values.merged) == Record::of(prior).values)
        || Record::of(prior).values == Record::of(desired).values
    {
        return Vec::new();
    }
    // After a comma, a value of `set_sensitive` would be read as a path.
    let [old, new] = [prior, desired].map(|chart| {
        let plain = Value::object(
            ["values", "set", "set_list", values::REUSED, HELM_PROVIDER].map(|name| (name, chart.get(name).clone())),
        );
        Values::of(&plain).map(|values| values.merged).unwrap_or_default()
    });
    let mut paths: BTreeSet<String> = values::differing_paths("", &old, &new).into_iter().collect();
    for (one, other) in [(prior, desired), (desired, prior)] {
        let changed =
            one.get("set_sensitive").items().iter().filter(|it| !other.get("set_sensitive").items().contains(it));
        paths.extend(changed.filter_map(|setting| setting.get("name").as_str()).map(str::to_owned));
    }
    paths.into_iter().collect()
}

//! Takes one object through a sequence of configurations, and judges each step.

use keelson::catalog::Table;
use serde_json::Value as Json;
use tfplugin::{Instance, Value};

use super::bench::{Bench, Fresh};
use super::leaves::{self, Leaves, general};
use super::manual::{self, Evidence};
use super::sketch::Sketch;
use super::subject::{Family, Subject};

/// What a plan says when nothing can tell a dropped setting from one that was never configured.
pub const KEEPS: &str = "that are not configured";
/// What a bundle's plan says in place of a replacement.
const RECREATES: &str = "deletes objects and creates them again";

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Origin {
    Keelson,
    Import,
    Incumbent,
}

#[derive(Clone)]
pub struct Case {
    pub table: &'static Table,
    pub family: Family,
    pub origin: Origin,
    pub sequence: Vec<Sketch>,
}

pub struct Fault {
    /// The same for faults that look alike.
    pub sort: String,
    pub detail: String,
}

impl Fault {
    fn new(sort: &str, detail: impl Into<String>) -> Fault {
        Fault { sort: sort.to_owned(), detail: detail.into() }
    }

    pub fn difference(evidence: &Evidence<'_>, paths: &[&String]) -> Option<Fault> {
        let lines: Vec<String> = paths.iter().take(5).map(|path| evidence.describe(path)).collect();
        Some(Fault::new(&format!("{} differs", general(paths.first()?)), lines.join("\n")))
    }
}

#[derive(Debug, Default)]
pub struct Tally {
    pub updates: usize,
    pub replacements: usize,
    /// Edits that the manual lets be refused, or whose plan said that it keeps something.
    pub excused: usize,
}

impl Tally {
    fn count(&mut self, step: &Step) {
        *match step {
            Step::Updated(_) => &mut self.updates,
            Step::Replaced => &mut self.replacements,
            Step::Excused => &mut self.excused,
        } += 1;
    }
}

enum Step {
    Updated(Instance),
    Replaced,
    Excused,
}

impl Case {
    /// A fault comes with the part of the sequence that led to it.
    pub fn run(&self, bench: &Bench, tally: &mut Tally) -> Result<(), (Case, Fault)> {
        // The fresh objects come and go first, since two cannot have one address.
        let with_fresh = |sketch| Some((sketch, bench.fresh(self.table, self.family, sketch)?));
        let steps: Vec<(&Sketch, Fresh)> = self.sequence.iter().filter_map(with_fresh).collect();
        let mut start = 0;
        while start + 1 < steps.len() {
            let subject = bench.subject(self.table, self.family, steps[start].0);
            let mut at = start;
            let outcome = self.begin(bench, &subject, steps[start].0).and_then(|mut state| {
                for (sketch, fresh) in &steps[start + 1..] {
                    at += 1;
                    let step = self.step(bench, &subject, &state, sketch, fresh)?;
                    tally.count(&step);
                    // The rest of the sequence gets a new object.
                    let Step::Updated(next) = step else { break };
                    state = next;
                }
                Ok(())
            });
            bench.remove(&subject);
            if let Err(fault) = outcome {
                let sequence = steps[start..=at.max(start + 1)].iter().map(|step| step.0.clone()).collect();
                return Err((Case { sequence, ..self.clone() }, fault));
            }
            start = at;
        }
        Ok(())
    }

    fn begin(&self, bench: &Bench, subject: &Subject, sketch: &Sketch) -> Result<Instance, Fault> {
        let (driver, resource) = (&bench.driver, subject.resource_type());
        let converge = |state: &Instance| driver.converge(resource, state, subject.config(sketch));
        let by_kubectl = || {
            let url = subject.collection() + "?fieldManager=kubectl-create";
            bench.api().request("POST", &url, Some(&subject.manifest(sketch)));
        };
        let import = || {
            bench.settled(subject);
            converge(&driver.import(resource, subject.import_id())?)
        };
        let state = match (self.origin, self.family) {
            (Origin::Import, Family::Typed) => converge(&Instance::default()).and_then(|_| import()),
            (Origin::Import, Family::Manifest) => {
                by_kubectl();
                import()
            }
            (Origin::Import, Family::Bundle) => {
                by_kubectl();
                converge(&Instance::default())
            }
            _ => converge(&Instance::default()),
        };
        state.map_err(|error| Fault::new("the first configuration fails", error))
    }

    fn step(
        &self,
        bench: &Bench,
        subject: &Subject,
        state: &Instance,
        sketch: &Sketch,
        fresh: &Fresh,
    ) -> Result<Step, Fault> {
        let (driver, resource, kind) = (&bench.driver, subject.resource_type(), self.table.kind.kind);
        let live = bench.settled(subject);
        let (before, configured) = (&leaves::of(subject, &live), &leaves::of(subject, &subject.manifest(sketch)));
        let look = || leaves::of(subject, &bench.api().get(&subject.url()));
        let is_lawful = |after: &Leaves| {
            Evidence { kind, configured, before, after, fresh: &fresh.leaves }.differences().is_empty()
        };
        let refused = |error: String| match manual::lets_refuse(kind, &error) {
            true => Ok(Step::Excused),
            false => Err(Fault::new("the edit is refused", error)),
        };
        let planned = match driver.plan(resource, state, subject.config(sketch)) {
            Ok(planned) => planned,
            Err(error) => return refused(error),
        };

        if !planned.plan.requires_replace.is_empty() || planned.warnings.contains(RECREATES) {
            let why = format!("{:?} {}", planned.plan.requires_replace, planned.warnings);
            let is_needless = in_place(bench, subject, &live, &fresh.object).is_some_and(|after| is_lawful(&after))
                || self.family != Family::Bundle && driver.apply(resource, planned).is_ok() && is_lawful(&look());
            return if is_needless { Err(Fault::new("the replacement is needless", why)) } else { Ok(Step::Replaced) };
        }
        let says_it_keeps = self.origin != Origin::Keelson && planned.warnings.contains(KEEPS);
        let state = match driver.apply(resource, planned) {
            Ok(state) => state,
            Err(error) => return refused(error),
        };

        let evidence = Evidence { kind, configured, before, after: &look(), fresh: &fresh.leaves };
        let mut paths = evidence.differences();
        let is_exact = paths.is_empty();
        paths.retain(|path| !(says_it_keeps && evidence.is_left_over(path)));
        Fault::difference(&evidence, &paths).map_or(Ok(()), Err)?;
        match driver.plan(resource, &state, subject.config(sketch)) {
            Ok(again) if !again.is_empty() => {
                Err(Fault::new("the next plan is not empty", change(&again.prior.value, &again.plan.planned.value)))
            }
            Ok(again) => Ok(if is_exact { Step::Updated(again.prior) } else { Step::Excused }),
            Err(error) => Err(Fault::new("the next plan fails", error)),
        }
    }
}

/// Asks the server to turn the object into the fresh one, with no help from the provider.
fn in_place(bench: &Bench, subject: &Subject, live: &Json, fresh: &Json) -> Option<Leaves> {
    let mut wanted = fresh.clone();
    wanted["metadata"] = live["metadata"].clone();
    wanted["metadata"].as_object_mut()?.remove("resourceVersion");
    for tags in ["labels", "annotations"] {
        wanted["metadata"][tags] = fresh["metadata"][tags].clone();
    }
    let response = bench.api().request("PUT", &(subject.url() + "?dryRun=All"), Some(&wanted));
    response.is_success().then(|| leaves::of(subject, &response.body))
}

/// The first difference between two values.
fn change(a: &Value, b: &Value) -> String {
    match (a.untyped(), b.untyped()) {
        (Value::Map(x), Value::Map(y)) => match x.keys().chain(y.keys()).find(|name| a.get(name) != b.get(name)) {
            Some(name) => format!(".{name}{}", change(a.get(name), b.get(name))),
            None => ": a null member".to_owned(),
        },
        (Value::List(x), Value::List(y)) if x.len() == y.len() => {
            x.iter().zip(y).find(|(x, y)| x != y).map(|(x, y)| change(x, y)).unwrap_or_default()
        }
        _ => format!(": {a:?} becomes {b:?}").chars().take(300).collect(),
    }
}

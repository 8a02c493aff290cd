//! Takes one object through a sequence of configurations, and judges each step.

use keelson::catalog::Table;
use serde_json::Value as Json;
use tfplugin::{Instance, Value};

use super::bench::{Bench, Fresh};
use super::hashicorp;
use super::hostile::{self, Hostility, Outcomes};
use super::leaves::{self, Leaves, general};
use super::manual::{self, Evidence};
use super::sketch::Sketch;
use super::subject::{Family, Subject};

/// What a plan says when nothing can tell a dropped setting from one that was never configured.
pub const KEEPS: &str = "that are not configured";
const DRY_RUN_FAILS: &str = "A dry run found this";

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Origin {
    Keelson,
    Import,
    Hashicorp,
}

#[derive(Clone)]
pub struct Case {
    pub table: &'static Table,
    pub family: Family,
    pub origin: Origin,
    pub sequence: Vec<Sketch>,
    pub hostility: Option<Hostility>,
}

pub struct Fault {
    /// The same for faults that look alike.
    pub sort: String,
    pub detail: String,
}

impl Fault {
    pub fn new(sort: &str, detail: impl Into<String>) -> Fault {
        Fault { sort: sort.to_owned(), detail: detail.into() }
    }

    pub fn difference(evidence: &Evidence<'_>, paths: &[&String]) -> Option<Fault> {
        let lines: Vec<String> = paths.iter().take(5).map(|path| evidence.describe(path)).collect();
        Some(Fault::new(&format!("{} differs", general(paths.first()?)), lines.join("\n")))
    }
}

#[derive(Debug, Default)]
pub struct Tally {
    pub pairs: usize,
    pub updates: usize,
    pub replacements: usize,
    /// Edits that the manual lets be refused, or whose plan said that it keeps something.
    pub excused: usize,
    /// Objects that were taken over from hashicorp/kubernetes.
    pub switches: usize,
    pub hostile: Outcomes,
    /// How many of the hostile steps were on charts.
    pub hostile_charts: usize,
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

pub enum Step {
    Updated(Instance),
    Replaced,
    Excused,
}

impl Case {
    /// A fault comes with the part of the sequence that led to it.
    pub fn run(&self, bench: &Bench, tally: &mut Tally) -> Result<(), (Case, Fault)> {
        if let Some(hostility) = self.hostility {
            if let Some(end) = hostile::run(self, hostility, bench).map_err(|fault| (self.clone(), fault))? {
                *tally.hostile.entry(hostility.sort).or_default().entry(end).or_default() += 1;
                tally.hostile_charts += usize::from(self.family == Family::Chart);
            }
            return Ok(());
        }
        if self.origin == Origin::Hashicorp {
            return hashicorp::run(bench, std::slice::from_ref(self), tally).pop().map_or(Ok(()), Err);
        }
        let steps = self.steps(bench);
        let mut rest = &steps[..];
        while let [(first, _), _, ..] = rest {
            let subject = bench.subject(self.table, self.family, first);
            rest = &rest[self.follow(bench, &subject, self.begin(bench, &subject, first), rest, tally)?..];
        }
        Ok(())
    }

    /// The valid configurations, each with its fresh object. Those come and go first, since two cannot have one address.
    pub fn steps(&self, bench: &Bench) -> Vec<(&Sketch, Fresh)> {
        let with_fresh = |sketch| Some((sketch, bench.fresh(self.table, self.family, sketch)?));
        self.sequence.iter().filter_map(with_fresh).collect()
    }

    /// Edits an object that was made from the first step, until it is replaced or excused, and then removes it. Gives the
    /// number of edits.
    pub fn follow(
        &self,
        bench: &Bench,
        subject: &Subject,
        state: Result<Instance, Fault>,
        steps: &[(&Sketch, Fresh)],
        tally: &mut Tally,
    ) -> Result<usize, (Case, Fault)> {
        // An adoption is an edit too.
        if state.as_ref().is_err_and(|fault| manual::lets_refuse(self.table.kind.kind, &fault.detail)) {
            bench.remove(subject);
            tally.excused += 1;
            return Ok(1);
        }
        let mut edits = 0;
        let outcome = state.and_then(|mut state| {
            for (sketch, fresh) in &steps[1..] {
                edits += 1;
                tally.pairs += 1;
                let step = self.step(bench, subject, &state, sketch, fresh)?;
                tally.count(&step);
                let Step::Updated(next) = step else { break };
                state = next;
            }
            Ok(edits)
        });
        bench.remove(subject);
        let sequence = || steps[..=edits.max(1)].iter().map(|step| step.0.clone()).collect();
        outcome.map_err(|fault| (Case { sequence: sequence(), ..self.clone() }, fault))
    }

    pub fn begin(&self, bench: &Bench, subject: &Subject, sketch: &Sketch) -> Result<Instance, Fault> {
        let (driver, resource) = (&bench.driver, subject.resource_type());
        let converge = |state: &Instance| driver.converge(resource, state, subject.config(sketch));
        let by_kubectl = || {
            let url = subject.collection() + "?fieldManager=kubectl-create";
            bench.api().request("POST", &url, Some(&subject.manifest(sketch)));
        };
        let import = || {
            // The server may refuse from kubectl what Keelson completes with its defaults.
            if bench.api().try_get(&subject.url()).is_none() {
                return converge(&Instance::default());
            }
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

    pub fn step(
        &self,
        bench: &Bench,
        subject: &Subject,
        state: &Instance,
        sketch: &Sketch,
        fresh: &Fresh,
    ) -> Result<Step, Fault> {
        let (driver, resource, kind) = (&bench.driver, subject.resource_type(), self.table.kind.kind);
        let live = bench.settled(subject);
        let (before, is_inherited) = (&leaves::of(subject, &live), self.origin == Origin::Hashicorp);
        let mut configured = leaves::of(subject, &subject.manifest(&sketch.without_blanks()));
        // The manifest spells out this default, which a typed resource's configuration leaves unsaid.
        configured.retain(|path, text| {
            self.family != Family::Typed || !path.ends_with(".namespace") || text != "\"default\""
        });
        let configured = &configured;
        let look = || leaves::of(subject, &bench.api().get(&subject.url()));
        let is_lawful = |after: &Leaves| {
            Evidence { kind, is_inherited, configured, before, after, fresh: &fresh.leaves }.differences().is_empty()
        };
        let is_bound = live["status"]["phase"] == "Bound";
        let health_check_port = format!("{}: provided port", live["spec"]["healthCheckNodePort"]);
        let may_refuse = |error: &str| {
            manual::lets_refuse(kind, error)
                && !(is_bound && error.contains("bound claims"))
                && (!error.contains("provided port")
                    || error.contains(&health_check_port)
                    || error.contains("HealthCheck"))
        };
        let spelled = leaves::of(&Subject { family: Family::Manifest, ..subject.clone() }, &subject.manifest(sketch));
        let names_a_blank = |error: &str| {
            let mut blanks = spelled.iter().chain(before).filter(|(_, text)| *text == "\"\"");
            blanks.any(|(path, _)| error.contains(&format!("updates to {path} are forbidden")))
        };
        let refused = |error: String| match may_refuse(&error) || names_a_blank(&error) {
            true => Ok(Step::Excused),
            false => Err(Fault::new("the edit is refused", error)),
        };
        let planned = match driver.plan(resource, state, subject.config(sketch)) {
            Ok(planned) => planned,
            Err(error) => return refused(error),
        };

        if planned.replaces() {
            let why = format!("{:?} {}", planned.plan.requires_replace, planned.warnings);
            // The server hangs up on a Service that becomes headless and gains an IP family at once.
            let may_ask =
                fresh.object["spec"]["clusterIP"] != "None" || fresh.object["spec"]["ipFamilies"][1].is_null();
            // No plan can know that this server drops a field, as it does one whose feature is off.
            let drops_a_field =
                configured.keys().any(|path| path.ends_with(".restartPolicy") && !fresh.leaves.contains_key(path));
            let is_needless = may_ask
                && !drops_a_field
                && !manual::lets_replace(kind, before)
                && (in_place(bench, subject, &live, &fresh.object, configured).is_some_and(|after| is_lawful(&after))
                    || self.family != Family::Bundle && driver.apply(resource, planned).is_ok() && is_lawful(&look()));
            return if is_needless { Err(Fault::new("the replacement is needless", why)) } else { Ok(Step::Replaced) };
        }
        let says_it_keeps = self.origin != Origin::Keelson && planned.warnings.contains(KEEPS);
        let (promise, warnings) = (planned.plan.planned.value.clone(), planned.warnings.clone());
        let state = match driver.apply(resource, planned) {
            // A claim may be bound between the plan and the apply.
            Ok(_) if warnings.contains(DRY_RUN_FAILS) && !may_refuse(&warnings) => {
                return Err(Fault::new("the dry run is wrong", warnings));
            }
            Ok(state) => state,
            Err(error) => return refused(error),
        };
        let promise = with_unknowns_from(&promise, &state.value);
        if promise != with_unknowns_from(&state.value, &Value::Null) {
            return Err(Fault::new("the apply breaks the plan's promise", change(&promise, &state.value)));
        }

        let evidence = Evidence { kind, is_inherited, configured, before, after: &look(), fresh: &fresh.leaves };
        let mut paths = evidence.differences();
        let is_exact = paths.is_empty();
        let is_emptied = |path: &str| {
            // Every object has the leaf `{}`, and to a typed resource null is no value.
            let is_blank = |(blank, text): &(&String, &String)| match text.as_str() {
                "{}" => spelled.keys().all(|other| other == *blank || !leaves::is_within(other, blank)),
                "null" => self.family != Family::Typed,
                text => ["\"\"", "[]"].contains(&text),
            };
            spelled
                .iter()
                .filter(is_blank)
                .any(|(blank, _)| !configured.contains_key(blank) && leaves::is_within(path, blank))
        };
        // An empty value never forces a replacement, since hashicorp/kubernetes takes it for no value.
        let can_change = || in_place(bench, subject, &live, &fresh.object, configured).is_some();
        paths.retain(|path| !says_it_keeps || !evidence.is_left_over(path) || is_emptied(path) && can_change());
        // A Service that is left headless gets the IP families of one.
        let is_left_headless = says_it_keeps
            && evidence.is_left_over("spec.clusterIP")
            && before.get("spec.clusterIP").is_some_and(|it| it == "\"None\"");
        paths.retain(|path| !is_left_headless || !path.starts_with("spec.ipFamil") || configured.contains_key(*path));
        Fault::difference(&evidence, &paths).map_or(Ok(()), Err)?;
        if self.family == Family::Typed && manual::has_overwritten_rules(configured) {
            return Ok(Step::Excused);
        }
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
fn in_place(bench: &Bench, subject: &Subject, live: &Json, fresh: &Json, configured: &Leaves) -> Option<Leaves> {
    let mut wanted = fresh.clone();
    wanted["metadata"] = live["metadata"].clone();
    wanted["metadata"].as_object_mut()?.remove("resourceVersion");
    for metadata_map in ["labels", "annotations"] {
        wanted["metadata"][metadata_map] = fresh["metadata"][metadata_map].clone();
    }
    if let Some(spec) = wanted.get_mut("spec").and_then(Json::as_object_mut) {
        spec.retain(|name, _| !name.starts_with("clusterIP") || configured.contains_key("spec.clusterIP"));
    }
    let response = bench.api().request("PUT", &(subject.url() + "?dryRun=All"), Some(&wanted));
    response.is_success().then(|| leaves::of(subject, &response.body))
}

/// `planned` without its types, and with each unknown value as `actual` has it.
fn with_unknowns_from(planned: &Value, actual: &Value) -> Value {
    match planned.untyped() {
        Value::Unknown if actual.is_wholly_known() => with_unknowns_from(actual, &Value::Null),
        Value::Map(members) => Value::Map(
            members.iter().map(|(name, it)| (name.clone(), with_unknowns_from(it, actual.get(name)))).collect(),
        ),
        Value::List(items) => {
            Value::List(items.iter().enumerate().map(|(index, it)| with_unknowns_from(it, actual.at(index))).collect())
        }
        other => other.clone(),
    }
}

/// The first difference between two values.
pub fn change(a: &Value, b: &Value) -> String {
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

//! Steps in which something stands against an edit: a refusal, or another writer.

mod foreign;
mod hand_edit;
mod invalid;
mod policy;

use std::collections::BTreeMap;

use fastrand::Rng;
use keelson::catalog::aggregation;
use serde_json::{Value as Json, json};
use tfplugin::{Instance, Value};

pub use policy::Policy;

use super::bench::Bench;
use super::driver::Planned;
use super::leaves::{self, Leaves, general};
use super::manual;
use super::search::rng_for;
use super::sketch::Sketch;
use super::subject::{Family, Subject};
use super::trial::{Case, Fault};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Sort {
    InvalidValue,
    InvalidWriteOnlyValue,
    Policy,
    ForeignField,
    HandEdit,
    HandEditThenEdit,
}

impl Sort {
    pub const ALL: [Sort; 6] = [
        Sort::InvalidValue,
        Sort::InvalidWriteOnlyValue,
        Sort::Policy,
        Sort::ForeignField,
        Sort::HandEdit,
        Sort::HandEditThenEdit,
    ];

    pub fn applies(self, kind: &str, family: Family) -> bool {
        match self {
            Sort::InvalidWriteOnlyValue => family == Family::Manifest || family == Family::Typed && kind == "Secret",
            // It compares with a fresh object, which would be another release.
            Sort::HandEditThenEdit => family != Family::Chart,
            _ => true,
        }
    }
}

/// A case that has one takes a hostile step from its first configuration. Its second is an edit that the step may use.
#[derive(Clone, Copy, Debug)]
pub struct Hostility {
    pub sort: Sort,
    pub seed: u64,
}

/// How many steps of each sort came to each end.
pub type Outcomes = BTreeMap<Sort, BTreeMap<&'static str, usize>>;

/// How a step ended, or `None` if the case gave it nothing to work on.
type Outcome = Result<Option<&'static str>, Fault>;

/// The ends that show that a sort of step was really tried.
pub const EXPECTED: [(Sort, &str); 6] = [
    (Sort::InvalidValue, invalid::REFUSED),
    (Sort::InvalidWriteOnlyValue, invalid::REFUSED),
    (Sort::Policy, policy::REFUSED),
    (Sort::ForeignField, foreign::SURVIVED),
    (Sort::HandEdit, hand_edit::RESTORED),
    (Sort::HandEditThenEdit, hand_edit::UPDATED),
];

const MANAGERS: [&str; 8] =
    ["k9s", "kubectl-edit", "helm", "Mozilla", "argocd-controller", "manager", "OpenAPI-Generator", "node-fetch"];

pub fn run(case: &Case, Hostility { sort, seed }: Hostility, bench: &Bench) -> Outcome {
    let (first, second) = (&case.sequence[0], &case.sequence[1]);
    let scene = Scene { case, bench, subject: bench.subject(case.table, case.family, first), seed };
    let outcome = match sort {
        Sort::InvalidValue => invalid::value(&scene, first, second),
        Sort::InvalidWriteOnlyValue => invalid::write_only_value(&scene, first),
        Sort::Policy => policy::refusal(&scene, first, second),
        Sort::ForeignField => foreign::field(&scene, first, second),
        Sort::HandEdit => hand_edit::edit(&scene, first, second),
        Sort::HandEditThenEdit => hand_edit::then_edit(&scene, first, second),
    };
    bench.remove(&scene.subject);
    outcome
}

/// What every sort of step works with.
struct Scene<'a> {
    case: &'a Case,
    bench: &'a Bench,
    subject: Subject,
    seed: u64,
}

impl Scene<'_> {
    fn rng(&self, purpose: &str) -> Rng {
        rng_for(self.seed, purpose)
    }

    /// A random order in which the rest keep their places when some are taken away, so that a case can be shrunk.
    fn shuffled<T>(&self, mut all: Vec<T>, name: impl Fn(&T) -> String) -> Vec<T> {
        all.sort_by_cached_key(|it| self.rng(&name(it)).u64(..));
        all
    }

    /// The other writer's name.
    fn manager(&self) -> String {
        let mut rng = self.rng("manager");
        match MANAGERS.get(rng.usize(..MANAGERS.len() + 3)) {
            Some(name) => (*name).to_owned(),
            None => std::iter::repeat_with(|| rng.lowercase()).take(7).collect(),
        }
    }

    /// `None` if the configuration is not valid for this family.
    fn begin(&self, sketch: &Sketch) -> Option<Instance> {
        if !self.is_complete(sketch) {
            return None;
        }
        let state = self.case.begin(self.bench, &self.subject, sketch).ok()?;
        self.bench.settled(&self.subject);
        Some(state)
    }

    fn is_complete(&self, sketch: &Sketch) -> bool {
        !sketch.items("metadata").is_empty()
            && (self.subject.family != Family::Typed || sketch.is_complete(self.subject.table.fields()))
    }

    /// The status with which the server would answer a create. Ask before the object exists, since it holds its ports.
    fn status_of_create(&self, sketch: &Sketch) -> Option<u16> {
        let url = self.subject.collection() + "?dryRun=All";
        let response = self.bench.api().try_request("POST", &url, Some(&self.subject.manifest(sketch)));
        response.ok().map(|response| response.status)
    }

    /// Null if it is gone.
    fn live(&self) -> Json {
        self.bench.api().try_get(&self.subject.url()).unwrap_or_default()
    }

    fn leaves(&self, object: &Json) -> Leaves {
        if object.is_null() { Leaves::new() } else { leaves::of(&self.subject, &without_aggregated_rules(object)) }
    }

    fn configured(&self, sketch: &Sketch) -> Leaves {
        self.leaves(&self.subject.manifest(&sketch.without_blanks()))
    }

    fn plan(&self, state: &Instance, config: Value) -> Result<Planned, String> {
        self.bench.driver.plan(self.subject.resource_type(), state, config)
    }

    fn apply(&self, planned: Planned) -> Result<Instance, String> {
        self.bench.driver.apply(self.subject.resource_type(), planned)
    }

    /// Edits the object as the other writer, and gives the result. `None` if `change` or the server will not have it.
    fn write(&self, change: impl Fn(&mut Json) -> Option<()>) -> Option<Json> {
        let url = format!("{}?fieldManager={}", self.subject.url(), self.manager());
        for _ in 0..10 {
            let mut object = self.live();
            change(&mut object)?;
            let response = self.bench.api().try_request("PUT", &url, Some(&object)).ok()?;
            if response.status != 409 {
                return response.is_success().then_some(response.body);
            }
        }
        None
    }

    /// Fails unless the object is as it was `before`, but for what the cluster's controllers write meanwhile.
    fn expect_unchanged(&self, before: &Json, story: &str) -> Result<(), Fault> {
        let after = self.live();
        if after["metadata"]["uid"] != before["metadata"]["uid"] {
            return Err(Fault::new("a refused edit deletes the object", story));
        }
        let exact = Subject { family: Family::Manifest, ..self.subject.clone() };
        let [before, after] = [before, &after].map(|object| leaves::of(&exact, &without_aggregated_rules(object)));
        let is_changed = |path: &&String| {
            before.get(*path) != after.get(*path) && !manual::is_chosen(exact.table.kind.kind, path, &before, &after)
        };
        match before.keys().chain(after.keys()).find(is_changed) {
            Some(path) => Err(changed("a refused edit changes", path, &before, &after, story)),
            None => Ok(()),
        }
    }
}

/// A controller writes those at any time.
fn without_aggregated_rules(object: &Json) -> Json {
    let mut object = object.clone();
    if aggregation::is_aggregating(&object) {
        object["rules"] = json!([]);
    }
    object
}

fn changed(sort: &str, path: &str, before: &Leaves, after: &Leaves, story: &str) -> Fault {
    let [before, after] = [before, after].map(|it| it.get(path).map_or("absent", String::as_str));
    Fault::new(&format!("{sort} {}", general(path)), format!("{story}\n{path} was {before}, and is {after}"))
}

/// Every member of the object at any depth, as a JSON pointer and as the API server writes it. Of its metadata, only
/// labels and annotations.
fn members(object: &Json) -> Vec<(String, String)> {
    fn walk(pointer: &str, path: &str, json: &Json, found: &mut Vec<(String, String)>) {
        for (name, member) in json.as_object().into_iter().flatten() {
            let pointer = format!("{pointer}/{}", name.replace('~', "~0").replace('/', "~1"));
            let path = if path.is_empty() { name.clone() } else { format!("{path}.{name}") };
            walk(&pointer, &path, member, found);
            found.push((pointer, path));
        }
        for (index, item) in json.as_array().into_iter().flatten().enumerate() {
            walk(&format!("{pointer}/{index}"), &format!("{path}[{index}]"), item, found);
        }
    }
    let mut found = Vec::new();
    walk("", "", object, &mut found);
    found.retain(|(_, path)| match path.split('.').next() {
        Some("metadata") => path.starts_with("metadata.labels.") || path.starts_with("metadata.annotations."),
        top => !matches!(top, Some("apiVersion" | "kind" | "status")),
    });
    found
}

/// The configuration with one more label, which is an edit that every kind allows.
fn labelled(sketch: &Sketch, key: &str) -> Sketch {
    let given = sketch.without_blanks().items("metadata").first().and_then(|it| it.values.get("labels").copied());
    let labels = given.map_or_else(|| format!("{key}:yes"), |given| format!("{given},{key}:yes"));
    sketch.with(&[("metadata", 0), ("labels", 0)], &labels)
}

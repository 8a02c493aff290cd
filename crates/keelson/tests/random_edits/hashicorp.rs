//! Cases whose first object hashicorp/kubernetes makes. It runs only under the CLI, so many go in one apply.

use base64::prelude::{BASE64_STANDARD, Engine};
use keelson::catalog::Table;
use serde_json::{Value as Json, json};
use testbed::{Cluster, Provider, Stack};
use tfplugin::Instance;

use super::bench::{Bench, Fresh};
use super::leaves;
use super::sketch::Sketch;
use super::subject::{Family, Subject};
use super::trial::{Case, Fault, Tally, change};

/// One configuration that it rejects stops the whole plan, so the rest are tried again.
const ATTEMPTS: usize = 3;

pub struct Hashicorp {
    schemas: Json,
}

impl Hashicorp {
    pub fn new(cluster: &Cluster) -> Hashicorp {
        let run = Stack::on(cluster, "").provider(Provider::Hashicorp).run(&["providers", "schema", "-json"]);
        let mut all: Json = serde_json::from_str(&run.succeeded().stdout).unwrap();
        let provider = &mut all["provider_schemas"]["registry.terraform.io/hashicorp/kubernetes"];
        Hashicorp { schemas: provider["resource_schemas"].take() }
    }

    /// Whether it has this configuration's type and fields, and the object leaves the others of its apply alone.
    pub fn takes(&self, table: &Table, family: Family, sketch: &Sketch) -> bool {
        let is_sociable = !sketch.any(&|name, _| name == "global_default");
        match family {
            Family::Typed => is_sociable && fits(&self.schemas[table.kind.names[0]]["block"], sketch),
            // It gives up on discovery while an API service is not available.
            Family::Manifest => is_sociable && table.kind.kind != "APIService",
            Family::Bundle | Family::Chart => false,
        }
    }

    fn resource(&self, subject: &Subject, sketch: &Sketch) -> Json {
        let mut config = subject.config(sketch).to_json().unwrap();
        if subject.family == Family::Typed {
            drop_unset(&mut config);
        }
        if self.schemas[subject.resource_type()]
            .pointer("/block/block_types/timeouts/block/attributes/create")
            .is_some()
        {
            config["timeouts"] = json!({"create": "20s"});
        }
        json!({"resource": {subject.resource_type(): {label(subject): config}}})
    }

    /// A stack whose state has those of the objects that it could make.
    fn create(&self, bench: &Bench, objects: &[(&Subject, &Sketch)]) -> Stack {
        let stack = Stack::on(&bench.cluster, "");
        let file = |subject: &Subject| format!("{}.tf.json", label(subject));
        for (subject, sketch) in objects {
            stack.file(&file(subject), self.resource(subject, sketch).to_string());
        }
        for _ in 0..ATTEMPTS {
            let run = stack.provider(Provider::Hashicorp).run(&["apply", "-auto-approve", "-parallelism=30"]);
            if run.success || run.says("Creating...") {
                break;
            }
            let errors = run.stderr;
            if !objects.iter().any(|(subject, _)| errors.contains(&file(subject))) {
                println!("hashicorp/kubernetes made no object: {errors}");
            }
            for (subject, _) in objects.iter().filter(|(subject, _)| errors.contains(&file(subject))) {
                stack.file(&file(subject), "{}");
            }
        }
        stack
    }
}

fn label(subject: &Subject) -> String {
    format!("{}-{}", subject.table.kind.names[0], subject.name.replace('.', "-"))
}

fn fits(block: &Json, sketch: &Sketch) -> bool {
    let inner = |name: &str| block["block_types"][name].get("block").or(block["attributes"][name].get("nested_type"));
    block.is_object()
        && sketch.values.keys().all(|name| block["attributes"][name].is_object())
        && sketch
            .blocks
            .iter()
            .all(|(name, items)| inner(name).is_some_and(|it| items.iter().all(|item| fits(it, item))))
}

fn drop_unset(json: &mut Json) {
    match json {
        Json::Object(members) => {
            members.retain(|_, member| !member.is_null() && *member != json!([]));
            members.values_mut().for_each(drop_unset);
        }
        Json::Array(items) => items.iter_mut().for_each(drop_unset),
        _ => {}
    }
}

/// As [`Case::run`], for many cases.
pub fn run(bench: &Bench, cases: &[Case], tally: &mut Tally) -> Vec<(Case, Fault)> {
    let mut trials = Vec::new();
    for case in cases {
        let steps = case.steps(bench);
        if steps.len() > 1 && bench.hashicorp.takes(case.table, case.family, steps[0].0) {
            let subject = bench.subject(case.table, case.family, steps[0].0);
            let is_in_the_way = |(_, other, others): &(&Case, Subject, Vec<(&Sketch, Fresh)>)| {
                other.url() == subject.url() || allocates(others) && allocates(&steps)
            };
            if !trials.iter().any(is_in_the_way) {
                trials.push((case, subject, steps));
            }
        }
    }
    if trials.is_empty() {
        return Vec::new();
    }
    let objects: Vec<_> = trials.iter().map(|(_, subject, steps)| (subject, steps[0].0)).collect();
    let stack = bench.hashicorp.create(bench, &objects);

    let mut faults = Vec::new();
    for (case, subject, steps) in &trials {
        match stored(bench, &stack, subject).and_then(|state| switch(bench, subject, steps[0].0, state)) {
            Some(state) => {
                tally.switches += 1;
                faults.extend(case.follow(bench, subject, state, steps, tally).err());
            }
            None => bench.remove(subject),
        }
    }
    faults
}

/// Whether it asks for an address or a port that only one object can have.
fn allocates(steps: &[(&Sketch, Fresh)]) -> bool {
    steps.iter().any(|(sketch, _)| sketch.any(&|name, text| name.ends_with("node_port") || text.starts_with("10.96.")))
}

/// Terraform stores a set in an order of its own.
fn unordered(mut json: Option<Json>) -> Option<Json> {
    fn sort(json: &mut Json) {
        json.as_object_mut().into_iter().for_each(|members| members.values_mut().for_each(sort));
        if let Json::Array(items) = json {
            items.iter_mut().for_each(sort);
            items.sort_by_cached_key(Json::to_string);
        }
    }
    json.iter_mut().for_each(sort);
    json
}

fn stored(bench: &Bench, stack: &Stack, subject: &Subject) -> Option<Instance> {
    let address = format!("{}.{}", subject.resource_type(), label(subject));
    let mut instance = stack.addresses().contains(&address).then(|| stack.instance(&address))?;
    let private = BASE64_STANDARD.decode(instance["private"].as_str().unwrap_or_default()).unwrap();
    instance["attributes"]["timeouts"] = if subject.family == Family::Typed { Json::Null } else { json!([]) };
    let value = bench.driver.decode(subject.resource_type(), &instance["attributes"]);
    (instance["status"] != "tainted").then_some(Instance { value, private })
}

/// The switch must plan nothing. `None` if it does because hashicorp/kubernetes never sent a setting, as `migrating.md`
/// warns.
fn switch(bench: &Bench, subject: &Subject, sketch: &Sketch, state: Instance) -> Option<Result<Instance, Fault>> {
    // The cluster removes a Pod that names a node which it lacks, and hashicorp/kubernetes takes long enough for that.
    if subject.table.kind.kind == "Pod" && subject.manifest(sketch)["spec"]["nodeName"].is_string() {
        return None;
    }
    let live = leaves::of(subject, &bench.settled(subject));
    let configured = leaves::of(subject, &subject.manifest(&sketch.without_blanks()));
    let is_all_sent = configured.iter().all(|(path, text)| live.get(path) == Some(text))
        && !sketch.has_idle_setting(subject.table.fields());
    match bench.driver.plan(subject.resource_type(), &state, subject.config(sketch)) {
        Ok(planned) if unordered(planned.plan.planned.value.to_json()) == unordered(planned.prior.value.to_json()) => {
            Some(Ok(state))
        }
        Ok(planned) => is_all_sent.then(|| {
            Err(Fault::new("the switch plans a change", change(&planned.prior.value, &planned.plan.planned.value)))
        }),
        Err(error) => Some(Err(Fault::new("the switch fails", error))),
    }
}

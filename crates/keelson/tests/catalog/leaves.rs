//! No field is untested: each is set, changed and removed, and the real server judges the plan's update or replacement.
//!
//! `ONLY=job_v1.spec,secret` tries just the fields whose names hold one of those texts.

use std::collections::{BTreeMap, BTreeSet};

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use keelson::catalog::{self, Field, Scalar, Shape, Table, Update};
use serde_json::{Value as Json, json};
use testbed::{Cluster, Kubernetes};

use super::openapi::{self, MOVED};
use super::pattern::{Exceptions, assert_none, root};
use super::samples::{Config, EDITS, FieldPath, dotted, listed_edits, settable};
use super::trial::{Made, Outcome, try_create};

/// Fields of a shared block that the server does not take in this place. The test checks that it still does not.
const REFUSED: &[(&str, &str)] = &[
    (
        "{deployment_v1,daemon_set_v1,stateful_set_v1,replication_controller_v1}*active_deadline_seconds",
        "these pods run until they are replaced",
    ),
    ("job_template.spec.{selector*,manual_selector}", "a cron job's selectors are always generated"),
    ("priority_level_configuration_v1.spec.exempt*", "only the built-in level named exempt has it"),
    ("{liveness_probe,startup_probe}.success_threshold", "it must be 1, the default"),
    ("container.restart_policy", "only an init container has one, until the gate ContainerRestartRules is on"),
    ("{resource,container_resource,pods}.target.value", "these metrics are averages"),
    ("{pods,object,external}.target.average_utilization", "only a resource has a utilization"),
    ("api_service_v1.metadata.generate_name", "its name is its version and group"),
];

/// Leaves whose value reaches the server, but to which no edit can be made.
const NO_EDIT: &[(&str, &str)] = &[
    (
        "{field_ref.api_version,match_fields.key,role_ref.api_group,cluster_role_binding_v1.role_ref.kind}",
        "one value is valid",
    ),
    (
        "{deployment_v1,daemon_set_v1,stateful_set_v1,replication_controller_v1}*spec.restart_policy",
        "one value is valid",
    ),
    ("{priority_level_configuration_v1.spec.type,pods.target.type}", "one value is valid"),
    ("ip_families", "the test cluster has only IPv4"),
];

/// Where the plan and the server disagree on purpose.
const INTENDED: &[(&str, &str)] = &[
    ("metadata.generate_name", "the server would take a new prefix, but whoever changes it wants a new name"),
    (
        "stateful_set_v1.spec.{pod_management_policy,volume_claim_template.metadata.labels,\
         volume_claim_template.metadata.annotations,volume_claim_template.spec.resources.*}",
        "the update recreates the StatefulSet around its pods",
    ),
    ("subject.api_group", "once it is removed, the server fills in the same value"),
];

/// Nine fields in ten are in these seven places, which share one table. To save time, they share the edits too.
const POD_SPECS: [&str; 7] = [
    ".deployment_v1.spec.template.spec.",
    ".daemon_set_v1.spec.template.spec.",
    ".stateful_set_v1.spec.template.spec.",
    ".replication_controller_v1.spec.template.spec.",
    ".job_v1.spec.template.spec.",
    ".cron_job_v1.spec.job_template.spec.template.spec.",
    ".pod_v1.spec.",
];

/// The JSON that a sample must become. It is worked out here, apart from the engine.
fn expected(field: &Field, text: &str) -> Json {
    let one = |scalar: &Scalar, text: &str| match scalar {
        Scalar::String | Scalar::Quantity | Scalar::Base64 => json!(text),
        Scalar::Octal => json!(i64::from_str_radix(text, 8).unwrap()),
        Scalar::Encoded => json!(BASE64_STANDARD.encode(text)),
        _ => text.parse().unwrap_or_else(|_| json!(text)),
    };
    match &field.shape {
        Shape::One(scalar) => one(scalar, text),
        Shape::List(scalar) | Shape::Set(scalar) => text.split(',').map(|item| one(scalar, item)).collect(),
        Shape::Map(scalar) => {
            let entries = text.split(',').map(|entry| entry.split_once(':').unwrap_or((field.name, entry)));
            entries.map(|(key, text)| (key, one(scalar, text))).collect()
        }
        Shape::Block(_) => Json::Null,
    }
}

/// Which edits a field gets.
#[derive(Clone, Copy, PartialEq)]
enum Effort {
    All,
    ChangeAndRemove,
    Set,
    /// Together with the blocks around it, on one object whose pod spec is at this depth.
    SetOnBareTemplate(usize),
}

/// One field under trial.
struct Subject<'a> {
    table: &'static Table,
    path: FieldPath<'a>,
    field: &'static Field,
    name: String,
    json_path: Vec<&'static str>,
}

impl Subject<'_> {
    fn effort(&self) -> Effort {
        let Some(place) = POD_SPECS.iter().find(|place| self.name.starts_with(*place)) else { return Effort::All };
        let (around, inside) = self.path.split_at(place.matches('.').count() - 2);
        let has_a_rule = |fields: FieldPath<'_>| fields.iter().any(|field| !matches!(field.update, Update::Inherited));
        match (has_a_rule(around), has_a_rule(inside)) {
            (_, true) => Effort::All,
            (true, _) => Effort::Set,
            _ if *place == POD_SPECS[0] => Effort::ChangeAndRemove,
            _ => Effort::SetOnBareTemplate(around.len()),
        }
    }

    fn setting(&self, config: &Config) -> Option<&'static str> {
        config.settings.get(&dotted(self.path)).copied()
    }

    /// Whether the object has this block, or this value. The server may add keys to a map, and leave out a zero.
    fn holds(&self, object: &Json, text: &str) -> bool {
        let found = self.json_path.iter().fold(object, |json, name| &json.get(0).unwrap_or(json)[name]);
        match expected(self.field, text) {
            Json::Null => !found.is_null(),
            Json::Object(entries) => entries.iter().all(|(key, entry)| found[key] == *entry),
            wanted => *found == wanted || found.is_null() && wanted == false && !self.field.absent_is_distinct,
        }
    }
}

struct Trials {
    cluster: Cluster,
    refused: Exceptions,
    no_edit: Exceptions,
    intended: Exceptions,
    moved: Exceptions,
    /// Objects with a pod spec are kept for the next field of the same block.
    kept: BTreeMap<BTreeMap<String, &'static str>, Made>,
    tally: BTreeMap<&'static str, usize>,
    faults: BTreeSet<String>,
    listed_edits: BTreeSet<usize>,
    /// Of the field at hand.
    has_arrived: bool,
    edits: usize,
}

impl Trials {
    fn count(&mut self, what: &'static str) {
        *self.tally.entry(what).or_default() += 1;
    }

    fn fault(&mut self, subject: &Subject<'_>, what: &str) {
        self.faults.insert(format!("{}: {what}", subject.name));
    }

    fn subject<'a>(&self, table: &'static Table, path: FieldPath<'a>, name: String) -> Subject<'a> {
        let members = path.iter().filter(|field| !field.as_block().is_some_and(|block| block.inline));
        let json_path = match self.moved.reason(&name) {
            Some(moved) => moved.split('.').collect(),
            None => members.map(|&field| field.json.as_str()).collect(),
        };
        Subject { table, path, field: path.last().unwrap(), name, json_path }
    }

    /// Tries the field's lines in `edits.txt`.
    fn try_listed_edits(&mut self, subject: &Subject<'_>) {
        for (number, from, to) in listed_edits(subject.table, subject.path) {
            let edits = self.edits;
            self.try_edits(subject, &from, &[("its edit in edits.txt", &to)]);
            self.listed_edits.insert(number);
            if self.edits == edits {
                self.fault(subject, "its line in edits.txt makes no edit");
            }
        }
    }

    fn try_field(&mut self, subject: &Subject<'_>) {
        let Subject { table, path, field, .. } = *subject;
        let without = Config::around(table, &path[..path.len() - 1]);
        let first = without.with_first(path);
        if self.refused.excuse(&subject.name) {
            return match try_create(&self.cluster, table, &first) {
                Ok(object) if subject.setting(&first).is_some_and(|text| subject.holds(&object, text)) => {
                    self.fault(subject, "the server takes it");
                }
                _ => self.count("fields that the server refuses or drops in their place"),
            };
        }
        let (second, effort) = (first.with_second(path), subject.effort());
        let start = match effort {
            Effort::SetOnBareTemplate(_) if field.as_block().is_some() => return,
            Effort::SetOnBareTemplate(depth) => &Config::around(table, &path[..depth]),
            _ => &without,
        };
        let faults = self.faults.len();
        (self.has_arrived, self.edits) = (false, 0);
        if first.settings != start.settings && effort != Effort::ChangeAndRemove {
            self.try_edits(subject, start, &[("setting it", &first)]);
        }
        if effort == Effort::All || self.edits == 0 {
            let change = second.as_ref().map(|second| ("changing it", second));
            let removal = (first.settings != without.settings).then_some(("removing it", &without));
            self.try_edits(subject, &first, &change.into_iter().chain(removal).collect::<Vec<_>>());
        }

        match field.as_block() {
            _ if self.faults.len() > faults => {}
            Some(_) => self.count("blocks"),
            None if !self.has_arrived => self.fault(subject, "its value does not reach the object"),
            None if self.edits > 0 => self.count("leaves that reach the object and were edited"),
            None if self.no_edit.excuse(&subject.name) => self.count("leaves that reach the object but have no edit"),
            None => self.fault(subject, "its samples make no edit"),
        }
    }

    fn try_edits(&mut self, subject: &Subject<'_>, from: &Config, edits: &[(&str, &Config)]) {
        let made =
            match self.kept.remove(&from.settings).map_or_else(|| Made::new(&self.cluster, subject.table, from), Ok) {
                Ok(made) => made,
                Err(reason) => return self.fault(subject, &format!("invalid sample: {reason}")),
            };
        self.look_for_value(subject, from, &made.live);
        let outcomes: Vec<_> = edits.iter().map(|(_, to)| made.try_edit(to)).collect();
        if POD_SPECS.iter().any(|start| subject.name.starts_with(start)) {
            self.kept.insert(from.settings.clone(), made);
        } else {
            made.delete();
        }
        for (&(edit, to), outcome) in edits.iter().zip(outcomes) {
            if let Some(fault) = outcome.and_then(|outcome| self.judge(subject, from, to, outcome)) {
                self.fault(subject, &format!("{edit} {fault}"));
            }
        }
    }

    fn look_for_value(&mut self, subject: &Subject<'_>, config: &Config, object: &Json) {
        match subject.setting(config).filter(|_| subject.field.as_block().is_none()) {
            Some(text) if subject.holds(object, text) => self.has_arrived = true,
            Some(text) => self.fault(subject, &format!("{} is not {text}", subject.json_path.join("."))),
            None => {}
        }
    }

    fn judge(&mut self, subject: &Subject<'_>, from: &Config, to: &Config, outcome: Outcome) -> Option<String> {
        self.edits += 1;
        self.count(if outcome.replaces { "edits that replace" } else { "edits in place" });
        let disagreement = match &outcome.reply {
            Ok(object) => {
                self.look_for_value(subject, to, object);
                let removed = subject.setting(from).filter(|_| subject.setting(to).is_none());
                let removed = removed.filter(|text| subject.field.default.as_str() != Some(text));
                let is_ignored = |text| subject.holds(object, text) && !subject.holds(&outcome.planned, text);
                if subject.field.as_block().is_none() && removed.is_some_and(is_ignored) {
                    Some("is planned, but the value stays".to_owned())
                } else {
                    outcome.replaces.then(|| "plans a NEEDLESS REPLACEMENT: the server accepts the update".to_owned())
                }
            }
            Err(refusal) => {
                match try_create(&self.cluster, subject.table, to) {
                    Ok(object) => self.look_for_value(subject, to, &object),
                    Err(reason) => return Some(format!("gives an invalid sample: {reason}")),
                }
                let refusal: String = refusal.chars().take(300).collect();
                (!outcome.replaces).then(|| format!("plans an update that the server refuses: {refusal}"))
            }
        };
        disagreement.filter(|_| !self.intended.excuse(&subject.name))
    }
}

/// What admission looks up when a pod names it.
fn create_fixtures(cluster: &Cluster) {
    let create = |collection: &str, name: &str, mut object: Json| {
        object["metadata"] = json!({"name": name});
        cluster.api().create(collection, &object);
    };
    for name in ["first", "second"] {
        create("/api/v1/namespaces", name, json!({}));
        create("/api/v1/namespaces/default/serviceaccounts", name, json!({}));
        create("/apis/scheduling.k8s.io/v1/priorityclasses", name, json!({"value": 1}));
        create("/apis/node.k8s.io/v1/runtimeclasses", name, json!({"handler": name}));
    }
    create("/apis/scheduling.k8s.io/v1/priorityclasses", "patient", json!({"value": 1, "preemptionPolicy": "Never"}));
    let allows_admin_access = json!({"metadata": {"labels": {"resource.kubernetes.io/admin-access": "true"}}});
    cluster.api().patch("/api/v1/namespaces/default", &allows_admin_access);
    for namespace in ["default", "first", "second"] {
        let account = format!("/api/v1/namespaces/{namespace}/serviceaccounts/default");
        cluster.eventually("the default account exists", || cluster.api().try_get(&account).is_some());
    }
}

#[test]
fn every_field_reaches_the_server_and_replaces_only_when_it_must() {
    // Its quotas, webhooks and API services would break a cluster for other tests.
    let cluster = Cluster::start(Kubernetes::Current);
    create_fixtures(&cluster);
    let only = std::env::var("ONLY").unwrap_or_default();
    let mut trials = Trials {
        cluster,
        refused: Exceptions::new(REFUSED),
        no_edit: Exceptions::new(NO_EDIT),
        intended: Exceptions::new(INTENDED),
        moved: Exceptions::new(MOVED),
        kept: BTreeMap::new(),
        tally: BTreeMap::new(),
        faults: BTreeSet::new(),
        listed_edits: BTreeSet::new(),
        has_arrived: false,
        edits: 0,
    };
    let mut unmatched: Vec<_> = only.split(',').collect();
    for table in catalog::tables() {
        let mut paths = Vec::new();
        settable(table.fields(), &[], &mut paths);
        let is_served = openapi::definition(table.kind).is_some();
        for path in &paths {
            let name = root(table.kind.names[0]) + &dotted(path);
            if is_served && only.split(',').any(|part| name.contains(part)) {
                unmatched.retain(|part| !name.contains(part));
                let subject = trials.subject(table, path, name);
                trials.try_field(&subject);
                trials.try_listed_edits(&subject);
            } else if !is_served && path.last().unwrap().as_block().is_none() {
                trials.count("leaves not tried, because their type's API is gone");
            }
        }
        trials.kept.clear();
    }

    assert!(unmatched.is_empty(), "ONLY names no field with {unmatched:?}");
    trials.tally.iter().for_each(|(what, count)| println!("{count:6} {what}"));
    let mut faults: Vec<String> = trials.faults.into_iter().collect();
    for (title, list) in
        [("Refused", trials.refused), ("No edit", trials.no_edit), ("Intended disagreements", trials.intended)]
    {
        println!("{title}:");
        list.print();
        faults.extend(list.unused().filter(|_| only.is_empty()));
    }
    assert_none(&faults);
    assert!(!only.is_empty() || trials.listed_edits.len() == EDITS.len(), "a line in edits.txt names no field");
}

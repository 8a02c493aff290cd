//! The cluster on which the property of edits is tried: it makes valid sequences of configurations, and their fresh
//! objects.

use std::time::Duration;

use fastrand::Rng;
use keelson::catalog::{Table, aggregation};
use serde_json::{Value as Json, json};
use testbed::{Api, Cluster, Kubernetes, unique_name};
use tfplugin::Instance;

use super::driver::Driver;
use super::hashicorp::Hashicorp;
use super::hostile::Policy;
use super::leaves::{self, Leaves};
use super::sketch::{Mover, Sketch};
use super::subject::{Family, Subject};
use super::widget;

/// How many moves may be proposed for each that is wanted.
const ATTEMPTS: usize = 5;
/// Nothing in a ClusterRole says that its aggregation is done.
const AGGREGATION_TIME: Duration = Duration::from_millis(200);

pub struct Bench {
    pub cluster: Cluster,
    pub driver: Driver,
    pub hashicorp: Hashicorp,
    pub policy: Policy,
    /// For edited objects and for fresh ones.
    namespaces: [String; 2],
    /// The same for kinds that would affect their neighbours.
    secluded: [String; 2],
    /// The same for Pods, which a workload beside them would adopt by their labels, and delete.
    of_pods: [String; 2],
}

/// What a create of a configuration gives.
pub struct Fresh {
    pub leaves: Leaves,
    pub object: Json,
}

impl Bench {
    pub fn start(dry_run: &str) -> Bench {
        // Its quotas, webhooks and API services would break a cluster for other tests.
        let cluster = Cluster::start(Kubernetes::Current);
        let api = cluster.api();
        api.create("/apis/apiextensions.k8s.io/v1/customresourcedefinitions", &widget::definition());
        let [namespaces, secluded, of_pods] = [(); 3].map(|()| [(); 2].map(|()| cluster.fresh_namespace()));
        for name in ["first", "second"] {
            let metadata = json!({"name": name});
            api.create("/apis/scheduling.k8s.io/v1/priorityclasses", &json!({"metadata": metadata, "value": 1}));
            api.create("/apis/node.k8s.io/v1/runtimeclasses", &json!({"metadata": metadata, "handler": name}));
            for namespace in namespaces.iter().chain(&of_pods) {
                api.create(&format!("/api/v1/namespaces/{namespace}/serviceaccounts"), &json!({"metadata": metadata}));
            }
        }
        cluster.eventually("widgets are served", || api.try_get("/apis/law.example.com/v1/widgets").is_some());
        Bench {
            driver: Driver::new(&cluster, dry_run),
            hashicorp: Hashicorp::new(&cluster),
            policy: Policy::start(&cluster),
            cluster,
            namespaces,
            secluded,
            of_pods,
        }
    }

    pub fn api(&self) -> &Api {
        self.cluster.api()
    }

    pub fn subject(&self, table: &'static Table, family: Family, sketch: &Sketch) -> Subject {
        self.subject_in(0, table, family, sketch)
    }

    fn subject_in(&self, side: usize, table: &'static Table, family: Family, sketch: &Sketch) -> Subject {
        let namespaces = match table.kind.kind {
            "LimitRange" | "ResourceQuota" | "ServiceAccount" => &self.secluded,
            "Pod" => &self.of_pods,
            _ => &self.namespaces,
        };
        let namespace = namespaces[side].clone();
        let name = match given_name(sketch) {
            Some(name) => name.to_owned(),
            None if table.kind.made_by_cluster => "default".to_owned(),
            // The letter keeps one name from being the start of another.
            None => unique_name("law") + "x",
        };
        Subject { table, family, namespace, name }
    }

    /// A configuration and `edits` more, each a few moves from the last or else an earlier one again.
    /// Each passes `allows`, which is also told whether it is the first.
    pub fn sequence(
        &self,
        (table, mover): (&'static Table, &Mover),
        edits: usize,
        allows: &dyn Fn(&Sketch, bool) -> bool,
        rng: &mut Rng,
    ) -> Vec<Sketch> {
        let start = mover.start(rng);
        let mut subject = self.subject_in(1, table, Family::Manifest, &start);
        if table.kind.made_by_cluster {
            subject.name = unique_name("law");
        }
        let url = subject.collection() + "?dryRun=All&fieldValidation=Strict";
        // The server hangs up on a few objects that it should refuse.
        let is_valid = |sketch: &Sketch| {
            given_name(sketch) == given_name(&start)
                && !sketch.items("metadata").is_empty()
                && self.api().try_request("POST", &url, Some(&subject.manifest(sketch))).is_ok_and(|it| it.is_success())
        };
        let walk = |mut sketch: Sketch, moves: usize, grows: bool, rng: &mut Rng| {
            for _ in 0..moves {
                let mut proposals = (0..ATTEMPTS).filter_map(|_| mover.propose(&sketch, grows, rng));
                sketch =
                    proposals.find(|next| *next != sketch && allows(next, grows) && is_valid(next)).unwrap_or(sketch);
            }
            sketch
        };
        let mut sequence = vec![walk(start.clone(), rng.usize(1..8), true, rng)];
        for last in 0..edits {
            sequence.push(match rng.u8(..8) {
                0 => start.clone(),
                1 if last > 0 => sequence[rng.usize(..last)].clone(),
                _ => walk(sequence[last].clone(), rng.usize(1..4), false, rng),
            });
        }
        sequence.dedup();
        sequence
    }

    /// The oracle. `None` if the configuration is not valid for this family.
    pub fn fresh(&self, table: &'static Table, family: Family, sketch: &Sketch) -> Option<Fresh> {
        if family == Family::Typed && !sketch.is_complete(table.fields()) {
            return None;
        }
        let subject = self.subject_in(1, table, family, sketch);
        let created = self.driver.converge(subject.resource_type(), &Instance::default(), subject.config(sketch));
        let object = created.ok().map(|_| self.api().get(&subject.url()));
        self.remove(&subject);
        object.map(|object| Fresh { leaves: leaves::of(&subject, &object), object })
    }

    /// The object, once the cluster has done what an edit may depend on: only a bound claim can grow, and the
    /// controller of aggregated roles writes what it has worked out even if the role has changed since.
    pub fn settled(&self, subject: &Subject) -> Json {
        let mut live = Json::Null;
        self.cluster.eventually("a claim of the default class is bound", || {
            live = self.api().get(&subject.url());
            let spec = &live["spec"];
            subject.table.kind.kind != "PersistentVolumeClaim"
                || live["status"]["phase"] == "Bound"
                || spec["storageClassName"] != "standard"
                || spec["volumeName"].as_str().is_some_and(|name| !name.starts_with("pvc-"))
                || !spec["selector"].is_null()
                || !spec["volumeAttributesClassName"].is_null()
                || !live["metadata"]["annotations"]["volume.beta.kubernetes.io/storage-class"].is_null()
        });
        while aggregation::is_aggregating(&live) {
            std::thread::sleep(AGGREGATION_TIME);
            let earlier = std::mem::replace(&mut live, self.api().get(&subject.url()));
            if earlier == live {
                break;
            }
        }
        live
    }

    pub fn remove(&self, subject: &Subject) {
        // Deleting a namespace costs more than all else, and leaving it does no harm.
        if subject.table.kind.kind != "Namespace" {
            let options = "?gracePeriodSeconds=0&propagationPolicy=Background";
            self.api().request("DELETE", &(subject.url() + options), None);
        }
    }
}

fn given_name(sketch: &Sketch) -> Option<&'static str> {
    sketch.items("metadata").first()?.values.get("name").copied()
}

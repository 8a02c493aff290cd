//! A stack whose objects all carry one word, the space, in their name or namespace.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex, Weak};

use keelson::catalog;
use serde_json::{Value, json};
use testbed::{Cluster, FaultProxy, Kubernetes, Provider, Stack};

/// One cluster for what hashicorp/kubernetes makes and one for what we make, so that both can use the same names.
pub static THEIRS: Side = Side(Mutex::new(Weak::new()));
pub static OURS: Side = Side(Mutex::new(Weak::new()));

/// A cluster that stops with its last site, since its controllers would stay busy through all the later tests.
pub struct Side(Mutex<Weak<Cluster>>);

impl Side {
    fn cluster(&self) -> Arc<Cluster> {
        let mut running = self.0.lock().unwrap();
        running.upgrade().unwrap_or_else(|| {
            let cluster = Arc::new(Cluster::start(Kubernetes::Current));
            let class = json!({"metadata": {"name": "fixture"}, "handler": "runc"});
            cluster.api().create("/apis/node.k8s.io/v1/runtimeclasses", &class);
            *running = Arc::downgrade(&cluster);
            cluster
        })
    }
}

/// hashicorp/kubernetes spends most of its time waiting.
pub const APPLY: &[&str] = &["apply", "-auto-approve", "-parallelism=30"];

/// JSON for each resource, by address.
pub type Objects = BTreeMap<String, Value>;

pub struct Site {
    pub stack: Stack,
    pub proxy: FaultProxy,
    space: String,
    cluster: Arc<Cluster>,
}

impl Site {
    pub fn new(side: &Side, space: &str, provider: Provider) -> Site {
        let cluster = side.cluster();
        for name in [space.to_owned(), format!("{space}-aside")] {
            cluster.api().create("/api/v1/namespaces", &json!({"metadata": {"name": name}}));
        }
        cluster
            .eventually("the default account exists", || cluster.try_live(space, "serviceaccount/default").is_some());
        Site::open(cluster, space, provider)
    }

    fn open(cluster: Arc<Cluster>, space: &str, provider: Provider) -> Site {
        let (stack, proxy) = (Stack::on(&cluster, ""), FaultProxy::start(&cluster));
        stack.provider(provider).env("KUBE_CONFIG_PATH", proxy.kubeconfig());
        stack.file("space.tf", format!("variable \"space\" {{ default = {space:?} }}\n"));
        Site { stack, proxy, space: space.to_owned(), cluster }
    }

    /// The same space, with no state.
    pub fn beside(&self, provider: Provider) -> Site {
        Site::open(self.cluster.clone(), &self.space, provider)
    }

    pub fn attributes(&self) -> Objects {
        let mut found = Objects::new();
        for resource in self.stack.state()["resources"].as_array().unwrap() {
            for instance in resource["instances"].as_array().unwrap() {
                let key = instance.get("index_key").map(|key| format!("[{key}]")).unwrap_or_default();
                let [type_name, label] = ["type", "name"].map(|member| resource[member].as_str().unwrap());
                found.insert(format!("{type_name}.{label}{key}"), instance["attributes"].clone());
            }
        }
        found
    }

    /// The live object of each resource.
    pub fn live(&self) -> Objects {
        let fetch = |(address, attributes): (String, Value)| {
            let (namespace, name) = locate(&attributes);
            let plural = catalog::named(type_of(&address)).unwrap().kind.plural;
            let object = self.stack.cluster().live(namespace, &format!("{plural}/{name}"));
            (address, object)
        };
        self.attributes().into_iter().map(fetch).collect()
    }

    pub fn import_blocks(&self) -> String {
        let block = |(address, attributes): (String, Value)| {
            format!("import {{\n  to = {address}\n  id = {}\n}}\n", attributes["id"])
        };
        self.attributes().into_iter().map(block).collect()
    }

    /// Applies with Keelson, which must find nothing to do and write nothing.
    #[track_caller]
    pub fn assert_apply_does_nothing(&self) {
        self.proxy.clear();
        self.stack.provider(Provider::Keelson).run(APPLY).succeeded().assert_says("0 added, 0 changed, 0 destroyed");
        assert!(!self.proxy.requests().is_empty(), "the provider did not go through the proxy");
        let writes: Vec<_> = self.proxy.writes().iter().map(|write| format!("{} {}", write.verb, write.path)).collect();
        assert_eq!(writes, [""; 0]);
    }
}

pub fn type_of(address: &str) -> &str {
    address.split('.').next().unwrap()
}

/// A resource's namespace, which may be empty, and name.
pub fn locate(attributes: &Value) -> (&str, &str) {
    let metadata = attributes["metadata"].get(0).unwrap_or(&attributes["metadata"]);
    (metadata["namespace"].as_str().unwrap_or_default(), metadata["name"].as_str().unwrap())
}

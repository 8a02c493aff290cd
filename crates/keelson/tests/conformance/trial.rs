//! One stack, behind a proxy, in which each family manages an object of its own.

use std::collections::BTreeMap;
use std::sync::Mutex;

use serde_json::{Value, json};
use testbed::tools::HELM;
use testbed::{Api, Cluster, Fault, FaultProxy, Request, Run, Stack};

use super::families::{FAMILIES, Family, Role};
use super::samples::Sample;

pub struct Trial {
    pub stack: Stack,
    pub proxy: FaultProxy,
    pub members: Vec<Member>,
}

/// A family's resource and its object.
#[derive(Clone)]
pub struct Member {
    pub family: &'static Family,
    pub address: String,
    /// The object's.
    pub name: String,
    sample: &'static Sample,
    metadata: Value,
    resource: String,
    collection: String,
    api: Api,
}

impl Trial {
    /// Nothing is applied yet, but the patchers' objects exist. `var.value` is "low".
    pub fn new(sample: &'static Sample) -> Trial {
        Trial::on(&Cluster::shared(), sample, |_| true)
    }

    pub fn of(role: Role, sample: &'static Sample) -> Trial {
        Trial::on(&Cluster::shared(), sample, |family| family.role == role)
    }

    pub fn on(cluster: &Cluster, sample: &'static Sample, takes_part: impl Fn(&Family) -> bool) -> Trial {
        let stack = Stack::on(cluster, "variable \"value\" { default = \"low\" }\nlocals { own = var.namespace }");
        let proxy = FaultProxy::start(cluster);
        stack.env("KUBE_CONFIG_PATH", proxy.kubeconfig()).env("PATH", HELM.directory());
        let families = FAMILIES.iter().filter(|family| takes_part(family));
        let members: Vec<_> = families.filter_map(|family| Member::new(&stack, family, sample)).collect();
        assert!(!members.is_empty(), "no family takes part");
        for member in &members {
            stack.file(&format!("{}.tf", member.family.name), &member.resource);
            if member.family.role == Role::Patcher {
                member.api.create(&member.collection, &sample.base(&member.metadata));
            }
        }
        Trial { stack, proxy, members }
    }

    pub fn set(&self, value: &str) -> &Stack {
        self.stack.set("value", value)
    }

    /// Makes the value unknown in each plan that changes it or `var.round`.
    pub fn defer_value(&self) {
        let late = "variable \"round\" { default = 1 }\nresource \"terraform_data\" \"late\" { input = [var.value, var.round] }";
        self.stack.file("late.tf", late);
        for member in &self.members {
            let resource = member.resource.replace("var.value", "terraform_data.late.output[0]");
            self.stack.file(&format!("{}.tf", member.family.name), resource);
        }
    }

    /// Of objects that are not being deleted.
    #[track_caller]
    pub fn uids(&self) -> Vec<Value> {
        self.assert_each("the object stays", |it| {
            it.try_live().is_some_and(|it| it["metadata"]["deletionTimestamp"].is_null())
        });
        self.members.iter().map(|member| member.live()["metadata"]["uid"].take()).collect()
    }

    /// Replaces the proxy's rule. It sees the requests about each member's object, and that member's earlier ones.
    pub fn rule(&self, rule: impl Fn(&Member, &Request, &[Request]) -> Fault + Send + Sync + 'static) {
        let (members, seen) = (self.members.clone(), Mutex::new(BTreeMap::<_, Vec<Request>>::new()));
        self.proxy.rule(move |request| {
            let Some(member) = members.iter().find(|member| member.is_subject_of(request)) else { return Fault::Pass };
            let mut seen = seen.lock().unwrap();
            let earlier = seen.entry(member.family.name).or_default();
            let fault = rule(member, request, earlier);
            earlier.push(request.clone());
            fault
        });
        self.proxy.clear();
    }

    /// A rule that is asked only about the first write to each object.
    pub fn on_first_write(&self, rule: impl Fn(&Member) -> Fault + Send + Sync + 'static) {
        self.rule(move |member, request, earlier| {
            if request.is_write() && !earlier.iter().any(Request::is_write) { rule(member) } else { Fault::Pass }
        });
    }

    /// What each write since the last rule was answered with. A lost reply has no status.
    pub fn statuses(&self, member: &Member) -> Vec<Option<u16>> {
        self.proxy.writes().iter().filter(|write| member.is_subject_of(write)).map(|write| write.status).collect()
    }

    /// Whether state answers for the member's object.
    pub fn tracks(&self, member: &Member) -> bool {
        self.stack.addresses().contains(&member.address)
            && (member.family.tracks)(&self.stack.attributes(&member.address))
    }

    /// Every member keeps the promise, but for those whose family lists it as an exception, which must not.
    #[track_caller]
    pub fn assert_each(&self, promise: &str, is_kept: impl Fn(&Member) -> bool) {
        let verdict = |member: &Member| {
            let is_excepted = member.family.exceptions.iter().any(|(excepted, _)| *excepted == promise);
            match (is_kept(member), is_excepted) {
                (false, false) => Some(format!("{} breaks it. Live: {}", member.address, json!(member.try_live()))),
                (true, true) => Some(format!("{} keeps it now: remove its exception", member.address)),
                _ => None,
            }
        };
        let faults: Vec<_> = self.members.iter().filter_map(verdict).collect();
        assert!(faults.is_empty(), "{promise}:\n{}", faults.join("\n"));
    }

    #[track_caller]
    pub fn assert_values(&self, value: &str) {
        self.assert_each(&format!("the value is {value}"), |member| member.value() == value);
    }

    /// Each member has an error of its own, which holds `words`.
    #[track_caller]
    pub fn assert_each_fails(&self, run: &Run, words: &str) {
        self.members.iter().for_each(|member| member.assert_fails(run, words));
    }
}

impl Member {
    fn new(stack: &Stack, family: &'static Family, sample: &'static Sample) -> Option<Member> {
        let metadata = match sample.is_namespaced {
            true => json!({"name": family.name, "namespace": stack.namespace()}),
            false => json!({"name": format!("{}-{}", stack.namespace(), family.name)}),
        };
        let (type_name, body) = (family.resource)(sample, &metadata)?;
        Some(Member {
            family,
            address: format!("{type_name}.{}", family.name),
            name: metadata["name"].as_str().unwrap().to_owned(),
            sample,
            metadata,
            resource: format!("resource {type_name:?} {:?} {{\n{body}\n}}\n", family.name),
            collection: stack.path(sample.kind),
            api: stack.cluster().api().clone(),
        })
    }

    fn path(&self) -> String {
        format!("{}/{}", self.collection, self.name)
    }

    fn is_subject_of(&self, request: &Request) -> bool {
        let path = request.path.split('?').next().unwrap();
        path == self.path() || path == self.collection && request.json()["metadata"]["name"] == self.name
    }

    pub fn try_live(&self) -> Option<Value> {
        self.api.try_get(&self.path())
    }

    pub fn live(&self) -> Value {
        self.api.get(&self.path())
    }

    /// Null if the object or its value is absent.
    pub fn value(&self) -> Value {
        self.try_live().as_ref().map(self.sample.value).unwrap_or_default()
    }

    /// Creates the object as someone else, with this in place of `${var.value}`.
    pub fn create_by_hand(&self, value: &str) {
        let object = self.sample.whole(&self.metadata).to_string().replace("${var.value}", value);
        self.api.create(&self.collection, &serde_json::from_str(&object).unwrap());
    }

    pub fn patch_by_hand(&self, patch: &Value) {
        self.patch_as("kubectl-patch", patch);
    }

    pub fn patch_as(&self, manager: &str, patch: &Value) {
        self.api.patch(&format!("{}?fieldManager={manager}", self.path()), patch);
    }

    pub fn start_deleting(&self) {
        self.api.delete(&self.path());
    }

    pub fn delete_by_hand(&self) {
        self.start_deleting();
        testbed::eventually("the object is gone", || self.try_live().is_none());
    }

    #[track_caller]
    pub fn assert_fails(&self, run: &Run, words: &str) {
        // The CLI names no resource in the error of a delete.
        let (address, object) = (format!("with {},", self.address), format!("{}\"\n", self.name));
        let is_ours = |error: &str| error.contains(if error.contains("\n  with ") { &address } else { &object });
        let is_said = run.text.split("Error: ").skip(1).any(|error| is_ours(error) && error.contains(words));
        assert!(is_said, "{} has no error that says {words:?}:\n{}", self.address, run.text);
    }
}

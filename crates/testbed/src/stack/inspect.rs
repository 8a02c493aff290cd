//! Looks at a stack's state and at its objects, and changes them by hand. None of this runs Terraform.

use std::fs;

use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::Value;

use super::Stack;
use crate::json::{items, text};
use crate::{Run, files, unique_name};

impl Stack {
    /// The state file, or null if there is none yet.
    pub fn state(&self) -> Value {
        match fs::read(self.directory().join("terraform.tfstate")) {
            Ok(bytes) if !bytes.is_empty() => serde_json::from_slice(&bytes).expect("the state file is JSON"),
            _ => Value::Null,
        }
    }

    /// The address of everything in state.
    pub fn addresses(&self) -> Vec<String> {
        instances(&self.state()).map(|(address, _)| address).collect()
    }

    /// A resource's entry in state, with its `attributes`, `private`, `identity` and, if it is tainted, `status`.
    #[track_caller]
    pub fn instance(&self, address: &str) -> Value {
        match instances(&self.state()).find(|(candidate, _)| candidate == address) {
            Some((_, instance)) => instance.clone(),
            None => panic!("state holds no {address}, only {:?}", self.addresses()),
        }
    }

    #[track_caller]
    pub fn attributes(&self, address: &str) -> Value {
        self.instance(address)["attributes"].take()
    }

    /// A resource's private state, as text.
    #[track_caller]
    pub fn private(&self, address: &str) -> String {
        let bytes = BASE64_STANDARD.decode(text(&self.instance(address)["private"])).expect("private state is base64");
        String::from_utf8_lossy(&bytes).into_owned()
    }

    #[track_caller]
    pub fn output(&self, name: &str) -> Value {
        let state = self.state();
        let outputs = &state["outputs"];
        assert!(outputs.get(name).is_some(), "state holds no output {name:?} (a null one is not stored): {outputs:#}");
        outputs[name]["value"].clone()
    }

    /// The URL path of `kind/name` in the stack's namespace, for use with [`crate::Api`].
    #[track_caller]
    pub fn path(&self, reference: &str) -> String {
        self.cluster.path(self.namespace(), reference)
    }

    /// The object `kind/name` in the stack's namespace.
    #[track_caller]
    pub fn live(&self, reference: &str) -> Value {
        self.cluster.live(self.namespace(), reference)
    }

    #[track_caller]
    pub fn uid(&self, reference: &str) -> Value {
        self.live(reference)["metadata"]["uid"].take()
    }

    /// Sends the provider's requests through a new proxy from now on.
    pub fn proxy(&self) -> crate::FaultProxy {
        let proxy = crate::FaultProxy::start(self.cluster());
        self.env("KUBE_CONFIG_PATH", proxy.kubeconfig());
        proxy
    }

    #[track_caller]
    pub fn try_live(&self, reference: &str) -> Option<Value> {
        self.cluster.try_live(self.namespace(), reference)
    }

    /// Runs kubectl as the administrator in the stack's namespace, and panics if it fails.
    #[track_caller]
    pub fn kubectl(&self, arguments: &[&str]) -> Run {
        self.cluster.try_kubectl(self.namespace(), arguments).succeeded()
    }

    #[track_caller]
    pub fn kubectl_create(&self, yaml: impl AsRef<str>) -> Run {
        self.kubectl_with_file("create", yaml.as_ref())
    }

    /// Unlike a create, this leaves the `last-applied-configuration` annotation.
    #[track_caller]
    pub fn kubectl_apply(&self, yaml: impl AsRef<str>) -> Run {
        self.kubectl_with_file("apply", yaml.as_ref())
    }

    #[track_caller]
    fn kubectl_with_file(&self, verb: &str, yaml: &str) -> Run {
        let file = files::write(self.root.path().join(unique_name("objects")), yaml);
        self.kubectl(&[verb, "--filename", &file.to_string_lossy()])
    }
}

fn instances(state: &Value) -> impl Iterator<Item = (String, &Value)> {
    items(&state["resources"])
        .flat_map(|resource| items(&resource["instances"]).map(|instance| (address_of(resource, instance), instance)))
}

fn address_of(resource: &Value, instance: &Value) -> String {
    let module = resource["module"].as_str().map(|module| format!("{module}.")).unwrap_or_default();
    let mode = if resource["mode"] == "data" { "data." } else { "" };
    let index = instance.get("index_key").map(|key| format!("[{key}]")).unwrap_or_default();
    format!("{module}{mode}{}.{}{index}", text(&resource["type"]), text(&resource["name"]))
}

use keelson::catalog;
use keelson::schema::generate;
use serde_json::{Value, json};
use testbed::{FaultProxy, Request, Stack};

/// The families that own objects. Each object is named for its family: `typed-web`, `manifest-web`.
pub const OWNERS: [&str; 3] = ["typed", "manifest", "bundle"];

/// What the CLI printed of a run with `-json`.
pub struct Said {
    pub success: bool,
    pub diagnostics: Vec<Value>,
}

impl Said {
    pub fn by(stack: &Stack, arguments: &[&str]) -> Said {
        let run = stack.run(&[&arguments[..1], &["-json"], &arguments[1..]].concat());
        let lines = run.stdout.lines().filter_map(|line| serde_json::from_str::<Value>(line).ok());
        let diagnostics = lines.map(|mut line| line["diagnostic"].take()).filter(Value::is_object);
        let is_a_note =
            |it: &Value| ["development overrides", "plan hides text"].iter().any(|note| text(it).contains(note));
        let diagnostics = diagnostics.filter(|it| !is_a_note(it)).collect();
        Said { success: run.success, diagnostics }
    }

    pub fn matching(&self, words: &str) -> Vec<&Value> {
        self.diagnostics.iter().filter(|it| text(it).contains(words)).collect()
    }

    /// The diagnostics that say these words of this object. A bundle's has a paragraph for each of its objects.
    fn all_about(&self, name: &str, words: &str) -> Vec<&Value> {
        let name = format!("{name}\"");
        let says = |diagnostic: &&Value| {
            let text = text(diagnostic);
            let is_another = |part: &&str| part.contains(" of yaml:\n") && !part.contains(&name);
            text.split("\n\n").filter(|part| !is_another(part)).any(|part| part.contains(words))
        };
        self.matching(&name).into_iter().filter(says).collect()
    }

    pub fn about(&self, name: &str, words: &str) -> Option<&Value> {
        self.all_about(name, words).into_iter().next()
    }

    #[track_caller]
    pub fn assert_has(&self, severity: &str, name: &str, words: &str) -> &Value {
        let found = self.all_about(name, words).into_iter().find(|it| it["severity"] == severity);
        found.unwrap_or_else(|| panic!("no {severity} about {name} says {words:?}:\n{}", self.text()))
    }

    #[track_caller]
    pub fn assert_is_silent(&self) {
        assert!(self.success && self.diagnostics.is_empty(), "{}", self.text());
    }

    pub fn text(&self) -> String {
        self.diagnostics.iter().map(|it| format!("{} {}: {}\n\n", it["address"], it["severity"], text(it))).collect()
    }
}

pub fn text(diagnostic: &Value) -> String {
    ["summary", "detail"].map(|part| diagnostic[part].as_str().unwrap_or_default()).join("\n\n")
}

pub fn plan(stack: &Stack) -> Said {
    Said::by(stack, &["plan"])
}

pub fn apply(stack: &Stack) -> Said {
    Said::by(stack, &["apply", "-auto-approve"])
}

/// A stack with a namespace of its own and no resources yet.
pub fn stack(dry_run: &str) -> Stack {
    let stack = Stack::new("# Everything is in var.namespace.");
    stack.env("KUBE_DRY_RUN", dry_run);
    stack
}

pub fn is_dry_run(request: &Request) -> bool {
    request.path.contains("dryRun=All")
}

pub fn dry_runs(proxy: &FaultProxy) -> Vec<Request> {
    proxy.requests().into_iter().filter(is_dry_run).collect()
}

pub fn merged(mut object: Value, patch: Value) -> Value {
    json_patch::merge(&mut object, &patch);
    object
}

/// The object as one family has it: in the stack's namespace unless it names one, and under its own name or `label`.
pub fn named(stack: &Stack, family: &str, label: &str, object: &Value) -> Value {
    let name = object["metadata"]["name"].as_str().unwrap_or(label);
    let namespace = object["metadata"]["namespace"].as_str().unwrap_or(stack.namespace());
    merged(object.clone(), json!({"metadata": {"name": format!("{family}-{name}"), "namespace": namespace}}))
}

/// Configures each object once in every family that owns objects. A string may hold `${…}`.
pub fn configure(stack: &Stack, objects: &[(&str, Value)]) {
    configure_with(stack, objects, json!({}));
}

/// `extra` goes into each resource.
pub fn configure_with(stack: &Stack, objects: &[(&str, Value)], extra: Value) {
    let (mut resources, mut documents) = (json!({}), Vec::new());
    for (label, object) in objects {
        let manifest = json!({"manifest": named(stack, "manifest", label, object)});
        resources["kubernetes_manifest"][label] = merged(manifest, extra.clone());
        if let Some((name, body)) = typed(&named(stack, "typed", label, object)) {
            resources[name][label] = merged(body, extra.clone());
        }
        documents.push(named(stack, "bundle", label, object).to_string());
    }
    resources["kubernetes_bundle"]["all"] = merged(json!({"yaml": documents.join("\n---\n")}), extra);
    stack.file("owners.tf.json", json!({"resource": resources}).to_string());
}

/// The type and the body of the typed resource for an object.
pub fn typed(object: &Value) -> Option<(&'static str, Value)> {
    fn written(json: Value) -> Value {
        match json {
            Value::Object(members) => {
                let kept = members.into_iter().filter(|(_, it)| !it.is_null() && *it != json!([]));
                kept.map(|(name, it)| (name, written(it))).collect()
            }
            Value::Array(items) => items.into_iter().map(written).collect(),
            scalar => scalar,
        }
    }
    let table = catalog::table_of(object)?;
    let state = table.read(object, &tfplugin::Value::Null);
    let mut config = generate::config(table.fields(), &state);
    // A Secret's values are never generated.
    config.set("data", state.get("data").clone());
    Some((table.kind.names[0], written(config.to_json().unwrap())))
}

/// A resource that edits a part of an object in the stack's namespace.
pub fn editing(stack: &Stack, object: &Value, rest: Value) -> Value {
    let metadata = json!({"name": object["metadata"]["name"], "namespace": stack.namespace()});
    merged(json!({"api_version": object["apiVersion"], "kind": object["kind"], "metadata": metadata}), rest)
}

pub fn object(api_version: &str, kind: &str, rest: Value) -> Value {
    merged(json!({"apiVersion": api_version, "kind": kind}), rest)
}

pub fn config_map(data: Value) -> Value {
    object("v1", "ConfigMap", json!({"data": data}))
}

pub fn pod_spec(container: Value) -> Value {
    json!({"containers": [merged(json!({"name": "app", "image": "app:1"}), container)]})
}

/// It has no pods, which spares the cluster some work.
pub fn deployment(container: Value) -> Value {
    let template = json!({"metadata": {"labels": {"app": "web"}}, "spec": pod_spec(container)});
    let spec = json!({"replicas": 0, "selector": {"matchLabels": {"app": "web"}}, "template": template});
    object("apps/v1", "Deployment", json!({"spec": spec}))
}

pub fn selecting(label: &str) -> Value {
    json!({"spec": {"selector": {"matchLabels": {"app": label}}}})
}

pub fn service(spec: Value) -> Value {
    object("v1", "Service", json!({"spec": merged(json!({"ports": [{"port": 80}]}), spec)}))
}

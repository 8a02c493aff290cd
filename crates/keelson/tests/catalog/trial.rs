//! Makes an object as the engine would, then asks the engine and the server about edits to it.

use keelson::catalog::readiness::Verdict;
use keelson::catalog::{Scope, Table, Until};
use keelson::private::Private;
use keelson::schema::plan::plan;
use keelson::schema::private::TypedPrivate;
use keelson::schema::refresh::fill;
use keelson::schema::write::Write;
use serde_json::{Value as Json, json};
use testbed::{Cluster, Response, eventually, unique_name};
use tfplugin::Value;

use super::samples::Config;

const DRY_RUN: &str = "?fieldValidation=Strict&dryRun=All";

/// An object on the server, with its state.
pub struct Made {
    cluster: Cluster,
    table: &'static Table,
    name: String,
    url: String,
    state: Value,
    private: Vec<u8>,
    pub live: Json,
}

/// What came of an edit.
pub struct Outcome {
    pub replaces: bool,
    /// The planned state, in the API's JSON.
    pub planned: Json,
    /// The object as it would be, or the server's reason to refuse.
    pub reply: Result<Json, String>,
}

fn accepted(response: Response) -> Result<Json, String> {
    if response.is_success() { Ok(response.body) } else { Err(response.body["message"].to_string()) }
}

fn collection(table: &Table, state: &Value) -> String {
    let kind = table.kind;
    let within = match kind.scope {
        Scope::Namespace => format!("/namespaces/{}", kind.object(state).namespace.unwrap()),
        Scope::Cluster => String::new(),
    };
    format!("{}{within}/{}", super::api_root(kind.api_version), kind.plural)
}

/// What the server would make of a create. That tells an edit that it forbids from a configuration that is invalid.
pub fn try_create(cluster: &Cluster, table: &Table, config: &Config) -> Result<Json, String> {
    let config = config.value(&unique_name("trial"));
    let planned = plan(table.fields(), &config, &Value::Null, &Default::default()).value;
    let body = table.body(&Write::new(table, &Value::Null, &planned, &config, TypedPrivate::default()).after);
    accepted(cluster.api().request("POST", &(collection(table, &planned) + DRY_RUN), Some(&body)))
}

impl Made {
    pub fn new(cluster: &Cluster, table: &'static Table, config: &Config) -> Result<Made, String> {
        let name = unique_name("trial");
        let config = config.value(&name);
        let planned = plan(table.fields(), &config, &Value::Null, &Default::default()).value;
        let write = Write::new(table, &Value::Null, &planned, &config, TypedPrivate::default());
        let (collection, body) = (collection(table, &planned), table.body(&write.after));
        let mut live =
            accepted(cluster.api().request("POST", &format!("{collection}?fieldValidation=Strict"), Some(&body)))?;
        let url = format!("{collection}/{}", live["metadata"]["name"].as_str().unwrap());
        let (private, _) = write.learn(None, &live);

        if let Some(wait) = &table.kind.wait
            && let Until::Ready(rule) = wait.until
            && wait.flag.is_some_and(|flag| config.get(flag).as_bool() == Some(true))
        {
            eventually(&format!("{url} is ready"), || {
                live = cluster.api().get(&url);
                rule(&live) == Verdict::Ready
            });
        }
        let state = fill(table.fields(), &planned, &table.view(&live, &planned, &private.changes));
        Ok(Made {
            cluster: cluster.clone(),
            table,
            name,
            url,
            state: table.with_id(state),
            private: private.encode(),
            live,
        })
    }

    /// Sends the update as a dry run, even if the plan is to replace. `None` if there is nothing to send.
    pub fn try_edit(&self, config: &Config) -> Option<Outcome> {
        let (table, config) = (self.table, config.value(&self.name));
        let private = TypedPrivate::open(&self.private, table.fields(), &self.state).unwrap();
        let planned = plan(table.fields(), &config, &self.state, &private.configured);
        let write = Write::new(table, &self.state, &planned.value, &config, private);
        // No update ever lowers a claim's request, but the server is to say whether one could.
        let shrinks = table.kind.kind == "PersistentVolumeClaim" && !planned.replace.is_empty();
        let smaller = || json!({"metadata": {}, "spec": {"resources": write.after["spec"]["resources"]}});
        let mut patch = write.patch(&self.live).or_else(|| shrinks.then(smaller))?;
        // Controllers have written its status since.
        patch["metadata"].as_object_mut().unwrap().remove("resourceVersion");
        let response = self.cluster.api().request("PATCH", &format!("{}{DRY_RUN}", self.url), Some(&patch));
        Some(Outcome { replaces: !planned.replace.is_empty(), planned: write.after, reply: accepted(response) })
    }

    pub fn delete(self) {
        self.cluster.api().delete(&self.url);
    }
}

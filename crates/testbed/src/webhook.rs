//! A mutating admission webhook on loopback, for one namespace or one label.

use std::sync::Arc;

use base64::prelude::{BASE64_STANDARD, Engine};
use http_body_util::BodyExt;
use hyper::body::Incoming;
use serde_json::{Value, json};

use crate::json::text;
use crate::server::{Reply, Server, whole_body};
use crate::wait::{self, TIMEOUT};
use crate::{Cluster, unique_name};

const CONFIGURATIONS: &str = "/apis/admissionregistration.k8s.io/v1/mutatingwebhookconfigurations";
/// Marks the dry runs that tell whether the API server calls us.
const PROBE_LABEL: &str = "testbed.example.com/probe";

/// An `Err` is the `Status` of a denial.
type Review = Arc<dyn Fn(Value) -> Result<Value, Value> + Send + Sync>;

/// Sees each create and update, dry runs included. It is in effect from its start until it is dropped.
///
/// ```no_run
/// # use testbed::{Stack, Webhook};
/// # let stack = Stack::new("");
/// let _webhook = Webhook::start(stack.cluster(), stack.namespace(), &["deployments"], |mut object| {
///     object["spec"]["minReadySeconds"] = 1.into();
///     object
/// });
/// ```
#[must_use = "a webhook is unregistered when dropped"]
pub struct Webhook {
    cluster: Cluster,
    namespace: String,
    name: String,
    _server: Server,
}

impl Webhook {
    /// `resources` are namespaced kinds, spelled in any way that kubectl takes.
    #[track_caller]
    pub fn start(
        cluster: &Cluster,
        namespace: &str,
        resources: &[&str],
        mutate: impl Fn(Value) -> Value + Send + Sync + 'static,
    ) -> Self {
        Self::reviewing(cluster, namespace, resources, move |object| Ok(mutate(object)))
    }

    /// Like [`Self::start`], but an `Err` denies the write with that message.
    #[track_caller]
    pub fn reviewing(
        cluster: &Cluster,
        namespace: &str,
        resources: &[&str],
        review: impl Fn(Value) -> Result<Value, String> + Send + Sync + 'static,
    ) -> Self {
        let review = move |object| review(object).map_err(|message| json!({"code": 403, "message": message}));
        Self::register(cluster, namespace, resources, Arc::new(review), |_| {})
    }

    /// Reviews the objects of any kind and namespace that have the label. An `Err` is the `Status` that denies the write.
    #[track_caller]
    pub fn for_label(
        cluster: &Cluster,
        label: &str,
        review: impl Fn(Value) -> Result<Value, Value> + Send + Sync + 'static,
    ) -> Self {
        Self::register(cluster, "default", &[], Arc::new(review), |webhook| {
            let all = json!(["*"]);
            webhook["rules"] =
                json!([{"operations": ["CREATE", "UPDATE"], "apiGroups": all, "apiVersions": all, "resources": all}]);
            webhook["namespaceSelector"] = json!({});
            webhook["objectSelector"] = json!({"matchExpressions": [{"key": label, "operator": "Exists"}]});
        })
    }

    /// `adjust` edits the webhook's entry in its configuration.
    #[track_caller]
    fn register(
        cluster: &Cluster,
        namespace: &str,
        resources: &[&str],
        review: Review,
        adjust: impl FnOnce(&mut Value),
    ) -> Self {
        let server = Server::start(&cluster.server_certificate(), move |request| handle(review.clone(), request));
        let name = unique_name("webhook");
        let mut configuration = configuration(cluster, &name, &server.url, namespace, resources);
        adjust(&mut configuration["webhooks"][0]);
        cluster.api().create(CONFIGURATIONS, &configuration);
        let webhook = Self { cluster: cluster.clone(), namespace: namespace.into(), name, _server: server };
        wait::eventually("the API server calls the webhook", || webhook.is_called());
        webhook
    }

    fn is_called(&self) -> bool {
        let probe = json!({"metadata": {"name": self.name, "labels": {PROBE_LABEL: self.name}}});
        let path = format!("/api/v1/namespaces/{}/configmaps?dryRun=All", self.namespace);
        let response = self.cluster.api().try_request("POST", &path, Some(&probe));
        response.is_ok_and(|response| text(&response.body["message"]).contains(&format!("probe.{}", self.name)))
    }
}

impl Drop for Webhook {
    fn drop(&mut self) {
        // The server must outlast its registration, or writes would fail on a closed port.
        if self.cluster.api().try_request("DELETE", &format!("{CONFIGURATIONS}/{}", self.name), None).is_ok() {
            wait::poll(TIMEOUT, std::time::Duration::from_millis(20), || (!self.is_called()).then_some(()));
        }
    }
}

/// The API server loads a configuration whole, so its second webhook, the probe, tells when the first is in effect.
#[track_caller]
fn configuration(cluster: &Cluster, name: &str, url: &str, namespace: &str, resources: &[&str]) -> Value {
    let webhook = |role: &str, resources: &[&str], object_selector: Value| {
        let rules = resources.iter().map(|kind| cluster.resource(kind)).map(|resource| {
            json!({
                "operations": ["CREATE", "UPDATE"],
                "apiGroups": [resource.group],
                "apiVersions": ["*"],
                "resources": [resource.plural],
                "scope": "Namespaced",
            })
        });
        json!({
            "name": format!("{role}.{name}.example.com"),
            "clientConfig": {"url": format!("{url}/{role}"), "caBundle": BASE64_STANDARD.encode(cluster.ca())},
            "rules": rules.collect::<Vec<_>>(),
            "namespaceSelector": {"matchLabels": {"kubernetes.io/metadata.name": namespace}},
            "objectSelector": object_selector,
            "admissionReviewVersions": ["v1"],
            "sideEffects": "None",
            "timeoutSeconds": 30,
        })
    };
    let all_but_probes = json!({"matchExpressions": [{"key": PROBE_LABEL, "operator": "DoesNotExist"}]});
    let our_probe = json!({"matchLabels": {PROBE_LABEL: name}});
    json!({
        "metadata": {"name": name},
        "webhooks": [webhook("review", resources, all_but_probes), webhook("probe", &["configmaps"], our_probe)],
    })
}

async fn handle(review: Review, request: hyper::Request<Incoming>) -> Reply {
    let is_probe = request.uri().path() == "/probe";
    let admission: Value = serde_json::from_slice(&request.into_body().collect().await?.to_bytes())?;
    let object = &admission["request"]["object"];
    let verdict = if is_probe {
        Err(json!({"code": 403, "message": "in effect"}))
    } else {
        let object = object.clone();
        tokio::task::spawn_blocking(move || review(object)).await?
    };
    let mut response = match verdict {
        Ok(mutated) => {
            let patch = serde_json::to_vec(&json_patch::diff(object, &mutated))?;
            json!({"allowed": true, "patchType": "JSONPatch", "patch": BASE64_STANDARD.encode(patch)})
        }
        Err(status) => json!({"allowed": false, "status": status}),
    };
    response["uid"] = admission["request"]["uid"].clone();
    let body = json!({"apiVersion": "admission.k8s.io/v1", "kind": "AdmissionReview", "response": response});
    Ok(hyper::Response::builder().header("Content-Type", "application/json").body(whole_body(body.to_string()))?)
}

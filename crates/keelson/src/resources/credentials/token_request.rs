//! `kubernetes_token_request_v1`, as a resource and as an ephemeral resource.

use std::sync::Arc;

use async_trait::async_trait;
use cluster::ObjectRef;
use serde_json::json;
use tfplugin::schema::Schema;
use tfplugin::{Call, Change, Diagnostic, Instance, Path, Plan, PlanRequest, Reader, Resource, Result, Value};

use crate::Json;
use crate::arguments::tables::{self, api_resource, described, namespace, text};
use crate::catalog::{Field, block, common, int, lookup, one_of, single, string, strings};
use crate::live::{Context, Session};
use crate::object::address::short_id;
use crate::object::without_nulls;
use crate::schema::convert::{Form, Zeros, from_json, to_json};
use crate::schema::refresh::fill;
use crate::schema::validate::validate;

pub const NAME: &str = "kubernetes_token_request_v1";

fn spec(block: fn(&'static str, Vec<Field>) -> Field) -> Field {
    let bound = vec![
        string("api_version").describe("The object's API version, which is `v1`."),
        one_of("kind", &["Pod", "Secret", "Node"]).describe("The object's kind: `Pod`, `Secret` or `Node`."),
        string("name").describe("The object's name."),
        string("uid").describe("The uid that the object must have."),
    ];
    let fields = vec![
        strings("audiences").computed().describe("Who may accept the token, by default the API server."),
        int("expiration_seconds")
            .computed()
            .between(600, 1 << 32)
            .describe("How long the token is to last, at least 600 and by default 3600, which the server may shorten."),
        block("bound_object_ref", bound).describe("An object whose deletion ends the token."),
    ];
    block("spec", fields)
}

fn account(config: &Value) -> ObjectRef {
    let accounts = api_resource("v1", "ServiceAccount", "serviceaccounts", true);
    ObjectRef::new(accounts, Some(namespace(config)), text(config, "metadata.name").unwrap_or_default())
}

/// Gives the answered TokenRequest.
async fn request(context: &Context, call: &Call, fields: &[Field], config: &Value) -> Result<Json> {
    let (session, account) = (Session::open(context, call)?, account(config));
    let ours = without_nulls(&to_json(fields, config, Form::Sent));
    let body = json!({
        "apiVersion": "authentication.k8s.io/v1",
        "kind": "TokenRequest",
        "metadata": ours["metadata"],
        "spec": ours["spec"],
    });
    match session.request(&account.subresource("token"), &body).await {
        Ok(reply) if reply["status"]["token"].is_string() => Ok(reply),
        Ok(_) => Err(Diagnostic::error(format!("The API server gave no token for {account}")).detail(
            "It accepted the request, but its reply has no status.token. Check any proxy in front of the cluster.",
        )),
        Err(failure) => Err(failure.explain("get a token for", &account).at(Path::attribute("metadata")).into()),
    }
}

pub struct TokenRequest(pub Arc<Context>);

fn fields() -> Vec<Field> {
    let descriptions = [
        ("name", "The service account's name; a change forces replacement."),
        ("namespace", "The service account's namespace, by default `default`; a change forces replacement."),
        ("generate_name", "Has no use, since the service account must exist."),
        ("labels", "Labels for the request, which is not stored."),
        ("annotations", "Annotations for the request, which is not stored."),
        ("generation", "Always 0, since the request is not stored."),
        ("resource_version", "Always empty, since the request is not stored."),
        ("uid", "Always empty, since the request is not stored."),
    ];
    vec![
        described(common::metadata(), &descriptions).describe("Names the service account."),
        spec(block).computed().immutable().describe("What the token is for; a change forces replacement."),
        string("token").read_only().sensitive().local("The token."),
        tables::id("The service account's `NAMESPACE/NAME`."),
    ]
}

#[async_trait]
impl Resource for TokenRequest {
    fn schema(&self) -> Schema {
        let description = "Gets a token for a service account and keeps it in state, and never renews or revokes it.";
        tables::schema(&fields(), description)
    }

    fn legacy_type_system(&self) -> bool {
        true
    }

    fn validate(&self, call: &Call, config: &Value) {
        validate(call, &fields(), config);
        if !lookup(config, "metadata.name").is_unknown() && text(config, "metadata.name").is_none() {
            let error = Diagnostic::error("The token request names no service account");
            call.report(error.detail("Set name in its metadata.").at(Path::attribute("metadata")));
        }
    }

    async fn read(&self, _call: &Call, current: Instance) -> Result<Option<Instance>> {
        Ok(Some(current))
    }

    async fn plan(&self, _call: &Call, request: PlanRequest) -> Result<Plan> {
        Ok(tables::plan(&fields(), &request))
    }

    async fn create(&self, call: &Call, change: Change) -> Result<Instance> {
        let (fields, planned) = (fields(), &change.planned.value);
        let reply = request(&self.0, call, &fields, planned).await?;
        let mut value = fill(&fields, planned, &from_json(&fields, &json!({"spec": reply["spec"]}), Zeros::Computed));
        value.set("token", reply["status"]["token"].as_str());
        value.set("id", short_id(&account(planned)));
        Ok(Instance { value, ..Instance::default() })
    }

    async fn update(&self, _call: &Call, change: Change) -> Result<Instance> {
        Ok(change.planned)
    }

    async fn delete(&self, _call: &Call, _change: Change) -> Result<()> {
        Ok(())
    }
}

pub struct EphemeralToken(pub Arc<Context>);

fn ephemeral_fields() -> Vec<Field> {
    let metadata = tables::reference("Names the service account.");
    vec![
        metadata.with("namespace", |namespace| namespace.required().describe("Its namespace.")),
        spec(single).describe("What the token is for."),
        string("token").computed().local("The token."),
        string("expiration_timestamp").computed().local("When the token expires, in RFC 3339 form."),
    ]
}

#[async_trait]
impl Reader for EphemeralToken {
    fn schema(&self) -> Schema {
        tables::schema(&ephemeral_fields(), "Gets a token for a service account on each run, and stores it nowhere.")
    }

    fn validate(&self, call: &Call, config: &Value) {
        tables::validate_with_blocks(call, &ephemeral_fields(), config, &["metadata"]);
    }

    async fn read(&self, call: &Call, mut config: Value) -> Result<Value> {
        let reply = match self.0.is_unknown() {
            true => Value::Unknown,
            false => Value::from_json(&request(&self.0, call, &ephemeral_fields(), &config).await?),
        };
        let mut spec = config.get("spec").clone();
        tables::answer(&mut spec, "audiences", lookup(&reply, "spec.audiences"));
        tables::answer(&mut spec, "expiration_seconds", lookup(&reply, "spec.expirationSeconds"));
        config.set("spec", spec);
        tables::answer(&mut config, "token", lookup(&reply, "status.token"));
        tables::answer(&mut config, "expiration_timestamp", lookup(&reply, "status.expirationTimestamp"));
        Ok(config)
    }
}

use std::collections::BTreeMap;

use async_trait::async_trait;
use serde_json::{Value as Json, json};

use super::*;
use crate::schema::{Attribute, Block, IdentitySchema, NestedBlock};
use crate::{Change, Diagnostic, Found, Instance, Path, Plan, PlanRequest, Resource, Type, Value};

/// A resource whose `mode` says how it misbehaves.
struct Thing;

fn thing_schema() -> Schema {
    let text = |name| Attribute::optional(name, Type::String);
    let uid = Attribute::computed("uid", Type::String);
    let block = Block::new([text("id"), text("mode"), uid.clone()]).with(NestedBlock::list("part", Block::new([uid])));
    Schema { version: 1, block }
}

fn behave(call: &Call, mut instance: Instance) -> Result<Instance> {
    match instance.value.get("mode").as_str() {
        Some(mode @ "panic") => panic!("hunter2 {mode}"),
        Some("refuse") => return Err(Diagnostic::error("refused")),
        Some("wait fails") => call.report(Diagnostic::error("not ready")),
        Some("misfit") => instance.value.set("uid", 7),
        _ => {}
    }
    Ok(instance)
}

#[async_trait]
impl Resource for Thing {
    fn schema(&self) -> Schema {
        thing_schema()
    }

    fn identity_schema(&self) -> Option<IdentitySchema> {
        Some(IdentitySchema { version: 0, required: &["id"], optional: &[] })
    }

    fn identity(&self, state: &Value) -> Value {
        Value::object([("id", state.get("id").clone())])
    }

    fn validate(&self, _: &Call, _: &Value) {}

    async fn read(&self, call: &Call, current: Instance) -> Result<Option<Instance>> {
        behave(call, current).map(Some)
    }

    async fn plan(&self, _: &Call, PlanRequest { prior, config }: PlanRequest) -> Result<Plan> {
        let requires_replace = (prior.value.get("id") != config.get("id")).then(|| Path::attribute("id"));
        let planned = Instance { value: config, private: Vec::new() };
        Ok(Plan { planned, requires_replace: requires_replace.into_iter().collect() })
    }

    async fn create(&self, call: &Call, change: Change) -> Result<Instance> {
        behave(call, change.planned)
    }

    async fn update(&self, call: &Call, change: Change) -> Result<Instance> {
        behave(call, change.planned)
    }

    async fn delete(&self, call: &Call, change: Change) -> Result<()> {
        behave(call, Instance { value: change.prior, private: Vec::new() }).map(drop)
    }
}

#[async_trait]
impl Lister for Thing {
    fn schema(&self) -> Schema {
        Schema::default()
    }

    fn validate(&self, _: &Call, _: &Value) {}

    /// Never runs out.
    async fn list(&self, call: &Call, _: Value, results: mpsc::Sender<Found>) -> Result<()> {
        call.report(Diagnostic::warning("deprecated"));
        let found = || Found { display_name: "a".into(), state: Value::object([("id", "a".into())]) };
        while results.send(found()).await.is_ok() {}
        Ok(())
    }
}

impl Settings for Thing {
    fn schema(&self) -> Block {
        Block::default()
    }

    fn validate(&self, _: &Call, _: &Value) {}

    fn configure(&self, _: &Call, _: &str, _: &Value) -> Result<()> {
        Ok(())
    }
}

fn service() -> Service {
    let provider = Provider {
        settings: Box::new(Thing),
        resources: BTreeMap::from([("thing", Box::new(Thing) as _)]),
        lists: BTreeMap::from([("thing", Box::new(Thing) as _)]),
        data_sources: BTreeMap::new(),
        ephemeral_resources: BTreeMap::new(),
        actions: BTreeMap::new(),
        functions: BTreeMap::new(),
    };
    Service::new(provider, CancellationToken::new())
}

async fn stream<R: Message + Default>(method: &str, request: impl Message) -> Vec<R> {
    replies_of(&service(), method, request).await
}

async fn replies_of<R: Message + Default>(service: &Service, method: &str, request: impl Message) -> Vec<R> {
    let (sender, mut replies) = mpsc::channel(100);
    service.answer(method, request.encode_to_vec().as_slice(), &sender).await.unwrap();
    std::iter::from_fn(|| replies.try_recv().ok()).map(|reply| R::decode(&*reply).unwrap()).collect()
}

async fn ask<R: Message + Default>(method: &str, request: impl Message) -> R {
    stream(method, request).await.remove(0)
}

fn wire(state: &Json) -> Option<proto::DynamicValue> {
    Some(Codec::from(thing_schema()).encode(&Call::default(), Value::from_json(state)))
}

fn state(wire: &Option<proto::DynamicValue>) -> Json {
    Codec::from(thing_schema()).decode(wire).unwrap().to_json().unwrap()
}

fn thing(mode: &str) -> Json {
    json!({"id": "a", "mode": mode, "uid": null, "part": []})
}

fn change(prior: &Json, planned: &Json) -> proto::ChangeRequest {
    let (prior, planned) = (wire(prior), wire(planned));
    proto::ChangeRequest { type_name: "thing".into(), prior, config: planned.clone(), planned, private: b"kept".into() }
}

#[tokio::test]
async fn a_failed_apply_keeps_whatever_exists() {
    let none = Json::Null;
    for (prior, planned, expected) in [
        (&none, &thing("refuse"), &none),
        (&none, &thing("panic"), &none),
        (&none, &thing("wait fails"), &thing("wait fails")),
        (&none, &thing("misfit"), &thing("misfit")),
        (&thing("old"), &thing("refuse"), &thing("old")),
        (&thing("old"), &thing("panic"), &thing("old")),
        (&thing("old"), &thing("wait fails"), &thing("wait fails")),
        (&thing("refuse"), &none, &thing("refuse")),
        (&thing("panic"), &none, &thing("panic")),
    ] {
        let reply: proto::ApplyResponse = ask("ApplyResourceChange", change(prior, planned)).await;

        assert_eq!(&state(&reply.state), expected, "{prior} to {planned}");
        assert_eq!(reply.identity.is_some(), !expected.is_null(), "{prior} to {planned}");
        assert_eq!((reply.diagnostics.len(), &*reply.private), (1, &b"kept"[..]), "{prior} to {planned}");
    }
}

#[tokio::test]
async fn a_panic_becomes_a_diagnostic_without_its_message() {
    let request = proto::ReadRequest { type_name: "thing".into(), state: wire(&thing("panic")), private: Vec::new() };

    let reply: proto::ReadResponse = ask("ReadResource", request).await;

    assert_eq!(state(&reply.state), thing("panic"));
    assert_eq!(reply.diagnostics[0].summary, "The provider hit an internal error");
    assert!(!format!("{:?}", reply.diagnostics).contains("hunter2"));
}

#[tokio::test]
async fn only_a_plan_that_keeps_the_object_has_an_identity() {
    for (prior, planned, has_identity) in [
        (thing("old"), thing("new"), true),
        (thing("old"), json!({"id": "b"}), false),
        (Json::Null, thing("new"), false),
        (thing("old"), Json::Null, false),
    ] {
        let reply: proto::PlanResponse = ask("PlanResourceChange", change(&prior, &planned)).await;
        assert_eq!(state(&reply.planned)["id"], planned["id"]);
        assert_eq!(reply.identity.is_some(), has_identity, "{prior} to {planned}");
    }
}

#[tokio::test]
async fn state_is_upgraded_unless_it_is_newer_or_flat() {
    let upgrade = async |version, json: &'static str| -> proto::ValueResponse {
        let stored = Some(proto::RawState { json: json.into() });
        ask("UpgradeResourceState", proto::UpgradeRequest { type_name: "thing".into(), version, stored }).await
    };
    assert_eq!(state(&upgrade(0, r#"{"id": "a", "mode": 5, "dropped": true}"#).await.value), thing("5"));
    assert!(upgrade(2, "{}").await.diagnostics[0].summary.contains("newer provider"));
    assert!(upgrade(0, "").await.diagnostics[0].summary.contains("flat format"));
}

#[tokio::test]
async fn generated_configuration_has_nothing_computed() {
    let value = wire(&json!({"id": "a", "mode": "m", "uid": "1", "part": [{"uid": "2"}]}));
    let request = proto::ValueRequest { type_name: "thing".into(), value };

    let reply: proto::ValueResponse = ask("GenerateResourceConfig", request).await;

    assert_eq!(state(&reply.value), json!({"id": null, "mode": "m", "uid": null, "part": [{"uid": null}]}));
}

#[tokio::test]
async fn a_list_stops_at_its_limit_and_still_warns() {
    for include_resource_object in [false, true] {
        let request = proto::ListRequest { type_name: "thing".into(), config: None, include_resource_object, limit: 3 };

        let events: Vec<proto::ListEvent> = stream("ListResource", request).await;

        assert_eq!(events.iter().map(|event| event.diagnostics.len()).collect::<Vec<_>>(), [0, 0, 1]);
        assert!(events.iter().all(|event| event.identity.is_some()));
        assert!(events.iter().all(|event| event.resource_object.is_some() == include_resource_object));
    }
}

/// No released CLI offers this outside Stacks.
#[tokio::test]
async fn work_is_deferred_only_if_the_cli_allows_it_and_the_settings_are_unknown() {
    for (deferral_allowed, is_known) in [(true, false), (true, true), (false, false)] {
        let (service, is_deferred) = (service(), deferral_allowed && !is_known);
        let settings = if is_known { Value::Map(BTreeMap::new()) } else { Value::Unknown };
        let configure = proto::ConfigureRequest {
            config: Some(service.settings_codec().encode(&Call::default(), settings)),
            client_capabilities: Some(proto::ClientCapabilities { deferral_allowed }),
            ..Default::default()
        };
        replies_of::<proto::DiagnosticsResponse>(&service, "ConfigureProvider", configure).await;

        let plan: proto::PlanResponse =
            replies_of(&service, "PlanResourceChange", change(&Json::Null, &thing("calm"))).await.remove(0);
        assert_eq!((plan.deferred.is_some(), state(&plan.planned)), (is_deferred, thing("calm")));
        let import = proto::ImportRequest { type_name: "thing".into(), id: "a".into(), identity: None };
        let import: proto::ImportResponse = replies_of(&service, "ImportResourceState", import).await.remove(0);
        assert_eq!((import.deferred.is_some(), import.diagnostics.is_empty()), (is_deferred, is_deferred));
    }
}

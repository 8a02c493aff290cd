//! The list resource of `kubernetes_manifest`, for objects of any kind.

use std::sync::Arc;

use async_trait::async_trait;
use cluster::{ApiResource, Collection, Error, ObjectRef};
use tfplugin::schema::{Attribute, Block, Schema};
use tfplugin::{Call, Diagnostic, Found, Lister, Path, Result, Type, Value};
use tokio::sync::mpsc;

use super::{origin, query};
use crate::Json;
use crate::live::{Context, Kinds, Session};
use crate::object::Address;
use crate::object::address::short_id;
use crate::resources::manifest::imported;

pub struct ManifestList(pub Arc<Context>);

#[async_trait]
impl Lister for ManifestList {
    fn schema(&self) -> Schema {
        let kind = [
            Attribute::optional("api_version", Type::String).describe("The group and version, such as `apps/v1`."),
            Attribute::optional("kind", Type::String)
                .describe("The kind, such as `Deployment`. Without it and `api_version`, every kind in `namespace`."),
        ];
        Block::new(kind.into_iter().chain(query::arguments(true))).into()
    }

    fn validate(&self, call: &Call, config: &Value) {
        let lacks = |name: &&str| !config.get(name).is_unknown() && config.get(name).as_text().is_none();
        let takes_every_kind =
            ["api_version", "kind"].iter().all(|name| config.get(name).is_null()) && !lacks(&"namespace");
        for name in ["api_version", "kind"].into_iter().filter(|name| lacks(name) && !takes_every_kind) {
            let advice = "Set api_version and kind in its config block, as a manifest spells them. For every kind in one \
                          namespace, set namespace and neither of them.";
            call.report(Diagnostic::error(format!("The list has no {name}")).detail(advice).at(Path::attribute(name)));
        }
        query::validate(call, config);
    }

    async fn list(&self, call: &Call, config: Value, results: mpsc::Sender<Found>) -> Result<()> {
        let session = &Session::open(&self.0, call)?;
        let ignored = self.0.ignored();
        let state_of = |live: &Json| {
            (query::includes_owned(&config) || !origin::is_owned(live)).then(|| imported(live, &ignored).value)
        };
        let namespace = config.get("namespace").as_text();
        let text = |name| config.get(name).as_text().unwrap_or_default().to_owned();
        let address = Address { api_version: text("api_version"), kind: text("kind"), ..Address::default() };
        if address.kind.is_empty() {
            return every_kind(session, &config, &results, state_of).await;
        }
        let resource = session.resolve(&address, None).await?;
        if namespace.is_some() && !resource.namespaced {
            return Err(Diagnostic::error(format!("A {} has no namespace", resource.kind))
                .detail("Objects of this kind belong to the whole cluster. Remove namespace.")
                .at(Path::attribute("namespace")));
        }
        query::stream(session, &Collection::new(resource, namespace), &config, &results, state_of).await
    }
}

async fn every_kind(
    session: &Session<'_>,
    config: &Value,
    results: &mpsc::Sender<Found>,
    state_of: impl Fn(&Json) -> Option<Value>,
) -> Result<()> {
    let Kinds { served, mut unanswered } = session.namespaced_kinds().await?;
    // Deprecations of kinds that nobody named are noise.
    let session = &session.without_warnings();
    for resource in served {
        let collection = &Collection::new(resource, config.get("namespace").as_text());
        let ApiResource { api_version, kind, .. } = &collection.resource;
        let name = |object: &ObjectRef| format!("{kind} {}", short_id(object));
        match query::walk(session, collection, config, results, &state_of, name).await? {
            Ok(()) => {}
            Err(error) if error.is_forbidden() => {
                unanswered.push(format!("{kind} of {api_version}: no right to list it"))
            }
            Err(error) if error.is_transient() || matches!(error, Error::NotServed { .. }) => {
                unanswered.push(format!("{kind} of {api_version}: {error}"));
            }
            Err(error) => return Err(query::explain(collection, config, &error)),
        }
    }
    if !unanswered.is_empty() {
        let detail = format!("The list lacks any objects of these:\n\n  {}", unanswered.join("\n  "));
        session.call.report(Diagnostic::warning("Some kinds were left out").detail(detail));
    }
    Ok(())
}

//! The list resource of `kubernetes_manifest`, for objects of any kind.

use std::sync::Arc;

use async_trait::async_trait;
use cluster::Collection;
use tfplugin::schema::{Attribute, Block, Schema};
use tfplugin::{Call, Diagnostic, Found, Lister, Path, Result, Type, Value};
use tokio::sync::mpsc;

use super::{origin, query};
use crate::Json;
use crate::live::{Context, Session};
use crate::object::Address;
use crate::resources::manifest::imported;

pub struct ManifestList(pub Arc<Context>);

#[async_trait]
impl Lister for ManifestList {
    fn schema(&self) -> Schema {
        let required = [
            Attribute::required("api_version", Type::String).describe("The group and version, such as `apps/v1`."),
            Attribute::required("kind", Type::String).describe("The kind, such as `Deployment`."),
        ];
        Block::new(required.into_iter().chain(query::arguments(true))).into()
    }

    fn validate(&self, call: &Call, config: &Value) {
        for name in ["api_version", "kind"] {
            if !config.get(name).is_unknown() && config.get(name).as_text().is_none() {
                call.report(
                    Diagnostic::error(format!("The list has no {name}"))
                        .detail("Set api_version and kind in its config block, as a manifest spells them.")
                        .at(Path::attribute(name)),
                );
            }
        }
        query::validate(call, config);
    }

    async fn list(&self, call: &Call, config: Value, results: mpsc::Sender<Found>) -> Result<()> {
        let session = &Session::open(&self.0, call)?;
        let text = |name| config.get(name).as_text().unwrap_or_default().to_owned();
        let address = Address { api_version: text("api_version"), kind: text("kind"), ..Address::default() };
        let resource = session.resolve(&address, None).await?;
        let namespace = config.get("namespace").as_text();
        if namespace.is_some() && !resource.namespaced {
            return Err(Diagnostic::error(format!("A {} has no namespace", resource.kind))
                .detail("Objects of this kind belong to the whole cluster. Remove namespace.")
                .at(Path::attribute("namespace")));
        }
        let ignored = self.0.ignored();
        let state_of = |live: &Json| {
            (query::includes_owned(&config) || !origin::is_owned(live)).then(|| imported(live, &ignored).value)
        };
        query::stream(session, &Collection::new(resource, namespace), &config, &results, state_of).await
    }
}

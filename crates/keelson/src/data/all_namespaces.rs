//! `data.kubernetes_all_namespaces`.

use std::sync::Arc;

use async_trait::async_trait;
use cluster::{ApiResource, Collection, ListOptions};
use sha2::{Digest, Sha256};
use tfplugin::schema::Schema;
use tfplugin::{Call, Reader, Result, Value};

use crate::Json;
use crate::arguments::tables::{self, api_resource};
use crate::catalog::strings;
use crate::live::{Context, Session};

pub struct AllNamespaces(pub Arc<Context>);

/// Every object of a cluster-scoped kind, from however many pages.
pub async fn list(
    context: &Context,
    call: &Call,
    resource: ApiResource,
    selector: Option<String>,
) -> Result<Vec<Json>> {
    let (session, collection) = (Session::open(context, call)?, Collection::new(resource, None));
    let options = ListOptions { label_selector: selector, ..ListOptions::default() };
    session.list(&collection, &options).await
}

fn names(objects: &[Json]) -> impl Iterator<Item = &str> {
    objects.iter().filter_map(|object| object["metadata"]["name"].as_str())
}

pub fn digest_of_names(objects: &[Json]) -> String {
    Sha256::digest(names(objects).collect::<String>()).iter().map(|byte| format!("{byte:02x}")).collect()
}

#[async_trait]
impl Reader for AllNamespaces {
    fn schema(&self) -> Schema {
        let namespaces = strings("namespaces").read_only().describe("The names, in the API server's order.");
        tables::schema(&[namespaces, tables::id("A SHA-256 digest of the names.")], "Lists the cluster's namespaces.")
    }

    fn validate(&self, _call: &Call, _config: &Value) {}

    async fn read(&self, call: &Call, _config: Value) -> Result<Value> {
        let namespaces = list(&self.0, call, api_resource("v1", "Namespace", "namespaces", false), None).await?;
        let names = Value::List(names(&namespaces).map(Value::from).collect());
        Ok(Value::object([("namespaces", names), ("id", digest_of_names(&namespaces).into())]))
    }
}

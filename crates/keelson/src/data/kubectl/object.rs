//! `kubectl_manifest` as a data source and an ephemeral resource, which later releases of alekc/kubectl have.

use std::collections::BTreeMap;
use std::sync::Arc;

use async_trait::async_trait;
use tfplugin::schema::{Attribute, Block, Schema};
use tfplugin::{Call, Diagnostic, Reader, Result, Type, Value};

use crate::live::messages::nothing_to_read;
use crate::live::{Context, Session};
use crate::object::{Address, field_path, uid};
use crate::resources::kubectl::body::self_link;
use crate::resources::stand_in::text;
use crate::yaml;

pub struct LiveObject(pub Arc<Context>);

#[async_trait]
impl Reader for LiveObject {
    fn schema(&self) -> Schema {
        let names = ["api_version", "kind", "name"].map(|name| Attribute::required(name, Type::String));
        let results = ["id", "yaml", "json", "uid"].map(|name| Attribute::computed(name, Type::String));
        let others = [
            text("namespace"),
            Attribute::optional("fields", Type::map(Type::String)),
            Attribute::computed("results", Type::map(Type::String)),
        ];
        Block::new(names.into_iter().chain(results).chain(others)).describe("Reads one object.").into()
    }

    fn validate(&self, _call: &Call, _config: &Value) {}

    async fn read(&self, call: &Call, mut config: Value) -> Result<Value> {
        let text = |name| config.get(name).as_str().unwrap_or_default().to_owned();
        let namespace = config.get("namespace").as_text().map(str::to_owned);
        let address = Address { api_version: text("api_version"), kind: text("kind"), namespace, name: text("name") };
        let found = Session::open(&self.0, call)?.find(&address).await?;
        let live = found.ok_or_else(|| nothing_to_read(&address))?.live;
        let mut results = BTreeMap::new();
        for (name, path) in config.get("fields").as_map().into_iter().flatten() {
            let path = path.as_str().unwrap_or_default();
            let value = field_path::parse(&path.replace(".[", "[")).ok().map(|it| field_path::get(&live, &it.0));
            let value = value.filter(|value| !value.is_null());
            let value = value.ok_or_else(|| {
                Diagnostic::error(format!("{address} has no field {path:?}"))
                    .detail("Check that path in fields. It is written as in spec.ports.[0].port.")
            })?;
            results.insert(name.clone(), value.as_str().map_or_else(|| value.to_string(), str::to_owned).into());
        }
        config.set("results", Value::Map(results));
        config.set("id", self_link(&Address::of(&live)));
        config.set("uid", uid(&live));
        config.set("yaml", yaml::to_string(&live));
        config.set("json", live.to_string());
        Ok(config)
    }
}

//! The ephemeral `kubernetes_secret_v1`.

use std::sync::Arc;

use async_trait::async_trait;
use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use cluster::ObjectRef;
use tfplugin::schema::Schema;
use tfplugin::{Call, Path, Reader, Result, Value};

use crate::arguments::tables::{self, api_resource, namespace, text};
use crate::catalog::{Field, string, string_map};
use crate::live::messages::nothing_to_read;
use crate::live::{Context, Session};
use crate::object::members;

pub struct EphemeralSecret(pub Arc<Context>);

fn fields() -> Vec<Field> {
    vec![
        tables::reference("Names the Secret, which must exist."),
        string_map("data").read_only().sensitive().describe("The values that are UTF-8 text, decoded."),
        string_map("binary_data").read_only().sensitive().describe("All the values, in base64."),
        string("type").read_only().describe("The Secret's type, such as `Opaque`."),
    ]
}

#[async_trait]
impl Reader for EphemeralSecret {
    fn schema(&self) -> Schema {
        tables::schema(&fields(), "Reads a Secret on each run, and stores its values in neither state nor plan.")
    }

    fn validate(&self, call: &Call, config: &Value) {
        tables::validate_with_blocks(call, &fields(), config, &["metadata"]);
    }

    async fn read(&self, call: &Call, mut config: Value) -> Result<Value> {
        if self.0.is_unknown() {
            ["data", "binary_data", "type"].into_iter().for_each(|name| config.set(name, Value::Unknown));
            return Ok(config);
        }
        let (secrets, name) = (api_resource("v1", "Secret", "secrets", true), text(&config, "metadata.name"));
        let object = ObjectRef::new(secrets, Some(namespace(&config)), name.unwrap_or_default());
        let live = Session::open(&self.0, call)?
            .get(&object)
            .await?
            .ok_or_else(|| nothing_to_read(&object).at(Path::attribute("metadata")))?;
        let encoded = || members(&live["data"]).filter_map(|(key, value)| Some((key.as_str(), value.as_str()?)));
        let decode = |value| String::from_utf8(BASE64_STANDARD.decode(value).ok()?).ok();
        config.set("data", Value::object(encoded().filter_map(|(key, value)| Some((key, decode(value)?.into())))));
        config.set("binary_data", Value::object(encoded().map(|(key, value)| (key, value.into()))));
        config.set("type", live["type"].as_str());
        Ok(config)
    }
}

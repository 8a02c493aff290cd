//! `data.helm_keelson_version` and `data.kubectl_keelson_version`. Only Keelson has them, which `install --guard` uses.

use async_trait::async_trait;
use tfplugin::schema::{Attribute, Block, Schema};
use tfplugin::{Call, Reader, Result, Type, Value};

pub struct KeelsonVersion;

#[async_trait]
impl Reader for KeelsonVersion {
    fn schema(&self) -> Schema {
        Block::new([Attribute::computed("version", Type::String)]).describe("Keelson's own version.").into()
    }

    fn validate(&self, _call: &Call, _config: &Value) {}

    async fn read(&self, _call: &Call, _config: Value) -> Result<Value> {
        Ok(Value::object([("version", env!("CARGO_PKG_VERSION").into())]))
    }
}

//! `data.kubernetes_server_version`.

use std::sync::Arc;

use async_trait::async_trait;
use tfplugin::schema::Schema;
use tfplugin::{Call, Reader, Result, Value};

use crate::arguments::tables;
use crate::catalog::{Field, string};
use crate::live::{Context, Session};
use crate::schema::convert::{Zeros, from_json};

pub struct ServerVersion(pub Arc<Context>);

fn fields() -> Vec<Field> {
    let results = [
        ("version", "The version without its leading `v`, such as `1.34.3`."),
        ("git_version", "The version as the server gives it, such as `v1.34.3`."),
        ("major", "The major version."),
        ("minor", "The minor version, to which some vendors add `+`."),
        ("git_commit", "The commit that the server was built from."),
        ("git_tree_state", "Whether that source tree had local changes."),
        ("build_date", "When the server was built."),
        ("go_version", "The Go release that built it."),
        ("compiler", "The compiler that built it."),
        ("platform", "Its operating system and processor, such as `linux/amd64`."),
    ];
    let results = results.map(|(name, description)| string(name).read_only().describe(description));
    results.into_iter().chain([tables::id("The same as `version`.")]).collect()
}

#[async_trait]
impl Reader for ServerVersion {
    fn schema(&self) -> Schema {
        tables::schema(&fields(), "Reads the API server's version.")
    }

    fn validate(&self, _call: &Call, _config: &Value) {}

    async fn read(&self, call: &Call, _config: Value) -> Result<Value> {
        let reply = Session::open(&self.0, call)?.version().await?;
        let version = reply["gitVersion"].as_str().unwrap_or_default().trim_start_matches('v');
        let mut state = from_json(&fields(), &reply, Zeros::All);
        state.set("version", version);
        state.set("id", version);
        Ok(state)
    }
}

//! `data.kubernetes_kustomization`.

use async_trait::async_trait;
use tfplugin::schema::{Attribute, Block, Schema};
use tfplugin::{Call, Diagnostic, Path, Reader, Result, Type, Value};
use tokio::process::Command;

use crate::program::{self, Failure};

const BUILDERS: [(&str, &str); 2] = [("kustomize", "build"), ("kubectl", "kustomize")];

pub struct Kustomization;

pub async fn build(path: &str, flags: &[&str]) -> Result<String> {
    for (name, verb) in BUILDERS {
        match program::run(Command::new(name).arg(verb).args(flags).args(["--", path]), &[]).await {
            Ok(yaml) => return Ok(yaml),
            Err(Failure::NotFound) => {}
            Err(Failure::Other { words: why, .. }) => {
                return Err(Diagnostic::error(format!("{name} {verb} failed")).detail(why).at(Path::attribute("path")));
            }
        }
    }
    Err(Diagnostic::error("Neither kustomize nor kubectl is installed").detail(
        "Put one of them in PATH. https://kubectl.docs.kubernetes.io/installation/kustomize/ says how to get kustomize.",
    ))
}

#[async_trait]
impl Reader for Kustomization {
    fn schema(&self) -> Schema {
        Block::new([
            Attribute::required("path", Type::String)
                .describe("The directory that has `kustomization.yaml`, or the URL of one in a Git repository."),
            Attribute::computed("yaml", Type::String).sensitive().describe("The objects, for a `kubernetes_bundle`."),
            Attribute::computed("id", Type::String).describe("The same as `path`."),
        ])
        .describe("Builds a kustomization with `kustomize`, or else `kubectl kustomize`. It needs no cluster.")
        .into()
    }

    fn validate(&self, call: &Call, config: &Value) {
        if config.get("path").as_str() == Some("") {
            let error =
                Diagnostic::error("The path is empty").detail("For the module's own directory, use path.module.");
            call.report(error.at(Path::attribute("path")));
        }
    }

    async fn read(&self, call: &Call, mut config: Value) -> Result<Value> {
        let path = config.get("path").as_str().unwrap_or_default().to_owned();
        let yaml = tokio::select! {
            built = build(&path, &[]) => built?,
            () = call.stopped() => return Err(Diagnostic::error("Interrupted")),
        };
        config.set("yaml", yaml);
        config.set("id", path);
        Ok(config)
    }
}

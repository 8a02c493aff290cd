//! `dependency_update`: gets the subcharts that `Chart.yaml` names and `charts/` lacks. The user's directory is not written.

use std::path::Path;

use serde_json::json;
use tfplugin::{Diagnostic, Result};

use super::files::Files;
use super::helm::{Helm, unwritable};
use crate::Json;
use crate::object::items;

const FAILED: &str = "The chart's dependencies cannot be fetched";
const LOCAL: &str = "file://";

fn missing(files: &Files) -> Vec<Json> {
    let is_subchart = |name: &&String| {
        name.strip_prefix("charts/").is_some_and(|it| it.split_once('/').is_some_and(|it| it.1 == "Chart.yaml"))
    };
    let present: Vec<Json> =
        files.0.keys().filter(is_subchart).map(|name| files.document(name)["name"].take()).collect();
    let lists = ["Chart.yaml", "requirements.yaml"].map(|name| files.document(name)["dependencies"].take());
    lists.iter().flat_map(items).filter(|wanted| !present.contains(&wanted["name"])).cloned().collect()
}

/// Those on this machine. They count as the chart's own files, so an edit of one is an upgrade.
pub fn add_local(files: &mut Files, directory: &Path) -> Result<()> {
    for wanted in missing(files) {
        let Some(path) = wanted["repository"].as_str().and_then(|url| url.strip_prefix(LOCAL)) else { continue };
        let subchart = Files::load(&directory.join(path));
        let subchart = subchart.map_err(|error| Diagnostic::error(FAILED).detail(format!("{path}: {error}.")))?;
        let prefix = format!("charts/local-{}/", files.0.len());
        files.0.extend(subchart.0.into_iter().map(|(name, bytes)| (format!("{prefix}{name}"), bytes)));
    }
    Ok(())
}

/// Those in repositories and registries, which Helm downloads for an empty chart that has only them.
pub async fn add_remote(helm: &Helm, files: &mut Files) -> Result<()> {
    let wanted = missing(files);
    if wanted.is_empty() {
        return Ok(());
    }
    let (directory, empty) = (
        helm.path("dependencies"),
        json!({"apiVersion": "v2", "name": "a", "version": "1.0.0", "dependencies": wanted}),
    );
    Files([("Chart.yaml".to_owned(), empty.to_string().into_bytes())].into()).write(&directory).map_err(unwritable)?;
    let mut update = helm.command();
    helm.use_logins(&mut update, None)?;
    helm.download(update.args(["dependency", "update", "--"]).arg(&directory), FAILED).await?;
    let fetched = Files::load(&directory).map_err(|error| Diagnostic::error(FAILED).detail(format!("{error}.")))?;
    files.0.extend(fetched.0.into_iter().filter(|(name, _)| name.starts_with("charts/")));
    Ok(())
}

//! Passes a rendering through the user's program. Helm 4 would take that only as a plugin, so we run it.

use tfplugin::{Diagnostic, Result, Value};
use tokio::process::Command;

use crate::object::free_text;
use crate::program::{self, Failure};
use crate::resources::bundle::{FROM_CRDS, hooks};
use crate::yaml;

pub const NAME: &str = "postrender";
const SEPARATOR: &str = "---\n# Source: ";

pub fn is_used(chart: &Value) -> bool {
    chart.get(NAME).get("binary_path").as_text().is_some()
}

/// As under Helm 3, the program sees neither hooks nor `crds/`.
pub async fn apply(chart: &Value, rendered: String) -> Result<String> {
    if !is_used(chart) {
        return Ok(rendered);
    }
    let (mut input, mut others) = (String::new(), String::new());
    for part in format!("\n{rendered}").split(&format!("\n{SEPARATOR}")).filter(|part| !part.trim().is_empty()) {
        let is_hook = || {
            yaml::documents(&format!("#{part}"))
                .is_ok_and(|all| all.iter().any(|it| !hooks::events(&it.object).is_empty()))
        };
        let is_spared = part.lines().next() == Some(FROM_CRDS) || part.contains("helm.sh/hook") && is_hook();
        *(if is_spared { &mut others } else { &mut input }) += &format!("{SEPARATOR}{}\n", part.trim_end_matches('\n'));
    }
    let output = run(chart, &input).await?;
    Ok(format!("{SEPARATOR}{NAME}\n{}\n{others}", output.trim_start_matches('\u{feff}').trim_end_matches('\n')))
}

/// The program's output.
pub async fn run(chart: &Value, input: &str) -> Result<String> {
    let path = chart.get(NAME).get("binary_path").as_str().unwrap_or_default();
    let arguments = chart.get(NAME).get("args").items().iter().map(|argument| argument.as_str().unwrap_or_default());
    let failed = |why: String| Diagnostic::error(format!("The post-renderer {path} failed")).detail(why);
    let output =
        program::run(Command::new(path).args(arguments), input.as_bytes()).await.map_err(|failure| match failure {
            Failure::NotFound => failed("There is no such program.".to_owned()),
            Failure::Other { words, .. } => failed(format!("It said: {}", free_text::mark(&words))),
        })?;
    let objects = yaml::documents(&output).map_err(|error| failed(format!("Its output is not valid, at {error}.")))?;
    if objects.is_empty() && !input.is_empty() {
        return Err(failed("It printed no objects. It must write them all to its standard output.".to_owned()));
    }
    Ok(output)
}

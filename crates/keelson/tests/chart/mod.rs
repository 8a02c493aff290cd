//! `kubernetes_chart`, kustomizations, `patch` and `exclude`, through the CLI. Helm and kubectl are the judges.

mod aggregation;
mod arguments;
mod crds;
mod customize;
mod differences;
mod failures;
mod generated;
mod history;
mod judge;
mod killed;
mod limits;
mod marks;
mod ownership;
mod past_secrets;
mod plans;
mod retries;
mod reviews;
mod rollbacks;
mod second_thoughts;
mod sources;
mod takeover;
mod values;
mod write_only;

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::time::Duration;

use testbed::tools::Package;
use testbed::{FaultProxy, Run, Running, Stack};

const CHART: &str = "kubernetes_chart.it";

fn hcl(settings: &str) -> String {
    format!(
        r#"resource "kubernetes_chart" "it" {{
          name      = "port"
          chart     = "./harbour"
          namespace = var.namespace
          {settings}
        }}"#
    )
}

/// A stack with the chart `harbour`, and the API group that this copy of it defines.
fn harbour(hcl: impl AsRef<str>, helm: &Package) -> (Stack, String) {
    fn copy(stack: &Stack, name: &str, group: &str) {
        let path = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/chart").join(name);
        match fs::read_dir(&path) {
            Ok(entries) => {
                entries.for_each(|it| copy(stack, &format!("{name}/{}", it.unwrap().file_name().display()), group))
            }
            Err(_) => drop(stack.file(name, fs::read_to_string(path).unwrap().replace("GROUP", group))),
        }
    }
    let (stack, group) = (Stack::new(hcl), format!("{}.example.com", testbed::unique_name("harbour")));
    copy(&stack, "harbour", &group);
    stack.env("PATH", helm.directory());
    (stack, group)
}

/// Left to itself, Helm may read the list of APIs before the definition that it has just made is in it.
fn define(stack: &Stack, group: &str) {
    stack.kubectl_create(fs::read_to_string(stack.directory().join("harbour/crds/buoys.yaml")).unwrap());
    let is_served = || stack.kubectl(&["api-resources", "--api-group", group]).text.contains("Buoy");
    testbed::eventually("the kind is served", is_served);
}

/// A chart of one template.
fn small_chart(stack: &Stack, name: &str, version: &str, template: &str) {
    stack.file(&format!("{name}/Chart.yaml"), format!("apiVersion: v2\nname: {name}\nversion: {version}\n"));
    stack.file(&format!("{name}/templates/all.yaml"), template);
}

#[track_caller]
pub fn edit(stack: &Stack, name: &str, from: &str, to: &str) {
    let text = fs::read_to_string(stack.directory().join(name)).unwrap();
    assert!(text.contains(from), "{name} lacks {from}");
    stack.file(name, text.replace(from, to));
}

/// The real Helm, in the stack's directory and namespace, with a home of its own.
#[track_caller]
pub fn helm(stack: &Stack, helm: &Package, kubeconfig: &Path, arguments: &str) -> Run {
    try_helm(stack, helm, kubeconfig, arguments).succeeded()
}

fn try_helm(stack: &Stack, helm: &Package, kubeconfig: &Path, arguments: &str) -> Run {
    let mut command = stack.command(helm.program());
    command.env("HOME", stack.directory().join("judge")).env("KUBECONFIG", kubeconfig);
    command.args(["--namespace", stack.namespace()]).args(arguments.split(' '));
    Running::start(&mut command, Duration::from_secs(300)).wait()
}

/// Puts a `helm` in front of the real one. Gives the file in which it notes each command line.
fn spy_on(stack: &Stack, helm: &Package) -> PathBuf {
    let (script, log) = (stack.directory().join("spy/helm"), stack.directory().join("spy/log"));
    stack
        .file("spy/log", "")
        .file("spy/helm", format!("#!/bin/sh\necho \"$@\" >> {log:?}\nexec {:?} \"$@\"\n", helm.program()));
    fs::set_permissions(&script, fs::Permissions::from_mode(0o755)).unwrap();
    stack.env("PATH", script.parent().unwrap());
    log
}

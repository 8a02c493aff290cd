//! The output that the guides show: that of the real CLI, for the examples in `examples/guides`.

use std::collections::BTreeMap;
use std::fs;

use regex::Regex;
use testbed::{Cluster, Kubernetes, Provider, Run, Stack, tools};

use super::examples;
use crate::result::Result;

/// By the names in the guides' comments.
pub type Outputs = BTreeMap<&'static str, String>;

const HELM: &str = "hashicorp/helm";
const KUBECTL: &str = "alekc/kubectl";
const PLANNED: &str = "  # ";
const AFTER_A_PLAN: &str = "\n─";

pub fn generate() -> Result<Outputs> {
    // The examples name their namespace, and one patches the default storage class.
    let (cluster, mut outputs) = (Cluster::start(Kubernetes::Current), Outputs::new());
    for part in [first_stack, typed_resources, bundle, chart, release, other_types] {
        outputs.extend(part(&cluster)?);
    }
    // What differs from run to run.
    let replacements = [
        (r#"(id|uid|live_uid|owner_id)( +)= "[0-9a-f-]{16,}""#, r#"$1$2= "…""#),
        (r#"(resource_version +)= "\d+""#, r#"$1= "…""#),
        (r"(_deployed +)= \d+", "$1= …"),
        (r"(Pod [a-z-]+?)(-[a-z0-9]{8,10})?-[a-z0-9]{5}\b", "$1-…"),
    ];
    for (pattern, replacement) in replacements {
        let pattern = Regex::new(pattern)?;
        outputs.values_mut().for_each(|text| *text = pattern.replace_all(text, replacement).into_owned());
    }
    Ok(outputs)
}

fn example(cluster: &Cluster, name: &str) -> Result<Stack> {
    let stack = Stack::on(cluster, "");
    for (directory, prefix) in [
        (format!("guides/{name}"), ""),
        ("demo/chart/cache".into(), "cache/"),
        ("demo/chart/cache/templates".into(), "cache/templates/"),
    ] {
        for path in examples::files(&directory) {
            stack.file(
                &format!("{prefix}{}", path.file_name().unwrap_or_default().display()),
                fs::read_to_string(&path)?,
            );
        }
    }
    stack.file("../home/.kube/config", fs::read_to_string(cluster.kubeconfig())?);
    stack.env("PATH", tools::HELM_3.directory());
    Ok(stack)
}

fn edit<'a>(stack: &'a Stack, name: &str, from: &str, to: &str) -> Result<&'a Stack> {
    let text = fs::read_to_string(stack.directory().join(name))?;
    if !text.contains(from) {
        return Err(format!("the example's {name} lacks {from}").into());
    }
    Ok(stack.file(name, text.replace(from, to)))
}

/// From `start` up to `end`, or to the end of the text.
fn excerpt(text: &str, start: &str, end: &str) -> Result<String> {
    let rest = &text[text.find(start).ok_or_else(|| format!("this output lacks {start:?}:\n{text}"))?..];
    let lines = rest[..rest.find(end).unwrap_or(rest.len())].trim_end().lines();
    Ok(lines.map(|line| format!("{}\n", line.trim_end())).collect())
}

fn plan(stack: &Stack) -> Result<String> {
    excerpt(&stack.run(&["plan"]).succeeded().stdout, PLANNED, AFTER_A_PLAN)
}

fn error(run: &Run) -> Result<String> {
    excerpt(&run.stderr, "Error: ", AFTER_A_PLAN)
}

/// The error of a wait goes on with the pods and events of that moment.
fn without_clues(error: &str) -> String {
    let paragraphs = error.split_inclusive("\n\n").filter(|it| !it.starts_with("Pod ") && !it.starts_with("Event"));
    format!("{}\n", String::from_iter(paragraphs).trim_end())
}

fn first_stack(cluster: &Cluster) -> Result<Outputs> {
    let (stack, mut outputs) = (example(cluster, "first")?, Outputs::new());
    let installing = example(cluster, "first")?;
    let said = installing.with_nothing_installed().run_program(Provider::Keelson.program(), &["install"]).succeeded();
    outputs.insert("install", excerpt(&said.stdout, "\nKeelson ", AFTER_A_PLAN)?.trim_start().to_owned());
    outputs.insert("first-apply", excerpt(&stack.apply().stdout, "Apply complete", AFTER_A_PLAN)?);
    outputs.insert("no-changes", excerpt(&stack.assert_plan_is_empty().stdout, "No changes.", "\n\n")?);
    outputs.insert("first-edit", plan(edit(&stack, "main.tf", "replicas = 1", "replicas = 3")?)?);
    edit(&stack, "main.tf", "replicas = 3", "replicas = 1")?;
    cluster.kubectl(&["--namespace=shop", "set", "image", "deployment/web", "web=nginx:hotfix"]);
    outputs.insert("drift", plan(&stack)?);
    let failure = edit(&stack, "main.tf", "nginx:1.28", "nginx:invalid")?.apply_fails();
    outputs.insert("failed-wait", without_clues(&error(&failure)?));
    let found = example(cluster, "import")?.run(&["query"]).succeeded();
    outputs.insert("query", excerpt(&found.stdout, "list.", AFTER_A_PLAN)?);
    Ok(outputs)
}

fn typed_resources(cluster: &Cluster) -> Result<Outputs> {
    let (stack, mut outputs) = (example(cluster, "dry-run")?, Outputs::new());
    outputs.insert("dry-run", excerpt(&stack.run(&["plan"]).succeeded().stdout, "Warning: The cluster", AFTER_A_PLAN)?);
    outputs.insert("no-cluster", error(&stack.unset_env("KUBE_CONFIG_PATH").apply_fails())?);
    let stack = example(cluster, "protect")?;
    stack.apply();
    outputs.insert("protect", error(&edit(&stack, "main.tf", "ReadWriteOnce", "ReadWriteMany")?.plan_fails())?);
    let stack = example(cluster, "stateful-set")?;
    stack.apply();
    outputs.insert("stateful-set", plan(edit(&stack, "main.tf", "10Gi", "20Gi")?)?);
    Ok(outputs)
}

fn bundle(cluster: &Cluster) -> Result<Outputs> {
    let (stack, mut outputs) = (example(cluster, "bundle")?, Outputs::new());
    stack.apply();
    outputs.insert("hidden", plan(edit(&stack, "install.yaml", "//first", "//second")?)?);
    edit(&stack, "install.yaml", "//second", "//first")?;
    edit(&stack, "install.yaml", "operator:1.4", "operator:1.5")?;
    outputs.insert("bundle", plan(edit(&stack, "install.yaml", "[configmaps]", "[configmaps, secrets]")?)?);
    Ok(outputs)
}

fn chart(cluster: &Cluster) -> Result<Outputs> {
    let (stack, mut outputs) = (example(cluster, "chart")?, Outputs::new());
    stack.apply();
    outputs.insert("chart", plan(edit(&stack, "main.tf", "7.2", "7.4")?)?);
    outputs.insert("atomic", without_clues(&error(&edit(&stack, "main.tf", "7.4", "invalid")?.apply_fails())?));
    stack.env("KUBECONFIG", cluster.kubeconfig());
    let history = stack.run_program(tools::HELM_3.program(), &["history", "cache", "--namespace=shop"]).succeeded();
    // Its second column is the time.
    let row = |line: &str| {
        let cells = line.split('\t').enumerate().filter(|(column, _)| *column != 1).map(|(_, cell)| cell);
        format!("{}\n", Vec::from_iter(cells).join("  ").trim_end())
    };
    outputs.insert("history", history.stdout.lines().map(row).collect());
    Ok(outputs)
}

fn release(cluster: &Cluster) -> Result<Outputs> {
    let (stack, mut outputs) = (example(cluster, "release")?, Outputs::new());
    stack.original(HELM, &tools::HELM_PROVIDER).apply();
    edit(&stack, "main.tf", "7.2", "7.4")?;
    outputs.insert("release-set", excerpt(&plan(&stack)?, "      ~ set ", "\n        # (")?);
    let whole = plan(stack.stand_in(HELM, &tools::HELM_PROVIDER))?;
    let (summary, objects) =
        (excerpt(&whole, "      + changes ", "      ~ ")?, excerpt(&whole, "      ~ objects ", "\n      ~ re")?);
    outputs.extend([("release-changes", summary + &objects), ("release-upgrade", whole)]);
    outputs
        .insert("release-failure", without_clues(&error(&edit(&stack, "main.tf", "7.4", "invalid")?.apply_fails())?));
    Ok(outputs)
}

fn other_types(cluster: &Cluster) -> Result<Outputs> {
    let (stack, mut outputs) = (example(cluster, "kubectl")?, Outputs::new());
    stack.file(
        "versions.tf",
        format!("terraform {{\n required_providers {{ kubectl = {{ source = {KUBECTL:?} }} }}\n}}"),
    );
    stack.stand_in(KUBECTL, &tools::KUBECTL_PROVIDER).apply();
    cluster.kubectl(&["--namespace=shop", "set", "image", "deployment/worker", "worker=worker:hotfix"]);
    outputs.insert("kubectl-drift", plan(&stack)?);
    let stack = example(cluster, "manifest")?;
    stack.apply();
    outputs.insert("manifest", plan(edit(&stack, "main.tf", "fast", "careful")?)?);
    outputs.insert("patch", plan(&example(cluster, "patch")?)?);
    Ok(outputs)
}

//! Generated charts go through an install, upgrades, a failure, a rollback and a removal, beside the real Helm.
//!
//! `SOAK_SECONDS` goes on with further seeds. The manual's differences from Helm are what the generator leaves out.

use std::collections::BTreeMap;
use std::time::Instant;

use fastrand::Rng;
use serde_json::{Value, json};
use testbed::tools::{HELM, HELM_3};

use super::*;

const EVENTS: [&str; 9] = [
    "pre-install",
    "post-install",
    "pre-upgrade",
    "post-upgrade",
    "pre-rollback",
    "post-rollback",
    "pre-delete",
    "post-delete",
    "test",
];
/// Helm fails on what an earlier hook of the name has left, unless it is told to delete that.
const POLICIES: [&str; 4] = [
    "before-hook-creation",
    "before-hook-creation,hook-succeeded",
    "before-hook-creation,hook-failed",
    "hook-succeeded,hook-failed,before-hook-creation",
];
const EXPRESSIONS: [&str; 9] = [
    ".Values.a",
    ".Values.b",
    ".Values.map",
    ".Values.global",
    "toYaml .Values.map | sha256sum",
    "print .Values.a",
    "list .Release.IsInstall .Release.IsUpgrade .Release.Revision .Chart.Version",
    r#"(lookup "v1" "ConfigMap" .Release.Namespace "anchor").data"#,
    r#".Capabilities.APIVersions.Has "GROUP/v1/Buoy""#,
];

fn pick<'a>(random: &mut Rng, words: &[&'a str]) -> &'a str {
    words[random.usize(..words.len())]
}

fn awkward_value(random: &mut Rng) -> Value {
    let texts = ["", "007", "1e3", "true", "null", "a: b", "two\nlines\n", " é\u{2028} ", "{{ no }}", "#", "0x1F", "~"];
    match random.u8(..8) {
        0 => Value::Null,
        1 => json!([1000000, 1.5, -3, 12345678901_i64])[random.usize(..4)].take(),
        2 => json!([pick(random, &texts), random.bool()]),
        3 => random.bool().into(),
        _ => pick(random, &texts).into(),
    }
}

fn values(random: &mut Rng) -> Value {
    let mut some = |names: &[&str]| -> Value {
        let value = |name: &&str| random.bool().then(|| (name.to_string(), awkward_value(random)));
        names.iter().filter_map(value).collect()
    };
    let mut values = some(&["a", "b"]);
    (values["map"], values["global"]) = (some(&["x", "y.z"]), some(&["g"]));
    values
}

fn data(random: &mut Rng) -> String {
    let count = random.usize(1..4);
    let line = |key: &&str| format!("\n  {key}: {{{{ {} | toJson | quote }}}}", pick(random, &EXPRESSIONS));
    ["one", "two", "three"][..count].iter().map(line).collect()
}

fn object(random: &mut Rng, kind: &str, name: &str, annotations: &str) -> String {
    let heading = |version: &str| {
        format!(
            "---\napiVersion: {version}\nkind: {kind}\nmetadata:\n  name: {name}\n  annotations: {{{annotations}}}\n"
        )
    };
    let more = pick(random, &["", ", args: [a]", ", env: [{name: A, value: b}]", ", env: null", ", resources: {}"]);
    match kind {
        "ConfigMap" => format!("{}data:{}\n", heading("v1"), data(random)),
        "Secret" => format!("{}data:{}\n", heading("v1"), data(random).replace("| quote", "| b64enc")),
        "Buoy" => format!("{}spec:{}\n", heading("GROUP/v1"), data(random)),
        "Job" => {
            let pod = format!("{{restartPolicy: Never, containers: [{{name: a, image: 'job:1'{more}}}]}}");
            format!("{}spec: {{template: {{spec: {pod} }} }}\n", heading("batch/v1"))
        }
        _ => {
            let (labels, tag) = ("{app: web}", random.u8(1..4));
            let pod = format!(
                "{{metadata: {{labels: {labels} }}, spec: {{containers: [{{name: a, image: 'web:{tag}'{more}}}]}} }}"
            );
            format!(
                "{}spec: {{replicas: 0, selector: {{matchLabels: {labels} }}, template: {pod} }}\n",
                heading("apps/v1")
            )
        }
    }
}

fn templates(random: &mut Rng, prefix: &str) -> String {
    let mut text = String::new();
    for (index, kind) in ["ConfigMap", "ConfigMap", "Secret", "Buoy", "Deployment"].into_iter().enumerate() {
        if random.u8(..4) > 0 {
            text += &object(random, kind, &format!("{prefix}-{index}"), "");
        }
    }
    for index in 0..random.u8(..4) {
        let events: Vec<&str> = EVENTS.into_iter().filter(|_| random.u8(..3) == 0).collect();
        let mut annotations =
            format!("helm.sh/hook: '{}', helm.sh/hook-weight: '{}'", events.join(","), random.i8(-1..2));
        if random.bool() {
            annotations += &format!(", helm.sh/hook-delete-policy: '{}'", pick(random, &POLICIES));
        }
        if !events.is_empty() {
            let kind = pick(random, &["ConfigMap", "Secret", "Job"]);
            text += &object(random, kind, &format!("hook-{prefix}-{index}"), &annotations);
        }
    }
    text
}

/// By their paths.
fn chart(random: &mut Rng, version: usize) -> BTreeMap<&'static str, String> {
    let failing = r#"{{ with .Values.failAt }}
---
apiVersion: batch/v1
kind: Job
metadata: {name: hook-fails, annotations: {helm.sh/hook: {{ . }} } }
spec: {backoffLimit: 0, template: {spec: {restartPolicy: Never, containers: [{name: a, image: "job:fail"}]} } }
{{ end }}"#;
    let anchor =
        "---\n{apiVersion: v1, kind: ConfigMap, metadata: {name: anchor}, data: {at: '{{ .Chart.Version }}'} }\n";
    let dependencies = "dependencies: [{name: pilot, version: 1.0.0, alias: guide, condition: guide.enabled}]";
    let mut defaults = values(random);
    defaults["guide"] = values(random);
    defaults["guide"]["enabled"] = (random.u8(..4) > 0).into();
    BTreeMap::from([
        (
            "Chart.yaml",
            format!("apiVersion: v2\nname: harbour\nversion: 1.{version}.0\nappVersion: 1.10\n{dependencies}"),
        ),
        ("values.yaml", format!("{defaults:#}")),
        ("crds/buoys.yaml", include_str!("harbour/crds/buoys.yaml").to_owned()),
        ("templates/all.yaml", format!("{anchor}{}", templates(random, "main"))),
        ("templates/fails.yaml", failing.to_owned()),
        ("templates/NOTES.txt", "Revision {{ .Release.Revision }} has {{ toJson .Values.a }}.".to_owned()),
        ("charts/pilot/Chart.yaml", "apiVersion: v2\nname: pilot\nversion: 1.0.0".to_owned()),
        ("charts/pilot/values.yaml", format!("{:#}", values(random))),
        ("charts/pilot/templates/all.yaml", templates(random, "sub")),
    ])
}

/// One of the two releases.
struct Side {
    stack: Stack,
    proxy: FaultProxy,
    group: String,
    tool: &'static Package,
}

impl Side {
    fn new(tool: &'static Package) -> Side {
        let (stack, group) = (Stack::new("# var.namespace"), format!("{}.example.com", testbed::unique_name("sea")));
        stack.env("PATH", tool.directory());
        Side { proxy: stack.proxy(), stack, group, tool }
    }

    fn try_helm(&self, arguments: &str) -> Run {
        try_helm(&self.stack, self.tool, &self.proxy.kubeconfig(), arguments)
    }

    /// The objects, the writes to hooks since the last look, and what Helm says of the release.
    fn look(&self) -> Vec<String> {
        let (mut lines, custom) = (judge::order(&self.proxy), format!("apis/{}/v1 buoys", self.group));
        for collection in
            ["api/v1 configmaps", "api/v1 secrets", "apis/apps/v1 deployments", "apis/batch/v1 jobs", &custom]
        {
            let (api, plural) = collection.split_once(' ').unwrap();
            for object in
                self.stack.cluster().api().list(&format!("/{api}/namespaces/{}/{plural}", self.stack.namespace()))
            {
                let (name, pod) = (object["metadata"]["name"].as_str().unwrap(), &object["spec"]["template"]["spec"]);
                let content = [&object["data"], pod, &object["spec"]].into_iter().find(|it| !it.is_null());
                if !name.starts_with("sh.helm")
                    && !name.starts_with("kube-root")
                    && object["metadata"]["deletionTimestamp"].is_null()
                {
                    lines.push(format!(
                        "{plural}/{name} {} {}",
                        content.unwrap_or(&Value::Null),
                        judge::marks(&self.stack, &object)
                    ));
                }
            }
        }
        let history: Value = serde_json::from_str(&self.try_helm("history port -o json").stdout).unwrap_or_default();
        for it in history.as_array().into_iter().flatten() {
            lines.push(format!("{} {} {} {}", it["revision"], it["status"], it["chart"], it["app_version"]));
        }
        let status: Value = serde_json::from_str(&self.try_helm("status port -o json").stdout).unwrap_or_default();
        let hook = |it: &Value| {
            format!("{} {} {} {}", it["path"], it["events"], it["weight"], it["manifest"].as_str().unwrap().trim())
        };
        lines.extend(status["hooks"].as_array().into_iter().flatten().map(hook));
        lines.extend(
            status["manifest"].as_str().unwrap_or_default().lines().filter(|it| !it.is_empty()).map(Into::into),
        );
        lines.push(format!("{} {}", status["config"], status["info"]["notes"]));
        lines.iter().map(|line| line.replace(&self.group, "GROUP")).collect()
    }
}

fn lives_as_under_helm(seed: u64) {
    let (random, tool) = (&mut Rng::with_seed(seed), if seed.is_multiple_of(2) { &HELM_3 } else { &HELM });
    let (ours, theirs) = (Side::new(tool), Side::new(tool));
    let compare = |step: &str| {
        let (our_lines, their_lines) = (ours.look(), theirs.look());
        let at = our_lines.iter().zip(&their_lines).take_while(|(ours, theirs)| ours == theirs).count();
        let [our_rest, their_rest] =
            [&our_lines, &their_lines].map(|lines| lines[at..lines.len().min(at + 8)].join("\n"));
        assert!(
            our_lines == their_lines,
            "With SOAK_SEED={seed}, after {step}, Keelson has\n{our_rest}\nand Helm has\n{their_rest}"
        );
    };
    let write = |files: &BTreeMap<&str, String>, values: &Value| {
        for Side { stack, group, .. } in [&ours, &theirs] {
            files
                .iter()
                .for_each(|(name, text)| _ = stack.file(&format!("harbour/{name}"), text.replace("GROUP", group)));
            stack.file("given.yaml", format!("{values:#}\n").replace('\u{2028}', "\\u2028"));
        }
    };
    let (atomic, client_side) =
        if seed.is_multiple_of(2) { ("--atomic", "") } else { ("--rollback-on-failure", " --server-side=false") };
    let upgrade = |step: &str, setting: &str, flag: &str, is_to_work: bool| {
        ours.stack.write(hcl(&format!("values = [file(\"given.yaml\")]\nwait = false\n{setting}")));
        drop(if is_to_work { ours.stack.apply() } else { ours.stack.apply_fails() });
        let run = theirs
            .try_helm(format!("upgrade --install port ./harbour --values=given.yaml{client_side} {flag}").trim_end());
        let run = if is_to_work { run.succeeded() } else { run.failed() };
        // Helm cannot roll back to an object that the failed revision lacks and has not deleted.
        let is_helm_stuck = run.says("an error occurred while rolling back") && run.says("with the name");
        if !is_helm_stuck {
            compare(&format!("{step}, of which Helm said {:?}", run.text));
        }
        is_helm_stuck
    };

    write(&chart(random, 0), &values(random));
    define(&theirs.stack, &theirs.group);
    upgrade("an install", "", "", true);
    write(&chart(random, 1), &values(random));
    upgrade("an upgrade", "", "", true);

    let (files, mut given) = (chart(random, 2), values(random));
    let fixed = given.clone();
    given["failAt"] = pick(random, &["pre-upgrade", "post-upgrade"]).into();
    write(&files, &given);
    let (setting, flag) =
        [("", ""), ("atomic = true", atomic), ("cleanup_on_fail = true", "--cleanup-on-fail")][random.usize(..3)];
    if upgrade(&format!("a failure at {} {flag}", given["failAt"]), setting, flag, false) {
        return;
    }
    write(&files, &fixed);
    // Helm patches a custom object without looking at it, and so keeps what the failed revision wrote there.
    theirs.stack.kubectl(&["delete", &format!("buoys.{}", theirs.group), "--all"]);
    upgrade("its correction", "", "", true);

    let rollback = format!("rollback port {}", random.u8(1..3));
    [&ours, &theirs].iter().for_each(|side| _ = side.try_helm(&rollback).succeeded());
    compare(&rollback);
    write(&chart(random, 3), &values(random));
    upgrade("an upgrade that follows a rollback", "", "", true);
    ours.stack.assert_plan_is_empty();

    ours.stack.destroy();
    theirs.try_helm("uninstall port").succeeded();
    compare("the removal");
    [&ours, &theirs]
        .iter()
        .for_each(|side| _ = side.stack.kubectl(&["delete", "crd", &format!("buoys.{}", side.group), "--wait=false"]));
}

#[test]
fn a_generated_chart_lives_as_under_helm() {
    let number = |name| std::env::var(name).ok().map(|text| text.parse::<u64>().expect(name));
    let (started, first) = (Instant::now(), number("SOAK_SEED").unwrap_or(2));
    for seed in first.. {
        lives_as_under_helm(seed);
        println!("seed {seed} done after {} s", started.elapsed().as_secs());
        if started.elapsed().as_secs() >= number("SOAK_SECONDS").unwrap_or(0) {
            break;
        }
    }
}

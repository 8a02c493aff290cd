//! A sensitive variable, planted wherever free text can go, is in no output. The seed picks how each place changes it.

use serde_json::{Value, json};
use testbed::tools::HELM;
use testbed::{Run, Stack, Webhook};

use crate::manifest::support::{Buoys, base64, patch_as};

/// In HCL and in a template, with `@` for the value. The first three give a DNS label.
const CHANGES: [(&str, &str); 7] = [
    ("@", "@"),
    ("substr(@, 3, -1)", "substr 3 99 @"),
    (r#"format("db-%s", @)"#, r#"printf "db-%s" @"#),
    ("upper(@)", "upper @"),
    ("base64encode(@)", "b64enc @"),
    (r#"format("postgres://app:%s@db/shop", @)"#, r#"printf "postgres://app:%s@db/shop" @"#),
    (r#"format("first\nkey = %s\nlast\n", @)"#, r#"printf "first\nkey = %s\nlast\n" @"#),
];

/// `TEXT` takes any text and `LABEL` a DNS label. `NAME` is the family's.
const OBJECTS: &str = r#"
apiVersion: v1
kind: ConfigMap
metadata: {name: NAME, annotations: {note: TEXT}}
data: {password: TEXT, FREE: TEXT, long: LONG}
---
apiVersion: v1
kind: Secret
metadata: {name: NAME, annotations: {note: TEXT}}
stringData: {dsn: TEXT}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: NAME}
spec:
  replicas: 0
  selector: {matchLabels: {app: NAME}}
  template:
    metadata: {labels: {app: NAME}, annotations: {note: TEXT}}
    spec:
      hostname: LABEL
      hostAliases: [{ip: 10.0.0.1, hostnames: [LABEL]}]
      volumes: [{name: host, hostPath: {path: LABEL}}, {name: disk, csi: {driver: disk, volumeAttributes: {name: TEXT}}}]
      containers:
      - name: app
        image: app:1
        command: [TEXT]
        args: [--fast, TEXT]
        workingDir: LABEL
        env: [{name: DSN, value: TEXT}, {name: MORE, value: TEXT}]
        volumeMounts: [{name: host, mountPath: LABEL, subPath: LABEL}]
        livenessProbe: {httpGet: {port: 80, path: LABEL, httpHeaders: [{name: Authorization, value: LABEL}]}}
        lifecycle: {preStop: {exec: {command: [TEXT]}}}
---
apiVersion: v1
kind: Service
metadata: {name: NAME}
spec: {type: ExternalName, externalName: LABEL}
---
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata: {name: NAME}
spec: {tls: [{hosts: [LABEL]}], rules: [{host: LABEL}]}
---
apiVersion: GROUP/v1
kind: Buoy
metadata: {name: NAME}
spec: {colour: TEXT, extra: {list: [TEXT], items: [{key: TEXT, type: LABEL}]}}
"#;

const HOOK: &str = r#"
apiVersion: batch/v1
kind: Job
metadata: {name: hook-NAME, annotations: {helm.sh/hook: "pre-install,pre-upgrade,pre-delete", note: TEXT}}
spec: {template: {spec: {restartPolicy: Never, containers: [{name: job, image: "job:1", args: [TEXT], env: [{name: A, value: TEXT}]}]}}}
"#;

/// A manifest's `object` has other text too, as the manual says.
const OTHERS: &str = r#"
    variable "secret" { sensitive = true }
    resource "kubernetes_bundle" "it" {
      yaml      = templatefile("bundle.yaml", { secret = var.secret })
      namespace = var.namespace
    }
    resource "kubernetes_chart" "values" {
      name      = "values"
      chart     = "./chart"
      namespace = var.namespace
      wait      = false
      values    = [yamlencode({ dsn = var.secret })]
    }
    resource "kubernetes_chart" "shown" {
      name          = "shown"
      chart         = "./chart"
      namespace     = var.namespace
      wait          = false
      set_sensitive = [{ name = "dsn", value = var.secret }]
      show_values   = true
    }
    resource "kubernetes_manifest" "it" {
      manifest = {
        apiVersion = "apps/v1", kind = "Deployment", metadata = { name = "manifest", namespace = var.namespace }
        spec = { replicas = 0, selector = { matchLabels = { app = "manifest" } }, template = {
          metadata = { labels = { app = "manifest" }, annotations = { "example.com/api-key" = TEXT } }
          spec     = { containers = [{ name = "app", image = "app:1", command = [TEXT], args = [TEXT], env = [{ name = "DSN", value = TEXT }] }] }
        } }
      }
    }
    resource "kubernetes_config_map_v1" "it" {
      metadata {
        name        = "typed"
        namespace   = var.namespace
        annotations = { note = TEXT }
      }
      data = { password = TEXT }
    }
    resource "kubernetes_patch" "it" {
      api_version = "v1"
      kind        = "ConfigMap"
      metadata {
        name      = "patch"
        namespace = var.namespace
      }
      patch = { data = { password = TEXT } }
    }
    resource "kubernetes_config_map_v1_data" "it" {
      metadata {
        name      = "entries"
        namespace = var.namespace
      }
      data = { password = TEXT }
    }
"#;

/// `spell` makes an expression of one of [`CHANGES`].
fn plant(text: &str, random: &mut fastrand::Rng, spell: impl Fn((&str, &str)) -> String) -> String {
    let places = regex::Regex::new("TEXT|LABEL|LONG").unwrap();
    let planted = places.replace_all(text, |place: &regex::Captures| match &place[0] {
        "LONG" => spell((r#"join("\n", [for n in range(40) : "${n} ${@}"])"#, r#"repeat 40 (print @ "\n")"#)),
        "LABEL" => spell(CHANGES[random.usize(..3)]),
        _ => spell(CHANGES[random.usize(..CHANGES.len())]),
    });
    planted.replace("FREE", "image")
}

fn expression(change: &str, value: &str) -> String {
    change.replace("@db", "\0").replace('@', value).replace('\0', "@db")
}

#[track_caller]
fn assert_hidden(run: &Run, secrets: &[String], context: &str) {
    let text = run.text.to_lowercase();
    for secret in secrets {
        for spelling in [secret[4..14].to_owned(), base64(secret)[..16].to_lowercase()] {
            let lines: Vec<&str> = text.lines().filter(|line| line.contains(&spelling)).collect();
            assert!(lines.is_empty(), "{context} prints {secret}:\n{}\n\nin:\n{}", lines.join("\n"), run.text);
        }
    }
}

#[test]
fn a_marked_value_is_in_no_output() {
    let seed = std::env::var("SOAK_SEED").map_or(23, |seed| seed.parse().unwrap());
    let random = &mut fastrand::Rng::with_seed(seed);
    let secrets: [String; 4] = std::array::from_fn(|_| (0..18).map(|_| random.lowercase()).collect());
    let check = |step: &str, run: &Run| assert_hidden(run, &secrets, &format!("With SOAK_SEED={seed}, {step}"));

    let (buoys, hcl) = (Buoys::new(), plant(OTHERS, random, |(hcl, _)| expression(hcl, "var.secret")));
    let objects = OBJECTS.replace("GROUP", &buoys.group);
    let bundle = plant(&objects, random, |(hcl, _)| format!("${{jsonencode({})}}", expression(hcl, "secret")));
    let in_template = |(_, helm): (&str, &str)| format!("{{{{ {} | toJson }}}}", expression(helm, ".Values.dsn"));
    let template = plant(&format!("{objects}---{HOOK}"), random, in_template);
    let stack = Stack::new(&hcl);
    stack
        .env("PATH", HELM.directory())
        .file("bundle.yaml", bundle.replace("NAME", "bundle"))
        .file("chart/Chart.yaml", "apiVersion: v2\nname: it\nversion: 1.0.0\n")
        .file("chart/values.yaml", "dsn: not-a-secret")
        .file("chart/templates/NOTES.txt", plant("Log in with TEXT\nor TEXT.", random, in_template))
        .file("chart/templates/all.yaml", template.replace("NAME", "{{ .Release.Name }}"));
    buoys.install(&stack);
    for name in ["patch", "entries"] {
        stack.kubectl(&["create", "configmap", name]);
    }

    check("a create", &stack.set("secret", secrets[0].as_str()).apply());
    assert!(stack.live("ingress/shown")["spec"]["rules"][0]["host"].as_str().unwrap().ends_with(&secrets[0][3..]));
    let update = stack.set("secret", secrets[1].as_str()).apply();
    check("an update", update.assert_says(r#""data.password" = "(hidden)" -> (known after apply)"#));

    // Someone copies another value into the objects. The entries resources print it, as hashicorp/kubernetes' do.
    for name in ["bundle", "values", "shown", "manifest"] {
        let container = json!({"name": "app", "image": "app:2", "args": [secrets[2]], "env": [{"name": "DSN", "value": secrets[2]}]});
        let patch = json!({"spec": {"template": {"spec": {"containers": [container]}}}});
        patch_as(&stack, "k9s", &format!("deployment/{name}"), patch);
    }
    for name in ["bundle", "values", "shown", "typed"] {
        patch_as(&stack, "k9s", &format!("configmap/{name}"), json!({"data": {"password": secrets[2]}}));
    }
    check("a refresh", &stack.run(&["plan", "-refresh-only"]).succeeded());
    check("a repair", stack.apply().assert_says(r#""app:2" -> "app:1""#));

    {
        let kinds = ["configmaps", "secrets", "deployments", "jobs"];
        let quote_all = |object: Value| {
            if object["metadata"]["deletionTimestamp"].is_string() {
                return Ok(object);
            }
            let of_container = &object["spec"]["template"]["spec"]["containers"][0];
            Err(format!("no {} and {}, nor {}", object["data"], of_container["env"], of_container["args"][0]))
        };
        let _webhook = Webhook::reviewing(stack.cluster(), stack.namespace(), &kinds, quote_all);
        let refused = stack.env("KUBE_DRY_RUN", "warn").set("secret", secrets[3].as_str()).apply_fails();
        check("a refusal", refused.assert_says("denied the request"));
    }
    check("a retry", &stack.apply());

    stack.run(&["state", "rm", "kubernetes_manifest.it"]).succeeded();
    let id = format!("apiVersion=apps/v1,kind=Deployment,namespace={},name=manifest", stack.namespace());
    check("an import", &stack.write(format!("{hcl}\nimport {{\nto = kubernetes_manifest.it\nid = {id:?}\n}}")).apply());
    check("a destroy", &stack.write(&hcl).destroy());
}

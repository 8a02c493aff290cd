//! A retry or a replacement applies what Helm rendered, then or now, and ends with every Secret.

use base64::prelude::{BASE64_STANDARD, Engine};
use testbed::tools::HELM;

use super::*;

/// The hook fails for as long as the ServiceAccount `gate` exists, so a retry can have the same inputs.
const TEMPLATE: &str = r#"
{{- $found := lookup "v1" "Secret" .Release.Namespace "looked-up" }}
{apiVersion: v1, kind: Secret, metadata: {name: looked-up}, data: {kept: "{{ dig "data" "kept" (randAlphaNum 20 | b64enc) $found }}"} }
---
apiVersion: v1
kind: Secret
metadata: {name: drawn}
stringData: {hash: "{{ htpasswd "admin" .Values.password }}", plain: constant}
data: {url: "{{ printf "db://app:%s@%s" (randAlphaNum 20) .Values.host | b64enc }}"}
---
apiVersion: v1
kind: Secret
metadata: {name: hook, annotations: {helm.sh/hook: pre-install} }
stringData: {seed: "{{ randAlphaNum 20 }}@{{ .Values.host }}"}
{{- range $name, $annotation := dict "once" "a: b" "once-hook" "helm.sh/hook: pre-install" }}
{{- if not (lookup "v1" "Secret" $.Release.Namespace $name) }}
---
{apiVersion: v1, kind: Secret, metadata: {name: {{ $name }}, annotations: { {{ $annotation }} } }, stringData: {first: "{{ randAlphaNum 20 }}"} }
{{- end }}
{{- end }}
---
{apiVersion: v1, kind: ServiceAccount, metadata: {name: gate, annotations: {helm.sh/hook: post-install} } }"#;

#[test]
fn a_second_install_keeps_or_names_each_key_and_lacks_no_secret() {
    let stack = Stack::new(hcl(r#"values = [file("values.yaml")]"#));
    small_chart(stack.env("PATH", HELM.directory()), "harbour", "1.0.0", TEMPLATE);
    let value = |secret: &str, key: &str| {
        let encoded = stack.live(&format!("secret/{secret}"))["data"][key].take();
        String::from_utf8(BASE64_STANDARD.decode(encoded.as_str().unwrap()).unwrap()).unwrap()
    };
    let kept = || [value("looked-up", "kept"), value("once", "first"), value("once-hook", "first")];
    let drawn = || [value("drawn", "hash"), value("drawn", "url"), value("hook", "seed")];
    let replace = || stack.run(&["apply", "-auto-approve", "-replace", CHART]).succeeded();
    stack.kubectl(&["create", "serviceaccount", "gate"]);
    stack.file("values.yaml", "{password: one, host: wrong}").apply_fails().assert_says("post-install hook");
    let (first_kept, first_drawn) = (kept(), drawn());

    stack.kubectl(&["delete", "secret/hook", "secret/once"]);
    stack.apply_fails().assert_says("post-install hook").assert_does_not_say("changes keys");
    assert_eq!((&kept(), &drawn()), (&first_kept, &first_drawn));

    stack.kubectl(&["delete", "serviceaccount/gate", "secret/once-hook"]);
    let retry = stack.file("values.yaml", "{password: two, host: right}").apply();
    retry.assert_says("changes keys").assert_says(": hash, url").assert_says(": seed").assert_does_not_say(": kept");
    let second = drawn();
    assert_eq!(kept(), first_kept);
    assert!(
        second[0] != first_drawn[0] && second[1].ends_with("@right") && second[2].ends_with("@right"),
        "{second:?}"
    );
    stack.assert_plan_is_empty();

    stack.kubectl(&["patch", "secret/drawn", "--field-manager=rotator", "-p", r#"{"stringData": {"plain": "new"}}"#]);
    replace().assert_does_not_say("(changes)");
    assert_eq!(value("drawn", "plain"), "new");
    assert_eq!((&kept(), &drawn()), (&first_kept, &second));

    stack.file("values.yaml", "{password: two, host: third}");
    replace().assert_says(r#""data.seed" = "(changes)""#);
    assert_eq!(kept(), first_kept);

    // As under Helm, an upgrade deletes the Secret that it no longer renders. An install has it.
    stack.file("values.yaml", "{password: two, host: fourth}").apply();
    assert!(stack.try_live("secret/once").is_none());
    let url = value("drawn", "url");
    replace();
    assert_eq!((value("once", "first").len(), value("drawn", "url")), (20, url));
    stack.assert_plan_is_empty();
}

#[test]
fn a_rename_keeps_the_password_to_the_data_that_stays_and_says_so() {
    let template = r#"
{apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: data}, spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi} } } }
{{- if not (lookup "v1" "Secret" .Release.Namespace "login") }}
---
{apiVersion: v1, kind: Secret, metadata: {name: login}, stringData: {password: "{{ randAlphaNum 20 }}"} }
{{- end }}"#;
    for (values, is_known) in [("terraform_data.values.output", false), ("\"a: b\"", true)] {
        let named = |name: &str| {
            let chart = hcl(&format!("values = [{values}]")).replace("\"port\"", &format!("{name:?}"));
            format!("{chart}\nresource \"terraform_data\" \"values\" {{ input = \"a: {name}\" }}")
        };
        let stack = Stack::new(named("port"));
        small_chart(stack.env("PATH", HELM.directory()), "harbour", "1.0.0", template);
        stack.apply();
        let kept = || [stack.uid("pvc/data"), stack.live("secret/login")["data"].take()];
        let before = kept();

        let run = stack.write(named("quay")).apply();

        run.assert_says("Replacing the release did not delete everything").assert_says("/login\"");
        assert_eq!(run.says("which the plan did not know"), !is_known);
        assert_eq!(kept(), before);
        stack.assert_plan_is_empty();
    }
}

#[test]
fn a_release_that_is_renamed_back_finds_the_password_to_its_stateful_set() {
    let template = r#"
{{- $found := lookup "v1" "Secret" .Release.Namespace .Release.Name }}
{apiVersion: v1, kind: Secret, metadata: {name: {{ .Release.Name }} }, data: {password: "{{ dig "data" "password" (randAlphaNum 20 | b64enc) $found }}"} }
---
apiVersion: apps/v1
kind: StatefulSet
metadata: {name: {{ .Release.Name }} }
spec:
  selector: {matchLabels: {app: {{ .Release.Name }} } }
  template: {metadata: {labels: {app: {{ .Release.Name }} } }, spec: {containers: [{name: db, image: "db:1"}]} }
  volumeClaimTemplates: [{metadata: {name: data}, spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi} } } }]"#;
    let stack = Stack::new(hcl(""));
    small_chart(stack.env("PATH", HELM.directory()), "harbour", "1.0.0", template);
    stack.apply();
    let kept = || [stack.uid("pvc/data-port-0"), stack.live("secret/port")["data"].take()];
    let before = kept();

    stack.write(hcl("").replace("\"port\"", "\"quay\"")).apply().assert_says("did not delete everything");
    stack.write(hcl("")).apply();

    assert_eq!(kept(), before);
    stack.assert_plan_is_empty();
}

const SERVICE: &str = r#"---
apiVersion: v1
kind: Service
metadata: {name: web}
spec:
  {{- with lookup "v1" "Service" .Release.Namespace "web" }}
  clusterIP: {{ .spec.clusterIP }}
  {{- end }}
  ports: [{port: 80}]
---
"#;

#[test]
fn a_replacement_names_the_keys_that_change_although_the_chart_looks_up_its_service() {
    let secret = r#"
{apiVersion: v1, kind: Secret, metadata: {name: login}, stringData: {password: "{{ randAlphaNum 20 }}", host: {{ .Values.host }} } }
"#;
    let template = &[secret, SERVICE].concat();
    let create_first = "adopt = true\nlifecycle { create_before_destroy = true }";
    for lifecycle in ["", "adopt = true", create_first] {
        let stack = Stack::new(hcl(&format!("values = [file(\"values.yaml\")]\n{lifecycle}")));
        small_chart(stack.env("PATH", HELM.directory()), "harbour", "1.0.0", template);
        stack.file("values.yaml", "{host: one}").apply();
        let password = || stack.live("secret/login")["data"]["password"].take();
        let replace = || stack.plan_with(&["-replace", CHART]);

        let (first, plan) = (password(), replace());
        assert!(!plan.text.contains("(changes)"), "{}", plan.text);
        if lifecycle == create_first {
            stack.apply_plan_is_stopped(&plan).assert_says("without create_before_destroy");
            stack.run(&["state", "rm", CHART]).succeeded();
            stack.import(CHART, &format!("{}/port", stack.namespace()));
        } else {
            assert!(plan.change(CHART)["after_unknown"]["objects"].is_object(), "{}", plan.text);
            stack.apply_plan(&plan);
        }
        assert_eq!(password(), first);

        stack.file("values.yaml", "{host: two}");
        let (second, plan) = (password(), replace());
        assert!(plan.text.contains(r#""data.password" = "(changes)""#), "{}", plan.text);
        stack.apply_plan(&plan);
        assert_ne!(password(), second);
        let revision = stack.attributes(CHART)["revision"].take();
        assert!(stack.try_live(&format!("secret/sh.helm.release.v1.port.v{revision}")).is_some(), "{lifecycle}");
        stack.assert_plan_is_empty();
    }
}

#[test]
fn a_replacement_that_creates_first_runs_no_delete_hook_and_keeps_the_history() {
    let claim = r#"
{apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: data}, spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}}
---
{apiVersion: v1, kind: ConfigMap, metadata: {name: farewell, annotations: {helm.sh/hook: pre-delete}}}
"#;
    let login = r#"
{{- $found := lookup "v1" "Secret" .Release.Namespace "login" }}
{apiVersion: v1, kind: Secret, metadata: {name: login}, data: {kept: "{{ dig "data" "kept" (randAlphaNum 20 | b64enc) $found }}"} }"#;
    let settings = "values = [file(\"values.yaml\")]\nadopt = true\nlifecycle { create_before_destroy = true }";
    let only_first = "\n{{- if not (lookup \"v1\" \"Service\" .Release.Namespace \"web\") }}\n---\n\
        {apiVersion: v1, kind: ConfigMap, metadata: {name: first}}\n{{- end }}";
    let address = r#"{apiVersion: v1, kind: Secret, metadata: {name: ip}, stringData: {ip: '{{ dig "spec" "clusterIP" "none" (lookup "v1" "Service" .Release.Namespace "web") }}'} }"#;
    let renamed = "{apiVersion: v1, kind: ServiceAccount, metadata: {name: 'it-{{ .Values.count }}'}}\n---";
    let hook = claim.split("---").nth(1).unwrap();
    let templates = [
        claim,
        &[claim, SERVICE, address].concat(),
        &[claim, SERVICE, login, only_first].concat(),
        &[renamed, hook].concat(),
    ];
    for template in templates {
        let stack = Stack::new(hcl(settings));
        small_chart(stack.env("PATH", HELM.directory()), "harbour", "1.0.0", template);
        stack.file("values.yaml", "{count: 1}").apply();
        if template.starts_with(renamed) {
            stack.file("values.yaml", "{count: 2}");
        }

        stack.apply_plan(&stack.plan_with(&["-replace", CHART]));

        assert_eq!(stack.try_live("configmap/farewell"), None);
        assert!(stack.try_live("secret/sh.helm.release.v1.port.v2").is_some());
        stack.assert_plan_is_empty();
        stack.destroy();
        assert!(stack.try_live("configmap/farewell").is_some());
    }
}

#[test]
fn an_adoption_names_the_keys_that_it_changes_in_a_release_of_helms() {
    let stack = Stack::new(hcl("adopt = true"));
    let secret = r#"{apiVersion: v1, kind: Secret, metadata: {name: login}, stringData: {password: "{{ randAlphaNum 20 }}", user: app} }"#;
    small_chart(stack.env("PATH", HELM.directory()), "harbour", "1.0.0", secret);
    helm(&stack, &HELM, &stack.cluster().kubeconfig(), "install port ./harbour");

    let plan = stack.plan();

    assert!(plan.text.contains("/login\": password\n"), "{}", plan.text);
    stack.apply_plan(&plan);
}

#[test]
fn a_deposed_release_leaves_its_successor_alone_and_an_import_of_that_one_can_be_destroyed() {
    let template = r#"
{apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: data}, spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}}
---
{apiVersion: v1, kind: ServiceAccount, metadata: {name: app}}
---
{apiVersion: v1, kind: ConfigMap, metadata: {name: farewell, annotations: {helm.sh/hook: pre-delete}}}
---
{apiVersion: v1, kind: ServiceAccount, metadata: {name: gate, annotations: {helm.sh/hook: post-install, helm.sh/hook-delete-policy: hook-succeeded} } }"#;
    let dependent = format!(
        r#"resource "terraform_data" "next" {{
          triggers_replace = [{CHART}.id]
          provisioner "local-exec" {{ command = "test ! -e fail" }}
        }}"#
    );
    let stack = Stack::new(hcl("adopt = true\nlifecycle { create_before_destroy = true }") + "\n" + &dependent);
    small_chart(
        stack.env("PATH", HELM.directory()),
        "harbour",
        "1.0.0",
        &template.replace("name: gate", "name: 'no gate'"),
    );
    let assert_alive = |revision: u8| {
        assert_eq!(stack.try_live("configmap/farewell"), None);
        assert!(stack.try_live(&format!("secret/sh.helm.release.v1.port.v{revision}")).is_some());
    };
    stack.env("KUBE_DRY_RUN", "off").apply_fails();
    small_chart(&stack, "harbour", "1.0.0", template);
    stack.apply().assert_says("1 destroyed");
    assert_alive(1);

    assert!(!stack.file("fail", "").run(&["apply", "-auto-approve", "-replace", CHART]).success);
    fs::remove_file(stack.directory().join("fail")).unwrap();
    helm(&stack, &HELM, &stack.cluster().kubeconfig(), "upgrade port ./harbour");
    stack.apply().assert_says("deposed");
    assert_alive(3);

    stack.run(&["state", "rm", CHART]).succeeded();
    stack.import(CHART, &format!("{}/port", stack.namespace()));
    stack.destroy();
    assert!(stack.try_live("configmap/farewell").is_some());
    assert_eq!(stack.try_live("serviceaccount/app"), None);
}

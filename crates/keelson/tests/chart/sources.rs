//! Charts from archives, repositories, URLs and registries.

use testbed::ChartRepository;
use testbed::tools::{HELM, HELM_3};

use super::*;

const TEMPLATE: &str = r#"
apiVersion: v1
kind: ConfigMap
metadata: {name: {{ .Release.Name }} }
data: {is: "{{ .Chart.Version }} {{ .Values.tide }}"}
"#;

fn fetches_with(tool: &Package) {
    let stack = Stack::new("# var.namespace");
    let (repository, log) = (ChartRepository::start(stack.cluster()), spy_on(&stack, tool));
    let publish = |version: &str| {
        small_chart(&stack, "tide", version, TEMPLATE);
        helm(&stack, tool, &stack.cluster().kubeconfig(), "package tide");
        repository.publish("tide", version, fs::read(stack.directory().join(format!("tide-{version}.tgz"))).unwrap());
    };
    publish("1.0.0");
    publish("1.1.0");
    let (url, oci, ca) = (repository.url(), repository.oci_url(), stack.cluster().ca_file());
    let (username, password) = (ChartRepository::USERNAME, ChartRepository::PASSWORD);
    let listed =
        serde_json::json!({"name": "ours", "url": url, "username": username, "password": password, "caFile": ca});
    stack.file("repositories.yaml", format!("repositories: [{listed}]"));
    stack.env("HELM_REPOSITORY_CONFIG", stack.directory().join("repositories.yaml")).write(format!(
        r#"variable "tide" {{ default = "low" }}
        resource "kubernetes_chart" "it" {{
          for_each = {{
            archive  = {{ chart = "tide-1.0.0.tgz" }}
            url      = {{ chart = "{url}/tide-1.0.0.tgz" }}
            newest   = {{ chart = "tide", repository = "{url}" }}
            ranged   = {{ chart = "tide", repository = "{url}", version = "~1.0" }}
            listed   = {{ chart = "ours/tide" }}
            registry = {{ chart = "{oci}/tide" }}
            pinned   = {{ chart = "tide", repository = "{oci}", version = "1.0.0" }}
          }}
          name                = each.key
          namespace           = var.namespace
          chart               = each.value.chart
          repository          = lookup(each.value, "repository", null)
          version             = lookup(each.value, "version", null)
          repository_username = "{username}"
          repository_password = "{password}"
          repository_ca_file  = {ca:?}
          set                 = [{{ name = "tide", value = var.tide }}]
        }}"#
    ));
    let check = |tide: &str| {
        for name in ["archive", "url", "newest", "ranged", "listed", "registry", "pinned"] {
            let version = if ["newest", "listed", "registry"].contains(&name) { "1.1.0" } else { "1.0.0" };
            assert_eq!(stack.live(&format!("configmap/{name}"))["data"]["is"], format!("{version} {tide}"), "{name}");
            assert_eq!(stack.attributes(&format!("{CHART}[{name:?}]"))["chart_version"], version);
        }
    };
    stack.apply();
    check("low");

    publish("1.0.1");
    publish("2.0.0");
    let before = (repository.requests(), fs::read_to_string(&log).unwrap());
    stack.assert_plan_is_empty();
    assert_eq!((repository.requests(), fs::read_to_string(&log).unwrap()), before);
    assert!(!before.1.contains(password) && !before.1.contains(username), "{}", before.1);

    stack.set("tide", "high").apply();
    check("high");
    assert!(fs::read_dir(stack.home()).unwrap().all(|entry| entry.unwrap().file_name() == ".terraform.d"));
}

#[test]
fn a_chart_comes_from_any_source_with_helm_3() {
    fetches_with(&HELM_3);
}

#[test]
fn a_chart_comes_from_any_source_with_helm_4() {
    fetches_with(&HELM);
}

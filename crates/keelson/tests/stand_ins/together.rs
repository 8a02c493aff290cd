//! Three providers in one stack, each in a process of its own.

use std::fs;
use std::os::unix::fs::symlink;

use testbed::tools::{self, Package};
use testbed::{Cli, Provider, Stack};

use super::{edit, release, stack};

#[test]
fn a_chart_may_depend_on_what_other_providers_bring_in_the_same_apply() {
    let hcl = r#"
        variable "password" { default = "first" }
        resource "kubernetes_secret_v1" "it" {
          metadata {
            name      = "given"
            namespace = var.namespace
          }
          data = { password = var.password }
        }
        resource "kubectl_manifest" "kind" { yaml_body = replace(file("quay/crds/berths.yaml"), "quay-", "other-") }
        resource "kubectl_manifest" "object" {
          override_namespace = helm_release.it.metadata.namespace
          yaml_body          = "{apiVersion: GROUP/v1, kind: Berth, metadata: {name: a}, spec: {depth: 1}}"
        }
        resource "kubernetes_manifest" "object" {
          manifest   = { apiVersion = "GROUP/v1", kind = "Berth", metadata = { name = "b", namespace = var.namespace } }
          depends_on = [helm_release.it]
        }
    "#;
    let arguments =
        "values = [\"big: ${length(var.password)}\"]\ndepends_on = [kubernetes_secret_v1.it, kubectl_manifest.kind]";
    let (stack, group) = stack(&(release(arguments) + hcl));
    let template = r#"
{{- if .Capabilities.APIVersions.Has "GROUP/v1" }}
{{- $given := required "no Secret" (lookup "v1" "Secret" .Release.Namespace "given").data }}
{apiVersion: v1, kind: ConfigMap, metadata: {name: copy}, data: {sum: {{ sha256sum $given.password | quote }} }}
{{- end }}"#;
    stack.file("quay/templates/copy.yaml", template.replace("GROUP", &group.replace("quay-", "other-")));
    stack.apply().assert_says("known only after apply");
    let before = stack.live("configmap/copy")["data"].take();
    stack.assert_plan_is_empty();

    stack.set("password", "the second").apply();
    assert_ne!(stack.live("configmap/copy")["data"], before);
    stack.assert_plan_is_empty();
}

const ORIGINALS: [(&str, &str, &Package); 4] = [
    ("hashicorp/kubernetes", "2.38.0", &tools::HASHICORP_2_38),
    ("hashicorp/helm", "2.17.0", &tools::HELM_PROVIDER_2),
    ("hashicorp/helm", "3.1.2", &tools::HELM_PROVIDER),
    ("alekc/kubectl", "2.1.3", &tools::KUBECTL_PROVIDER),
];

/// Runs `init` as if a registry served those.
fn init_with_originals(stack: &Stack) {
    let mirror = stack.directory().with_file_name("registry");
    for (host, (address, version, package)) in
        ["registry.terraform.io", "registry.opentofu.org"].into_iter().flat_map(|host| ORIGINALS.map(|it| (host, it)))
    {
        let directory = mirror.join(host).join(address).join(version);
        fs::create_dir_all(&directory).unwrap();
        _ = symlink(package.directory(), directory.join("linux_amd64"));
    }
    stack.file("../registry.tfrc", format!("provider_installation {{\n filesystem_mirror {{ path = {mirror:?} }}\n}}"));
    stack.env("TF_CLI_CONFIG_FILE", mirror.with_extension("tfrc")).run(&["init"]).succeeded();
    stack.with_nothing_installed();
}

const MODULE: &str = r#"
terraform {
  required_providers {
    kubernetes = { source = "hashicorp/kubernetes", version = "~> 2.30" }
    helm       = { source = "hashicorp/helm", version = "~> 2.9" }
    kubectl    = { source = "alekc/kubectl", version = "2.1.3" }
  }
}
variable "namespace" {}
variable "tag" {}
resource "helm_release" "it" {
  name      = "quay"
  chart     = "./quay"
  namespace = var.namespace
  set {
    name  = "tag"
    value = var.tag
  }
}
resource "kubectl_manifest" "it" {
  yaml_body = "{apiVersion: v1, kind: ConfigMap, metadata: {name: a, namespace: ${var.namespace}}, data: {a: '${var.tag}'}}"
}
resource "kubernetes_config_map_v1" "it" {
  metadata {
    name      = "b"
    namespace = var.namespace
  }
  data = { a = var.tag }
}
"#;

#[test]
fn a_stack_of_all_three_switches_with_one_command_and_goes_back() {
    for cli in [Cli::Terraform, Cli::OpenTofu] {
        let (stack, _) = stack("module \"it\" {\nsource = \"./module\"\nnamespace = var.namespace\ntag = 1\n}");
        let keelson = |arguments: &[&str]| stack.run_program(Provider::Keelson.program(), arguments);
        stack.cli(cli).file("module/main.tf", MODULE);
        init_with_originals(&stack);
        stack.provider(Provider::Hashicorp2_38).apply();
        stack.provider(Provider::Keelson);
        let lock = || fs::read_to_string(stack.directory().join(".terraform.lock.hcl")).unwrap();
        let original_lock = lock();

        // The lock file decides the major version, and so the syntax.
        edit(&stack, "module/main.tf", "~> 2.9", ">= 2.9");
        let said = keelson(&["install"]).succeeded();
        said.assert_says("also uses hashicorp/helm. `install --helm`").assert_says("also uses alekc/kubectl");
        keelson(&["install", "-helm", "--kubectl", "--guard"]).succeeded().assert_does_not_say("gavinbunney");
        let proxy = stack.proxy();
        stack.run(&["init"]).succeeded();
        stack.assert_plan_is_empty();
        assert!(proxy.writes().is_empty());

        let (clone, _) = self::stack("module \"it\" {\nsource = \"./module\"\nnamespace = var.namespace\ntag = 1\n}");
        clone.cli(cli).file("module/main.tf", MODULE).file(".terraform.lock.hcl", lock()).with_nothing_installed();
        let in_clone = |command: &str| clone.run_program(Provider::Keelson.program(), &[command]);
        in_clone("uninstall").failed().assert_says("restore the lock file from version control");
        in_clone("install")
            .succeeded()
            .assert_says("stands in for hashicorp/helm")
            .assert_says("stands in for alekc/kubectl");
        clone.run(&["init"]).succeeded();
        in_clone("uninstall").succeeded().assert_says("restore the lock file from version control");

        edit(&stack, "main.tf", "tag = 1", "tag = 2");
        stack.apply().assert_says(r#""app:1" -> "app:2""#);
        edit(&stack, "module/main.tf", ">= 2.9", "~> 4.0");
        keelson(&["install"]).failed().assert_says("does not have the schema of hashicorp/helm 4.x");
        edit(&stack, "module/main.tf", "~> 4.0", "~> 2.9");

        keelson(&["uninstall"]).succeeded().assert_does_not_say("version control");
        assert_eq!(lock(), original_lock);
        assert!(!stack.directory().join("terraform.d").exists());
        init_with_originals(&stack);
        stack.plan_fails().assert_says("helm_keelson_version");
        fs::remove_file(stack.directory().join("keelson.tf")).unwrap();
        stack.assert_plan_is_empty();
    }
}

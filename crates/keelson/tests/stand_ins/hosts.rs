//! The cluster speaks only TLS, so a provider can read from it only if it has chosen `https` for a host with no scheme.

use serde_json::json;
use testbed::tools::KUBECTL_PROVIDER;
use testbed::{Cluster, Provider, Stack};

use super::{HELM, KUBECTL, MAJORS, stack};

/// Arguments, and whether they give `https` under the helm and kubectl providers, and under hashicorp/kubernetes.
fn cases() -> [(String, bool, bool); 4] {
    let cluster = Cluster::shared();
    let host = format!("host = {:?}\n", cluster.url().trim_start_matches("https://"));
    let identity = cluster.client_certificate("carol", "system:masters");
    let certificate = format!("client_certificate = {:?}\nclient_key = {:?}\n", identity.certificate, identity.key);
    let (file, token) = ("config_path = \"lax.json\"\n", format!("token = {:?}\n", cluster.token()));
    [
        (format!("{host}{token}insecure = true\n"), true, false),
        (format!("{file}{token}insecure = true\n"), false, false),
        (format!("{file}{host}{token}"), false, false),
        (format!("{file}{host}{certificate}"), true, true),
    ]
}

fn reads(stack: &Stack) -> bool {
    let server = stack.cluster().url().trim_start_matches("https://");
    let kubeconfig = json!({
        "current-context": "lax",
        "contexts": [{"name": "lax", "context": {"cluster": "lax", "user": "lax"}}],
        "clusters": [{"name": "lax", "cluster": {"server": server, "insecure-skip-tls-verify": true}}],
        "users": [{"name": "lax", "user": {}}],
    });
    stack
        .file("lax.json", kubeconfig.to_string())
        .env("KUBE_CONFIG_PATH", stack.directory().join("lax.json"))
        .run(&["plan"])
        .success
}

#[test]
fn kubectl_chooses_the_scheme_that_the_original_does() {
    let (stack, _) = stack(r#"data "kubectl_server_version" "it" {}"#);
    for (number, (arguments, has_tls, _)) in cases().into_iter().enumerate() {
        stack.file("provider.tf", format!("provider \"kubectl\" {{\n{arguments}}}"));
        assert_eq!(reads(stack.original(KUBECTL, &KUBECTL_PROVIDER)), has_tls, "the original, case {number}");
        assert_eq!(reads(stack.stand_in(KUBECTL, &KUBECTL_PROVIDER)), has_tls, "case {number}");
    }
}

#[test]
fn helm_chooses_the_scheme_that_the_original_does() {
    let (stack, _) = stack("data \"helm_template\" \"it\" {\nname = \"it\"\nchart = \"./bare\"\nvalidate = true\n}");
    stack.file("bare/Chart.yaml", "{apiVersion: v2, name: bare, version: 1.0.0}");
    stack.file("bare/templates/it.yaml", "{apiVersion: v1, kind: ConfigMap, metadata: {name: bare}}");
    for (major, package) in MAJORS {
        let equals = if major == 2 { "" } else { "=" };
        for (number, (arguments, has_tls, _)) in cases().into_iter().enumerate() {
            stack.file("provider.tf", format!("provider \"helm\" {{\nkubernetes {equals} {{\n{arguments}}}\n}}"));
            assert_eq!(reads(stack.original(HELM, package)), has_tls, "the original {major}, case {number}");
            assert_eq!(reads(stack.stand_in(HELM, package)), has_tls, "{major}, case {number}");
        }
    }
}

#[test]
fn kubernetes_chooses_the_scheme_that_the_original_does() {
    let stack = Stack::new(r#"data "kubernetes_server_version" "it" {}"#);
    for (number, (arguments, _, has_tls)) in cases().into_iter().enumerate() {
        stack.file("provider.tf", format!("provider \"kubernetes\" {{\n{arguments}}}"));
        assert_eq!(reads(stack.provider(Provider::Hashicorp)), has_tls, "the original, case {number}");
        assert_eq!(reads(stack.provider(Provider::Keelson)), has_tls, "case {number}");
    }
}

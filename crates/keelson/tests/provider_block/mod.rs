//! The provider block and its environment variables, through the real CLI.

use std::fs;
use std::io::{self, BufRead, BufReader, Write};
use std::net::{Shutdown, TcpListener, TcpStream};
use std::thread;

use serde_json::json;
use testbed::{Cluster, Stack};

/// Plans only if the cluster lets us read.
const READ: &str = r#"
data "kubernetes_config_map_v1" "probe" {
  metadata { name = "probe" }
}
"#;

const TIDES: &str = r#"
resource "kubernetes_config_map_v1" "tides" {
  count = 3
  metadata {
    name      = "tides-${count.index}"
    namespace = var.namespace
  }
  data = { tide = "low" }
}
"#;

fn stack(arguments: &str, rest: &str) -> Stack {
    let stack = Stack::new(format!("provider \"kubernetes\" {{\n{arguments}\n}}\n{rest}"));
    stack.unset_env("KUBE_CONFIG_PATH");
    stack
}

fn server_arguments() -> String {
    let cluster = Cluster::shared();
    format!("host = {:?}\ncluster_ca_certificate = {:?}\n", cluster.url(), cluster.ca())
}

/// A proxy that leads to the cluster whatever is asked for, so a made-up host can be reached only through it.
fn start_proxy() -> String {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let url = format!("http://{}", listener.local_addr().unwrap());
    thread::spawn(move || {
        for mut client in listener.incoming().flatten() {
            BufReader::new(&client).lines().map_while(Result::ok).take_while(|line| !line.is_empty()).for_each(drop);
            client.write_all(b"HTTP/1.1 200 OK\r\n\r\n").unwrap();
            let server = TcpStream::connect(Cluster::shared().url().trim_start_matches("https://")).unwrap();
            for (mut from, mut to) in [(client.try_clone().unwrap(), server.try_clone().unwrap()), (server, client)] {
                thread::spawn(move || io::copy(&mut from, &mut to).and_then(|_| to.shutdown(Shutdown::Write)));
            }
        }
    });
    url
}

/// Each setting is an argument, its variable and a value. Gives the same stack twice, set up once in each way.
fn both_ways(settings: &[(&str, &str, &str)]) -> [Stack; 2] {
    let arguments: String = settings.iter().map(|(name, _, value)| format!("{name} = {value:?}\n")).collect();
    let (by_argument, by_variable) = (stack(&arguments, READ), stack("", READ));
    for (_, variable, value) in settings {
        by_argument.env(variable, "the argument must beat this");
        by_variable.env(variable, value);
    }
    [by_argument, by_variable]
}

/// Only the context `good`, or the cluster and the user of that name, can read.
fn write_kubeconfig(stack: &Stack, name: &str) {
    let cluster = Cluster::shared();
    let good = json!({"server": cluster.url(), "certificate-authority": cluster.ca_file()});
    let contexts = ["good", "bad"].map(|name| json!({"name": name, "context": {"cluster": name, "user": name}}));
    let kubeconfig = json!({
        "current-context": "bad",
        "contexts": contexts,
        "clusters": [{"name": "good", "cluster": good}, {"name": "bad", "cluster": {}}],
        "users": [{"name": "good", "user": {"token": cluster.token()}}, {"name": "bad", "user": {"token": "bad"}}],
    });
    fs::write(stack.home().join(name), kubeconfig.to_string()).unwrap();
}

#[test]
fn a_host_is_reached_through_a_proxy_with_a_token() {
    let cluster = Cluster::shared();
    for stack in both_ways(&[
        ("host", "KUBE_HOST", "cluster.invalid"),
        ("proxy_url", "KUBE_PROXY_URL", &start_proxy()),
        ("tls_server_name", "KUBE_TLS_SERVER_NAME", "localhost"),
        ("cluster_ca_certificate", "KUBE_CLUSTER_CA_CERT_DATA", cluster.ca()),
        ("token", "KUBE_TOKEN", cluster.token()),
    ]) {
        let run = stack.env("TF_LOG_PROVIDER", "trace").assert_plan_is_empty();
        assert!(run.log.contains("GET /api/v1/namespaces/default/configmaps/probe 404 in "), "{}", run.log);
        assert!(!run.log.contains(cluster.token()));
    }
}

#[test]
fn the_systems_roots_and_proxy_serve_when_none_are_given() {
    let cluster = Cluster::shared();
    let stack = stack("host = \"https://cluster.invalid\"\ntls_server_name = \"localhost\"", READ);
    stack.env("KUBE_TOKEN", cluster.token()).env("https_proxy", start_proxy());
    stack.env("SSL_CERT_FILE", cluster.ca_file()).assert_plan_is_empty();

    stack.env("KUBE_CLUSTER_CA_CERT_DATA", cluster.client_certificate("not", "a CA").certificate);
    stack.plan_fails().assert_says("not signed by a trusted CA");
}

#[test]
fn an_unchecked_host_is_reached_with_a_client_certificate() {
    let cluster = Cluster::shared();
    let identity = cluster.client_certificate("carol", "system:masters");
    for stack in both_ways(&[
        ("host", "KUBE_HOST", cluster.url()),
        ("insecure", "KUBE_INSECURE", "true"),
        ("client_certificate", "KUBE_CLIENT_CERT_DATA", &identity.certificate),
        ("client_key", "KUBE_CLIENT_KEY_DATA", &identity.key),
    ]) {
        stack.assert_plan_is_empty();
    }
}

#[test]
fn a_context_is_chosen_from_a_file_in_the_home_directory() {
    for stack in both_ways(&[("config_path", "KUBE_CONFIG_PATH", "~/config"), ("config_context", "KUBE_CTX", "good")]) {
        write_kubeconfig(&stack, "config");
        stack.assert_plan_is_empty();
    }
}

#[test]
fn a_cluster_and_a_user_are_chosen_from_several_files() {
    let by_argument = stack(
        r#"config_paths             = ["missing", "~/config"]
           config_context_cluster   = "good"
           config_context_auth_info = "good""#,
        READ,
    );
    by_argument.env("KUBE_CONFIG_PATH", "the argument must beat this");
    let by_variable = stack("", READ);
    by_variable.env("KUBE_CONFIG_PATHS", "missing:~/config");
    by_variable.env("KUBE_CTX_CLUSTER", "good").env("KUBE_CTX_AUTH_INFO", "good");
    for stack in [by_argument, by_variable] {
        write_kubeconfig(&stack, "config");
        stack.assert_plan_is_empty();
    }
}

/// The API server has no basic authentication, so a clash with the kubeconfig's token shows that these are read.
#[test]
fn a_username_or_a_password_clashes_with_a_token() {
    for (name, variable) in [("username", "KUBE_USER"), ("password", "KUBE_PASSWORD")] {
        for stack in both_ways(&[(name, variable, "hunter2")]) {
            let run = stack.env("KUBE_CONFIG_PATH", stack.cluster().kubeconfig()).plan_fails();
            run.assert_says("Both a token and a username or password");
        }
    }
}

#[test]
fn with_nothing_configured_nothing_is_sent() {
    let stack = stack("", READ);
    let kubeconfig = stack.cluster().kubeconfig();
    fs::create_dir(stack.home().join(".kube")).unwrap();
    fs::copy(&kubeconfig, stack.home().join(".kube/config")).unwrap();
    let run = stack.env("KUBECONFIG", &kubeconfig).env("TF_LOG_PROVIDER", "debug").plan_fails();
    run.assert_says("No cluster is configured").assert_says("config_path").assert_says("KUBECONFIG");
    assert!(!run.log.contains("GET /"), "{}", run.log);
}

#[test]
fn a_kubeconfig_may_be_written_by_the_apply_that_uses_it() {
    let resources = format!(
        r#"resource "terraform_data" "cluster" {{
             provisioner "local-exec" {{ command = "cp '{}' later" }}
           }}
           {}"#,
        Cluster::shared().kubeconfig().display(),
        TIDES.replace("count = 3", "count = 1\ndepends_on = [terraform_data.cluster]"),
    );
    let stack = stack(r#"config_path = "later""#, &resources);
    stack.apply();
    assert!(stack.try_live("configmap/tides-0").is_some());

    fs::remove_file(stack.directory().join("later")).unwrap();
    stack.plan_fails().assert_says("Could not read the kubeconfig later");
}

#[test]
fn an_unknown_argument_stops_a_data_source_but_not_a_resource() {
    let arguments = server_arguments() + "token = terraform_data.token.output";
    let token = format!("resource \"terraform_data\" \"token\" {{ input = {:?} }}\n", Cluster::shared().token());
    stack(&arguments, &(token.clone() + READ)).plan_fails().assert_says("not known yet").assert_says("depends_on");

    for cli in [testbed::Cli::Terraform, testbed::Cli::OpenTofu] {
        let stack = stack(&arguments, &(token.clone() + TIDES));
        stack.cli(cli).apply();
        assert!(stack.try_live("configmap/tides-0").is_some());
    }
}

#[test]
fn a_plugin_runs_once_and_again_after_a_refusal() {
    const VERSION: &str = "client.authentication.k8s.io/v1";
    let exec = format!(
        r#"exec {{
             api_version = "{VERSION}"
             command     = "sh"
             args        = ["-c", "echo >> $RUNS; cat credential-$(wc -l < $RUNS)"]
             env         = {{ RUNS = "runs" }}
           }}"#
    );
    let token = Cluster::shared().token().to_owned();
    for tokens in [vec![token.as_str()], vec!["refused", &token]] {
        let stack = stack(&(server_arguments() + &exec), &READ.replace("metadata", "count = 5\nmetadata"));
        for (token, run) in tokens.iter().zip(1..) {
            let credential = json!({"apiVersion": VERSION, "kind": "ExecCredential", "status": {"token": token}});
            stack.file(&format!("credential-{run}"), credential.to_string());
        }
        stack.assert_plan_is_empty();
        assert_eq!(fs::read_to_string(stack.directory().join("runs")).unwrap().lines().count(), tokens.len());
    }
}

#[test]
fn ignored_keys_are_not_drift() {
    let stack = stack("ignore_labels = [\"team\"]\nignore_annotations = [\"^note/\"]", TIDES);
    stack.env("KUBE_CONFIG_PATH", stack.cluster().kubeconfig()).apply();
    stack.kubectl(&["label", "configmap/tides-0", "the-team-name=crew"]);
    stack.kubectl(&["annotate", "configmap/tides-0", "note/by=hand"]);
    stack.assert_plan_is_empty();

    stack.kubectl(&["annotate", "configmap/tides-0", "team=crew"]);
    assert!(!stack.plan().is_empty());
}

#[test]
fn every_malformed_argument_is_reported_at_its_line() {
    let cases = [
        ("Invalid host", r#"host = "https://cluster.invalid:port""#),
        ("Invalid proxy_url", r#"proxy_url = "ftp://proxy.invalid""#),
        ("insecure conflicts with cluster_ca_certificate", "insecure = true\ncluster_ca_certificate = \"a\""),
        ("password conflicts with token", "password = \"a\"\ntoken = \"b\""),
        ("config_paths conflicts with config_path", "config_paths = [\"a\"]\nconfig_path = \"b\""),
        ("Invalid regular expression in ignore_labels", r#"ignore_labels = ["fine", "("]"#),
        ("Invalid regular expression in ignore_annotations", r#"ignore_annotations = ["["]"#),
    ];
    let exec = "\nexec {\napi_version = \"v1\"\ncommand = \"true\"\n}";
    let run = stack(&(cases.map(|(_, lines)| lines).join("\n") + exec), READ).run(&["validate"]).failed();
    for (summary, lines) in cases {
        run.assert_says(summary).assert_says(lines.lines().next().unwrap());
    }
    run.assert_says("Unknown exec api_version").assert_says("api_version = \"v1\"");
}

#[test]
fn a_malformed_variable_is_named() {
    for variable in ["KUBE_INSECURE", "KUBE_DRY_RUN"] {
        stack("", READ).env(variable, "perhaps").plan_fails().assert_says(&format!("Invalid {variable}"));
    }
}

#[test]
fn retired_settings_still_load_with_a_warning() {
    let arguments = r#"
        experiments { manifest_resource = true }
        exec {
          api_version = "client.authentication.k8s.io/v1alpha1"
          command     = "true"
        }"#;
    stack(arguments, READ).run(&["validate"]).succeeded().assert_says("no longer print v1alpha1");
}

#[test]
fn a_placeholder_certificate_fails_only_the_first_request() {
    let resource = "resource \"kubernetes_config_map_v1\" \"it\" {\n metadata { name = \"never\" }\n}";
    let stack = Stack::new(format!("provider \"kubernetes\" {{ cluster_ca_certificate = \"mock\" }}\n{resource}"));
    stack.run(&["plan"]).succeeded();
    stack.apply_fails().assert_says("The CA certificate is not unencrypted PEM text");
}

//! State knows its cluster. Staging is the shared cluster, and production is a second one with the same names.

use serde_json::{Value, json};
use testbed::{Cluster, FaultProxy, Run, Stack, eventually};

use super::families::Role;
use super::samples::*;
use super::trial::Trial;

const REFUSAL: &str = "This state belongs to another cluster";
const KUBE_SYSTEM: &str = "/api/v1/namespaces/kube-system";

struct Production {
    cluster: Cluster,
    proxy: FaultProxy,
    namespace: String,
}

impl Production {
    /// It has the stack's namespace, with nothing of the stack in it.
    fn beside(stack: &Stack) -> Production {
        let (cluster, namespace) = (Cluster::clone(&crate::QUIET), stack.namespace().to_owned());
        cluster.api().create("/api/v1/namespaces", &json!({"metadata": {"name": namespace}}));
        eventually("it has its account", || cluster.try_live(&namespace, "serviceaccount/default").is_some());
        Production { proxy: FaultProxy::start(&cluster), cluster, namespace }
    }

    fn create(&self, name: &str, value: &str) {
        let object = json!({"metadata": {"name": name}, "data": {"tide": value}});
        self.cluster.api().create(&self.cluster.path(&self.namespace, "configmap"), &object);
    }

    fn live(&self, reference: &str) -> Value {
        self.cluster.try_live(&self.namespace, reference).unwrap_or_default()
    }

    fn point<'s>(&self, stack: &'s Stack) -> &'s Stack {
        stack.env("KUBE_CONFIG_PATH", self.proxy.kubeconfig())
    }

    /// Not even a dry run may go there, since that carries the values.
    #[track_caller]
    fn assert_only_read(&self) {
        let sent: Vec<String> =
            self.proxy.requests().into_iter().filter(|it| it.verb != "GET").map(|it| it.path).collect();
        assert_eq!(sent, [""; 0]);
    }
}

fn uid_of(cluster: &Cluster) -> String {
    cluster.api().get(KUBE_SYSTEM)["metadata"]["uid"].as_str().unwrap().to_owned()
}

fn staging(trial: &Trial) -> &Stack {
    trial.stack.env("KUBE_CONFIG_PATH", trial.proxy.kubeconfig())
}

fn assert_each_is_refused(trial: &Trial, run: &Run) {
    assert_eq!(run.text.matches(REFUSAL).count(), trial.members.len(), "{}", run.text);
}

#[test]
fn another_clusters_objects_are_untouched_until_it_is_accepted_as_a_restored_copy() {
    let trial = Trial::new(&CONFIG_MAP);
    let (stack, production) = (&trial.stack, Production::beside(&trial.stack));
    stack.apply();
    let asked = trial.proxy.requests().iter().filter(|request| request.path == KUBE_SYSTEM).count();
    assert_eq!(asked, 1, "one request serves every resource");

    // One object is enough to stop the whole stack.
    production.create(&trial.members[0].name, "theirs");
    let refused = production.point(stack).apply_fails();
    refused.assert_says(REFUSAL).assert_says(&uid_of(stack.cluster())).assert_says(&uid_of(&production.cluster));
    production.assert_only_read();
    trial.members[1..].iter().for_each(|member| production.create(&member.name, "theirs"));
    assert_each_is_refused(&trial, &stack.run(&["apply", "-auto-approve", "-refresh-only"]).failed());
    assert_each_is_refused(&trial, &stack.destroy_fails());
    assert_each_is_refused(&trial, &trial.set("high").run(&["apply", "-auto-approve", "-refresh=false"]).failed());
    production.assert_only_read();
    staging(&trial).set("value", "low").assert_plan_is_empty().assert_does_not_say("Warning");

    let accepted = uid_of(&production.cluster);
    refused.assert_says(&format!("KUBE_ACCEPT_CLUSTER={accepted} terraform apply -refresh-only"));
    production.point(stack).env("KUBE_ACCEPT_CLUSTER", "another").plan_fails();
    stack.env("KUBE_ACCEPT_CLUSTER", accepted).run(&["apply", "-auto-approve", "-refresh-only"]).succeeded();
    production.assert_only_read();
    stack.unset_env("KUBE_ACCEPT_CLUSTER").destroy().assert_does_not_say("replaced outside");
    trial.assert_each("an owner's restored object is its own", |member| {
        production.live(&format!("configmap/{}", member.name)).is_null() == (member.family.role == Role::Owner)
    });
    trial.assert_values("low");
}

#[test]
fn a_saved_plan_runs_only_on_its_own_cluster() {
    let trial = Trial::new(&CONFIG_MAP);
    let (stack, production) = (&trial.stack, Production::beside(&trial.stack));
    stack.apply();
    // Half of them are missing there, which must not pass for a delete that is done.
    trial.members.iter().step_by(2).for_each(|member| production.create(&member.name, "theirs"));
    let state = stack.state();
    let mut tainted = state.clone();
    for resource in tainted["resources"].as_array_mut().unwrap() {
        resource["instances"][0]["status"] = "tainted".into();
    }
    let replace: Vec<String> = trial.members.iter().map(|member| format!("-replace={}", member.address)).collect();
    let replace: Vec<&str> = replace.iter().map(String::as_str).collect();

    for (state, flags) in [(&state, &[][..]), (&state, &["-destroy"]), (&state, &replace), (&tainted, &[])] {
        let plan = staging(&trial).file("terraform.tfstate", state.to_string()).set("value", "high").plan_with(flags);

        assert_each_is_refused(&trial, &production.point(stack).apply_plan_fails(&plan));

        production.assert_only_read();
        trial.assert_each("it stays in state", |member| trial.tracks(member));
        // The refused apply has not lost the cluster.
        stack.plan_fails().assert_says(REFUSAL);
        production.proxy.clear();
    }
}

#[test]
fn a_cluster_that_was_rebuilt_empty_gets_its_objects() {
    let trial = Trial::of(Role::Owner, &CONFIG_MAP);
    let (stack, rebuilt) = (&trial.stack, Production::beside(&trial.stack));
    stack.file(
        "made-by-the-cluster.tf",
        r#"resource "kubernetes_default_service_account_v1" "it" {
             metadata { namespace = var.namespace }
             image_pull_secret { name = "registry" }
           }
           resource "kubernetes_labels" "it" {
             api_version = "v1"
             kind        = "ConfigMap"
             labels      = { tide = "low" }
             metadata {
               name      = "kube-root-ca.crt"
               namespace = var.namespace
             }
           }"#,
    );
    eventually("both have the CA", || {
        stack.try_live("configmap/kube-root-ca.crt").is_some() && !rebuilt.live("configmap/kube-root-ca.crt").is_null()
    });
    stack.apply();

    let planned = rebuilt.point(stack).run(&["plan"]).succeeded();
    planned.assert_says("This is not the cluster in state").assert_says(&uid_of(&rebuilt.cluster));
    rebuilt.assert_only_read();
    stack.apply();

    trial.assert_each("it is made", |it| rebuilt.live(&format!("configmap/{}", it.name))["data"]["tide"] == "low");
    assert_eq!(rebuilt.live("serviceaccount/default")["imagePullSecrets"][0]["name"], "registry");
    assert_eq!(rebuilt.live("configmap/kube-root-ca.crt")["metadata"]["labels"]["tide"], "low");
    stack.assert_plan_is_empty().assert_does_not_say("Warning");
    let back = staging(&trial).plan_fails();
    assert_eq!(back.text.matches(REFUSAL).count(), trial.members.len() + 2, "{}", back.text);
}

#[test]
fn an_account_in_one_namespace_goes_by_the_ca_and_another_ca_alone_is_no_alarm() {
    let trial = Trial::new(&CONFIG_MAP);
    let (stack, production) = (&trial.stack, Production::beside(&trial.stack));
    for cluster in [stack.cluster(), &production.cluster] {
        for arguments in ["role it --verb=* --resource=configmaps", "rolebinding it --role=it --user=user"] {
            let arguments: Vec<&str> = ["create"].into_iter().chain(arguments.split(' ')).collect();
            cluster.try_kubectl(stack.namespace(), &arguments).succeeded();
        }
    }
    trial.members.iter().for_each(|member| production.create(&member.name, "theirs"));
    let as_user = |cluster: &Cluster| stack.env("KUBE_CONFIG_PATH", cluster.user_kubeconfig());
    as_user(stack.cluster()).apply();

    let refused = as_user(&production.cluster).apply_fails();
    assert_each_is_refused(&trial, &refused);
    refused.assert_says("its CA has the fingerprint");

    // An administrator plans, and the account applies while the CA is being rotated.
    let plan = staging(&trial).set("value", "high").plan();
    let old_and_new = [stack.cluster().ca(), production.cluster.ca()].concat();
    as_user(stack.cluster()).env("KUBE_CLUSTER_CA_CERT_DATA", old_and_new).apply_plan(&plan);
    trial.assert_values("high");

    // State has kept the uid of kube-system, so for the administrator this is only an object that was replaced.
    trial.members[0].delete_by_hand();
    trial.members[0].create_by_hand("high");
    staging(&trial).unset_env("KUBE_CLUSTER_CA_CERT_DATA").assert_plan_is_empty().assert_says("replaced outside");
}

#[test]
fn a_tainted_bundle_with_no_refresh_replaces_only_objects_that_have_its_mark() {
    let trial = Trial::on(&Cluster::shared(), &CONFIG_MAP, |family| ["bundle", "chart"].contains(&family.name));
    let (stack, production) = (&trial.stack, Production::beside(&trial.stack));
    stack.apply();
    stack.addresses().iter().for_each(|address| drop(stack.run(&["taint", address]).succeeded()));
    trial.members.iter().for_each(|member| production.create(&member.name, "theirs"));
    let (state, before) = (stack.state(), trial.uids());
    let replace = ["apply", "-auto-approve", "-refresh=false"];

    production.point(stack).run(&replace).failed().assert_says("cannot be replaced without a refresh");
    trial.assert_each("theirs is untouched", |member| {
        production.live(&format!("configmap/{}", member.name))["data"]["tide"] == "theirs"
    });

    staging(&trial).file("terraform.tfstate", state.to_string()).run(&replace).succeeded();
    assert_ne!(trial.uids(), before);
}

//! Nothing is destroyed for a successor that would be refused, and what the predecessor holds is no refusal.

use serde_json::{Value, json};
use testbed::eventually;

use super::support::*;

fn replacing(addresses: &[&str]) -> Vec<String> {
    let all = addresses.iter().flat_map(|typed| [typed.to_string(), format!("kubernetes_manifest.{}", label(typed))]);
    all.chain(["kubernetes_bundle.all".to_owned()]).map(|address| format!("-replace={address}")).collect()
}

fn label(address: &str) -> &str {
    address.split_once('.').unwrap().1
}

fn plan_replacing(stack: &testbed::Stack, addresses: &[&str]) -> Said {
    let flags = replacing(addresses);
    Said::by(stack, &["plan"].into_iter().chain(flags.iter().map(String::as_str)).collect::<Vec<_>>())
}

/// Marks every resource as a failed create would.
fn taint_all(stack: &testbed::Stack) {
    let mut state = stack.state();
    for resource in state["resources"].as_array_mut().unwrap() {
        resource["instances"][0]["status"] = "tainted".into();
    }
    stack.file("terraform.tfstate", state.to_string());
}

#[test]
fn a_refused_new_object_fails_the_plan_however_the_replacement_comes_about() {
    let stack = stack("warn");
    configure(&stack, &[("web", deployment(json!({})))]);
    apply(&stack).assert_is_silent();
    let uids = || OWNERS.map(|family| stack.live(&format!("deployment/{family}-web"))["metadata"]["uid"].take());
    let before = uids();
    let assert_refused = |said: Said, words: &str| {
        OWNERS.iter().for_each(|family| _ = said.assert_has("error", &format!("{family}-web"), words));
    };

    configure(&stack, &[("web", merged(deployment(json!({})), selecting("web2")))]);
    assert_refused(apply(&stack), "does not match template");
    assert_eq!(uids(), before);

    configure(&stack, &[("web", deployment(json!({"livenessProbe": {"periodSeconds": 5}})))]);
    assert_refused(plan_replacing(&stack, &["kubernetes_deployment_v1.web"]), "handler");
    taint_all(&stack);
    assert_refused(Said::by(&stack, &["plan", "-refresh=false"]), "handler");

    configure(&stack, &[("web", deployment(json!({})))]);
    let tainted = plan(stack.env("KUBE_DRY_RUN", "error"));
    assert!(tainted.success && tainted.matching("A dry run found").is_empty(), "{}", tainted.text());
}

#[test]
fn what_the_predecessor_holds_is_no_refusal() {
    let stack = stack("error");
    let open = service(json!({"type": "NodePort"}));
    for (name, object) in [
        ("other", &open),
        ("quota", &object("v1", "ResourceQuota", json!({"spec": {"hard": {"secrets": OWNERS.len().to_string()}}}))),
    ] {
        stack.kubectl_create(named(&stack, "an", name, object).to_string());
    }
    let quota = |member: &str| stack.live("resourcequota/an-quota")["status"][member]["secrets"].take();
    eventually("the quota is in force", || quota("used") == "0");
    let secret = |kind: &str| object("v1", "Secret", json!({"type": kind, "data": {"key": "c2VzYW1l"}}));
    configure(&stack, &[("door", open.clone()), ("key", secret("Opaque"))]);
    apply(&stack).assert_is_silent();
    eventually("the quota is used up", || quota("used") == quota("hard"));

    // Each family's Service gets the address and the port that some Service has now.
    let holding = |name: &str, holder: Option<&str>, more: Value| {
        let door =
            service(json!({"type": "NodePort", "clusterIP": "10.9.9.9", "ports": [{"port": 80, "nodePort": 31999}]}));
        let door = merged(merged(door, json!({"metadata": {"name": name}})), more);
        configure(&stack, &[("door", door), ("key", secret("example.com/key"))]);
        let file = stack.directory().join("owners.tf.json");
        let mut config: Value = serde_json::from_slice(&std::fs::read(file).unwrap()).unwrap();
        for (family, kind) in
            OWNERS.into_iter().zip(["kubernetes_service_v1", "kubernetes_manifest", "kubernetes_bundle"])
        {
            let own = stack.live(&format!("service/{family}-door"))["spec"].take();
            let held = holder.map_or(own.clone(), |holder| stack.live(holder)["spec"].take());
            let text = config["resource"][kind].to_string().replace("10.9.9.9", own["clusterIP"].as_str().unwrap());
            let text = text.replace("31999", &held["ports"][0]["nodePort"].to_string());
            config["resource"][kind] = serde_json::from_str(&text).unwrap();
        }
        stack.file("owners.tf.json", config.to_string());
    };
    let forced = || plan_replacing(&stack, &["kubernetes_service_v1.door"]);
    holding("door", None, json!({}));
    let mut own = forced();
    own.diagnostics.retain(|it| !text(it).starts_with("This plan deletes objects and creates them again"));
    own.assert_is_silent();

    holding("door", Some("service/an-other"), json!({}));
    let taken = forced();
    OWNERS.iter().for_each(|family| _ = taken.assert_has("error", &format!("{family}-door"), "already allocated"));

    // A bundle makes the new name before it prunes the old, so there the port is really in use.
    holding("gate", None, json!({"spec": {"externalIPs": ["127.0.0.1"]}}));
    let hidden = plan(stack.env("KUBE_DRY_RUN", "warn"));
    for name in ["typed-gate", "manifest-gate"] {
        hidden.assert_has("error", name, "loopback");
        assert!(hidden.about(name, "already allocated").is_none(), "{}", hidden.text());
    }
}

#[test]
fn a_create_before_destroy_that_keeps_the_name_blames_the_old_object() {
    let stack = stack("warn");
    let lifecycle = json!({"lifecycle": {"create_before_destroy": true}});
    configure_with(&stack, &[("web", deployment(json!({})))], lifecycle.clone());
    apply(&stack).assert_is_silent();

    let relabelled = json!({"spec": {"template": {"metadata": {"labels": {"app": "web2"}}}}});
    configure_with(&stack, &[("web", merged(merged(deployment(json!({})), selecting("web2")), relabelled))], lifecycle);
    let said = apply(&stack);
    for name in ["typed-web", "manifest-web"] {
        said.assert_has("error", name, "the old object still has the name");
    }
    assert!(said.matching("not in this resource's state").is_empty(), "{}", said.text());
}

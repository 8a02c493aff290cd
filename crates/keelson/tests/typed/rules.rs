//! The rules of `docs/architecture.md`, where no reported case tries them.

use serde_json::{Value, json};
use testbed::{Action, PROVISIONER, Provider, Stack, unique_name};

use super::{uid, update};

const APP: &str = "kubernetes_deployment_v1.app";

/// A deployment with more text in its spec, its pod's spec and its container.
fn deployment(spec: &str, pod: &str, container: &str) -> String {
    format!(
        r#"resource "kubernetes_deployment_v1" "app" {{
          wait_for_rollout = false
          metadata {{
            name      = "app"
            namespace = var.namespace
          }}
          spec {{
            {spec}
            selector {{
              match_labels = {{ app = "app" }}
            }}
            template {{
              metadata {{
                labels = {{ app = "app" }}
              }}
              spec {{
                {pod}
                container {{
                  name  = "app"
                  image = "app:1"
                  {container}
                }}
              }}
            }}
          }}
        }}
        "#
    )
}

/// A resource named `it`, for an object of that name.
fn resource(type_name: &str, body: &str) -> String {
    format!(
        "resource \"kubernetes_{type_name}_v1\" \"it\" {{\n metadata {{\n name = \"it\"\n namespace = var.namespace\n }}\n {body}\n}}\n"
    )
}

fn pod_spec(stack: &Stack) -> Value {
    stack.live("deployment/app")["spec"]["template"]["spec"].clone()
}

#[test]
fn replicas_that_leave_the_configuration_pass_to_an_autoscaler() {
    let stack = Stack::new(deployment("replicas = 2", "", ""));
    stack.apply();
    stack.write(deployment("", "", ""));
    stack.cluster().api().patch(&stack.path("deployment/app"), &json!({"spec": {"replicas": 3}}));
    stack.assert_plan_is_empty();

    update(stack.write(deployment("min_ready_seconds = 1", "", "")), APP, &["spec.0.min_ready_seconds"]);
    assert_eq!(stack.live("deployment/app")["spec"]["replicas"], 3);
}

#[test]
fn a_label_is_drift_only_if_it_was_added_by_hand() {
    let stack = Stack::new(deployment("", "", ""));
    stack.apply();
    let label = |key: &str| json!({"labels": {key: "1"}});
    let patch = |key| json!({"metadata": label(key), "spec": {"template": {"metadata": label(key)}}});
    stack.cluster().api().patch(&stack.path("deployment/app"), &patch("by-controller"));
    stack.kubectl(&["patch", "deployment/app", "--patch", &patch("by-hand").to_string()]);

    let plan = stack.plan();
    assert!(plan.text.contains("by-hand") && !plan.text.contains("by-controller"), "{}", plan.text);
    stack.apply_plan(&plan);

    let live = stack.live("deployment/app");
    assert_eq!(live["metadata"]["labels"], json!({"by-controller": "1"}));
    assert_eq!(live["spec"]["template"]["metadata"]["labels"], json!({"app": "app", "by-controller": "1"}));
    stack.assert_plan_is_empty();
}

#[test]
fn a_hand_edit_made_before_our_write_stays_drift() {
    let stack = Stack::new(deployment("", "", ""));
    stack.apply();
    let plan = stack.write(deployment("min_ready_seconds = 1", "", "")).plan();
    stack.kubectl(&["set", "image", "deployment/app", "app=app:by-hand"]);

    stack.apply_plan(&plan);

    assert_eq!(pod_spec(&stack)["containers"][0]["image"], "app:by-hand");
    update(&stack, APP, &["spec.0.template.0.spec.0.container.0.image"]);
}

#[test]
fn a_false_that_the_api_tells_from_absence_is_sent_and_removed() {
    let stack = Stack::new(deployment("", "host_users = false", "security_context {\n run_as_non_root = false\n}"));
    stack.apply();
    assert_eq!(pod_spec(&stack)["hostUsers"], false);
    assert_eq!(pod_spec(&stack)["containers"][0]["securityContext"]["runAsNonRoot"], false);

    stack.write(deployment("", "", "security_context {}")).apply();

    assert_eq!(pod_spec(&stack)["hostUsers"], json!(null));
    assert_eq!(pod_spec(&stack)["containers"][0]["securityContext"]["runAsNonRoot"], json!(null));
    stack.assert_plan_is_empty();
}

#[test]
fn a_taken_over_object_keeps_new_fields_and_restart_marks_through_later_edits() {
    let stack = Stack::new(deployment("", "", "security_context {}"));
    stack.provider(Provider::Hashicorp).apply();
    let hook = json!({"name": "app", "resizePolicy": [{"resourceName": "cpu", "restartPolicy": "NotRequired"}]});
    let patch = json!({"spec": {"template": {"spec": {"hostUsers": false, "containers": [hook]}}}});
    stack.kubectl(&["patch", "deployment/app", "--patch", &patch.to_string()]);
    stack.kubectl(&["rollout", "restart", "deployment/app"]);
    stack.run(&["apply", "-refresh-only", "-auto-approve"]).succeeded();
    let template = stack.live("deployment/app")["spec"]["template"].clone();

    stack.provider(Provider::Keelson).assert_plan_is_empty();
    update(stack.write(deployment("replicas = 2", "", "security_context {}")), APP, &["spec.0.replicas"]);

    assert_eq!(stack.live("deployment/app")["spec"]["template"], template);
}

#[test]
fn a_container_put_in_front_takes_nothing_from_the_one_behind_it() {
    let stack = Stack::new(deployment("", "", ""));
    stack.apply();
    let sized = json!({"name": "app", "resources": {"requests": {"cpu": "1"}}});
    stack.kubectl(&[
        "patch",
        "deployment/app",
        "--patch",
        &json!({"spec": {"template": {"spec": {"containers": [sized]}}}}).to_string(),
    ]);
    let app = pod_spec(&stack)["containers"][0].clone();

    // Its name is unknown in the first plan, so which container is which shows only during apply.
    let name = "resource \"terraform_data\" \"name\" {\n input = \"first\"\n}";
    stack
        .write(deployment("", "container {\n name = terraform_data.name.output\n image = \"first\"\n}", "") + name)
        .apply();

    let containers = &pod_spec(&stack)["containers"];
    assert_eq!((&containers[0]["resources"], &containers[0]["imagePullPolicy"]), (&json!({}), &json!("Always")));
    assert_eq!(containers[1], app);
    stack.assert_plan_is_empty();
}

#[test]
fn a_service_changes_its_type_in_place_and_state_follows() {
    let service = |settings: &str| resource("service", &format!("spec {{\n {settings}\n port {{\n port = 80\n }}\n}}"));
    let stack = Stack::new(service(""));
    stack.apply();
    let created = stack.live("service/it");

    for settings in [
        "type = \"NodePort\"\n session_affinity = \"ClientIP\"",
        "type = \"LoadBalancer\"\n external_traffic_policy = \"Local\"",
        "",
        "type = \"ExternalName\"\n external_name = \"example.com\"",
        "",
    ] {
        stack.write(service(settings)).apply().assert_does_not_say("Warning: The cluster changed");
        let (live, state) = (stack.live("service/it"), stack.attributes("kubernetes_service_v1.it"));
        let number = |json: &Value| json.as_i64().unwrap_or(0);
        assert_eq!(uid(&live), uid(&created), "{settings}");
        assert_eq!(state["spec"][0]["cluster_ip"], live["spec"]["clusterIP"].as_str().unwrap_or(""), "{settings}");
        assert_eq!(
            state["spec"][0]["port"][0]["node_port"],
            number(&live["spec"]["ports"][0]["nodePort"]),
            "{settings}"
        );
        assert_eq!(
            state["spec"][0]["health_check_node_port"],
            number(&live["spec"]["healthCheckNodePort"]),
            "{settings}"
        );
        let has_address = !state["status"][0]["load_balancer"][0]["ingress"][0].is_null();
        assert_eq!(has_address, settings.contains("LoadBalancer"), "{settings}");
    }
    stack.assert_plan_is_empty();
}

#[test]
fn a_claim_grows_in_place_and_warns_before_it_shrinks() {
    let class = unique_name("growing");
    let claim = |class: &str, size: &str| {
        let spec = format!(
            "access_modes = [\"ReadWriteOnce\"]\n {class}\n resources {{\n requests = {{ storage = \"{size}\" }}\n }}"
        );
        resource("persistent_volume_claim", &format!("spec {{\n {spec}\n}}"))
    };
    let (it, named) = ("kubernetes_persistent_volume_claim_v1.it", format!("storage_class_name = \"{class}\""));
    let stack = Stack::new(claim(&named, "1Gi"));
    let storage_class = json!({"metadata": {"name": class}, "provisioner": PROVISIONER, "allowVolumeExpansion": true});
    stack.cluster().api().create("/apis/storage.k8s.io/v1/storageclasses", &storage_class);
    stack.apply();

    // The class leaves the configuration too, and stays on the claim.
    update(stack.write(claim("", "2Gi")), it, &["spec.0.resources.0.requests.storage"]);
    assert_eq!(stack.live("persistentvolumeclaim/it")["spec"]["storageClassName"], class);

    let plan = stack.write(claim("", "1Gi")).plan();
    assert_eq!(plan.action(it), Action::Replace);
    assert!(plan.text.contains("can lose data"), "{}", plan.text);
}

fn write_only_secret(text: &str, revision: u8) -> String {
    let binary = "binary_data_wo = { bytes = \"/w==\" }\n binary_data_wo_revision = 1";
    resource("secret", &format!("data_wo = {text}\n data_wo_revision = {revision}\n {binary}"))
}

#[test]
fn a_write_only_key_that_hashicorp_sent_is_removed_when_it_is_dropped() {
    let stack = Stack::new(write_only_secret(r#"{ kept = "1", dropped = "1" }"#, 1));
    stack.provider(Provider::Hashicorp).apply();
    stack.cluster().api().patch(&stack.path("secret/it"), &json!({"data": {"theirs": "MQ=="}}));

    stack.provider(Provider::Keelson).write(write_only_secret(r#"{ kept = "2" }"#, 2)).apply();

    assert_eq!(stack.live("secret/it")["data"], json!({"kept": "Mg==", "bytes": "/w==", "theirs": "MQ=="}));
}

#[test]
fn write_only_values_are_sent_by_revision_and_never_stored() {
    let stack = Stack::new(resource("secret", "data = { plain = \"in-state\" }"));
    let data = || stack.live("secret/it")["data"].clone();
    stack.apply();

    stack.write(write_only_secret(r#"{ a = "hunter1", b = "hunter1" }"#, 1)).apply();
    assert_eq!(data(), json!({"a": "aHVudGVyMQ==", "b": "aHVudGVyMQ==", "bytes": "/w=="}));
    stack.write(write_only_secret(r#"{ a = "hunter2" }"#, 1)).assert_plan_is_empty();

    stack.write(write_only_secret(r#"{ a = "hunter2" }"#, 2)).apply();
    assert_eq!(data(), json!({"a": "aHVudGVyMg==", "bytes": "/w=="}));

    stack.run(&["apply", "-refresh-only", "-auto-approve"]).succeeded();
    let state = stack.state().to_string() + &stack.private("kubernetes_secret_v1.it");
    assert!(["hunter", "aHVudGVy", "/w==", "in-state"].iter().all(|secret| !state.contains(secret)), "{state}");
}

#[test]
fn a_sealed_config_map_is_replaced_and_a_generated_name_is_kept() {
    let config_map =
        |settings: &str| resource("config_map", settings).replace("name = \"it\"", "generate_name = \"it-\"");
    let (stack, it) = (Stack::new(config_map("data = { a = \"1\" }")), "kubernetes_config_map_v1.it");
    stack.apply();
    let name = stack.attributes(it)["metadata"][0]["name"].clone();

    update(
        stack.write(config_map("data = { a = \"2\", unused = null }\n immutable = true")),
        it,
        &["data.a", "immutable"],
    );
    assert_eq!(stack.live(&format!("configmap/{}", name.as_str().unwrap()))["data"], json!({"a": "2"}));

    assert_eq!(stack.write(config_map("data = { a = \"3\" }\n immutable = true")).plan().replace_paths(it), ["data"]);
}

#[test]
fn text_in_another_unicode_form_settles() {
    let stack = Stack::new(resource("config_map", "data = { word = \"caf\u{e9}\" }"));
    stack.apply();
    stack.cluster().api().patch(&stack.path("configmap/it"), &json!({"data": {"word": "cafe\u{301}"}}));
    stack.assert_plan_is_empty();
}

#[test]
fn a_failed_job_says_why() {
    let template = "template {\n metadata {}\n spec {\n container {\n name = \"it\"\n image = \"it:fail\"\n }\n }\n }";
    let stack = Stack::new(resource("job", &format!("spec {{\n backoff_limit = 0\n {template}\n}}")));
    stack.apply_fails().assert_says("BackoffLimitExceeded").assert_says("container it exited with");
}

#[test]
fn state_of_schema_version_0_is_upgraded() {
    let stack = Stack::new(deployment("", "", "resources {\n limits = { cpu = \"1\" }\n}"));
    stack.provider(Provider::Hashicorp).apply();
    let mut state = stack.state();
    let instance = &mut state["resources"][0]["instances"][0];
    instance["schema_version"] = 0.into();
    instance["attributes"]["since_removed"] = true.into();
    let resources = &mut instance["attributes"]["spec"][0]["template"][0]["spec"][0]["container"][0]["resources"][0];
    *resources = json!({"limits": [{"cpu": "1", "memory": ""}], "requests": []});
    stack.file("terraform.tfstate", state.to_string());

    assert!(stack.provider(Provider::Keelson).plan_with(&["-refresh=false"]).is_empty());
}

#[test]
fn a_volume_reserved_for_another_claim_forgets_the_old_claims_uid() {
    let name = unique_name("reserved");
    let volume = |claim: &str| {
        let reservation = format!("claim_ref {{\n name = \"{claim}\"\n }}\n persistent_volume_source {{");
        include_str!("../cases/founding/bound-volume.tf")
            .replace("name = \"media\"", &format!("name = \"{name}\""))
            .replace("persistent_volume_source {", &reservation)
    };
    let (stack, object) = (Stack::new(volume("old")), format!("persistentvolume/{name}"));
    stack.apply();
    stack.cluster().api().patch(&stack.path(&object), &json!({"spec": {"claimRef": {"uid": "of-a-deleted-claim"}}}));

    update(stack.write(volume("new")), "kubernetes_persistent_volume.media", &["spec.0.claim_ref.0.name"]);

    assert_eq!(stack.live(&object)["spec"]["claimRef"], json!({"name": "new", "namespace": "default"}));
}

#[test]
fn a_service_accounts_data_source_names_its_token_secret() {
    let stack = Stack::new(
        r#"data "kubernetes_service_account_v1" "it" {
             metadata {
               name      = "ci"
               namespace = var.namespace
             }
           }"#,
    );
    let account = json!({"metadata": {"name": "ci"}, "secrets": [{"name": "pull"}, {"name": "ci-token-x7k2p"}]});
    stack.cluster().api().create(&stack.path("serviceaccount"), &account);
    stack.apply();
    assert_eq!(stack.attributes("data.kubernetes_service_account_v1.it")["default_secret_name"], "ci-token-x7k2p");
}

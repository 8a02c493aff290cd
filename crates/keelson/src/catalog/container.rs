//! A container, and the parts that it shares with the pod around it.

use tfplugin::Value;

use super::common::*;
use super::words::*;

pub fn container() -> Vec<Field> {
    vec![
        string("name").required(),
        string("image"),
        one_of("image_pull_policy", &["Always", "IfNotPresent", "Never"]).computed().derived(usual_pull_policy),
        strings("command"),
        strings("args"),
        string("working_dir"),
        env(),
        env_from(),
        ports(),
        resources(),
        resize_policy(),
        string("restart_policy").computed(),
        volume_mounts(),
        blocks("volume_device", "volumeDevices", vec![string("name").required(), string("device_path").required()]),
        probe("liveness_probe"),
        probe("readiness_probe").without("termination_grace_period_seconds"),
        probe("startup_probe"),
        block("lifecycle", vec![handler("post_start"), handler("pre_stop")]),
        security_context(),
        boolean("stdin").default(false),
        boolean("stdin_once").default(false),
        boolean("tty").default(false),
        string("termination_message_path").default("/dev/termination-log"),
        one_of("termination_message_policy", &["File", "FallbackToLogsOnError"]).computed().usually("File"),
    ]
}

fn usual_pull_policy(seen: &Seen<'_>) -> Value {
    let image = match seen.block.get("image") {
        Value::Unknown => return Value::Unknown,
        image => image.as_str().unwrap_or_default(),
    };
    let (name, has_digest) = image.split_once('@').map_or((image, false), |(name, _)| (name, true));
    // A colon before the last slash is a registry's port.
    let tag = name.rsplit_once(':').map(|(_, tag)| tag).filter(|tag| !tag.contains('/'));
    let is_latest = tag.map_or(!has_digest && !image.is_empty(), |tag| tag == "latest");
    if is_latest { "Always" } else { "IfNotPresent" }.into()
}

pub fn env() -> Field {
    let key_ref = |name| block(name, vec![string("name"), string("key"), boolean("optional")]);
    let sources = vec![key_ref("config_map_key_ref"), key_ref("secret_key_ref"), field_ref(), resource_field_ref()];
    blocks("env", "env", vec![string("name").required(), string("value"), block("value_from", sources)])
}

pub fn field_ref() -> Field {
    block("field_ref", vec![string("api_version").default("v1"), string("field_path")])
}

pub fn resource_field_ref() -> Field {
    let divisor = scalar("divisor", Scalar::Quantity).default("1").blank("0");
    block("resource_field_ref", vec![string("container_name"), string("resource").required(), divisor])
}

fn env_from() -> Field {
    let source = |name| block(name, vec![string("name").required(), boolean("optional")]);
    blocks("env_from", "envFrom", vec![string("prefix"), source("config_map_ref"), source("secret_ref")])
}

fn ports() -> Field {
    let fields = vec![
        port_number("container_port").required(),
        string("name").must(checks::port_name),
        protocol(),
        string("host_ip").json("hostIP"),
        // Only in a Pod, and not in a template.
        port_number("host_port").implied_if(|seen| {
            let is_on_host = lookup(seen.resource, "spec.host_network").as_bool() == Some(true);
            Some(is_on_host && seen.value.as_int().is_some() && seen.value == seen.block.get("container_port"))
        }),
    ];
    blocks("port", "ports", fields)
}

pub fn resources() -> Field {
    let claims = blocks("claim", "claims", vec![string("name").required(), string("request")]).shared();
    block("resources", vec![quantity_map("limits").computed(), quantity_map("requests").computed(), claims]).computed()
}

fn resize_policy() -> Field {
    let fields = vec![
        string("resource_name").required(),
        one_of("restart_policy", &["NotRequired", "RestartContainer"]).required(),
    ];
    blocks("resize_policy", "resizePolicy", fields).shared()
}

fn volume_mounts() -> Field {
    let fields = vec![
        string("name").required(),
        string("mount_path").required(),
        string("sub_path"),
        string("sub_path_expr"),
        boolean("read_only").default(false),
        one_of("recursive_read_only", &["Disabled", "IfPossible", "Enabled"]).shared(),
        one_of("mount_propagation", &["None", "HostToContainer", "Bidirectional"]).default("None"),
    ];
    blocks("volume_mount", "volumeMounts", fields)
}

fn actions() -> Vec<Field> {
    let http_get = vec![
        string("host"),
        string("path"),
        port_number_or_name("port"),
        one_of("scheme", &["HTTP", "HTTPS"]).default("HTTP"),
        blocks("http_header", "httpHeaders", vec![string("name"), string("value")]),
    ];
    vec![
        block("exec", vec![strings("command")]),
        block("http_get", http_get).with("path", |path| path.blank("/")),
        block("tcp_socket", vec![port_number_or_name("port").required(), string("host").shared()]).at_most(0),
    ]
}

fn handler(name: &'static str) -> Field {
    block(name, actions()).at_most(0).and(block("sleep", vec![int("seconds").required()]).shared())
}

fn probe(name: &'static str) -> Field {
    let settings = [
        block("grpc", vec![port_number("port").required(), string("service")]).at_most(0),
        int("initial_delay_seconds"),
        int("period_seconds").default(10).at_least(1),
        int("timeout_seconds").default(1).at_least(1),
        int("success_threshold").default(1).at_least(1),
        int("failure_threshold").default(3).at_least(1),
        int("termination_grace_period_seconds").shared(),
    ];
    block(name, actions().into_iter().chain(settings).collect())
}

/// The security settings that a container can override from its pod.
pub fn common_security() -> Vec<Field> {
    let profile = |name, kind: Field| block(name, vec![kind, string("localhost_profile")]);
    let profile_type = || one_of("type", &["Localhost", "RuntimeDefault", "Unconfined"]);
    let windows = vec![
        string("gmsa_credential_spec"),
        string("gmsa_credential_spec_name"),
        boolean("host_process").default(false),
        string("run_as_username").json("runAsUserName"),
    ];
    vec![
        scalar("run_as_user", Scalar::IntInString),
        scalar("run_as_group", Scalar::IntInString),
        boolean("run_as_non_root").distinct(),
        block("se_linux_options", ["level", "role", "type", "user"].map(string).into()),
        profile("seccomp_profile", profile_type().default("Unconfined").spelled_out()),
        profile("app_armor_profile", profile_type().required()).shared(),
        block("windows_options", windows),
    ]
}

fn security_context() -> Field {
    let own = [
        boolean("allow_privilege_escalation").default(true),
        boolean("privileged").default(false),
        boolean("read_only_root_filesystem").default(false),
        one_of("proc_mount", &["Default", "Unmasked"]).shared().usually("Default"),
        block("capabilities", vec![strings("add"), strings("drop")]),
    ];
    block("security_context", common_security().into_iter().chain(own).collect()).with("windows_options", |options| {
        options.shared().with("host_process", |flag| flag.default(tfplugin::Value::Null))
    })
}

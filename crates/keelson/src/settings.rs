//! The provider block: its arguments, their environment variables, and the cluster settings that they amount to.
//!
//! Configuring reads no file and makes no request, so a plan works before its cluster exists.

mod schema;
pub mod stand_ins;
mod validate;

use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::time::Duration;

use cluster::{AmbientProxy, Exec, InCluster, RateLimit, Timeouts};
use tfplugin::schema::Block;
use tfplugin::{Call, Diagnostic, Result, Value};

use self::validate::text;
use crate::live::{Connection, Context, HelmSettings, SHOW_VALUES};
use crate::ownership::tags::Ignored;

/// Each stands in for an argument that is left out. Of two for one argument, the first wins.
const VARIABLES: &[(&str, &str)] = &[
    ("host", "KUBE_HOST"),
    ("token", "KUBE_TOKEN"),
    ("username", "KUBE_USER"),
    ("username", "KUBE_USERNAME"),
    ("password", "KUBE_PASSWORD"),
    ("insecure", "KUBE_INSECURE"),
    ("tls_server_name", "KUBE_TLS_SERVER_NAME"),
    ("client_certificate", "KUBE_CLIENT_CERT_DATA"),
    ("client_key", "KUBE_CLIENT_KEY_DATA"),
    ("cluster_ca_certificate", "KUBE_CLUSTER_CA_CERT_DATA"),
    ("config_path", "KUBE_CONFIG_PATH"),
    ("config_paths", "KUBE_CONFIG_PATHS"),
    ("config_context", "KUBE_CTX"),
    ("config_context_auth_info", "KUBE_CTX_AUTH_INFO"),
    ("config_context_cluster", "KUBE_CTX_CLUSTER"),
    ("proxy_url", "KUBE_PROXY_URL"),
    ("dry_run", "KUBE_DRY_RUN"),
];

/// A member that the kubectl providers' block adds, which has its own rules for finding a kubeconfig.
const IGNORES_PATH_VARIABLES: &str = "ignores_path_variables";
/// A member that the blocks of the helm and kubectl providers add. See [`cluster::Settings::insecure_implies_tls`].
const INSECURE_IMPLIES_TLS: &str = "insecure_implies_tls";
/// Helm's, for a `qps` with no `burst_limit`.
const DEFAULT_BURST: u32 = 100;

pub struct ProviderBlock(pub Arc<Context>);

impl tfplugin::Settings for ProviderBlock {
    fn schema(&self) -> Block {
        schema::provider_block()
    }

    fn validate(&self, call: &Call, config: &Value) {
        let errors = validate::arguments(config, |name| name);
        errors.into_iter().chain(validate::retired_exec_version(config)).for_each(|found| call.report(found));
    }

    fn configure(&self, call: &Call, terraform_version: &str, config: &Value) -> Result<()> {
        let (mut config, variables_used) = with_variables(config)?;
        let label = |name| variables_used.iter().find(|used| used.0 == name).map_or(name, |used| used.1);
        validate::arguments(&config, label).into_iter().for_each(|error| call.report(error));
        // The plan that Terraform makes again during the apply would differ from the first.
        if config.get(SHOW_VALUES).is_unknown() {
            call.report(
                Diagnostic::error("show_values is not known until apply")
                    .detail("It decides what the plan prints, so it cannot depend on another resource's result."),
            );
        }
        if call.has_errors() {
            return Ok(());
        }
        let ignored = Ignored {
            labels: validate::patterns(&config, "ignore_labels").collect::<Result<_>>()?,
            annotations: validate::patterns(&config, "ignore_annotations").collect::<Result<_>>()?,
        };
        let (path, registries) = (text(&config, "helm_path").map(Into::into), config.get("registries").clone());
        self.0.set_helm(HelmSettings { path, registries, ..HelmSettings::default() });
        // The cluster can be reached without them.
        config.set("registries", Value::Null);
        let connection = if config.is_wholly_known() {
            Connection::Described(Box::new(cluster_settings(&config, terraform_version)))
        } else {
            Connection::Unknown
        };
        self.0.protect_data.store(protects_data(&config), Ordering::Relaxed);
        self.0.set_show_values(config.get(SHOW_VALUES).as_bool() == Some(true));
        self.0.configure(connection, ignored, validate::dry_run(&config).unwrap_or_default());
        Ok(())
    }
}

/// Fills in the arguments that are left out, and says which came from which variable.
fn with_variables(config: &Value) -> Result<(Value, Vec<(&'static str, &'static str)>)> {
    let mut config = config.clone();
    let mut used = Vec::new();
    for &(name, variable) in VARIABLES {
        let Some(setting) = std::env::var(variable).ok().filter(|setting| !setting.is_empty()) else { continue };
        let is_taken = match name {
            "config_path" | "config_paths" if !config.get(IGNORES_PATH_VARIABLES).is_null() => true,
            "config_path" => !config.get(name).is_null() || names_files(&config),
            "config_paths" => names_files(&config),
            _ => !config.get(name).is_null(),
        };
        if is_taken {
            continue;
        }
        let value = match name {
            "insecure" => flag(variable, &setting)?.into(),
            "config_paths" => Value::List(std::env::split_paths(&setting).map(|path| path.to_str().into()).collect()),
            _ => Value::String(setting),
        };
        config.set(name, value);
        used.push((name, variable));
    }
    Ok((config, used))
}

/// When in doubt, it does.
fn protects_data(config: &Value) -> bool {
    config.get("protect_data").is_unknown() || config.get("protect_data").as_bool() == Some(true)
}

fn names_files(config: &Value) -> bool {
    text(config, "config_path").is_some() || !config.get("config_paths").items().is_empty()
}

fn flag(variable: &str, setting: &str) -> Result<bool> {
    match setting.to_lowercase().as_str() {
        "1" | "t" | "true" => Ok(true),
        "0" | "f" | "false" => Ok(false),
        _ => Err(Diagnostic::error(format!("Invalid {variable}")).detail(format!("{setting:?} is not true or false."))),
    }
}

fn cluster_settings(config: &Value, terraform_version: &str) -> cluster::Settings {
    let argument = |name| text(config, name).map(str::to_owned);
    let files = config.get("config_paths").items().iter().chain([config.get("config_path")]);
    cluster::Settings {
        host: argument("host"),
        token: argument("token"),
        username: argument("username"),
        password: argument("password"),
        insecure: config.get("insecure").as_bool() == Some(true),
        insecure_implies_tls: config.get(INSECURE_IMPLIES_TLS).as_bool() == Some(true),
        tls_server_name: argument("tls_server_name"),
        client_certificate: argument("client_certificate"),
        client_key: argument("client_key"),
        cluster_ca_certificate: argument("cluster_ca_certificate"),
        config_paths: files.filter_map(Value::as_str).filter(|path| !path.is_empty()).map(Into::into).collect(),
        config_context: argument("config_context"),
        config_context_auth_info: argument("config_context_auth_info"),
        config_context_cluster: argument("config_context_cluster"),
        proxy_url: argument("proxy_url"),
        exec: config.get("exec").items().first().map(exec),
        in_cluster: InCluster::from_env(),
        ambient_proxy: AmbientProxy::from_env(),
        timeouts: Timeouts::default(),
        rate_limit: rate_limit(config),
        user_agent: format!("Keelson/{} Terraform/{terraform_version}", env!("CARGO_PKG_VERSION")),
    }
}

/// From the arguments of hashicorp/helm.
fn rate_limit(config: &Value) -> Option<RateLimit> {
    let per_second = config.get("qps").to_json()?.as_f64().filter(|rate| *rate > 0.0)?;
    let interval = Duration::try_from_secs_f64(1.0 / per_second).ok()?.min(Duration::from_secs(3600));
    let burst = config.get("burst_limit").as_int().and_then(|burst| burst.try_into().ok());
    Some(RateLimit { interval, burst: burst.unwrap_or(DEFAULT_BURST) })
}

fn exec(block: &Value) -> Exec {
    let owned = |value: &Value| value.as_str().map(str::to_owned);
    let variables = block.get("env").as_map().into_iter().flatten();
    Exec {
        api_version: owned(block.get("api_version")).unwrap_or_default(),
        command: owned(block.get("command")).unwrap_or_default(),
        // A null keeps its place, or the flag before it would take the next argument for its value.
        args: block.get("args").items().iter().map(|argument| owned(argument).unwrap_or_default()).collect(),
        env: variables.filter_map(|(name, value)| Some((name.clone(), owned(value)?))).collect(),
    }
}

//! The provider blocks of hashicorp/helm and the kubectl providers. Each is rewritten as our own.

use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::{env, path};

use install::Release;
use tfplugin::schema::{Attribute, Block, NestedBlock, Nesting, Presence};
use tfplugin::{Call, Diagnostic, Path, Result, Settings, Type, Value};

use super::{ProviderBlock, schema};
use crate::live::{Context, HelmSettings, StandInSettings};
use crate::resources::bundle::ignored;
use crate::resources::helm::schema::nest;
use crate::resources::stand_in::{flag, text};

/// Keelson's own arguments, which the other providers lack.
const OWN: [&str; 3] = ["show_values", "protect_data", "dry_run"];
const NOT_ABOUT_THE_CLUSTER: [&str; 4] = ["helm_path", "registries", "ignore_labels", "ignore_annotations"];
/// Each argument, and the variable that tells Helm of it.
const HELM_PATHS: [(&str, &str); 3] = [
    ("plugins_path", "HELM_PLUGINS"),
    ("registry_config_path", "HELM_REGISTRY_CONFIG"),
    ("repository_config_path", "HELM_REPOSITORY_CONFIG"),
];

fn variable(name: &str) -> Option<String> {
    env::var(name).ok().filter(|value| !value.is_empty())
}

fn number(name: &'static str) -> Attribute {
    Attribute::optional(name, Type::Number)
}

/// Our own arguments that are to be kept, and those about the cluster.
fn shared_arguments(kept: &[&str]) -> (Block, Vec<Attribute>) {
    let (mut own, mut cluster): (Vec<_>, Vec<_>) = schema::provider_block()
        .attributes
        .into_iter()
        .partition(|it| OWN.contains(&it.name) || kept.contains(&it.name));
    cluster.retain(|attribute| !NOT_ABOUT_THE_CLUSTER.contains(&attribute.name));
    own.push(ignored::attribute());
    (Block::new(own), cluster)
}

fn set_stand_in(call: &Call, context: &Context, config: &Value, apply_retries: i64) {
    if !config.get(ignored::NAME).is_wholly_known() {
        call.report(
            Diagnostic::error("ignore_fields is not known until apply")
                .detail("It decides what the plan shows, so it cannot depend on another resource's result."),
        );
    }
    context.set_stand_in(StandInSettings { ignore_fields: config.get(ignored::NAME).clone(), apply_retries });
}

pub struct HelmBlock {
    pub major: i64,
    pub context: Arc<Context>,
}

impl HelmBlock {
    /// What is one block in version 2 is an object in version 3.
    fn single<'a>(&self, outer: &'a Value, name: &str) -> &'a Value {
        if self.major == 2 { outer.get(name).at(0) } else { outer.get(name) }
    }

    fn as_own(&self, config: &Value) -> Value {
        let cluster = self.single(config, "kubernetes");
        let mut own = Value::Map(cluster.as_map().cloned().unwrap_or_default());
        let exec = self.single(cluster, "exec");
        own.set("exec", if exec.as_map().is_some() { vec![exec.clone()].into() } else { exec.clone() });
        OWN.iter().chain(&["helm_path"]).for_each(|name| own.set(name, config.get(name).clone()));
        own.set("registries", config.get(if self.major == 2 { "registry" } else { "registries" }).clone());
        ["qps", "burst_limit"].iter().for_each(|name| own.set(name, config.get(name).clone()));
        own.set(super::INSECURE_IMPLIES_TLS, true);
        own
    }

    /// Whether Helm's records are ConfigMaps.
    fn uses_config_maps(driver: &str) -> Result<bool> {
        match driver.to_lowercase().as_str() {
            "" | "secret" | "secrets" => Ok(false),
            "configmap" | "configmaps" => Ok(true),
            _ => Err(Diagnostic::error(format!("The Helm driver {driver:?} is not supported"))
                .detail("Keelson keeps Helm's records in the cluster. Set helm_driver to secret or configmap.")),
        }
    }
}

impl Settings for HelmBlock {
    fn schema(&self) -> Block {
        let (mut block, mut cluster) = shared_arguments(&["helm_path"]);
        block.attributes.extend(HELM_PATHS.map(|(name, _)| text(name)));
        block.attributes.extend([flag("debug"), text("helm_driver"), text("repository_cache"), number("burst_limit")]);
        nest(self.major, &mut block, "experiments", Nesting::Single, vec![flag("manifest")]);
        let login = ["url", "username", "password"].map(|name| Attribute::required(name, Type::String)).into();
        nest(self.major, &mut block, if self.major == 2 { "registry" } else { "registries" }, Nesting::List, login);
        if self.major == 2 {
            let cluster = Block::new(cluster).with(NestedBlock::list("exec", schema::exec()).items(0, 1));
            return block.with(NestedBlock::list("kubernetes", cluster).items(0, 1));
        }
        cluster.push(Attribute::nested("exec", Nesting::Single, schema::exec().attributes, Presence::Optional));
        block
            .attributes
            .extend([Attribute::nested("kubernetes", Nesting::Single, cluster, Presence::Optional), number("qps")]);
        block
    }

    fn validate(&self, call: &Call, config: &Value) {
        ProviderBlock(self.context.clone()).validate(call, &self.as_own(config));
        ignored::validate(call, config);
        if self.single(config, "experiments").get("manifest").as_bool() == Some(true) {
            let error =
                Diagnostic::error("The manifest experiment is not supported").at(Path::attribute("experiments"));
            call.report(error.detail(
                "It prints whole objects, with any secret that is outside a Secret. Remove it: every plan of Keelson shows \
                 the fields that change.",
            ));
        }
    }

    fn configure(&self, call: &Call, terraform_version: &str, config: &Value) -> Result<()> {
        ProviderBlock(self.context.clone()).configure(call, terraform_version, &self.as_own(config))?;
        let driver = config.get("helm_driver").as_text().map(str::to_owned).or_else(|| variable("HELM_DRIVER"));
        let path = |(name, variable): (&str, &'static str)| Some((variable, config.get(name).as_text()?.to_owned()));
        self.context.set_helm(HelmSettings {
            variables: HELM_PATHS.into_iter().filter_map(path).collect(),
            uses_config_maps: HelmBlock::uses_config_maps(&driver.unwrap_or_default())?,
            ..self.context.helm()
        });
        set_stand_in(call, &self.context, config, 0);
        Ok(())
    }
}

pub struct KubectlBlock {
    pub release: Release,
    pub context: Arc<Context>,
}

/// The kubeconfig files that these providers read, asked or not.
fn kubeconfigs(config: &Value) -> Vec<Value> {
    let from_variable =
        ["KUBE_CONFIG", "KUBECONFIG", "KUBE_CONFIG_PATH", "KUBE_CONFIG_PATHS"].into_iter().find_map(variable);
    if !config.get("config_paths").items().is_empty() {
        return config.get("config_paths").items().to_vec();
    } else if let Some(path) = config.get("config_path").as_text() {
        return vec![path.into()];
    }
    let mut paths: Vec<path::PathBuf> = match from_variable {
        Some(paths) => env::split_paths(&paths).collect(),
        None => Vec::from_iter(env::home_dir().map(|home| home.join(".kube").join("config"))),
    };
    // With another way to the cluster, a file that the configuration does not name need not be there.
    if !config.get("host").is_null() || ["KUBE_HOST", "KUBERNETES_SERVICE_HOST"].iter().any(|it| variable(it).is_some())
    {
        paths.retain(|path| path.exists() || path.starts_with("~"));
    }
    paths.iter().map(|path| path.to_str().into()).collect()
}

impl KubectlBlock {
    fn as_own(config: &Value) -> Result<Value> {
        let mut own = config.clone();
        own.set(super::INSECURE_IMPLIES_TLS, true);
        let from_variable = variable("KUBE_LOAD_CONFIG_FILE").map(|it| super::flag("KUBE_LOAD_CONFIG_FILE", &it));
        let loads = config.get("load_config_file").as_bool().or(from_variable.transpose()?).unwrap_or(true);
        if ["config_path", "config_paths"].iter().all(|name| config.get(name).is_wholly_known()) {
            own.set("config_path", Value::Null);
            own.set("config_paths", if loads { kubeconfigs(config) } else { Vec::new() });
            own.set(super::IGNORES_PATH_VARIABLES, true);
        }
        Ok(own)
    }
}

impl Settings for KubectlBlock {
    fn schema(&self) -> Block {
        let (mut block, cluster) = shared_arguments(&[]);
        block.attributes.extend(cluster.into_iter().chain([number("apply_retry_count"), flag("load_config_file")]));
        // Keelson always connects on first use.
        block.attributes.extend(self.release.is_at_least([2, 2]).then(|| flag("lazy_load")));
        block.with(NestedBlock::list("exec", schema::exec()).items(0, 1))
    }

    fn validate(&self, call: &Call, config: &Value) {
        let mut own = config.clone();
        own.set("config_path", Value::Null);
        ProviderBlock(self.context.clone()).validate(call, &own);
        ignored::validate(call, config);
    }

    fn configure(&self, call: &Call, terraform_version: &str, config: &Value) -> Result<()> {
        ProviderBlock(self.context.clone()).configure(call, terraform_version, &KubectlBlock::as_own(config)?)?;
        let from_variable = variable("KUBECTL_PROVIDER_APPLY_RETRY_COUNT").and_then(|count| count.parse().ok());
        set_stand_in(
            call,
            &self.context,
            config,
            from_variable.or(config.get("apply_retry_count").as_int()).unwrap_or(0),
        );
        self.context.creates_adopt.store(true, Ordering::Relaxed);
        Ok(())
    }
}

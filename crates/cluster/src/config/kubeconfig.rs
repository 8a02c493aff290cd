//! Reads and merges kubeconfig files, and picks a cluster and a user from them.
//!
//! Only the chosen entries are checked, so a broken context that is not in use does no harm.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Deserializer};
use serde_json::Value;

use super::Settings;
use super::file::read_file;
use crate::Error;

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "kebab-case")]
struct Kubeconfig {
    #[serde(deserialize_with = "text")]
    current_context: Option<String>,
    #[serde(deserialize_with = "contexts")]
    contexts: Vec<Named<Context>>,
    #[serde(deserialize_with = "clusters")]
    clusters: Vec<Named<Cluster>>,
    #[serde(deserialize_with = "users")]
    users: Vec<Named<User>>,
}

pub(super) struct Named<T> {
    pub name: Option<String>,
    pub value: Option<T>,
}

/// Defines readers of lists of [`Named`]. Each finds the value under a key of its own, and ignores the others' keys.
macro_rules! named_lists {
    ($($reader:ident: $key:ident is $Value:ty),*) => {$(
        fn $reader<'de, D: Deserializer<'de>>(input: D) -> Result<Vec<Named<$Value>>, D::Error> {
            #[derive(Default, Deserialize)]
            struct Entry {
                name: Option<String>,
                $key: Option<$Value>,
            }
            Ok(list(input)?.into_iter().map(|entry: Entry| Named { name: entry.name, value: entry.$key }).collect())
        }
    )*};
}

named_lists! {
    contexts: context is Context,
    clusters: cluster is Cluster,
    users: user is User,
    extensions: extension is Value,
    variables: value is String
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Context {
    #[serde(deserialize_with = "text")]
    cluster: Option<String>,
    #[serde(deserialize_with = "text")]
    user: Option<String>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "kebab-case")]
pub(super) struct Cluster {
    #[serde(deserialize_with = "text")]
    pub server: Option<String>,
    #[serde(deserialize_with = "text")]
    pub tls_server_name: Option<String>,
    #[serde(deserialize_with = "nullable")]
    pub insecure_skip_tls_verify: bool,
    #[serde(deserialize_with = "text")]
    pub certificate_authority: Option<PathBuf>,
    #[serde(deserialize_with = "text")]
    pub certificate_authority_data: Option<String>,
    #[serde(deserialize_with = "text")]
    pub proxy_url: Option<String>,
    #[serde(deserialize_with = "extensions")]
    pub extensions: Vec<Named<Value>>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "kebab-case")]
pub(super) struct User {
    #[serde(deserialize_with = "text")]
    pub client_certificate: Option<PathBuf>,
    #[serde(deserialize_with = "text")]
    pub client_certificate_data: Option<String>,
    #[serde(deserialize_with = "text")]
    pub client_key: Option<PathBuf>,
    #[serde(deserialize_with = "text")]
    pub client_key_data: Option<String>,
    #[serde(deserialize_with = "text")]
    pub token: Option<String>,
    #[serde(rename = "tokenFile", deserialize_with = "text")]
    pub token_file: Option<PathBuf>,
    #[serde(deserialize_with = "text")]
    pub username: Option<String>,
    #[serde(deserialize_with = "text")]
    pub password: Option<String>,
    #[serde(rename = "as", deserialize_with = "text")]
    pub as_user: Option<String>,
    #[serde(deserialize_with = "text")]
    pub as_uid: Option<String>,
    #[serde(deserialize_with = "list")]
    pub as_groups: Vec<String>,
    #[serde(deserialize_with = "nullable")]
    pub as_user_extra: BTreeMap<String, Vec<String>>,
    pub exec: Option<ExecEntry>,
    pub auth_provider: Option<AuthProvider>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(super) struct ExecEntry {
    #[serde(deserialize_with = "nullable")]
    pub api_version: String,
    #[serde(deserialize_with = "nullable")]
    pub command: String,
    #[serde(deserialize_with = "list")]
    pub args: Vec<String>,
    #[serde(deserialize_with = "variables")]
    pub env: Vec<Named<String>>,
    #[serde(deserialize_with = "text")]
    pub install_hint: Option<String>,
    #[serde(deserialize_with = "nullable")]
    pub provide_cluster_info: bool,
    pub interactive_mode: Option<String>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct AuthProvider {
    #[serde(deserialize_with = "nullable")]
    pub name: String,
    #[serde(deserialize_with = "nullable")]
    pub config: BTreeMap<String, Option<String>>,
    /// The kubeconfig that has it.
    #[serde(skip)]
    pub file: PathBuf,
}

fn nullable<'de, D: Deserializer<'de>, T: Deserialize<'de> + Default>(input: D) -> Result<T, D::Error> {
    Ok(Option::deserialize(input)?.unwrap_or_default())
}

fn list<'de, D: Deserializer<'de>, T: Deserialize<'de> + Default>(input: D) -> Result<Vec<T>, D::Error> {
    Ok(nullable::<_, Vec<Option<T>>>(input)?.into_iter().map(Option::unwrap_or_default).collect())
}

/// To kubectl, an empty string is an absent one.
fn text<'de, D: Deserializer<'de>, T: From<String>>(input: D) -> Result<Option<T>, D::Error> {
    Ok(Option::<String>::deserialize(input)?.filter(|text| !text.is_empty()).map(T::from))
}

/// The cluster and the user that the settings choose. Either is empty if nothing names one.
pub(super) fn select(settings: &Settings) -> Result<(Cluster, User), Error> {
    let (merged, files) = merge(&settings.config_paths)?;
    let context = take("context", merged.contexts, settings.config_context.clone().or(merged.current_context), &files)?;
    let cluster = take("cluster", merged.clusters, settings.config_context_cluster.clone().or(context.cluster), &files);
    let user = take("user", merged.users, settings.config_context_auth_info.clone().or(context.user), &files);

    // A context may name entries that are not there, which matters only if they are needed.
    let cluster = if settings.config_context_cluster.is_none() && settings.host.is_some() {
        cluster.unwrap_or_default()
    } else {
        cluster?
    };
    let user = if settings.config_context_auth_info.is_none() { user.unwrap_or_default() } else { user? };
    if cluster.server.is_none() && settings.host.is_none() {
        return Err(Error::Config(format!(
            "The kubeconfig {files} names no server to use. Give it a current-context whose cluster has a server, \
             or set config_context."
        )));
    }
    Ok((cluster, user))
}

fn take<T: Default>(what: &str, mut entries: Vec<Named<T>>, name: Option<String>, files: &str) -> Result<T, Error> {
    let Some(name) = name else { return Ok(T::default()) };
    if let Some(entry) = entries.iter_mut().find(|entry| entry.name.as_ref() == Some(&name)) {
        return Ok(entry.value.take().unwrap_or_default());
    }
    let names: Vec<_> = entries.into_iter().filter_map(|entry| entry.name).collect();
    let others = if names.is_empty() { "none".to_owned() } else { names.join(", ") };
    Err(Error::Config(format!("The kubeconfig {files} has no {what} {name:?}. Its {what}s: {others}.")))
}

/// Also returns the list of files, for messages.
fn merge(paths: &[PathBuf]) -> Result<(Kubeconfig, String), Error> {
    let paths: Vec<_> = paths.iter().map(|path| expand_home(path)).collect();
    let is_missing = |path: &PathBuf| matches!(path.try_exists(), Ok(false));
    let skip_missing = !paths.iter().all(is_missing);
    let mut merged = Kubeconfig::default();
    let mut files = Vec::new();
    for path in &paths {
        if skip_missing && is_missing(path) {
            files.push(format!("{} (missing)", path.display()));
            continue;
        }
        let file = load(path)?;
        files.push(path.display().to_string());
        merged.current_context = merged.current_context.or(file.current_context);
        merged.contexts.extend(file.contexts);
        merged.clusters.extend(file.clusters);
        merged.users.extend(file.users);
    }
    Ok((merged, files.join(" + ")))
}

fn expand_home(path: &Path) -> PathBuf {
    match (path.strip_prefix("~"), std::env::home_dir()) {
        (Ok(rest), Some(home)) => home.join(rest),
        _ => path.to_owned(),
    }
}

fn load(path: &Path) -> Result<Kubeconfig, Error> {
    let failed = |cause| Error::File { what: "kubeconfig", path: path.to_owned(), cause };
    let bytes = read_file("kubeconfig", path)?;
    let options = serde_saphyr::options! { duplicate_keys: serde_saphyr::DuplicateKeyPolicy::LastWins };
    let first_document = serde_saphyr::read_with_options::<_, Kubeconfig>(&mut bytes.as_slice(), options).next();
    // The parser's own message can quote the file, credentials and all.
    let mut file = first_document.transpose().map(Option::unwrap_or_default).map_err(|error| {
        let place = error.location().map(|at| format!(" at line {}, column {}", at.line(), at.column()));
        failed(format!("it is malformed{}", place.unwrap_or_default()))
    })?;
    let absolute = std::path::absolute(path).map_err(|error| failed(error.to_string()))?;
    file.resolve_paths(absolute.parent().unwrap_or(&absolute));
    let providers = file.users.iter_mut().filter_map(|entry| entry.value.as_mut()?.auth_provider.as_mut());
    providers.for_each(|provider| provider.file.clone_from(&absolute));
    Ok(file)
}

impl Kubeconfig {
    fn resolve_paths(&mut self, directory: &Path) {
        let resolve = |path: &mut Option<PathBuf>| *path = path.take().map(|path| directory.join(path));
        for cluster in self.clusters.iter_mut().filter_map(|entry| entry.value.as_mut()) {
            resolve(&mut cluster.certificate_authority);
        }
        for user in self.users.iter_mut().filter_map(|entry| entry.value.as_mut()) {
            [&mut user.client_certificate, &mut user.client_key, &mut user.token_file].into_iter().for_each(resolve);
            // A bare command is looked up in PATH.
            if let Some(exec) = user.exec.as_mut().filter(|exec| exec.command.contains(std::path::is_separator)) {
                exec.command = directory.join(&exec.command).to_string_lossy().into_owned();
            }
        }
    }
}

//! Decides which server to call, whom to trust and who we are: the settings, laid over a kubeconfig field by field.
//!
//! There is no default server. With no host, no kubeconfig and no service account, the answer is an error.

mod endpoint;
mod file;
mod kubeconfig;
mod settings;

use std::path::PathBuf;

use base64::engine::{GeneralPurpose, GeneralPurposeConfig};
use base64::prelude::{BASE64_STANDARD, Engine};
use http::{HeaderMap, HeaderName, HeaderValue, Uri};
use serde_json::json;
use url::Url;

pub(crate) use self::endpoint::{Endpoint, Identity, Trust};
pub(crate) use self::file::read_file;
use self::kubeconfig::{AuthProvider, Cluster, ExecEntry, User};
pub use self::settings::{AmbientProxy, Exec, InCluster, RateLimit, Settings, Timeouts};
use crate::Error;
use crate::exec::Plugin;
use crate::oidc::{Oidc, Tokens};
use crate::target::escape;

pub(crate) struct Config {
    pub endpoint: Endpoint,
    pub identity: Option<Identity>,
    /// The certificate's and the key's, if both are files, which may be rotated.
    pub identity_files: Option<[PathBuf; 2]>,
    pub login: Login,
    /// Sent with every request.
    pub headers: HeaderMap,
}

/// Where credentials come from, other than a configured client certificate.
pub(crate) enum Login {
    None,
    Token(String),
    /// `fallback` serves while the file cannot be read.
    TokenFile {
        path: PathBuf,
        fallback: Option<String>,
    },
    Basic {
        username: String,
        password: String,
    },
    Plugin(Plugin),
    Oidc(Box<Oidc>),
}

impl Config {
    pub fn resolve(settings: Settings) -> Result<Config, Error> {
        let (cluster, user) = match (&settings.host, &settings.in_cluster) {
            _ if !settings.config_paths.is_empty() => kubeconfig::select(&settings)?,
            (Some(_), _) => Default::default(),
            (None, Some(pod)) if pod.service_account_directory.join("token").exists() => service_account(pod),
            (None, _) => return Err(Error::NotConfigured),
        };
        let mut headers = HeaderMap::new();
        headers.insert(http::header::USER_AGENT, header_value("user agent", &settings.user_agent)?);

        let endpoint = endpoint(&settings, &cluster, &user)?;
        if !endpoint.is_encrypted() {
            return Ok(Config { endpoint, identity: None, identity_files: None, login: Login::None, headers });
        }
        impersonate(&user, &mut headers)?;
        let identity = identity(&settings, &user)?;
        let given =
            [&settings.client_certificate, &settings.client_key, &user.client_certificate_data, &user.client_key_data];
        let files = user.client_certificate.clone().zip(user.client_key.clone());
        let identity_files = files.filter(|_| given.iter().all(|text| text.is_none())).map(Into::into);
        let has_oidc = user.exec.is_none() && user.auth_provider.as_ref().is_some_and(|it| it.name == "oidc");
        let login = match direct_login(&settings, &user)? {
            Login::None if identity.is_none() || has_oidc && settings.exec.is_none() => {
                delegated_login(settings.exec, user, &cluster, &endpoint)?
            }
            login => login,
        };
        Ok(Config { endpoint, identity, identity_files, login, headers })
    }
}

fn service_account(pod: &InCluster) -> (Cluster, User) {
    let host = if pod.host.contains(':') { format!("[{}]", pod.host) } else { pod.host.clone() };
    let cluster = Cluster {
        server: Some(format!("https://{host}:{}", pod.port)),
        certificate_authority: Some(pod.service_account_directory.join("ca.crt")).filter(|path| path.exists()),
        ..Cluster::default()
    };
    (cluster, User { token_file: Some(pod.service_account_directory.join("token")), ..User::default() })
}

fn endpoint(settings: &Settings, cluster: &Cluster, user: &User) -> Result<Endpoint, Error> {
    let trust = trust(settings, cluster)?;
    let has_certificate = settings.client_certificate.is_some()
        || user.client_certificate.is_some()
        || user.client_certificate_data.is_some();
    let implies_tls = match trust {
        Trust::Authority(_) => true,
        Trust::System => has_certificate,
        Trust::Anyone if settings.insecure => settings.insecure_implies_tls && settings.host.is_some(),
        // It is the file that turns the check off.
        Trust::Anyone => settings.client_certificate.is_some() && settings.host.is_some(),
    };
    let host = settings.host.as_ref().or(cluster.server.as_ref()).ok_or(Error::NotConfigured)?;
    // The file's name belongs to the file's server.
    let inherited_name = cluster.tls_server_name.clone().filter(|_| settings.host.is_none());
    Ok(Endpoint {
        server: server_url(host, implies_tls)?,
        trust,
        tls_server_name: settings.tls_server_name.clone().or(inherited_name),
        proxy_url: cluster.proxy_url.clone().or(settings.proxy_url.clone()),
        ambient_proxy: settings.ambient_proxy.clone(),
        timeouts: settings.timeouts,
    })
}

/// Checks that a host is a URL, or a host name with an optional port.
pub fn check_host(host: &str) -> Result<(), Error> {
    server_url(host, true).map(drop)
}

fn server_url(host: &str, implies_tls: bool) -> Result<String, Error> {
    let normalize = || {
        let default_scheme = if implies_tls { "https" } else { "http" };
        let (scheme, rest) = host.trim().split_once("://").unwrap_or((default_scheme, host.trim()));
        let (authority, path) = rest.split_at(rest.find('/').unwrap_or(rest.len()));
        let url: Uri = format!("{}://{authority}", scheme.to_lowercase()).parse().ok()?;
        let scheme = url.scheme_str().filter(|scheme| matches!(*scheme, "http" | "https"))?;
        let name = url.host().filter(|name| !name.is_empty())?;
        let authority = url.authority()?.as_str().rsplit('@').next()?;
        let escaped = Url::parse(&format!("http://host{path}")).ok()?;
        let prefix: String = escaped.path_segments()?.filter(|it| !it.is_empty()).flat_map(|it| ["/", it]).collect();
        (authority == name || url.port().is_some()).then(|| format!("{scheme}://{authority}{prefix}"))
    };
    normalize().ok_or_else(|| {
        let without_password = host.rsplit('@').next().unwrap_or_default();
        Error::Config(format!("The server address {without_password:?} is not a URL such as https://example.com:6443."))
    })
}

fn trust(settings: &Settings, cluster: &Cluster) -> Result<Trust, Error> {
    let (insecure, authority) = if settings.insecure || settings.cluster_ca_certificate.is_some() {
        (settings.insecure, settings.cluster_ca_certificate.clone().map(String::into_bytes))
    } else {
        let authority = pem("CA certificate", &cluster.certificate_authority_data, &cluster.certificate_authority)?;
        (cluster.insecure_skip_tls_verify, authority.filter(|pem| !pem.is_empty()))
    };
    match (insecure, authority) {
        (false, None) => Ok(Trust::System),
        (false, Some(authority)) => Ok(Trust::Authority(authority)),
        (true, None) => Ok(Trust::Anyone),
        (true, Some(_)) => Err(Error::Config(
            "A CA certificate is given, but checking the server's certificate is turned off. Remove one of the two."
                .into(),
        )),
    }
}

fn identity(settings: &Settings, user: &User) -> Result<Option<Identity>, Error> {
    let choose = |what, argument: &Option<String>, data, path| match argument {
        Some(text) => Ok(Some(text.clone().into_bytes())),
        None => pem(what, data, path),
    };
    let certificate = &settings.client_certificate;
    let Some(certificate) =
        choose("client certificate", certificate, &user.client_certificate_data, &user.client_certificate)?
    else {
        return Ok(None);
    };
    let key = choose("client key", &settings.client_key, &user.client_key_data, &user.client_key)?
        .ok_or_else(|| Error::Config("A client certificate is given without its key.".into()))?;
    Ok(Some(Identity { certificate, key }))
}

fn pem(what: &'static str, data: &Option<String>, path: &Option<PathBuf>) -> Result<Option<Vec<u8>>, Error> {
    let as_go_does = GeneralPurposeConfig::new().with_decode_allow_trailing_bits(true);
    match (data, path) {
        (Some(data), _) => GeneralPurpose::new(&base64::alphabet::STANDARD, as_go_does)
            .decode(data.replace(['\r', '\n'], ""))
            .map(Some)
            .map_err(|_| Error::Config(format!("The {what} in the kubeconfig is not valid base64."))),
        (None, Some(path)) => read_file(what, path).map(Some),
        (None, None) => Ok(None),
    }
}

/// A token or a password.
fn direct_login(settings: &Settings, user: &User) -> Result<Login, Error> {
    let token = match (&settings.token, &user.token_file) {
        (Some(token), _) => Some(Login::Token(token.clone())),
        (None, Some(path)) => Some(Login::TokenFile { path: path.clone(), fallback: user.token.clone() }),
        (None, None) => user.token.clone().map(Login::Token),
    };
    let username = settings.username.clone().or(user.username.clone());
    let password = settings.password.clone().or(user.password.clone());
    match (token, username.is_some() || password.is_some()) {
        (Some(_), true) => Err(Error::Config("Both a token and a username or password are given. Remove one.".into())),
        (Some(token), false) => Ok(token),
        (None, true) => {
            Ok(Login::Basic { username: username.unwrap_or_default(), password: password.unwrap_or_default() })
        }
        (None, false) => Ok(Login::None),
    }
}

/// A plugin or an auth-provider.
fn delegated_login(exec: Option<Exec>, user: User, cluster: &Cluster, endpoint: &Endpoint) -> Result<Login, Error> {
    match (exec, user.exec, user.auth_provider) {
        (Some(exec), ..) => Ok(Login::Plugin(Plugin { exec, install_hint: None, cluster: None })),
        (None, Some(entry), _) => plugin(entry, cluster, endpoint).map(Login::Plugin),
        (None, None, Some(provider)) => oidc(provider, endpoint).map(|oidc| Login::Oidc(Box::new(oidc))),
        (None, None, None) => Ok(Login::None),
    }
}

fn plugin(entry: ExecEntry, cluster: &Cluster, endpoint: &Endpoint) -> Result<Plugin, Error> {
    if entry.interactive_mode.as_deref() == Some("Always") {
        let problem = "needs a terminal (interactiveMode: Always), and there is none.".into();
        return Err(Error::Plugin { command: entry.command, problem });
    }
    let env = entry.env.into_iter().filter_map(|variable| Some((variable.name?, variable.value.unwrap_or_default())));
    Ok(Plugin {
        exec: Exec { api_version: entry.api_version, command: entry.command, args: entry.args, env: env.collect() },
        install_hint: entry.install_hint,
        cluster: entry.provide_cluster_info.then(|| cluster_info(cluster, endpoint)),
    })
}

fn cluster_info(cluster: &Cluster, endpoint: &Endpoint) -> serde_json::Value {
    let authority = match &endpoint.trust {
        Trust::Authority(pem) => Some(BASE64_STANDARD.encode(pem)),
        Trust::System | Trust::Anyone => None,
    };
    let extension =
        cluster.extensions.iter().find(|entry| entry.name.as_deref() == Some("client.authentication.k8s.io/exec"));
    let mut info = json!({
        "server": endpoint.server,
        "tls-server-name": endpoint.tls_server_name,
        "insecure-skip-tls-verify": matches!(endpoint.trust, Trust::Anyone).then_some(true),
        "certificate-authority-data": authority,
        "proxy-url": endpoint.proxy_url,
        "config": extension.map(|entry| &entry.value),
    });
    if let Some(fields) = info.as_object_mut() {
        fields.retain(|_, value| !value.is_null());
    }
    info
}

fn oidc(AuthProvider { name, mut config, file }: AuthProvider, endpoint: &Endpoint) -> Result<Oidc, Error> {
    if name != "oidc" {
        return Err(Error::Config(format!(
            "The kubeconfig's user signs in with the auth-provider {name:?}, but only oidc is supported. Use an exec \
             plugin, such as kubelogin or gke-gcloud-auth-plugin."
        )));
    }
    let mut take = |key: &str| config.remove(key).flatten().filter(|text| !text.is_empty());
    let authority = take("idp-certificate-authority").map(PathBuf::from);
    let authority = pem("issuer's CA certificate", &take("idp-certificate-authority-data"), &authority)?;
    Ok(Oidc {
        issuer: take("idp-issuer-url").unwrap_or_default(),
        authority,
        ambient_proxy: endpoint.ambient_proxy.clone(),
        client: [take("client-id").unwrap_or_default(), take("client-secret").unwrap_or_default()],
        tokens: Tokens { id: take("id-token"), refresh: take("refresh-token") }.into(),
        file,
    })
}

fn impersonate(user: &User, headers: &mut HeaderMap) -> Result<(), Error> {
    let fixed = [("user", user.as_user.as_slice()), ("uid", user.as_uid.as_slice()), ("group", &user.as_groups)];
    let extra = user.as_user_extra.iter().map(|(key, values)| (format!("extra-{}", escape(key)), values.as_slice()));
    for (suffix, values) in fixed.into_iter().map(|(suffix, values)| (suffix.to_owned(), values)).chain(extra) {
        let name = HeaderName::try_from(format!("impersonate-{suffix}"))
            .map_err(|_| Error::Config("A key of as-user-extra in the kubeconfig is too long.".into()))?;
        for value in values {
            headers.append(&name, header_value("user to impersonate", value)?);
        }
    }
    Ok(())
}

pub(crate) fn header_value(what: &str, value: &str) -> Result<HeaderValue, Error> {
    HeaderValue::from_bytes(value.as_bytes())
        .map_err(|_| Error::Config(format!("The {what} holds a line break or another control character.")))
}

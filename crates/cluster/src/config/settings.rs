//! What a caller may say about the cluster. Only the `from_env` functions read the environment.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::time::Duration;

/// Has no `Debug`, since it holds credentials.
#[derive(Clone, Default)]
pub struct Settings {
    pub host: Option<String>,
    pub token: Option<String>,
    pub username: Option<String>,
    pub password: Option<String>,
    pub insecure: bool,
    /// With `insecure`, a `host` that has no scheme gets `https`. Otherwise it gets `http`, as in hashicorp/kubernetes.
    pub insecure_implies_tls: bool,
    pub tls_server_name: Option<String>,
    /// PEM text, as are the next two.
    pub client_certificate: Option<String>,
    pub client_key: Option<String>,
    pub cluster_ca_certificate: Option<String>,
    /// Kubeconfig files. The first definition of anything wins, and at least one of the files must exist.
    pub config_paths: Vec<PathBuf>,
    pub config_context: Option<String>,
    pub config_context_auth_info: Option<String>,
    pub config_context_cluster: Option<String>,
    pub proxy_url: Option<String>,
    pub exec: Option<Exec>,
    /// Used only if there is neither a host nor a kubeconfig.
    pub in_cluster: Option<InCluster>,
    /// Used only if neither `proxy_url` nor the kubeconfig names a proxy.
    pub ambient_proxy: AmbientProxy,
    pub timeouts: Timeouts,
    pub rate_limit: Option<RateLimit>,
    pub user_agent: String,
}

/// As in client-go: `burst` requests may go at once, and then one in each `interval`.
#[derive(Clone, Copy, Debug)]
pub struct RateLimit {
    pub interval: Duration,
    pub burst: u32,
}

/// A program that prints an `ExecCredential`.
#[derive(Clone, Default)]
pub struct Exec {
    pub api_version: String,
    pub command: String,
    pub args: Vec<String>,
    /// Added to this process's environment.
    pub env: BTreeMap<String, String>,
}

/// What a pod is told of its cluster.
#[derive(Clone, Debug)]
pub struct InCluster {
    pub host: String,
    pub port: String,
    /// Holds `token` and `ca.crt`.
    pub service_account_directory: PathBuf,
}

impl InCluster {
    pub fn from_env() -> Option<InCluster> {
        Some(InCluster {
            host: variable("KUBERNETES_SERVICE_HOST")?,
            port: variable("KUBERNETES_SERVICE_PORT")?,
            service_account_directory: "/var/run/secrets/kubernetes.io/serviceaccount".into(),
        })
    }
}

/// `HTTP_PROXY`, `HTTPS_PROXY` and `NO_PROXY`.
#[derive(Clone, Default)]
pub struct AmbientProxy {
    pub http: String,
    pub https: String,
    pub except: String,
}

impl AmbientProxy {
    pub fn from_env() -> AmbientProxy {
        let either_case = |name: &str| variable(name).or_else(|| variable(&name.to_lowercase())).unwrap_or_default();
        AmbientProxy {
            http: either_case("HTTP_PROXY"),
            https: either_case("HTTPS_PROXY"),
            except: either_case("NO_PROXY"),
        }
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Timeouts {
    /// For a connection, through its proxy.
    pub connect: Duration,
    /// For TLS on it.
    pub handshake: Duration,
    /// For a reply to begin, and for each further piece of it.
    pub reply: Duration,
}

impl Default for Timeouts {
    fn default() -> Timeouts {
        // The first two are client-go's. The API server gives up on a write after 34 s, and its own account of that says more than ours.
        Timeouts {
            connect: Duration::from_secs(30),
            handshake: Duration::from_secs(10),
            reply: Duration::from_secs(45),
        }
    }
}

fn variable(name: &str) -> Option<String> {
    std::env::var(name).ok().filter(|value| !value.is_empty())
}

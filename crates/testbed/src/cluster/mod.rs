//! A throw-away Kubernetes cluster: a real control plane and a simulated node.

mod api;
mod authority;
mod control_plane;
mod discovery;
mod kubeconfig;
mod version;

use std::path::PathBuf;
use std::process::Command;
use std::sync::{Arc, LazyLock};

use serde_json::{Value, json};
use tempfile::TempDir;

pub use api::{Api, Response};
pub use authority::Identity;
use control_plane::{ControlPlane, Credentials};
use discovery::{Discovery, Resource};
pub(crate) use kubeconfig::kubeconfig;
pub use version::Kubernetes;

use crate::node::Node;
use crate::run::{Run, Running};
use crate::tools;
use crate::{files, janitor, unique_name, wait};

/// A handle to a cluster, which stops when the last handle is dropped.
#[derive(Clone)]
pub struct Cluster(Arc<Inner>);

struct Inner {
    _node: Node,
    control_plane: ControlPlane,
    credentials: Credentials,
    discovery: Discovery,
    directory: TempDir,
}

impl Cluster {
    /// The cluster that all tests in this process share. Keep to a namespace, or to a [`unique_name`].
    pub fn shared() -> Self {
        static SHARED: LazyLock<Cluster> = LazyLock::new(|| Cluster::start(Kubernetes::Current));
        SHARED.clone()
    }

    /// Like [`Self::shared`], with the oldest supported Kubernetes.
    pub fn shared_oldest() -> Self {
        static SHARED: LazyLock<Cluster> = LazyLock::new(|| Cluster::start(Kubernetes::Oldest));
        SHARED.clone()
    }

    /// A private cluster. It costs several seconds of CPU.
    pub fn start(version: Kubernetes) -> Self {
        let credentials = Credentials {
            authority: authority::Authority::new(),
            admin_token: format!("admin-{:032x}", fastrand::u128(..)),
            user_token: format!("user-{:032x}", fastrand::u128(..)),
        };
        let control_plane = ControlPlane::start(version, &credentials);
        let cluster = Self(Arc::new(Inner {
            _node: Node::start(&control_plane.api),
            control_plane,
            credentials,
            discovery: Discovery::default(),
            directory: janitor::temp_dir("cluster"),
        }));
        files::write(cluster.ca_file(), cluster.ca());
        files::write(cluster.ca_key_file(), cluster.ca_key());
        files::write(cluster.kubeconfig(), kubeconfig(cluster.url(), cluster.ca(), cluster.token(), "default"));
        let as_user = kubeconfig(cluster.url(), cluster.ca(), cluster.user_token(), "default");
        files::write(cluster.user_kubeconfig(), as_user);
        cluster
    }

    /// How many requests `user` has made so far.
    pub fn requests_by_user(&self) -> usize {
        self.0.control_plane.audited_requests()
    }

    pub fn url(&self) -> &str {
        &self.0.control_plane.url
    }

    /// The administrator's bearer token.
    pub fn token(&self) -> &str {
        &self.0.credentials.admin_token
    }

    /// The token of `user`, who has no rights until a test grants some.
    pub fn user_token(&self) -> &str {
        &self.0.credentials.user_token
    }

    /// The certificate, in PEM, of the CA that signs both server and client certificates.
    pub fn ca(&self) -> &str {
        &self.0.credentials.authority.identity.certificate
    }

    pub fn ca_key(&self) -> &str {
        &self.0.credentials.authority.identity.key
    }

    pub fn ca_file(&self) -> PathBuf {
        self.0.directory.path().join("ca.crt")
    }

    pub fn ca_key_file(&self) -> PathBuf {
        self.0.directory.path().join("ca.key")
    }

    /// The administrator's kubeconfig.
    pub fn kubeconfig(&self) -> PathBuf {
        self.0.directory.path().join("admin.kubeconfig")
    }

    pub fn user_kubeconfig(&self) -> PathBuf {
        self.0.directory.path().join("user.kubeconfig")
    }

    /// A certificate that the API server accepts. The group `system:masters` may do anything.
    pub fn client_certificate(&self, user: &str, group: &str) -> Identity {
        self.0.credentials.authority.client(user, group)
    }

    /// A certificate for a server on loopback, signed by the cluster's CA.
    pub fn server_certificate(&self) -> Identity {
        self.0.credentials.authority.loopback_server()
    }

    /// A client with the administrator's rights.
    pub fn api(&self) -> &Api {
        &self.0.control_plane.api
    }

    /// The URL path of `kind/name`, or of the collection `kind`. Kinds outside namespaces ignore `namespace`.
    #[track_caller]
    pub fn path(&self, namespace: &str, reference: &str) -> String {
        match reference.split_once('/') {
            Some((kind, name)) => format!("{}/{name}", self.resource(kind).collection(namespace)),
            None => self.resource(reference).collection(namespace),
        }
    }

    #[track_caller]
    pub(crate) fn resource(&self, kind: &str) -> Resource {
        self.0.discovery.find(self.api(), kind)
    }

    /// The object `kind/name`, where the kind is spelled in any way that kubectl takes.
    #[track_caller]
    pub fn live(&self, namespace: &str, reference: &str) -> Value {
        self.api().get(&self.path(namespace, reference))
    }

    #[track_caller]
    pub fn try_live(&self, namespace: &str, reference: &str) -> Option<Value> {
        self.api().try_get(&self.path(namespace, reference))
    }

    /// Creates a namespace with a name of its own, and returns when pods can be made in it.
    pub fn fresh_namespace(&self) -> String {
        let name = unique_name("test");
        self.api().create("/api/v1/namespaces", &json!({"metadata": {"name": name}}));
        let account = format!("/api/v1/namespaces/{name}/serviceaccounts/default");
        self.eventually("a new namespace gets its service account", || self.api().try_get(&account).is_some());
        name
    }

    /// Runs kubectl as the administrator, and panics if it fails.
    #[track_caller]
    pub fn kubectl(&self, arguments: &[&str]) -> Run {
        self.try_kubectl("default", arguments).succeeded()
    }

    /// Runs kubectl as the administrator, with `namespace` for objects that name none.
    #[track_caller]
    pub fn try_kubectl(&self, namespace: &str, arguments: &[&str]) -> Run {
        // Unlike `--namespace`, a context's namespace lets a file name another.
        let scratch = janitor::temp_dir("kubectl");
        let context = kubeconfig(self.url(), self.ca(), self.token(), namespace);
        let mut command = Command::new(tools::KUBECTL.program());
        command.args(arguments).env_clear().env("HOME", self.0.directory.path());
        command.env("KUBECONFIG", files::write(scratch.path().join("kubeconfig"), context));
        Running::start(&mut command, wait::TIMEOUT).wait()
    }

    /// Returns once `condition` holds. If it never does, panics with `what`.
    #[track_caller]
    pub fn eventually(&self, what: &str, condition: impl FnMut() -> bool) {
        wait::eventually(what, condition);
    }
}

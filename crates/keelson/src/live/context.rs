//! What every resource shares: the provider block's settings, and the client that is made from them on first use.

use std::path::PathBuf;
use std::sync::atomic::AtomicBool;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use cluster::Client;
use tfplugin::{Call, Diagnostic, Result, Value};

use super::cluster_lookup::ClusterLookup;
use super::dry_run::{AccessCache, DryRunSetting};
use super::ledger::Ledger;
use super::listings::Listings;
use super::owned_data::OwnedData;
use super::planned_crds::PlannedCrds;
use crate::ownership::tags::Ignored;

#[derive(Default)]
pub struct Context {
    configured: Mutex<Configured>,
    pub(super) ledger: Ledger,
    pub(super) planned_crds: PlannedCrds,
    pub(super) owned_data: OwnedData,
    /// The provider argument `show_values`.
    pub(super) shows_values: AtomicBool,
    pub(super) has_warned_of_hidden_values: AtomicBool,
    /// A create takes over an object that exists, so two resources may have one.
    pub creates_adopt: AtomicBool,
    /// The provider argument.
    pub protect_data: AtomicBool,
    helm: Mutex<HelmSettings>,
    stand_in: Mutex<StandInSettings>,
}

/// The arguments that only the provider blocks of helm and kubectl have.
#[derive(Clone, Default)]
pub struct StandInSettings {
    /// A list of paths, for each resource.
    pub ignore_fields: Value,
    pub apply_retries: i64,
}

/// The provider's arguments for charts.
#[derive(Clone, Default)]
pub struct HelmSettings {
    pub path: Option<PathBuf>,
    /// Objects with a `url`, a `username` and a `password`, of which any part may be unknown.
    pub registries: Value,
    /// Such as `HELM_REGISTRY_CONFIG`, for each run of Helm.
    pub variables: Vec<(&'static str, String)>,
    /// Helm's records are ConfigMaps, and not Secrets.
    pub uses_config_maps: bool,
}

#[derive(Default)]
struct Configured {
    connection: Connection,
    cluster_lookup: Arc<ClusterLookup>,
    ignored: Arc<Ignored>,
    access_cache: Arc<AccessCache>,
    listings: Arc<Listings>,
}

#[derive(Default)]
pub enum Connection {
    #[default]
    Unset,
    Unknown,
    Described(Box<cluster::Settings>),
    Made(Client),
}

impl Context {
    /// Whether part of the provider's configuration is not known until apply.
    pub fn is_unknown(&self) -> bool {
        matches!(self.lock().connection, Connection::Unknown)
    }

    /// A client that reports the API server's warnings to `call`.
    ///
    /// A failure is not remembered, because the apply that is under way may yet write the kubeconfig.
    pub(super) fn client(&self, call: &Call) -> Result<Client> {
        let connection = &mut self.lock().connection;
        let client = match connection {
            Connection::Unset => return Err(not_configured()),
            Connection::Unknown => return Err(not_known()),
            Connection::Described(settings) => Client::new(cluster::Settings::clone(settings)).map_err(unusable)?,
            Connection::Made(client) => client.clone(),
        };
        *connection = Connection::Made(client.clone());
        let call = call.clone();
        Ok(client.on_warning(move |text| call.report(Diagnostic::warning(format!("Kubernetes warns: {text}")))))
    }

    pub(super) fn cluster_lookup(&self) -> Arc<ClusterLookup> {
        self.lock().cluster_lookup.clone()
    }

    pub fn ignored(&self) -> Arc<Ignored> {
        self.lock().ignored.clone()
    }

    pub fn helm(&self) -> HelmSettings {
        self.helm.lock().unwrap_or_else(PoisonError::into_inner).clone()
    }

    pub(crate) fn set_helm(&self, settings: HelmSettings) {
        *self.helm.lock().unwrap_or_else(PoisonError::into_inner) = settings;
    }

    pub fn stand_in(&self) -> StandInSettings {
        self.stand_in.lock().unwrap_or_else(PoisonError::into_inner).clone()
    }

    pub(crate) fn set_stand_in(&self, settings: StandInSettings) {
        *self.stand_in.lock().unwrap_or_else(PoisonError::into_inner) = settings;
    }

    pub(super) fn access_cache(&self) -> Arc<AccessCache> {
        self.lock().access_cache.clone()
    }

    pub(super) fn listings(&self) -> Arc<Listings> {
        self.lock().listings.clone()
    }

    pub(crate) fn configure(&self, connection: Connection, ignored: Ignored, dry_run: DryRunSetting) {
        let access_cache = Arc::new(AccessCache::new(dry_run));
        *self.lock() = Configured { connection, ignored: Arc::new(ignored), access_cache, ..Configured::default() };
    }

    fn lock(&self) -> MutexGuard<'_, Configured> {
        self.configured.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

fn unusable(error: cluster::Error) -> Diagnostic {
    match error {
        cluster::Error::NotConfigured => not_configured(),
        error => Diagnostic::error("The provider's cluster settings cannot be used").detail(error.to_string()),
    }
}

fn not_configured() -> Diagnostic {
    Diagnostic::error("No cluster is configured").detail(
        "Nothing was sent anywhere. In the provider block, set config_path to a kubeconfig file, such as \
         \"~/.kube/config\", or set host and credentials. The variables KUBE_CONFIG_PATH and KUBE_HOST do the same.\n\n\
         KUBECONFIG and ~/.kube/config are not read unless you name them, so that a run cannot reach the wrong cluster \
         by accident.",
    )
}

fn not_known() -> Diagnostic {
    Diagnostic::error("The cluster is not known yet").detail(
        "The provider block depends on values that are known only after apply, and this step needs the cluster now.\n\n\
         For a data source, add depends_on for the resource that makes the cluster, so that it is read during apply. \
         Otherwise, apply that resource first with -target.",
    )
}

//! Finds out which cluster the provider is configured for, with one request for the whole process.

use std::collections::BTreeSet;
use std::sync::atomic::AtomicBool;
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use cluster::{Client, Error};
use sha2::{Digest, Sha256};
use tokio::sync::OnceCell;
use tokio::time::timeout;

use crate::cluster_id::{ClusterId, Relation};

/// An object that has just been created waits this long at most to reach state.
const TIMEOUT: Duration = Duration::from_secs(10);

/// The configured cluster.
#[derive(Clone)]
pub struct Configured {
    pub id: ClusterId,
    /// Why `kube-system` could not be read, unless the account simply may not.
    pub failure: Option<Error>,
}

impl Configured {
    pub fn relation(&self, recorded: &ClusterId) -> Relation {
        // Two clusters can share a CA, so a failed request must not pass for a lack of rights.
        if self.failure.is_some() && recorded.kube_system.is_some() {
            return Relation::Undecided;
        }
        self.id.relation(recorded)
    }
}

#[derive(Default)]
pub struct ClusterLookup {
    configured: OnceCell<Configured>,
    /// The uids that objects had in a cluster whose restored copy the user has accepted.
    restored: Mutex<BTreeSet<String>>,
    /// A refresh has found nothing to show that this is the cluster in its state.
    pub(super) may_be_another: AtomicBool,
}

impl ClusterLookup {
    pub(super) async fn ask(&self, client: &Client) -> &Configured {
        let ask = || async {
            let too_slow = || Err(Error::Timeout { server: client.server().to_owned(), after: TIMEOUT });
            let client = client.without_warnings();
            match timeout(TIMEOUT, client.kube_system_uid()).await.unwrap_or_else(|_| too_slow()) {
                Ok(kube_system) => Configured { id: ClusterId { kube_system, ..endpoint(&client) }, failure: None },
                Err(error) => Configured { id: endpoint(&client), failure: Some(error) },
            }
        };
        self.configured.get_or_init(ask).await
    }

    /// `None` until something has asked.
    pub(super) fn known(&self) -> Option<&ClusterId> {
        self.configured.get().map(|configured| &configured.id)
    }

    pub(super) fn restored(&self) -> MutexGuard<'_, BTreeSet<String>> {
        self.restored.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// As much as the settings alone say.
pub fn endpoint(client: &Client) -> ClusterId {
    let fingerprint = |der: Vec<u8>| Sha256::digest(der).iter().map(|byte| format!("{byte:02x}")).collect();
    let certificates = Some(client.ca_certificates().concat()).filter(|der| !der.is_empty());
    ClusterId { kube_system: None, ca: certificates.map(fingerprint), server: client.server().to_owned() }
}

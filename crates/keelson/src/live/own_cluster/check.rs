//! Holds the configured cluster against the one in a resource's state, and says why they do not match.

use std::sync::atomic::Ordering;

use cluster::ObjectRef;
use tfplugin::{Diagnostic, Result};

use crate::cluster_id::{ClusterId, Presence, Relation, may_refresh, may_write};
use crate::live::cluster_lookup::{Configured, endpoint};
use crate::live::{Context, Session, failed};
use crate::object::key::Key;

/// Names the clusters, separated by commas, whose objects a refresh takes for the restored copies of those in state.
const ACCEPT_VARIABLE: &str = "KUBE_ACCEPT_CLUSTER";

/// An object that a resource's state names.
pub struct StoredObject {
    pub key: Key,
    /// Every uid that state has seen under that name.
    pub uids: Vec<String>,
}

impl Context {
    /// Whether the object that had this uid now has another, because its cluster was restored from a backup.
    pub fn is_restored(&self, uid: &str) -> bool {
        self.cluster_lookup().restored().contains(uid)
    }
}

impl Session<'_> {
    async fn configured_cluster(&self) -> Configured {
        self.context.cluster_lookup().ask(&self.client).await.clone()
    }

    /// What to record of the cluster that has just been read or written. `recorded` is known to be the same cluster.
    pub(super) async fn cluster_to_record(&self, recorded: Option<&ClusterId>) -> ClusterId {
        let configured = self.unless_stopped(self.configured_cluster()).await;
        let id = configured.map_or_else(|_| endpoint(&self.client), |configured| configured.id);
        match recorded {
            Some(recorded) => id.completed_by(recorded),
            None => id,
        }
    }

    /// Before a refresh. Gives the configured cluster if the user has accepted it in place of the recorded one.
    pub(super) async fn accept_cluster(&self, recorded: &ClusterId, objects: &[StoredObject]) -> Option<ClusterId> {
        let accepted = std::env::var(ACCEPT_VARIABLE).ok().filter(|names| !names.is_empty())?;
        let Configured { id, failure } = self.configured_cluster().await;
        let is_named = accepted.split(',').any(|name| name.trim() == id.name());
        if !is_named || failure.is_some() || id.relation(recorded) == Relation::Same {
            return None;
        }
        self.context.cluster_lookup().restored().extend(objects.iter().flat_map(|object| object.uids.clone()));
        Some(id)
    }

    /// After a refresh, whose result must be dropped if this fails. Gives the cluster to record.
    pub(super) async fn check_refresh(&self, recorded: &ClusterId, objects: &[StoredObject]) -> Result<ClusterId> {
        let configured = self.unless_stopped(self.configured_cluster()).await?;
        let relation = configured.relation(recorded);
        if relation == Relation::Same {
            return Ok(configured.id.completed_by(recorded));
        }
        let (presences, theirs) = self.presences(objects).await?;
        if !may_refresh(relation, &presences) {
            return Err(another_cluster(recorded, &configured, theirs));
        }
        if relation == Relation::Other && !presences.contains(&Presence::SameUid) {
            self.call.report(Diagnostic::warning("This is not the cluster in state").detail(format!(
                "  In state:   {recorded}\n  Configured: {}\n\nIt lacks the objects, so it is taken for a rebuilt cluster, and \
                 state forgets those in the other. The plan sends it no dry runs. If that is wrong, check the provider's kubeconfig and context.",
                configured.id
            )));
        }
        if may_write(relation, &presences) {
            return Ok(configured.id.completed_by(recorded));
        }
        self.context.cluster_lookup().may_be_another.store(true, Ordering::Relaxed);
        Ok(configured.id)
    }

    /// Before an update or a delete.
    pub(super) async fn check_write(&self, recorded: &ClusterId, objects: &[StoredObject]) -> Result<()> {
        let configured = self.unless_stopped(self.configured_cluster()).await?;
        let relation = configured.relation(recorded);
        if relation == Relation::Same {
            return Ok(());
        }
        let (presences, theirs) = self.presences(objects).await?;
        if may_write(relation, &presences) { Ok(()) } else { Err(another_cluster(recorded, &configured, theirs)) }
    }

    /// Before the create of a replacement, which comes first under `create_before_destroy` and is told of no object.
    pub(super) async fn check_replacement(&self, recorded: &ClusterId) -> Result<()> {
        let configured = self.unless_stopped(self.configured_cluster()).await?;
        match configured.relation(recorded) {
            Relation::Other => Err(another_cluster(recorded, &configured, None)),
            Relation::Same | Relation::Undecided => Ok(()),
        }
    }

    /// Before a plan, so that its dry runs stay away from another cluster. A plan that skips the refresh must work
    /// while the cluster cannot be reached, and asks only if the settings differ from those on record.
    pub(super) async fn needs_check_in_plan(&self, recorded: &ClusterId) -> bool {
        !recorded.has_same_endpoint(&endpoint(&self.client))
            && self.briefly(self.configured_cluster()).await.is_some_and(|configured| configured.failure.is_none())
    }

    /// Also gives the first object that has another uid.
    async fn presences<'o>(&self, objects: &'o [StoredObject]) -> Result<(Vec<Presence>, Option<&'o Key>)> {
        let looks = objects.iter().map(|object| async move { Ok((self.presence(object).await?, &object.key)) });
        let found: Vec<(Presence, &Key)> = self.concurrently(looks).await.into_iter().collect::<Result<_>>()?;
        let theirs = found.iter().filter(|(presence, _)| *presence == Presence::OtherUid).map(|(_, key)| *key).min();
        Ok((found.into_iter().map(|(presence, _)| presence).collect(), theirs))
    }

    async fn presence(&self, StoredObject { key, uids }: &StoredObject) -> Result<Presence> {
        let Some(resource) = self.served_in_any_version(&key.group, &key.kind).await? else {
            return Ok(Presence::Empty);
        };
        let object = ObjectRef::new(resource, Some(key.namespace.as_deref().unwrap_or("default")), &key.name);
        let live = self.try_get_own(&object).await.map_err(|failure| failure.explain("read", &object))?;
        Ok(Presence::of(live.as_ref(), uids))
    }
}

fn another_cluster(recorded: &ClusterId, configured: &Configured, theirs: Option<&Key>) -> Diagnostic {
    if let Some(error) = &configured.failure {
        let note = format!("Only its uid can show that this is the cluster in state, {recorded}. Nothing was written.");
        return failed("read", &"Namespace \"kube-system\"", error).note(&note).into();
    }
    let id = &configured.id;
    let advice = match theirs {
        Some(key) => format!(
            "{} exists there with another uid, so it is someone else's. Nothing was written to it. Check the provider's \
             kubeconfig and context.\n\n\
             If this is the same cluster restored from a backup, accept it and its objects once:\n\n  \
             {ACCEPT_VARIABLE}={} terraform apply -refresh-only",
            key.describe(),
            id.name()
        ),
        None => "This plan was made for the cluster in state, or without a refresh. Nothing was written for this \
                 resource. Check the provider's kubeconfig and context.\n\n\
                 If the cluster was rebuilt, plan again, with a refresh."
            .to_owned(),
    };
    Diagnostic::error("This state belongs to another cluster")
        .detail(format!("  In state:   {recorded}\n  Configured: {id}\n\n{advice}"))
}

//! Runs a chart's hooks as Helm does: one at a time by weight, each awaited, and deleted as its policy says.

use cluster::Rejection;
use tfplugin::{Diagnostic, Result, Value};

use crate::Json;
use crate::catalog::{lifecycle, readiness};
use crate::live::apply::{DesiredObject, KIND_TIMEOUT, Objects, Written};
use crate::live::messages::not_deleted;
use crate::live::{ArgumentNames, Deleted, DryRun, Evidence, Found, Intent, Refusal, Session, Wait};
use crate::manifest::PrivateState;
use crate::object::key::Key;
use crate::object::{Address, group_kind, put, uid};
use crate::ownership::Manager;
use crate::ownership_record::OwnershipRecord;
use crate::resources::bundle::Placed;
use crate::resources::bundle::hooks::{EVENTS, events, words};
use crate::schema::stand_ins::StandIns;
use crate::timeouts::Deadline;

/// Not the chart's own, or what a hook leaves behind would pass for another resource's and hold up its namespace.
const MANAGER: &str = "keelson-hook";
/// Helm's order of kinds, which decides between hooks of one weight and name. Other kinds follow.
const KINDS: &str = "PriorityClass Namespace NetworkPolicy ResourceQuota LimitRange PodDisruptionBudget ServiceAccount \
                     Secret ConfigMap StorageClass PersistentVolume PersistentVolumeClaim CustomResourceDefinition \
                     ClusterRole ClusterRoleBinding Role RoleBinding Service DaemonSet Pod ReplicationController \
                     ReplicaSet Deployment HorizontalPodAutoscaler StatefulSet Job CronJob IngressClass Ingress APIService";

pub fn kind_order(kind: &str) -> (usize, &str) {
    (KINDS.split(' ').position(|known| known == kind).unwrap_or(usize::MAX), kind)
}

pub fn weight(hook: &Json) -> i64 {
    words(hook, "helm.sh/hook-weight").first().and_then(|weight| weight.parse().ok()).unwrap_or(0)
}

/// In the order in which they run, each with its place.
#[derive(Default)]
pub struct Hooks(Vec<(Json, String)>);

impl Hooks {
    pub fn new(chart: &Value, hooks: &[Placed]) -> Hooks {
        let is_wanted = chart.get("disable_webhooks").as_bool() != Some(true);
        let wanted = hooks.iter().filter(|_| is_wanted);
        let mut hooks: Vec<(Json, String)> =
            wanted.map(|(hook, place)| (hook.whole().into_owned(), place.for_author())).collect();
        for (hook, _) in hooks.iter_mut().filter(|(hook, _)| !lifecycle::is_cluster_scoped(group_kind(hook))) {
            if Address::of(hook).namespace.is_none() {
                put(hook, &["metadata", "namespace"], chart.get("namespace").as_str().into());
            }
        }
        hooks.sort_by_cached_key(|(hook, _)| {
            let Address { kind, name, .. } = Address::of(hook);
            (weight(hook), name, kind_order(&kind).0, kind)
        });
        Hooks(hooks)
    }

    pub fn of(&self, event: &str) -> Vec<&(Json, String)> {
        self.0.iter().filter(|(hook, _)| events(hook).iter().any(|own| own == event)).collect()
    }

    /// The attribute `hooks`.
    pub fn listing(&self) -> Value {
        let name = |(hook, _): &(Json, String)| Value::from(short_name(hook));
        let lists = EVENTS.map(|event| (event, self.of(event).into_iter().map(name).collect::<Vec<_>>()));
        Value::object(
            lists.into_iter().filter(|(_, names)| !names.is_empty()).map(|(event, names)| (event, names.into())),
        )
    }

    /// Sends those of an `install` or an `upgrade` as dry runs.
    pub async fn dry_run(&self, session: &Session<'_>, occasion: &str) {
        let one = |(hook, place): &'_ (Json, String)| {
            let (hook, place) = (hook.clone(), place.clone());
            async move {
                let (hook, address) = (&hook, Address::of(&hook));
                let note = format!("This is the hook {}, in {place}.", short_name(hook));
                let write = |session| async move {
                    Objects { session: &session, manager: &manager(), computed: &[] }
                        .create(DesiredObject::of(hook))
                        .await
                };
                let dry_run = DryRun { address, intent: Intent::RunHook, stand_ins: StandIns::default() };
                let refusal = session.refusal_of(hook, dry_run, write).await?;
                // What the last run has left is deleted first, and gives up its name and its share of a quota.
                let is_passing = matches!(refusal.rejection, Rejection::NameTaken | Rejection::Exhausted);
                (!is_passing).then(|| Refusal { failure: refusal.failure.clone().note(&note), ..refusal })
            }
        };
        let due = self.0.iter().filter(|(hook, _)| is_due(hook, occasion));
        let dry_runs: Vec<_> = due.map(one).collect();
        let refusals = session.concurrently(dry_runs.into_iter()).await;
        refusals.into_iter().flatten().for_each(|refusal| session.call.report(refusal));
    }

    /// Those of an `install` or an `upgrade`.
    pub fn during<'a>(&'a self, occasion: &'a str) -> impl Iterator<Item = &'a Json> {
        self.0.iter().map(|(hook, _)| hook).filter(move |hook| is_due(hook, occasion))
    }
}

fn is_due(hook: &Json, occasion: &str) -> bool {
    events(hook).iter().any(|event| [format!("pre-{occasion}"), format!("post-{occasion}")].contains(event))
}

fn short_name(hook: &Json) -> String {
    let name = hook["metadata"]["name"].as_str().or(hook["metadata"]["generateName"].as_str());
    format!("{}/{}", group_kind(hook).1, name.unwrap_or_default())
}

fn manager() -> Manager {
    Manager { name: MANAGER.to_owned(), force: true, ..Manager::default() }
}

pub struct Runner<'a> {
    pub session: &'a Session<'a>,
    pub deadline: Deadline,
    /// Whether a hook may take the place of an object that is no hook.
    pub adopt: bool,
    /// The uids of the release's own objects that have become hooks.
    pub own: &'a [String],
}

impl Runner<'_> {
    pub async fn run(&self, hooks: &Hooks, event: &str) -> Result<()> {
        let (mut spent, mut outcome) = (Vec::new(), Ok(()));
        for (hook, place) in hooks.of(event) {
            let mut made = None;
            match self.one(hook, &mut made).await {
                Ok(()) => spent.extend(made.filter(|_| has_policy(hook, "hook-succeeded"))),
                Err(failure) => {
                    // Helm then deletes the one that failed, and the others in the order in which they ran.
                    spent.reverse();
                    spent.extend(made.filter(|_| has_policy(hook, "hook-failed")));
                    let detail =
                        format!("{}\n\nThis is the {event} hook {}, in {place}.", failure.detail, Address::of(hook));
                    outcome = Err(failure.detail(detail.trim_start()));
                    break;
                }
            }
        }
        for found in spent.iter().rev().filter(|found| group_kind(&found.live) != lifecycle::CRD) {
            match self.owned_data(found).await {
                Ok(None) => self.delete(found).await.err().into_iter().for_each(|it| self.session.call.report(it)),
                Ok(Some(owned)) => {
                    self.session.call.report(not_deleted(&found.object, &format!("It would take along {owned}")));
                }
                Err(failure) => self.session.call.report(failure),
            }
        }
        outcome
    }

    /// `made` gets the object, if this run has created it.
    async fn one(&self, hook: &Json, made: &mut Option<Found>) -> Result<()> {
        let (session, address) = (self.session, Address::of(hook));
        let objects = Objects { session, manager: &manager(), computed: &[] };
        let kind_deadline = Deadline::start(&Value::Null, self.deadline.operation, KIND_TIMEOUT);
        let desired = DesiredObject { manifest: hook, write_only: None, kind_deadline };
        let earlier = if address.name.is_empty() { None } else { session.find(&address).await? };
        let mut stays = false;
        if let Some(earlier) = &earlier {
            if events(&earlier.live).is_empty()
                && !self.adopt
                && !self.own.iter().any(|own| Some(&**own) == uid(&earlier.live))
            {
                let adopt = ArgumentNames::of(session.call).adopt;
                return Err(Diagnostic::error(format!("{} already exists", earlier.object))
                    .detail(format!("It is no hook, so someone else may own it. To replace it, set {adopt}.")));
            }
            let owned = self.owned_data(earlier).await?;
            if let Some(owned) = owned.as_ref().filter(|_| matches!(group_kind(hook), ("batch", "Job") | ("", "Pod"))) {
                return Err(Diagnostic::error(format!("{} cannot run again", earlier.object)).detail(format!(
                    "It would have to be deleted first, and with it {owned}. To keep that, remove its ownerReferences. \
                     Otherwise delete the hook with kubectl. Then apply again."
                )));
            }
            // Whatever its policy, or a hook that has failed once could never run again.
            stays = owned.is_some()
                || lifecycle::loss(&earlier.live).is_some()
                || self.delete(earlier).await? == Deleted::Retained;
        }
        let mut written = match stays {
            true => objects.update(&address, &Json::Null, desired, &PrivateState::imported()).await?,
            false => objects.create(desired).await?,
        };
        if written.private_state.ownership_record.unconfirmed_since.is_some() {
            return Err(Diagnostic::error(format!("{} may not have run", written.object))
                .detail("The API server did not confirm that it has created the hook. Apply again to run it."));
        }
        *made = (!stays).then(|| Found { object: written.object.clone(), live: written.live.clone() });
        objects.until_established(&mut written, self.deadline.for_step()).await?;
        let Written { object, live, baseline, .. } = written;
        let rule: fn(&Json) -> readiness::Verdict = match group_kind(hook) {
            // A queue may hold it suspended for a while.
            ("batch", "Job") => readiness::completed_job,
            ("", "Pod") => |pod| readiness::pod(pod, &["Succeeded"]),
            _ => return Ok(()),
        };
        let deadline = self.deadline.for_step();
        Wait { session, object: &object, deadline }.until_ready(&mut Some(live), &baseline, rule).await
    }

    /// In words. No plan has named it, so it must not go with the hook.
    async fn owned_data(&self, found: &Found) -> Result<Option<String>> {
        let key = Key::of_object(&found.object);
        self.session.forget_owned_data(&key);
        Ok(self.session.dependents_of(found).await?.loss(&key, None))
    }

    async fn delete(&self, found: &Found) -> Result<Deleted> {
        let evidence = uid(&found.live).map_or(Evidence::None, Evidence::Uid);
        Ok(self.session.delete(found, evidence, &OwnershipRecord::default(), self.deadline.for_step()).await?)
    }
}

fn has_policy(hook: &Json, policy: &str) -> bool {
    words(hook, "helm.sh/hook-delete-policy").iter().any(|own| own == policy)
}

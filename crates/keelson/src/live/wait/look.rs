//! Looks behind an object that is not ready, at its pods and nodes, whose changes its own watch does not report.

use std::time::Duration;

use cluster::{ListOptions, ObjectRef};
use tfplugin::Diagnostic;
use tokio::time::{Instant, sleep_until};

use super::explain::{self, Unread};
use crate::Json;
use crate::catalog::readiness::{self, Excuse, Verdict};
use crate::live::Session;
use crate::object::group_kind;

const FIRST_PAUSE: Duration = Duration::from_secs(1);
const LONGEST_PAUSE: Duration = Duration::from_secs(10);

pub struct Lookout {
    pause: Duration,
    due: Instant,
    /// A DaemonSet's status at the last look.
    status: Json,
    pub may_not_list_nodes: bool,
}

pub enum Sight {
    /// The wait is over.
    End(Verdict),
    Troubles(Vec<String>),
}

impl Lookout {
    pub fn new() -> Lookout {
        Lookout { pause: FIRST_PAUSE, due: Instant::now() + FIRST_PAUSE, status: Json::Null, may_not_list_nodes: false }
    }

    /// Waits until a look is due. Cancelling it loses nothing.
    pub async fn next(&mut self, session: &Session<'_>, object: &ObjectRef, live: &Json) -> Sight {
        sleep_until(self.due).await;
        let sight = match live["metadata"]["deletionTimestamp"].is_null() {
            true => self.look(session, object, live).await,
            false => Sight::Troubles(Vec::new()),
        };
        self.due = Instant::now() + self.pause;
        self.pause = (self.pause * 2).min(LONGEST_PAUSE);
        sight
    }

    async fn look(&mut self, session: &Session<'_>, object: &ObjectRef, live: &Json) -> Sight {
        let pods = explain::pods(session, object, live).await;
        if let Some(why) = pods.iter().flatten().find_map(|pod| readiness::unusable_image(live, pod)) {
            return Sight::End(Verdict::Failed(why));
        }
        if let (("apps", "DaemonSet"), Ok(pods)) = (group_kind(live), &pods)
            && let Some(excuse) = self.unready_nodes(session, live, pods).await
        {
            let detail = match excuse {
                Excuse::Missed(nodes) => format!(
                    "It is ready on all but these nodes, which are not ready themselves: {}. They get the new pod when \
                     they return.",
                    nodes.join(", ")
                ),
                Excuse::HeldUp(nodes) => format!(
                    "Old pods are still serving. Kubernetes has halted the rollout, because these nodes are not ready \
                     and use up its maxUnavailable or maxSurge: {}. It goes on when they return or are deleted, or \
                     when you raise that limit.",
                    nodes.join(", ")
                ),
            };
            session
                .call
                .report(Diagnostic::warning(format!("{object} has not rolled out on every node")).detail(detail));
            return Sight::End(Verdict::Ready);
        }
        Sight::Troubles(explain::troubles(session, live, &pods))
    }

    /// A list of nodes can be long, so it is read only for a rollout that stands still.
    async fn unready_nodes(&mut self, session: &Session<'_>, set: &Json, pods: &[Json]) -> Option<Excuse> {
        let stands_still = std::mem::replace(&mut self.status, set["status"].clone()) == set["status"];
        if !stands_still || self.may_not_list_nodes || readiness::daemon_set(set) == Verdict::Ready {
            return None;
        }
        let nodes = explain::list(session, ("Node", "nodes"), None, ListOptions::default()).await;
        self.may_not_list_nodes = nodes == Err(Unread::Forbidden);
        readiness::only_unready_nodes_remain(set, pods, &nodes.ok()?)
    }
}

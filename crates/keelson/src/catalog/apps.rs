//! The `apps` group.

use super::common::*;
use super::persistent_volumes::{claim_spec, shrinks};
use super::words::*;
use super::{pod, readiness};
use crate::timeouts::minutes;

pub const KINDS: &[&Kind] = &[&DEPLOYMENT, &DAEMON_SET, &STATEFUL_SET];

const WORKLOAD: Kind = Kind {
    api_version: "apps/v1",
    schema_version: 1,
    identity_version: 1,
    write_timeout: minutes(10),
    delete_timeout: minutes(10),
    to_api: pod::spell_out,
    ..Kind::BASE
};

fn workload(spec: Vec<Field>) -> Vec<Field> {
    let spec = block("spec", spec)
        .required()
        .and(int("min_ready_seconds").default(0).at_least(0))
        .with("template.spec.restart_policy", |policy| policy.check(Check::OneOf(&["Always"])));
    let wait = boolean("wait_for_rollout").default(true).local("Whether create and update wait for the rollout.");
    vec![metadata(), spec, wait]
}

/// Once it leaves the configuration it is an autoscaler's.
fn replicas() -> Field {
    scalar("replicas", Scalar::IntInString).computed().kept().at_least(0)
}

fn strategy(types: &'static [&'static str], max_surge: &str, max_unavailable: &str) -> Field {
    let limits = vec![
        count_or_percentage("max_surge").default(max_surge),
        count_or_percentage("max_unavailable").default(max_unavailable),
    ];
    let rolling_update = block("rolling_update", limits).computed().only_when("type", "RollingUpdate");
    block("strategy", vec![one_of("type", types).default("RollingUpdate"), rolling_update]).computed()
}

const DEPLOYMENT: Kind = Kind {
    names: &["kubernetes_deployment_v1", "kubernetes_deployment"],
    kind: "Deployment",
    plural: "deployments",
    fields: || {
        workload(vec![
            replicas(),
            label_selector("selector").immutable(),
            pod::template().with("spec", Field::required),
            strategy(&["RollingUpdate", "Recreate"], "25%", "25%"),
            boolean("paused").default(false),
            int("progress_deadline_seconds").default(600),
            int("revision_history_limit").default(10),
        ])
    },
    wait: Wait::after_writes(Some("wait_for_rollout"), Until::Ready(readiness::deployment)),
    ..WORKLOAD
};

const DAEMON_SET: Kind = Kind {
    names: &["kubernetes_daemon_set_v1", "kubernetes_daemonset"],
    kind: "DaemonSet",
    plural: "daemonsets",
    fields: || {
        workload(vec![
            label_selector("selector").immutable(),
            pod::template(),
            strategy(&["RollingUpdate", "OnDelete"], "0", "1").json("updateStrategy"),
            int("revision_history_limit").default(10),
        ])
    },
    wait: Wait::after_writes(Some("wait_for_rollout"), Until::Ready(readiness::daemon_set)),
    ..WORKLOAD
};

const STATEFUL_SET: Kind = Kind {
    names: &["kubernetes_stateful_set_v1", "kubernetes_stateful_set"],
    kind: "StatefulSet",
    plural: "statefulsets",
    fields: || {
        let rolling_update = block("rolling_update", vec![int("partition").default(0)]).at_most(0).empty_is_absent();
        let update_strategy = vec![
            one_of("type", &["RollingUpdate", "OnDelete"]).default("RollingUpdate"),
            rolling_update.only_when("type", "RollingUpdate"),
        ];
        let retention =
            ["when_deleted", "when_scaled"].map(|event| one_of(event, &["Retain", "Delete"]).default("Retain"));
        workload(vec![
            replicas(),
            string("service_name").immutable(),
            label_selector("selector").required().immutable(),
            pod::template(),
            blocks("volume_claim_template", "volumeClaimTemplates", vec![template_metadata(), claim_spec()])
                .immutable()
                .with("spec", Field::kept_where_computed)
                // These four and the next take a new StatefulSet, which is no replacement: see `recreate`.
                .with("metadata.labels", Field::in_place)
                .with("metadata.annotations", Field::in_place)
                .with("spec.resources.requests", |requests| requests.replace_if(shrinks))
                .with("spec.resources.limits", Field::in_place),
            one_of("pod_management_policy", &["OrderedReady", "Parallel"]).computed().usually("OrderedReady"),
            block("update_strategy", update_strategy).at_most(0).shared(),
            block("persistent_volume_claim_retention_policy", retention.into()).at_most(0).computed(),
            block("ordinals", vec![int("start").at_least(0)]).shared(),
            int("revision_history_limit").computed().distinct().usually(10),
        ])
    },
    wait: Wait::after_writes(Some("wait_for_rollout"), Until::Ready(readiness::stateful_set)),
    ..WORKLOAD
};

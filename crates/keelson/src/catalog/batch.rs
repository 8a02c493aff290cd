//! The `batch` group.

use cluster::Propagation;
use tfplugin::Value;

use super::common::*;
use super::words::*;
use super::{pod, readiness};
use crate::Json;
use crate::timeouts::minutes;

pub const KINDS: &[&Kind] = &[&JOB, &CRON_JOB, &BETA_CRON_JOB];

const JOB: Kind = Kind {
    names: &["kubernetes_job_v1", "kubernetes_job"],
    api_version: "batch/v1",
    kind: "Job",
    plural: "jobs",
    fields: || {
        let fixed = [
            "template",
            "selector",
            "completion_mode",
            "backoff_limit_per_index",
            "pod_failure_policy",
            "success_policy",
            "managed_by",
        ];
        let spec = fixed.into_iter().fold(job_spec(), |spec, name| spec.with(name, Field::immutable)).with(
            "completions",
            |completions| {
                // An indexed job can be resized, by changing both numbers together.
                completions.derived(usual_completions).sticky().replace_if(|edit| {
                    let is_indexed = lookup(edit.prior, "spec.completion_mode").as_str() == Some("Indexed");
                    !is_indexed || edit.after.is_unknown() || edit.after != lookup(edit.planned, "spec.parallelism")
                })
            },
        );
        vec![
            metadata_with_template_labels(),
            spec.with("manual_selector", |manual| manual.replace_if(gives_up_own_selector))
                // Without it, the server would also give the job a number of completions, which cannot change.
                .with("parallelism", |parallelism| parallelism.derived(|_| 1.into()).sticky()),
            boolean("wait_for_completion")
                .default(true)
                .local("Whether create and update wait until the job completes."),
        ]
    },
    schema_version: 1,
    identity_version: 1,
    wait: Wait::after_writes(Some("wait_for_completion"), Until::Finished(readiness::job)),
    write_timeout: minutes(1),
    delete_timeout: minutes(1),
    propagation: Some(Propagation::Foreground),
    to_api: pod::spell_out,
    from_api: hide_generated_labels,
    ..Kind::BASE
};

/// The flag itself can change, but without it the server takes only the selector that it would have generated.
fn gives_up_own_selector(edit: &FieldChange<'_>) -> bool {
    let (selector, uid) = (lookup(edit.prior, "spec.selector"), lookup(edit.prior, "metadata.uid"));
    let mut labels = lookup(selector, "match_labels").as_map().into_iter().flatten();
    let is_generated =
        labels.all(|(_, label)| label == uid) && lookup(selector, "match_expressions").items().is_empty();
    edit.before.as_bool() == Some(true) && !is_generated
}

/// The server ties a job to its pods with labels of its own, unless the selector is manual.
fn hide_generated_labels(job: &mut Json, _state: &Value) {
    if job["spec"]["manualSelector"] == true {
        return;
    }
    for pointer in ["/metadata/labels", "/spec/selector/matchLabels", "/spec/template/metadata/labels"] {
        if let Some(Json::Object(labels)) = job.pointer_mut(pointer) {
            labels.retain(|key, _| {
                !matches!(key.trim_start_matches("batch.kubernetes.io/"), "controller-uid" | "job-name")
            });
        }
    }
}

/// As a cron job's template has it. A job itself cannot change all of it.
fn job_spec() -> Field {
    let template = pod::template()
        .with("metadata", |metadata| metadata.without("namespace"))
        .with("spec.restart_policy", |policy| policy.default("Never").spelled_out().distinct());
    let success_rule = vec![string("succeeded_indexes"), int("succeeded_count")];
    let fields = vec![
        template,
        label_selector("selector").computed(),
        boolean("manual_selector"),
        int("parallelism").default(1).at_least(0),
        int("completions").default(1).distinct().at_least(0),
        one_of("completion_mode", &["NonIndexed", "Indexed"]).computed().usually("NonIndexed"),
        boolean("suspend").shared(),
        int("active_deadline_seconds").at_least(1),
        int("backoff_limit").default(6).at_least(0),
        int("backoff_limit_per_index").distinct().at_least(0).only_when("completion_mode", "Indexed"),
        int("max_failed_indexes").distinct().at_least(0).only_when("completion_mode", "Indexed"),
        scalar("ttl_seconds_after_finished", Scalar::IntInString).at_least(0),
        pod_failure_policy(),
        block("success_policy", vec![blocks("rule", "rules", success_rule).required()]).shared(),
        one_of("pod_replacement_policy", &["TerminatingOrFailed", "Failed"]).shared().picked_if(|seen| {
            seen.value.as_str() == Some("TerminatingOrFailed")
                || !seen.block.get("pod_failure_policy").items().is_empty()
        }),
        string("managed_by").shared(),
    ];
    block("spec", fields).required()
}

fn pod_failure_policy() -> Field {
    let exit_codes =
        vec![string("container_name"), string("operator"), field("values", Shape::List(Scalar::Int)).required()];
    let rule = vec![
        string("action"),
        block("on_exit_codes", exit_codes),
        blocks("on_pod_condition", "onPodConditions", vec![string("type"), string("status").default("True")]),
    ];
    block("pod_failure_policy", vec![blocks("rule", "rules", rule).required()])
}

const CRON_JOB: Kind = Kind {
    names: &["kubernetes_cron_job_v1"],
    api_version: "batch/v1",
    kind: "CronJob",
    plural: "cronjobs",
    fields: || vec![metadata(), cron_job_spec().and(string("timezone").json("timeZone"))],
    identity_version: 1,
    delete_timeout: minutes(1),
    to_api: pod::spell_out,
    ..Kind::BASE
};

const BETA_CRON_JOB: Kind = Kind {
    names: &["kubernetes_cron_job"],
    successor: Some("kubernetes_cron_job_v1"),
    api_version: "batch/v1beta1",
    fields: || vec![metadata(), cron_job_spec()],
    schema_version: 1,
    identity_version: 0,
    data_source: DataSource::NONE,
    ..CRON_JOB
};

fn cron_job_spec() -> Field {
    let fields = vec![
        string("schedule").required().must(checks::cron),
        block("job_template", vec![template_metadata(), job_spec()]).required(),
        one_of("concurrency_policy", &["Allow", "Forbid", "Replace"]).default("Allow"),
        boolean("suspend").default(false),
        int("starting_deadline_seconds").default(0),
        int("successful_jobs_history_limit").default(3),
        int("failed_jobs_history_limit").default(1),
    ];
    block("spec", fields).required()
}

/// The server gives it to a job that is created without `parallelism`. An update cannot take the number away.
fn usual_completions(seen: &Seen<'_>) -> Value {
    let is_serial = seen.block.get("parallelism").as_int().is_none_or(|it| it == 1);
    if is_serial || seen.block.get("completions").is_null() { 1.into() } else { Value::Null }
}

//! The action `kubernetes_rollout_restart`.

use std::sync::Arc;

use async_trait::async_trait;
use cluster::ObjectRef;
use tfplugin::schema::Schema;
use tfplugin::{Action, Call, Diagnostic, Path, Result, Value};
use tokio::sync::mpsc;

use crate::Json;
use crate::arguments::tables::{self, text};
use crate::arguments::target::Target;
use crate::catalog::readiness::{self, Verdict};
use crate::catalog::{self, Field, boolean, one_of};
use crate::live::{Context, Edit, Session, Wait};
use crate::object::keyed_path::KeyedPath;
use crate::timeouts::{Deadline, minutes};

/// kubectl's mark. It is an internal key, so the workload's own resource does not see it as drift.
const RESTARTED_AT: &str = "kubectl.kubernetes.io/restartedAt";
const MANAGER: &str = "Terraform-rollout-restart";

pub struct RolloutRestart(pub Arc<Context>);

fn fields() -> Vec<Field> {
    vec![
        one_of("api_version", &["apps/v1"]).describe("The workload's API version, which can only be `apps/v1`."),
        one_of("kind", &["Deployment", "StatefulSet", "DaemonSet"])
            .required()
            .describe("The workload's kind: `Deployment`, `StatefulSet` or `DaemonSet`."),
        tables::reference("Names the workload."),
        boolean("wait").describe("Whether to wait until the new pods are ready, by default `true`."),
        tables::timeouts("invoke", "How long to wait, by default `10m`."),
    ]
}

/// A workload that would not replace its pods is refused, and not left marked for a restart at some later time.
fn restart(object: &ObjectRef, live: &Json, now: &str) -> Result<Edit> {
    let refuse = |why: &str| Err(Diagnostic::error(format!("{object} cannot be restarted")).detail(why));
    if live["spec"]["paused"] == true {
        return refuse("Its rollout is paused. Resume it first.");
    }
    if live["spec"]["updateStrategy"]["type"] == "OnDelete" {
        return refuse("Its update strategy is OnDelete, so a pod restarts only when you delete it.");
    }
    let mut desired = live.clone();
    *KeyedPath::at("spec.template.metadata.annotations").member(RESTARTED_AT).entry(&mut desired) = now.into();
    Ok(Edit::Become(desired))
}

#[async_trait]
impl Action for RolloutRestart {
    fn schema(&self) -> Schema {
        tables::schema(
            &fields(),
            "Restarts a workload's pods, as `kubectl rollout restart` does, and waits until they are ready.",
        )
    }

    fn validate(&self, call: &Call, config: &Value) {
        tables::validate_with_blocks(call, &fields(), config, &["metadata"]);
    }

    async fn invoke(&self, call: &Call, config: Value, progress: mpsc::UnboundedSender<String>) -> Result<()> {
        let deadline = Deadline::start(config.get("timeouts"), "invoke", minutes(10));
        let (session, kind) = (&Session::open(&self.0, call)?, text(&config, "kind").unwrap_or_default());
        let table = catalog::find("apps/v1", kind).ok_or_else(|| {
            let error = Diagnostic::error("Invalid value for kind").at(Path::attribute("kind"));
            error.detail("kind must be one of Deployment, StatefulSet, DaemonSet.")
        })?;
        let object = &table.kind.object(&config);
        let target = Target { session, object: object.clone() };

        // With its fraction of a second, so that a second restart is never the same as the first.
        let now = jiff::Timestamp::now().to_string();
        let reply = target.edit(None, MANAGER, |live| restart(object, live, &now)).await;
        let reply = reply.map_err(|failure| target.explain(failure, "metadata"))?;
        let say = |what: &str| _ = progress.send(format!("{object}: {what}"));
        say("restart requested");
        if config.get("wait").as_bool() == Some(false) {
            return Ok(());
        }
        let mut said = String::new();
        let judge = |live: Option<&Json>| {
            let verdict = live.map_or_else(|| Verdict::Failed("it was deleted".into()), readiness::any_kind);
            if let Verdict::Waiting(why) = &verdict
                && *why != said
            {
                say(why);
                said.clone_from(why);
            }
            verdict
        };
        Wait { session, object, deadline }
            .until(&mut Some(reply), "did not become ready after its restart", judge)
            .await?;
        say("ready");
        Ok(())
    }
}

//! `kubernetes_certificate_signing_request_v1`, as a resource and as an ephemeral resource, and its unversioned name.
//!
//! The object lives only until its certificate is issued, so there is nothing to refresh or destroy.

use std::sync::Arc;

use async_trait::async_trait;
use cluster::{ApiResource, Collection, Error, ObjectRef};
use serde_json::json;
use tfplugin::schema::Schema;
use tfplugin::{
    Call, Change, Diagnostic, ImportTarget, Instance, MoveSource, Path, Plan, PlanRequest, Reader, Resource, Result,
    Severity, Value,
};

use crate::Json;
use crate::arguments::deprecated_resource;
use crate::arguments::tables::{self, api_resource, described, text};
use crate::catalog::readiness::{Verdict, condition, reason_and_message};
use crate::catalog::{
    Field, Scalar, block, boolean, checks, common, int, lookup, scalar, single, string, string_set, strings,
};
use crate::live::failed;
use crate::live::messages::not_served;
use crate::live::{
    Context, Created, Creation, DryRun, Edit, Evidence, Found, Intent, ObjectError, Session, Verb, Wait,
};
use crate::object::keyed_path::KeyedPath;
use crate::object::{Address, items, uid, without_nulls};
use crate::ownership::TYPED_MANAGER;
use crate::ownership_record::OwnershipRecord;
use crate::schema::convert::{Form, Zeros, from_json, to_json};
use crate::schema::describe::object_type;
use crate::schema::refresh::fill;
use crate::schema::stand_ins::StandIns;
use crate::schema::validate::validate;
use crate::timeouts::{Deadline, minutes};

pub const NAME: &str = "kubernetes_certificate_signing_request_v1";
pub const UNVERSIONED: &str = "kubernetes_certificate_signing_request";

fn requests() -> Collection {
    let resource =
        api_resource("certificates.k8s.io/v1", "CertificateSigningRequest", "certificatesigningrequests", false);
    Collection::new(resource, None)
}

fn spec(usages: fn(&'static str) -> Field) -> Vec<Field> {
    vec![
        scalar("request", Scalar::Encoded).required().describe("The certificate request, in PEM form."),
        string("signer_name").required().describe("Who is to sign it, such as `kubernetes.io/kube-apiserver-client`."),
        usages("usages").describe("What the certificate may be used for, such as `client auth`."),
        int("expiration_seconds")
            .at_least(600)
            .describe("How long the certificate is to last, at least 600, which the signer may shorten."),
    ]
}

fn certificate_of(request: &Json) -> Value {
    Scalar::Encoded.read(&request["status"]["certificate"])
}

fn verdict(request: &Json) -> Verdict {
    match (condition(request, "Denied").or(condition(request, "Failed")), condition(request, "Approved")) {
        (Some(refusal), _) => Verdict::Failed(reason_and_message(refusal)),
        _ if request["status"]["certificate"].is_string() => Verdict::Ready,
        (_, Some(_)) => {
            Verdict::Waiting(format!("it is approved, but {} has not signed it", request["spec"]["signerName"]))
        }
        (_, None) => Verdict::Waiting("nobody has approved it".into()),
    }
}

async fn submit(session: &Session<'_>, fields: &[Field], config: &Value) -> Result<Created, ObjectError> {
    let (requests, mut body) = (requests(), without_nulls(&to_json(fields, config, Form::Sent)));
    body["apiVersion"] = requests.resource.api_version.as_str().into();
    body["kind"] = requests.resource.kind.as_str().into();
    let named = requests.object(body["metadata"]["name"].as_str().unwrap_or_default());
    let created = session.create(&named, &Creation { body, manager: TYPED_MANAGER, verb: Verb::Post }).await;
    created.map_err(|error| not_made(config, &error))
}

/// Makes the request, waits for its certificate and deletes it. Gives the object as last seen.
async fn issue(session: &Session<'_>, fields: &[Field], config: &Value) -> Result<Json> {
    let deadline = Deadline::start(config.get("timeouts"), "create", minutes(5));
    let Created { live: made, unconfirmed } = submit(session, fields, config).await?;

    let object = &requests().object(made["metadata"]["name"].as_str().unwrap_or_default());
    if unconfirmed.is_some() {
        return Err(Diagnostic::error(format!("{object} is not in state after all")).detail(leftover(&object.name)));
    }
    let found = Found { object: object.clone(), live: made.clone() };
    let issued = async {
        let approves = config.get("auto_approve").as_bool() != Some(false);
        let mut seen = Some(if approves { approve(session, object, made).await? } else { made });
        let judge = |live: Option<&Json>| live.map_or_else(|| Verdict::Failed("it was deleted".into()), verdict);
        Wait { session, object, deadline }.until(&mut seen, "got no certificate", judge).await?;
        Ok(seen.unwrap_or_default())
    };
    let issued = issued.await;
    // Also after a failure, or the next attempt would find its name taken.
    if let Err(error) = session
        .delete(&found, Evidence::Uid(uid(&found.live).unwrap_or_default()), &OwnershipRecord::default(), deadline)
        .await
    {
        session.call.report(Diagnostic { severity: Severity::Warning, ..error.into() });
    }
    issued
}

fn leftover(name: &str) -> String {
    format!("If it is left from an earlier attempt, remove it: kubectl delete csr {name}")
}

fn not_made(config: &Value, error: &Error) -> ObjectError {
    let name = text(config, "metadata.name").or(text(config, "metadata.generate_name")).unwrap_or_default();
    let failure = failed("create", &requests().object(name), error);
    match error {
        Error::AlreadyExists { name, .. } => failure.note(&leftover(name)).at(Path::attribute("metadata")),
        _ => failure.at(Path::attribute("spec")),
    }
}

async fn approve(session: &Session<'_>, object: &ObjectRef, made: Json) -> Result<Json> {
    let approval = json!({
        "type": "Approved",
        "status": "True",
        "reason": "TerraformAutoApprove",
        "message": "Approved by Terraform, because auto_approve is on.",
    });
    let decide = |live: &Json| {
        if ["Approved", "Denied", "Failed"].iter().any(|name| condition(live, name).is_some()) {
            return Ok(Edit::Nothing);
        }
        let mut approved = live.clone();
        let conditions = KeyedPath::at("status.conditions").entry(&mut approved);
        *conditions = items(conditions).iter().chain([&approval]).cloned().collect();
        Ok(Edit::Subresource("approval", approved))
    };
    let approved = session.edit(object, Some(made), TYPED_MANAGER, decide).await;
    Ok(approved.map_err(|failure| failure.explain("approve", object).at(Path::attribute("auto_approve")))?)
}

pub struct SigningRequest {
    pub name: &'static str,
    pub context: Arc<Context>,
}

impl SigningRequest {
    fn fields(&self) -> Vec<Field> {
        let descriptions = [
            ("name", "The request's name; a change forces replacement."),
            ("generate_name", "The start of a name with a random suffix; a change forces replacement."),
            ("labels", "Labels for the request while it exists."),
            ("annotations", "Annotations for the request while it exists."),
            ("generation", "Always 0, since the request is deleted."),
            ("resource_version", "Always empty, since the request is deleted."),
            ("uid", "Always empty, since the request is deleted."),
        ];
        let spec = block("spec", spec(string_set)).required().immutable();
        let spec = match self.name {
            UNVERSIONED => spec
                .without("expiration_seconds")
                .with("signer_name", |signer| string(signer.name).describe(signer.description)),
            // State that was moved from the unversioned type may name no signer, and its certificate is still good.
            _ => spec
                .with("signer_name", |signer| signer.replace_if(|edit| text(edit.prior, "spec.signer_name").is_some())),
        };
        vec![
            described(common::with_any_name(common::cluster_metadata()), &descriptions).describe("Names the request."),
            spec.describe("What to sign; a change forces replacement."),
            boolean("auto_approve")
                .default(true)
                .immutable()
                .local("Whether to approve the request too, by default `true`; a change forces replacement."),
            string("certificate").read_only().local("The issued certificate, in PEM form."),
            tables::id("The request's name."),
            tables::timeouts("create", "How long to wait for the certificate, by default `5m`."),
        ]
    }

    /// Only the request: there is nothing yet to approve.
    async fn dry_run(&self, call: &Call, config: &Value, intent: Intent) -> Option<()> {
        let (session, mut stand_ins) = (Session::for_dry_run(&self.context, call)?, StandIns::default());
        let fields = &self.fields();
        let config = &stand_ins.in_table(fields, config)?;
        let ApiResource { api_version, kind, .. } = requests().resource;
        let name = text(config, "metadata.name").unwrap_or_default().to_owned();
        let dry_run = DryRun { address: Address { api_version, kind, namespace: None, name }, intent, stand_ins };
        session.dry_run(dry_run, |session| async move { submit(&session, fields, config).await }).await;
        Some(())
    }

    fn state(&self, mut value: Value, request: &Json) -> Instance {
        value.set("certificate", certificate_of(request));
        value.set("id", request["metadata"]["name"].as_str());
        Instance { value, ..Instance::default() }
    }
}

#[async_trait]
impl Resource for SigningRequest {
    fn schema(&self) -> Schema {
        let description = match self.name {
            UNVERSIONED => "Holds a certificate from an API that Kubernetes 1.22 removed; move it to the `_v1` type.",
            _ => "Has the cluster sign a certificate, keeps it in state and deletes the request.",
        };
        let mut schema = tables::schema(&self.fields(), description);
        schema.block.deprecated = self.name == UNVERSIONED;
        schema
    }

    fn legacy_type_system(&self) -> bool {
        true
    }

    fn validate(&self, call: &Call, config: &Value) {
        if self.name == UNVERSIONED {
            call.report(deprecated_resource(UNVERSIONED, NAME));
        }
        validate(call, &self.fields(), config);
        let is_missing = |path| !lookup(config, path).is_unknown() && text(config, path).is_none();
        if is_missing("metadata.name") && is_missing("metadata.generate_name") {
            let error = Diagnostic::error("The CertificateSigningRequest has no name").at(Path::attribute("metadata"));
            call.report(error.detail("Set name in its metadata, or generate_name for a random suffix."));
        }
    }

    async fn read(&self, _call: &Call, current: Instance) -> Result<Option<Instance>> {
        Ok(Some(current))
    }

    async fn plan(&self, call: &Call, request: PlanRequest) -> Result<Plan> {
        // Said in the plan, so that a replacement does not first discard the certificate.
        if self.name == UNVERSIONED && request.prior.value.is_null() {
            let advice = format!(
                "{UNVERSIONED} needs that API, which Kubernetes 1.22 removed. Use {NAME}; a moved block keeps the certificate."
            );
            return Err(not_served("certificates.k8s.io/v1beta1", "CertificateSigningRequest", &advice));
        }
        let plan = tables::plan(&self.fields(), &request);
        if request.prior.value.is_null() {
            self.dry_run(call, &request.config, Intent::Create).await;
        } else if !plan.requires_replace.is_empty() && self.name != UNVERSIONED {
            self.dry_run(call, &request.config, Intent::ReplaceSameName).await;
        }
        Ok(plan)
    }

    async fn create(&self, call: &Call, change: Change) -> Result<Instance> {
        let (fields, planned) = (self.fields(), &change.planned.value);
        let request = issue(&Session::open(&self.context, call)?, &fields, planned).await?;
        let named = from_json(&fields, &json!({"metadata": {"name": request["metadata"]["name"]}}), Zeros::Computed);
        Ok(self.state(fill(&fields, planned, &named), &request))
    }

    async fn update(&self, _call: &Call, change: Change) -> Result<Instance> {
        Ok(change.planned)
    }

    async fn delete(&self, _call: &Call, _change: Change) -> Result<()> {
        Ok(())
    }

    async fn import(&self, call: &Call, target: ImportTarget) -> Result<Instance> {
        let ImportTarget::Id(name) = target else {
            return Err(Diagnostic::error("Invalid import identity").detail("Give the request's name as the id."));
        };
        let object = requests().object(name.trim());
        let live = Session::open(&self.context, call)?.get(&object).await?;
        let Some(live) = live.filter(|live| verdict(live) == Verdict::Ready) else {
            return Err(Diagnostic::error(format!("{object} has no certificate to import")).detail(
                "It does not exist, or is not signed. Kubernetes deletes a request an hour after it is signed.",
            ));
        };
        let request = json!({"metadata": {"name": object.name}, "spec": live["spec"]});
        let mut value = from_json(&self.fields(), &request, Zeros::Computed);
        value.set("auto_approve", true);
        Ok(self.state(value, &live))
    }

    fn move_from(&self, _call: &Call, source: MoveSource) -> Result<Instance> {
        if ![NAME, UNVERSIONED].contains(&source.type_name.as_str()) {
            return Err(Diagnostic::error(format!("A {} cannot be moved to {}", source.type_name, self.name))
                .detail("Only another certificate signing request holds a certificate."));
        }
        Ok(Instance {
            value: Value::from_state_json(&source.state, &object_type(&self.fields()))?,
            private: source.private,
        })
    }
}

pub struct EphemeralSigningRequest(pub Arc<Context>);

fn ephemeral_fields() -> Vec<Field> {
    vec![
        single("metadata", vec![string("name").required().must(checks::path_segment).describe("Its name.")])
            .describe("Names the request."),
        single("spec", spec(strings)).describe("What to sign."),
        boolean("auto_approve").local("Whether to approve the request too, by default `true`."),
        string("certificate").computed().local("The issued certificate, in PEM form."),
        tables::timeouts("create", "How long to wait for the certificate, by default `5m`."),
    ]
}

#[async_trait]
impl Reader for EphemeralSigningRequest {
    fn schema(&self) -> Schema {
        tables::schema(&ephemeral_fields(), "Has the cluster sign a certificate on each run, and stores it nowhere.")
    }

    fn validate(&self, call: &Call, config: &Value) {
        tables::validate_with_blocks(call, &ephemeral_fields(), config, &["metadata", "spec"]);
    }

    async fn read(&self, call: &Call, mut config: Value) -> Result<Value> {
        let certificate = match self.0.is_unknown() {
            true => Value::Unknown,
            false => certificate_of(&issue(&Session::open(&self.0, call)?, &ephemeral_fields(), &config).await?),
        };
        tables::answer(&mut config, "certificate", &certificate);
        Ok(config)
    }
}

//! Someone else's object, of which a resource edits a part: how it is named, found and written.

use cluster::{ApiResource, ObjectRef};
use tfplugin::{Change, Diagnostic, Instance, Path, Plan, Result, Value};

use super::tables::{namespace, text};
use crate::Json;
use crate::catalog::{Field, FieldChange, block, checks, string};
use crate::live::ObjectError;
use crate::live::messages::not_served;
use crate::live::{DryRun, Edit, Failure, Intent, Session};
use crate::live::{failed, kind_not_served};
use crate::object::{Address, group};
use crate::schema::stand_ins::StandIns;
use cluster::Rejection;

pub const ID: &str = "`apiVersion=V,kind=K,name=N`, and then `,namespace=NS` if a namespace is configured.";

/// The fields that name an object of any kind.
pub fn fields() -> Vec<Field> {
    let changes_group = |edit: &FieldChange<'_>| edit.before.as_str().map(group) != edit.after.as_str().map(group);
    let api_version = string("api_version").required().replace_if(changes_group);
    vec![
        api_version.local("The object's API version, such as `apps/v1`; a change of group forces replacement."),
        string("kind").required().immutable().local("The object's kind; a change forces replacement."),
        metadata(),
    ]
}

pub fn metadata() -> Field {
    let name = string("name").required().immutable().must(checks::path_segment);
    let namespace = string("namespace")
        .replace_if(|edit| edit.after.is_unknown() || namespace(edit.prior) != namespace(edit.planned))
        .must(checks::dns_label);
    let fields = vec![
        name.describe("The object's name; a change forces replacement."),
        namespace
            .describe("The object's namespace if its kind has one, by default `default`; a change forces replacement."),
    ];
    block("metadata", fields).required().immutable().local("Names the object, which must exist.")
}

pub fn id(state: &Value) -> String {
    let parts = [
        ("apiVersion", "api_version"),
        ("kind", "kind"),
        ("name", "metadata.name"),
        ("namespace", "metadata.namespace"),
    ];
    let parts = parts.iter().filter_map(|(key, path)| Some(format!("{key}={}", text(state, path)?)));
    parts.collect::<Vec<_>>().join(",")
}

/// The object that a state names. `kind` is for a type whose configuration names none.
pub fn address(state: &Value, kind: Option<ApiResource>) -> Address {
    let part = |path| text(state, path).unwrap_or_default().to_owned();
    let (api_version, kind) = kind.map_or_else(|| (part("api_version"), part("kind")), |it| (it.api_version, it.kind));
    Address { api_version, kind, namespace: Some(namespace(state).to_owned()), name: part("metadata.name") }
}

/// What the plan of a resource that edits the object should send as a dry run, and on what prior state.
///
/// `state` has stand-ins. `kind` is for a type whose configuration names none.
pub fn dry_run(
    prior: &Instance,
    plan: &Plan,
    state: Value,
    stand_ins: StandIns,
    kind: Option<ApiResource>,
) -> Option<(DryRun, Change)> {
    // The second plan of a replacement no longer knows what its predecessor has set, and the first has done the work.
    if plan.planned.value == prior.value || prior.value.is_null() && !prior.private.is_empty() {
        return None;
    }
    let address = address(&state, kind);
    let Instance { value: prior, private } =
        if plan.requires_replace.is_empty() { prior.clone() } else { Instance::default() };
    let change = Change { prior, config: state.clone(), planned: Instance { value: state, private } };
    Some((DryRun { address, intent: Intent::Patch, stand_ins }, change))
}

pub struct Target<'a> {
    pub session: &'a Session<'a>,
    pub object: ObjectRef,
}

impl<'a> Target<'a> {
    /// The object that [`fields`] name, in exactly that version.
    pub async fn named(session: &'a Session<'a>, state: &Value) -> Result<Target<'a>, ObjectError> {
        let [api_version, kind] = ["api_version", "kind"].map(|name| text(state, name).unwrap_or_default());
        match Target::in_any_version(session, state).await? {
            Some(target) if target.object.resource.api_version == api_version => Ok(target),
            other => {
                let advice =
                    other.map_or("Check api_version and kind, and that a custom kind is installed.".into(), |other| {
                        format!("It serves that kind as {}. Change api_version.", other.object.resource.api_version)
                    });
                let message = not_served(api_version, kind, &advice).at(Path::attribute("api_version"));
                Err(kind_not_served(group(api_version), message))
            }
        }
    }

    /// `None` if no version serves the kind, so that the object cannot exist.
    pub async fn in_any_version(session: &'a Session<'a>, state: &Value) -> Result<Option<Target<'a>>, ObjectError> {
        let [api_version, kind, name] =
            ["api_version", "kind", "metadata.name"].map(|name| text(state, name).unwrap_or_default());
        let resource = match session.served(api_version, kind).await? {
            None => session.served_in_any_version(group(api_version), kind).await?,
            found => found,
        };
        Ok(resource.map(|resource| Target { session, object: ObjectRef::new(resource, Some(namespace(state)), name) }))
    }

    pub async fn get(&self) -> Result<Option<Json>, ObjectError> {
        self.session.get(&self.object).await
    }

    pub async fn edit(
        &self,
        known: Option<Json>,
        manager: &str,
        decide: impl FnMut(&Json) -> Result<Edit> + Send,
    ) -> Result<Json, Failure> {
        self.session.edit(&self.object, known, manager, decide).await
    }

    /// `attribute` holds what was being written.
    pub fn explain(&self, failure: Failure, attribute: &str) -> ObjectError {
        let object = &self.object;
        match failure {
            Failure::Absent => ObjectError::rejected(
                Rejection::MissingDependency,
                Diagnostic::error(format!("{object} does not exist"))
                    .detail(
                        "Keelson edits this object but does not create it. Check its name and namespace. If another \
                     resource makes it, refer to that resource or add depends_on.",
                    )
                    .at(Path::attribute("metadata")),
            ),
            Failure::Request(error) if error.is_field_conflict() => {
                let causes = error.status().into_iter().flat_map(|status| &status.causes);
                let lines = causes.map(|cause| format!("{}: {}", cause.field.trim_start_matches('.'), cause.message));
                conflict(object, &lines.collect::<Vec<_>>()).at(Path::attribute(attribute)).into()
            }
            Failure::Request(error) => failed("update", object, &error).at(Path::attribute(attribute)),
            Failure::Explained(error) => error.at(Path::attribute(attribute)),
        }
    }
}

/// Each line names a field and who has it.
pub fn conflict(object: &ObjectRef, lines: &[String]) -> Diagnostic {
    Diagnostic::error(format!("Another field manager owns part of {object}")).detail(format!(
        "These fields were left as they are:\n\n  {}\n\n\
         Set force = true to take them over. Their manager may change them back, which a later plan shows.",
        lines.join("\n  ")
    ))
}

/// The warning of a refresh that keeps the state of a resource whose object has gone.
pub fn vanished(kind: &str, state: &Value) -> Diagnostic {
    Diagnostic::warning(format!("{kind} {:?} no longer exists", text(state, "metadata.name").unwrap_or_default()))
        .detail(
            "This resource only edits that object, so it cannot bring it back. If the object returns, a plan will show \
             what it lacks. If it has gone for good, remove this resource.",
        )
        .at(Path::attribute("metadata"))
}

//! Someone else's object, of which a resource edits a part: how it is named, found and written.

use cluster::{Error, ObjectRef, PatchKind, WriteOptions};
use tfplugin::{Diagnostic, Path, Result, Value};

use super::tables::{namespace, text};
use crate::Json;
use crate::catalog::{Edit, Field, block, checks, string};
use crate::drift::merge::patch;
use crate::messages::failed;
use crate::session::{Conflicts, Session};

pub const ID: &str = "`apiVersion=V,kind=K,name=N`, and then `,namespace=NS` if a namespace is configured.";

fn group(api_version: &str) -> &str {
    api_version.rsplit_once('/').map_or("", |(group, _)| group)
}

/// The fields that name an object of any kind.
pub fn fields() -> Vec<Field> {
    let changes_group = |edit: &Edit<'_>| edit.before.as_str().map(group) != edit.after.as_str().map(group);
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

/// A request that [`Target::edit`] is to send.
pub enum Write {
    Nothing,
    /// The whole object as it should be. Only the difference is sent.
    Become(Json),
    /// All that the manager is to hold, by server-side apply.
    Apply {
        fields: Json,
        force: bool,
    },
}

pub enum Failure {
    /// The object does not exist.
    Absent,
    Request(Error),
    Refused(Diagnostic),
}

impl From<Diagnostic> for Failure {
    fn from(diagnostic: Diagnostic) -> Failure {
        Failure::Refused(diagnostic)
    }
}

pub struct Target<'a> {
    pub session: &'a Session<'a>,
    pub object: ObjectRef,
}

impl<'a> Target<'a> {
    /// The object that [`fields`] name, in exactly that version.
    pub async fn named(session: &'a Session<'a>, state: &Value) -> Result<Target<'a>> {
        let [api_version, kind] = ["api_version", "kind"].map(|name| text(state, name).unwrap_or_default());
        match Target::in_any_version(session, state).await? {
            Some(target) if target.object.resource.api_version == api_version => Ok(target),
            other => {
                let advice =
                    other.map_or("Check api_version and kind, and that a custom kind is installed.".into(), |other| {
                        format!("It serves that kind as {}. Change api_version.", other.object.resource.api_version)
                    });
                let error = Diagnostic::error(format!("This cluster does not serve {api_version} {kind}"));
                Err(error.detail(advice).at(Path::attribute("api_version")))
            }
        }
    }

    /// `None` if no version serves the kind, so that the object cannot exist.
    pub async fn in_any_version(session: &'a Session<'a>, state: &Value) -> Result<Option<Target<'a>>> {
        let [api_version, kind, name] =
            ["api_version", "kind", "metadata.name"].map(|name| text(state, name).unwrap_or_default());
        let resolve = async {
            match session.client.resolve(api_version, kind).await? {
                None => session.client.resolve_any_version(group(api_version), kind).await,
                found => Ok(found),
            }
        };
        let resource = session.unless_stopped(resolve).await?;
        let resource = resource.map_err(|error| failed("look up", &format!("{api_version} {kind}"), &error))?;
        Ok(resource.map(|resource| Target { session, object: ObjectRef::new(resource, Some(namespace(state)), name) }))
    }

    pub async fn get(&self) -> Result<Option<Json>> {
        let live = self.session.get(&self.object).await?;
        live.iter().for_each(|live| self.session.hide(|secrets| secrets.add_object(live)));
        Ok(live)
    }

    /// Sends what `decide` makes of the newest version of the object, and gives the result. It never creates the
    /// object. `known` is the object as the caller last saw it.
    pub async fn edit(
        &self,
        mut known: Option<Json>,
        manager: &str,
        mut decide: impl FnMut(&Json) -> Result<Write> + Send,
    ) -> Result<Json, Failure> {
        let mut conflicts = Conflicts::default();
        loop {
            let live = match known.take() {
                Some(live) => live,
                None => self.get().await?.ok_or(Failure::Absent)?,
            };
            let (kind, mut body, force) = match decide(&live)? {
                Write::Nothing => return Ok(live),
                Write::Apply { fields, force } => (PatchKind::Apply, self.addressed(fields, &live), force),
                Write::Become(desired) => match patch(&live, &desired) {
                    Some(patch) => (PatchKind::Merge, patch, false),
                    None => return Ok(live),
                },
            };
            body["metadata"]["resourceVersion"] = live["metadata"]["resourceVersion"].clone();
            let options = WriteOptions { field_manager: manager.into(), force, strict: true, dry_run: false };
            match self.session.client.patch(&self.object, kind, &body, &options).await {
                Ok(reply) => return Ok(reply),
                Err(error) if (error.is_conflict() || error.is_not_found()) && conflicts.may_retry() => {
                    conflicts.pause().await
                }
                Err(error) => return Err(Failure::Request(error)),
            }
        }
    }

    /// With a uid, the server refuses to create the object if it has gone since we looked.
    fn addressed(&self, mut fields: Json, live: &Json) -> Json {
        fields["apiVersion"] = self.object.resource.api_version.as_str().into();
        fields["kind"] = self.object.resource.kind.as_str().into();
        fields["metadata"]["name"] = self.object.name.as_str().into();
        fields["metadata"]["uid"] = live["metadata"]["uid"].clone();
        fields
    }

    /// `attribute` holds what was being written.
    pub fn explain(&self, failure: Failure, attribute: &str) -> Diagnostic {
        let object = &self.object;
        match failure {
            Failure::Absent => Diagnostic::error(format!("{object} does not exist"))
                .detail(
                    "Keelson edits this object but does not create it. Check its name and namespace. If another \
                     resource makes it, refer to that resource or add depends_on.",
                )
                .at(Path::attribute("metadata")),
            Failure::Request(error) if error.is_field_conflict() => {
                let causes = error.status().into_iter().flat_map(|status| &status.causes);
                let lines = causes.map(|cause| format!("{}: {}", cause.field.trim_start_matches('.'), cause.message));
                conflict(object, &lines.collect::<Vec<_>>()).at(Path::attribute(attribute))
            }
            Failure::Request(error) => failed("update", object, &error).at(Path::attribute(attribute)),
            Failure::Refused(diagnostic) if diagnostic.path == Path::default() => {
                diagnostic.at(Path::attribute(attribute))
            }
            Failure::Refused(diagnostic) => diagnostic,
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

//! Plans a `kubernetes_manifest`. The action never depends on the cluster, which only adds checks.

use std::sync::Arc;

use tfplugin::{Call, Diagnostic, Path, Result, Step, Value};

use super::state::{self, ManifestPrivate};
use super::{mask, planned_object, withheld};
use crate::Json;
use crate::arguments::dynamic::{assume, is_unknown, like, to_json, unknown};
use crate::arguments::manager;
use crate::arguments::patterns::SENSITIVE_FIELDS;
use crate::catalog::lifecycle::STATEFUL_SET;
use crate::catalog::unions;
use crate::catalog::{self, lifecycle};
use crate::decision::{Action, Desired, Phase, Policy};
use crate::live::ArgumentNames;
use crate::live::apply::{self, Objects};
use crate::live::messages::{killed_update, records_import, waits_again};
use crate::live::{
    By, Change, Context, Decided, FieldValidation, Planner, SHOW_VALUES, Session, Subject, listed_paths,
};
use crate::manifest::openapi::{Problem, Schema};
use crate::manifest::{PrivateState, content, edit, empty_values};
use crate::object::key::Key;
use crate::object::{Address, field_path, put};

pub struct ManifestPlanner<'a> {
    pub context: &'a Context,
    pub call: &'a Call,
    pub config: &'a Value,
}

impl ManifestPlanner<'_> {
    pub fn life_cycle(&self) -> Planner<'_> {
        Planner { context: self.context, call: self.call, policy: Policy::MANIFEST }
    }

    pub async fn create(&self) -> Result<Value> {
        let manifest = to_json(self.config.get("manifest"));
        let schemas = self.check(&manifest).await?;
        self.warn_of_null_selectors(&manifest);
        let Address { api_version, kind, .. } = Address::of(&manifest);
        let schema = schemas.as_deref().and_then(|schemas| Schema::find(schemas, &api_version, &kind));
        let object = planned_object::for_create(&manifest, &state::computed(self.config), schema);
        Ok(self.planned(like(&mask::masked(self.context, object, self.config), &Value::Null)))
    }

    pub async fn update(&self, prior: &Value, private: &ManifestPrivate) -> Result<(Value, Decided)> {
        let (before, after) = (to_json(prior.get("manifest")), to_json(self.config.get("manifest")));
        let private_state =
            &PrivateState { imported: private.object.imported || before.is_null(), ..private.object.clone() };
        let address = state::address(prior);
        let is_withheld = before != after && withheld::is_only_difference(&before, &after, private_state);
        let is_unchanged = before == after || is_withheld;
        let mut planned = self.planned_object(prior, (!is_unchanged).then_some([&before, &after]), private_state);
        if is_withheld {
            planned.set("manifest", prior.get("manifest").clone());
        }

        let mut desired = Desired { differs: planned != *prior, ..Desired::default() };
        if !is_unchanged {
            let object = last_seen(prior, &before, &after);
            (desired.immutable, desired.unknown_immutable) =
                immutable_changes(&address, &before, &after, &object, private_state);
        }
        let revisions = [prior, self.config].map(|state| state.get("manifest_wo_revision").as_int());
        if matches!(revisions, [Some(old), Some(new)] if old != new) && is_sealed(&before) {
            desired.immutable.push(Path::attribute("manifest_wo_revision"));
        }
        let was_killed = !private_state.unrecorded_fields.is_empty();
        let is_unfinished = private_state.unready.is_some() || private.unrecorded || was_killed;
        let decided = self.decide(prior, &planned, desired, is_unfinished, private_state).await?;
        if let Some(key) = state::key(&Address::of(&after), private_state) {
            self.context.note_configured(&key, By::Resource)?;
        }
        if let Some(warning) = withheld::warning(self.context, prior, self.config, private_state, is_unchanged)
            && !matches!(decided.action, Action::Replace(_))
        {
            self.call.report(warning.at(Path::attribute("manifest")));
        }
        // A replacement is checked when it is planned as a create.
        if matches!(decided.action, Action::Replace(_) | Action::None) {
            return Ok((planned, decided));
        }

        if !is_unchanged {
            self.check(&after).await?;
            let lost = self.warn_of_excluded(prior, &before, &after, private_state).await;
            self.warn_of_leftovers(prior, [&before, &after], private_state, &lost);
        }
        if (!is_unchanged || was_killed)
            && let Ok(session) = Session::open(self.context, self.call)
        {
            session.warn_of_crd_losses(&address, private_state.imported, |live| assume(&after, live)).await;
        }
        // Under `ignore_changes = all`, the configuration has the prior `object`, which must stay as it is.
        if !self.config.get("object").is_null() {
            return Ok((planned, decided));
        }
        let only_records = private.unrecorded && is_unchanged;
        if was_killed {
            self.call.report(killed_update(&address, &private_state.unrecorded_fields.listed()));
        }
        if private_state.unready.is_some() {
            self.call.report(waits_again(&address));
        } else if only_records {
            self.call.report(records_import(&address));
        }
        let mut unknown_metadata = Vec::new();
        // Private state alone makes no update. `object` never has this member, so no expression depends on it.
        if private_state.unready.is_some() || only_records || was_killed || decided.must_be_foreseen() {
            unknown_metadata.push("resourceVersion");
        }
        if decided.action == Action::Recreate {
            unknown_metadata.extend(content::ASSIGNED);
        }
        if !unknown_metadata.is_empty() {
            let mut object = to_json(planned.get("object"));
            unknown_metadata.into_iter().for_each(|name| put(&mut object, &["metadata", name], unknown()));
            planned.set("object", like(&object, prior.get("object")));
        }
        Ok((planned, decided))
    }

    /// The planned state, given the manifests before and after if they differ.
    fn planned_object(&self, prior: &Value, edit: Option<[&Json; 2]>, private_state: &PrivateState) -> Value {
        if self.config.get("object").as_map().is_some() && !prior.get("object").is_null() {
            let mut planned = self.config.clone();
            planned.set("object", prior.get("object").clone());
            return planned;
        }
        // An import has copied whatever is live, and may have copied values that are now write-only.
        if private_state.imported && !self.config.get("manifest_wo").is_null() {
            return self.planned(Value::Unknown);
        }
        let hides_the_same = prior.get(SENSITIVE_FIELDS) == self.config.get(SENSITIVE_FIELDS)
            && self.context.shows_values(prior) == self.context.shows_values(self.config);
        let object = match edit {
            None if hides_the_same => {
                return self.planned(prior.get("object").clone());
            }
            None => mask::unmasked(prior),
            Some([before, after]) => planned_object::for_update(
                before,
                after,
                &mask::unmasked(prior),
                &state::computed(self.config),
                !private_state.imported,
            ),
        };
        self.planned(like(&mask::masked(self.context, object, self.config), prior.get("object")))
    }

    async fn decide(
        &self,
        prior: &Value,
        planned: &Value,
        desired: Desired,
        is_unfinished: bool,
        private_state: &PrivateState,
    ) -> Result<Decided> {
        let address = state::address(prior);
        let key = state::key(&address, private_state).unwrap_or_else(|| Key::of(&address));
        // Only a replacement and the rules for StatefulSets look at the objects, which may be megabytes.
        let is_looked_at =
            key.group_kind() == STATEFUL_SET || !desired.immutable.is_empty() || !desired.unknown_immutable.is_empty();
        let [before, after] =
            [prior, planned].map(|state| if is_looked_at { mask::unmasked(state) } else { Json::Null });
        // While all of `object` is unknown, the manifest says what it can.
        let after =
            if after.is_object() || !is_looked_at { after } else { assume(&to_json(planned.get("manifest")), &before) };
        let subject =
            || Subject { key: key.clone(), stored: &before, ownership_record: &private_state.ownership_record };
        let change = Change { subject: subject(), after: &after, desired, is_unfinished };
        let decided = self.life_cycle().update(change).await.map_err(|error| error.at(Path::attribute("manifest")))?;
        if let Some(warning) = Planner::replacement_warning(&subject(), &decided) {
            self.call.report(warning.at(Path::attribute("manifest")));
        }
        Ok(decided)
    }

    fn planned(&self, object: Value) -> Value {
        let mut planned = self.config.clone();
        if self.config.get("object").is_null() {
            let is_foreseeable = ["computed_fields", SENSITIVE_FIELDS, SHOW_VALUES]
                .iter()
                .all(|name| self.config.get(name).is_wholly_known());
            planned.set("object", if is_foreseeable { object } else { Value::Unknown });
        }
        planned
    }

    /// Reports what the kind's schema does not allow, if the cluster is there. Gives the group-version's schemas.
    async fn check(&self, manifest: &Json) -> Result<Option<Arc<Json>>> {
        let known = assume(manifest, &Json::Null);
        let address = Address::of(&known);
        let Address { api_version, kind, .. } = &address;
        let session =
            Session::open(self.context, self.call).ok().filter(|_| !api_version.is_empty() && !kind.is_empty());
        let Some(session) = session else { return Ok(None) };
        let schemas = session.openapi_as_first_seen(api_version);
        let schemas = match catalog::table_of(&known) {
            Some(_) => session.briefly(schemas).await,
            // Its schema shapes the planned object, so it is worth the wait.
            None => session.while_reachable(schemas).await,
        };
        let Some(Ok(schemas)) = schemas else { return Ok(None) };
        let Some(schema) = schemas.as_deref().and_then(|schemas| Schema::find(schemas, api_version, kind)) else {
            if !lifecycle::is_custom(address.group()) && session.lacks_kind(api_version, kind).await {
                return Err(session.not_served(&address, None).await.at(Path::attribute("manifest")).into());
            }
            return Ok(None);
        };
        if self.context.plans_crd_of(&address) || FieldValidation::of(self.call).is_lenient() {
            return Ok(schemas);
        }
        let write_only = assume(&to_json(self.config.get("manifest_wo")), &Json::Null);
        for (attribute, values) in [("manifest", content::of(&known)), ("manifest_wo", write_only)] {
            for problem in schema.fit(&values).1 {
                let what = if matches!(problem, Problem::UnknownField { .. }) { "Unknown field" } else { "Wrong type" };
                let summary = format!("{what} in {address}");
                let diagnostic = match schema.is_built_in {
                    true => Diagnostic::error(summary).detail(problem.to_string()),
                    false => Diagnostic::warning(summary).detail(format!(
                        "{problem} The apply will fail, unless it changes the definition of {kind} first."
                    )),
                };
                self.call.report(diagnostic.at(Path::attribute(attribute)));
            }
        }
        Ok(schemas)
    }

    /// A module's `null` more often means "leave it out", and a selector with `""` matches nothing.
    fn warn_of_null_selectors(&self, manifest: &Json) {
        let mut paths =
            content::left_out(&content::of(&empty_values::spelled_out(manifest, None)), &content::of(manifest));
        paths.retain(|path| path.to_string().to_lowercase().contains("selector"));
        if !paths.is_empty() {
            let warning =
                Diagnostic::warning(format!("A null in a selector of {} is sent as \"\"", Address::of(manifest)));
            self.call.report(warning.at(Path::attribute("manifest")).detail(format!(
                "As with kubectl, these select an empty label: {}. To leave an entry out, filter the map:\n\n  \
                 {{ for key, value in local.selector : key => value if value != null }}",
                listed_paths(&paths)
            )));
        }
    }

    /// Gives the paths of what the object loses, if it has looked.
    async fn warn_of_excluded(
        &self,
        prior: &Value,
        before: &Json,
        after: &Json,
        private_state: &PrivateState,
    ) -> Vec<Path> {
        let address = Address { api_version: Address::of(after).api_version, ..state::address(prior) };
        let values = to_json(self.config.get("manifest_wo"));
        let is_revised = prior.get("manifest_wo_revision") != self.config.get("manifest_wo_revision");
        let is_custom = lifecycle::is_custom(address.group());
        let may_exclude = private_state.imported
            || unions::may_exclude(before, after, is_custom)
            || is_revised && unions::may_exclude(&Json::Null, &values, is_custom);
        if !may_exclude || self.context.phase(self.call) == Phase::Apply {
            return Vec::new();
        }
        let Ok(session) = &Session::open(self.context, self.call) else { return Vec::new() };
        let objects = Objects { session, manager: &manager(self.config), computed: &state::computed(self.config) };
        let desired =
            apply::DesiredObject { write_only: is_revised.then_some(&values), ..apply::DesiredObject::of(after) };
        objects.warn_of_excluded(&address, before, desired, private_state).await
    }

    /// The plan shows these as leaving `manifest`, which could be taken for their removal.
    fn warn_of_leftovers(
        &self,
        prior: &Value,
        [before, after]: [&Json; 2],
        private_state: &PrivateState,
        lost: &[Path],
    ) {
        // An apply does not look for what is lost, and its plan has said this.
        if !private_state.imported || self.context.phase(self.call) == Phase::Apply {
            return;
        }
        let before = content::of(before);
        let mut paths = content::left_out(&before, &empty_values::spoken_of(&before, &assume(after, &before)));
        paths.retain(|path| !lost.iter().any(|it| path.0.starts_with(&it.0)));
        if !paths.is_empty() {
            let warning =
                Diagnostic::warning(format!("{} keeps fields that are not configured", state::address(prior)));
            let ArgumentNames { manifest, removal, .. } = ArgumentNames::of(self.call);
            let detail = format!(
                "It was imported, and has fields that the configuration lacks: {}. This apply takes them out of \
                 {manifest}, and leaves them in the cluster. From then on, a field that is dropped is removed. To \
                 remove one now, {removal}.",
                listed_paths(&paths)
            );
            self.call.report(warning.detail(detail).at(Path::attribute("manifest")));
        }
    }
}

/// The object to judge an edit by. A masked value that the cluster chose is taken to be what the edit asks for, because a
/// wrong guess then costs a failed apply and not the object.
fn last_seen(prior: &Value, before: &Json, after: &Json) -> Json {
    assume(&mask::unmasked(prior), &assume(after, before))
}

fn is_sealed(manifest: &Json) -> bool {
    manifest["immutable"] == true && catalog::table_of(manifest).is_some()
}

/// The immutable fields that change, and those that may. An unknown value is taken to stay as it is, but for a name or a
/// namespace: those are usually unknown because they are about to change.
fn immutable_changes(
    address: &Address,
    before: &Json,
    after: &Json,
    object: &Json,
    private_state: &PrivateState,
) -> (Vec<Path>, Vec<Path>) {
    let before = if before.is_null() { object } else { before };
    let assumed = assume(after, before);
    let wanted = Address::of(&assumed);
    let metadata = |name| Path::attribute("metadata").field(name);
    let is_renamed = match wanted.name.is_empty() {
        true => assumed["metadata"]["generateName"] != object["metadata"]["generateName"],
        false => wanted.name != address.name,
    };
    let is_moved = wanted.namespace_or_default() != address.namespace_or_default();
    let those_that_hold = |paths: Vec<(bool, Path)>| Vec::from_iter(paths.into_iter().filter(|it| it.0).map(|it| it.1));
    let mut changing = those_that_hold(vec![
        (wanted.group() != address.group(), Path::attribute("apiVersion")),
        (wanted.kind != address.kind, Path::attribute("kind")),
        (is_renamed, metadata("name")),
        (is_moved && !private_state.cluster_scoped, metadata("namespace")),
    ]);
    if changing.is_empty() {
        changing = edit::immutable_changes(before, &assumed, object, private_state);
    }
    let unknown = those_that_hold(vec![
        (is_unknown(&after["metadata"]["name"]), metadata("name")),
        (is_unknown(&after["metadata"]["namespace"]) && !private_state.cluster_scoped, metadata("namespace")),
    ]);
    let located = |paths: Vec<Path>| paths.iter().map(|path| in_manifest(path, before, after)).collect();
    (located(changing), located(unknown))
}

/// Terraform ignores a path at which nothing changes, so this goes only as far as the manifests differ.
fn in_manifest(path: &Path, before: &Json, after: &Json) -> Path {
    let differs = |steps: &[Step]| field_path::get(before, steps) != field_path::get(after, steps);
    let length = (1..=path.0.len()).take_while(|&length| differs(&path.0[..length])).count();
    Path([Step::Attribute("manifest".into())].iter().chain(&path.0[..length]).cloned().collect())
}

//! Plans a `kubernetes_manifest`. The action never depends on the cluster, which only adds checks.

use std::sync::Arc;

use tfplugin::{Call, Diagnostic, Path, Result, Step, Value};

use super::state::{self, ManifestPrivate};
use super::values::{assume, is_unknown, like, to_json, unknown};
use super::{mask, promise};
use crate::Json;
use crate::arguments::manager;
use crate::arguments::patterns::SENSITIVE_FIELDS;
use crate::catalog::remake::STATEFUL_SET;
use crate::catalog::unions::{self, Excluded};
use crate::catalog::{self, lifecycle};
use crate::live::apply::{Desired, Objects};
use crate::live::messages::{records_import, replacement, waits_again};
use crate::live::{By, Context, Session, Subject};
use crate::manifest::openapi::{Problem, Schema};
use crate::manifest::{Memory, blanks, content, edit};
use crate::object::key::Key;
use crate::object::{Address, field_path, put, remove, secret};
use crate::provenance::is_marked_keep;

const MOST_FIELDS_NAMED: usize = 8;

pub struct Planner<'a> {
    pub context: &'a Context,
    pub call: &'a Call,
    pub config: &'a Value,
}

impl Planner<'_> {
    pub async fn create(&self) -> Result<Value> {
        let manifest = to_json(self.config.get("manifest"));
        let schemas = self.check(&manifest).await?;
        self.warn_of_null_selectors(&manifest);
        let Address { api_version, kind, .. } = Address::of(&manifest);
        let schema = schemas.as_deref().and_then(|schemas| Schema::find(schemas, &api_version, &kind));
        let object = promise::for_create(&manifest, &state::computed(self.config), schema);
        Ok(self.planned(like(&mask::masked(object, self.config), &Value::Null)))
    }

    /// Also gives the paths that force a replacement.
    pub async fn update(&self, prior: &Value, private: &ManifestPrivate) -> Result<(Value, Vec<Path>)> {
        let (before, after) = (to_json(prior.get("manifest")), to_json(self.config.get("manifest")));
        let memory = &Memory { imported: private.memory.imported || before.is_null(), ..private.memory.clone() };
        let is_withheld = before != after && differs_only_by_withheld(&before, &after, memory);
        self.warn_of_leftover_keys(prior, &after, memory);
        let mut replace = Vec::new();
        let masked = |object| self.planned(like(&mask::masked(object, self.config), prior.get("object")));
        let is_unchanged = before == after || is_withheld;
        let mut planned = if is_unchanged {
            let masks_the_same = prior.get(SENSITIVE_FIELDS) == self.config.get(SENSITIVE_FIELDS);
            if masks_the_same { self.planned(prior.get("object").clone()) } else { masked(mask::unmasked(prior)) }
        } else {
            let object = last_seen(prior, &before, &after);
            replace = replacing_changes(&state::address(prior), &before, &after, &object, memory);
            let is_doomed =
                state::key(&state::address(prior), memory).is_some_and(|key| self.context.ledger.is_doomed(&key));
            if replace.is_empty() && is_doomed && is_unknown(&after["metadata"]["namespace"]) {
                replace.push(Path::attribute("manifest").field("metadata").field("namespace"));
            }
            // A replacement is checked when it is planned as a create.
            if replace.is_empty() {
                self.check(&after).await?;
                if let Ok(session) = Session::open(self.context, self.call) {
                    session
                        .warn_of_crd_losses(&state::address(prior), memory.imported, |live| assume(&after, live))
                        .await;
                }
                let excluded = self.warn_of_excluded(prior, &before, &after, memory).await;
                self.warn_of_leftovers(prior, [&before, &after], memory, &excluded);
            }
            let (object, computed) = (mask::unmasked(prior), state::computed(self.config));
            masked(promise::for_update(&before, &after, &object, &computed, !memory.imported))
        };
        // An import has copied whatever is live, and may have copied values that are now write-only.
        if memory.imported && !self.config.get("manifest_wo").is_null() {
            planned = self.planned(Value::Unknown);
        }
        if is_withheld {
            planned.set("manifest", prior.get("manifest").clone());
        }
        if self.config.get("object").as_map().is_some() && !prior.get("object").is_null() {
            planned.set("object", prior.get("object").clone());
        }
        // Private state alone makes no update. `object` never has this member, so no expression depends on it.
        let only_records = private.unrecorded && is_unchanged;
        if (memory.unready.is_some() || only_records) && replace.is_empty() && self.config.get("object").is_null() {
            let mut object = to_json(planned.get("object"));
            put(&mut object, &["metadata", "resourceVersion"], unknown());
            planned.set("object", like(&object, prior.get("object")));
            let address = state::address(prior);
            self.call.report(if memory.unready.is_some() { waits_again(&address) } else { records_import(&address) });
        }
        let revisions = [prior, self.config].map(|state| state.get("manifest_wo_revision").as_int());
        if matches!(revisions, [Some(old), Some(new)] if old != new) && is_sealed(&before) {
            replace.push(Path::attribute("manifest_wo_revision"));
        }
        if let Some(key) = state::key(&state::address(prior), memory).filter(|_| !replace.is_empty()) {
            let subject = &Subject { key, stored: &mask::unmasked(prior), provenance: &memory.provenance };
            let at_manifest = |diagnostic: Diagnostic| diagnostic.at(Path::attribute("manifest"));
            self.context.check_timely(subject, &list(&replace)).map_err(at_manifest)?;
            self.context.plan_replacement(subject, is_marked_keep(&after)).map_err(at_manifest)?;
            replacement(subject, &list(&replace))
                .into_iter()
                .for_each(|warning| self.call.report(at_manifest(warning)));
        }
        if let Some(key) = state::key(&Address::of(&after), memory) {
            self.context.ledger.lists(&key, By::Resource)?;
            if replace.is_empty() && key.group_kind() == STATEFUL_SET {
                self.remake(&key, prior, memory, &mut planned).await?;
            }
        }
        Ok((planned, replace))
    }

    /// A StatefulSet that an update makes again has a new uid.
    async fn remake(&self, key: &Key, prior: &Value, memory: &Memory, planned: &mut Value) -> Result<()> {
        let [before, mut after] = [prior, planned].map(|state| to_json(state.get("object")));
        if after.is_object()
            && self.context.plan_remake(self.call, key, [&before, &after], &memory.provenance).await?
            && self.config.get("object").is_null()
        {
            content::ASSIGNED.into_iter().for_each(|name| put(&mut after, &["metadata", name], unknown()));
            planned.set("object", like(&after, prior.get("object")));
        }
        Ok(())
    }

    fn planned(&self, object: Value) -> Value {
        let mut planned = self.config.clone();
        if self.config.get("object").is_null() {
            let is_foreseeable =
                ["computed_fields", SENSITIVE_FIELDS].iter().all(|name| self.config.get(name).is_wholly_known());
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
        let mut paths = edit::left_out(&content::of(&blanks::spelled_out(manifest, None)), &content::of(manifest));
        paths.retain(|path| path.to_string().to_lowercase().contains("selector"));
        if !paths.is_empty() {
            let warning =
                Diagnostic::warning(format!("A null in a selector of {} is sent as \"\"", Address::of(manifest)));
            self.call.report(warning.at(Path::attribute("manifest")).detail(format!(
                "As with kubectl, these select an empty label: {}. To leave an entry out, filter the map:\n\n  \
                 {{ for key, value in local.selector : key => value if value != null }}",
                list(&paths)
            )));
        }
    }

    /// An import leaves a Secret's values out of `manifest`, so the plan cannot show that the configuration lacks one.
    fn warn_of_leftover_keys(&self, prior: &Value, after: &Json, memory: &Memory) {
        if !memory.imported || memory.withheld.is_empty() {
            return;
        }
        let configured = &content::of(after)["data"];
        let keys: Vec<&str> =
            memory.withheld.keys().filter(|key| configured[key].is_null()).map(String::as_str).collect();
        if configured.is_object() && self.config.get("manifest_wo").is_null() && !keys.is_empty() {
            let warning = Diagnostic::warning(format!("{} keeps keys that are not configured", state::address(prior)));
            self.call.report(warning.at(Path::attribute("manifest")).detail(format!(
                "It was imported, and has keys that the configuration lacks: {}. They stay in the cluster. Remove them with \
                 kubectl. Once an apply has written this Secret, a key that is dropped is removed.",
                keys.join(", ")
            )));
        }
    }

    /// Gives the fields that it has named.
    async fn warn_of_excluded(&self, prior: &Value, before: &Json, after: &Json, memory: &Memory) -> Vec<Excluded> {
        let address = Address { api_version: Address::of(after).api_version, ..state::address(prior) };
        let values = to_json(self.config.get("manifest_wo"));
        let is_revised = prior.get("manifest_wo_revision") != self.config.get("manifest_wo_revision");
        let is_custom = lifecycle::is_custom(address.group());
        let may_exclude = unions::may_exclude(before, after, is_custom)
            || is_revised && unions::may_exclude(&Json::Null, &values, is_custom);
        if !may_exclude || self.call.is_during_apply() {
            return Vec::new();
        }
        let Ok(session) = &Session::open(self.context, self.call) else { return Vec::new() };
        let objects = Objects { session, manager: &manager(self.config), computed: &state::computed(self.config) };
        let desired = Desired { write_only: is_revised.then_some(&values), ..Desired::of(after) };
        objects.warn_of_excluded(&address, before, desired, memory).await
    }

    /// The plan shows these as leaving `manifest`, which could be taken for their removal.
    fn warn_of_leftovers(&self, prior: &Value, [before, after]: [&Json; 2], memory: &Memory, excluded: &[Excluded]) {
        if !memory.imported {
            return;
        }
        let before = content::of(before);
        let mut paths = edit::left_out(&before, &blanks::spoken_of(&before, &assume(after, &before)));
        paths.retain(|path| excluded.iter().all(|it| it.path != *path));
        if !paths.is_empty() {
            let warning =
                Diagnostic::warning(format!("{} keeps fields that are not configured", state::address(prior)));
            let detail = format!(
                "It was imported, and has fields that the configuration lacks: {}. This apply takes them out of \
                 manifest, and leaves them in the cluster. From then on, a field that is dropped is removed. To \
                 remove one now, set it to null.",
                list(&paths)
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

/// Whether the configuration only adds Secret values that the object is known to have. Planning that would print them.
fn differs_only_by_withheld(before: &Json, after: &Json, memory: &Memory) -> bool {
    let without_values = |manifest: &Json| {
        let mut rest = manifest.clone();
        secret::members(manifest).iter().for_each(|member| drop(remove(&mut rest, member)));
        rest
    };
    !memory.withheld.is_empty() && without_values(before) == without_values(after) && {
        let after = content::of(after);
        memory.recall(content::of(before), &after) == after
    }
}

/// The manifest for an apply. Only the planned one heeds `ignore_changes`, but it may lack a Secret's withheld values.
pub fn to_write(mut planned: Json, configured: Json, memory: &Memory) -> Json {
    if differs_only_by_withheld(&planned, &configured, memory) {
        return configured;
    }
    let (promised, wanted) = (content::of(&planned), content::of(&configured));
    for key in memory.withheld.keys().filter(|key| promised["data"][key].is_null() && !wanted["data"][key].is_null()) {
        put(&mut planned, &["data", key], content::PLACEHOLDER.into());
    }
    planned
}

/// An unknown value is taken to stay as it is, because a wrong guess then costs a failed apply and not the object. The
/// exception is the name of an object that holds no data: it is usually unknown because it is about to change.
fn replacing_changes(address: &Address, before: &Json, after: &Json, object: &Json, memory: &Memory) -> Vec<Path> {
    let before = if before.is_null() { object } else { before };
    let assumed = assume(after, before);
    let wanted = Address::of(&assumed);
    let metadata = |name| Path::attribute("metadata").field(name);
    let may_change = |name: &str| is_unknown(&after["metadata"][name]) && memory.provenance.loss(object).is_none();
    let is_renamed = match wanted.name.is_empty() {
        true => assumed["metadata"]["generateName"] != object["metadata"]["generateName"],
        false => wanted.name != address.name,
    };
    let is_moved = wanted.namespace_or_default() != address.namespace_or_default() || may_change("namespace");
    let identity = [
        (wanted.group() != address.group(), Path::attribute("apiVersion")),
        (wanted.kind != address.kind, Path::attribute("kind")),
        (is_renamed || may_change("name"), metadata("name")),
        (is_moved && !memory.cluster_scoped, metadata("namespace")),
    ];
    let mut paths: Vec<Path> = identity.into_iter().filter(|(changes, _)| *changes).map(|(_, path)| path).collect();
    if paths.is_empty() {
        paths = edit::immutable_changes(before, &assumed, object, memory);
    }
    paths.iter().map(|path| in_manifest(path, before, after)).collect()
}

/// Terraform ignores a path at which nothing changes, so this goes only as far as the manifests differ.
fn in_manifest(path: &Path, before: &Json, after: &Json) -> Path {
    let differs = |steps: &[Step]| field_path::get(before, steps) != field_path::get(after, steps);
    let length = (1..=path.0.len()).take_while(|&length| differs(&path.0[..length])).count();
    Path([Step::Attribute("manifest".into())].iter().chain(&path.0[..length]).cloned().collect())
}

fn list(paths: &[Path]) -> String {
    let mut names: Vec<String> = paths.iter().take(MOST_FIELDS_NAMED).map(Path::to_string).collect();
    names.extend((paths.len() > names.len()).then(|| format!("and {} more", paths.len() - names.len())));
    names.join(", ")
}

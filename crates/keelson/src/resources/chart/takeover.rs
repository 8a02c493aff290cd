//! Helm's own record of a release, from which an import or a move takes the state. No object is written.

use serde_json::json;
use tfplugin::{Call, Diagnostic, Instance, MoveSource, Result, Value};

use super::files::Files;
use super::history::{DEPLOYED, Entry, History, format};
use super::record::{Record, values_digest};
use super::redaction::printable_notes;
use super::schema::{check_name, schema, text_of};
use super::values::{self, Values};
use super::{origins, own_text, past_secrets, write_only};
use crate::Json;
use crate::catalog::checks;
use crate::catalog::lifecycle::CRD;
use crate::live::{Found, Session};
use crate::manifest::openapi::Problem;
use crate::manifest::view::View;
use crate::manifest::{PrivateState, content};
use crate::object::key::Key;
use crate::object::meaning::digest;
use crate::object::{field_path, items, members, remove, secret};
use crate::ownership::overrides::Overrides;
use crate::ownership::{Manager, helm_managers};
use crate::resources::bundle::inventory::{self, InventoryEntry};
use crate::resources::bundle::redaction::{Origin, Origins};
use crate::resources::bundle::{Engine, Inventory, hooks, is_helm_release, marks};

/// The arguments that mean here what they mean on a `helm_release`.
const CARRIED_OVER: &str = "name namespace chart repository version values set set_sensitive wait create_namespace skip_crds \
                            disable_webhooks pass_credentials repository_username repository_password repository_ca_file \
                            repository_cert_file repository_key_file set_list atomic cleanup_on_fail \
                            description devel verify keyring dependency_update postrender set_wo_revision";

/// The refresh that follows completes this state, as it does that of a move.
pub fn imported(id: &str) -> Result<Instance> {
    let (namespace, name) = id.split_once('/').unwrap_or(("default", id));
    if check_name(name).and(checks::dns_label(namespace)).is_err() {
        let detail = format!("{id:?} is not the namespace/name of a Helm release, such as \"monitoring/grafana\".");
        return Err(Diagnostic::error("Invalid import id").detail(detail));
    }
    let value = Value::object([("name", name.into()), ("namespace", namespace.into()), ("wait", true.into())]);
    Ok(Instance { value, private: Vec::new() })
}

pub fn moved(MoveSource { type_name, state, .. }: MoveSource) -> Result<Instance> {
    if type_name != "helm_release" {
        let error = Diagnostic::error(format!("A {type_name} cannot be moved to kubernetes_chart"));
        return Err(error.detail("Only a helm_release can be."));
    }
    let part = |name: &str| state[name].as_str().filter(|part| !part.is_empty());
    let mut moved =
        imported(&format!("{}/{}", part("namespace").unwrap_or("default"), part("name").unwrap_or_default()))?;
    for attribute in schema().block.attributes.iter().filter(|it| CARRIED_OVER.split(' ').any(|name| name == it.name)) {
        // hashicorp/helm stores its defaults, which would show as changes.
        let mut stored = state[attribute.name].clone();
        // In hashicorp/helm 2, it is a block.
        if attribute.name == "postrender" && stored.is_array() {
            stored = stored[0].clone();
        }
        for setting in stored.as_array_mut().into_iter().flatten().filter(|setting| setting["type"] == "") {
            setting["type"] = Json::Null;
        }
        if !stored.is_null() && stored != "" && stored != json!([]) && (stored != false || attribute.name == "wait") {
            moved.value.set(attribute.name, Value::from_state_json(&stored, &attribute.ty)?);
        }
    }
    // Keelson's own `helm_release` has a record.
    let source = Value::object([("record", state["record"].as_str().into())]);
    past_secrets::memory_of(&source).store(&mut moved.value);
    Ok(moved)
}

/// Fills in the state of an import or a move.
pub async fn complete(engine: &Engine, call: &Call, mut state: Value) -> Result<Instance> {
    let session = &Session::open(&engine.context, call)?;
    let id = format!("{}/{}", text_of(&state, "namespace"), text_of(&state, "name"));
    let refuse = |why: String| Diagnostic::error(format!("The Helm release {id} cannot be taken over")).detail(why);
    let history = History::read(session, &state, true).await?;
    let history = history.ok_or_else(|| refuse("These credentials may not list Secrets in its namespace.".into()))?;
    // The refresh of a `helm_release` goes on from here to the later revisions, and warns of one that is pending.
    let takes_any = is_helm_release(&state);
    history.pending().filter(|_| !takes_any).map_or(Ok(()), Err)?;
    if history.entries.is_empty() {
        return Err(refuse(
            "Helm has no record of it in this cluster. `helm list --all-namespaces` shows the releases.".into(),
        ));
    }
    let entry = history.last_deployed().filter(|_| takes_any).or(history.entries.last());
    let (revision, release) = (entry.map_or(0, |entry| entry.revision), history.release(entry).await?);
    let release = release.ok_or_else(|| refuse(format!("The record of its revision {revision} cannot be read.")))?;
    let part = |pointer: &str| release.pointer(pointer).and_then(Json::as_str).unwrap_or_default();
    let is_deployed = part("/info/status") == DEPLOYED;
    if !is_deployed && !takes_any {
        return Err(refuse(format!(
            "Its last revision is {}, so its objects may not be those on record. First let Helm upgrade it or roll it back.",
            part("/info/status")
        )));
    }

    let (yaml, values) = (format::yaml_of(&release), format::values(&release));
    // An import is not told which of the values the configuration gives as sensitive.
    let may_have_secrets = origins::has_secrets(&state)
        || state.get("chart").is_null() && values != json!({})
        || !past_secrets::sensitive_places(&state, &state, &values).is_empty();
    if state.get("chart").is_null() {
        state.set("chart", part("/chart/metadata/name"));
        state.set("version", part("/chart/metadata/version"));
        state.set("set_sensitive", likely_secrets(&values));
    }
    let (notes, source) = (printable_notes(engine, part("/info/notes"), &yaml, &state), engine.sources.get(&yaml)?);
    state.set("yaml", yaml);
    state.set("revision", revision);
    state.set("chart_version", part("/chart/metadata/version"));
    state.set("app_version", part("/chart/metadata/appVersion"));
    state.set("id", format!("{:016x}", fastrand::u64(..)));
    state.set("complete", is_deployed);
    let outlines = outlines_on_record(&release["chart"]);
    // Helm's record does not say which of its values are write-only, so then state's own stand for the others.
    let memory = Record::of(&state);
    let is_write_only = write_only::is_used(&state) || past_secrets::may_be_write_only(&memory, &values);
    let values = if is_write_only { Values::of(&state)?.merged } else { values };
    let mut record = Record {
        values: values_digest(&values),
        outlines,
        helm_revision: Some(revision),
        helm_uid: entry.and_then(Entry::uid),
        helm_failed: !is_deployed,
        due: (!is_deployed).then(|| "upgrade".to_owned()),
        helm_installed: format::first_deployed(&release),
        salt: if is_write_only { write_only::new_salt() } else { String::new() },
        marked: true,
        past_salt: memory.past_salt,
        past_sensitive: memory.past_sensitive,
        ..Record::default()
    };
    let evidence = origins::Evidence {
        public: own_text::lines(&format::files(&release["chart"]), &state),
        without_secrets: None,
        otherwise: if may_have_secrets { Origin::MaybeSensitive } else { Origin::User },
        earlier: Origins::default(),
    };
    evidence.note(&mut record, &source, &notes);
    record.store(&mut state);

    engine.settle_show_values(&mut state);
    engine.describe(&mut state)?;
    let documents = engine.sources.documents(&state)?;
    let chart = &state;
    let looks = documents.iter().map(|(key, document)| async move {
        let found = session.find(&document.address).await?;
        // An install may have failed because the name was taken.
        let Some(found) = found.filter(|found| is_deployed || marks::are_on(&found.live, chart)) else {
            return Ok(None);
        };
        let changes = dropped_fields(session, &document.manifest.whole(), &found).await;
        let private_state =
            PrivateState { predecessors: helm_managers(&found.live), changes, ..PrivateState::default() };
        Result::<_>::Ok(Some((
            key.clone(),
            InventoryEntry::new(document, private_state),
            marks::id_of_creator(&found.live, chart),
        )))
    });
    let (mut inventory, mut earlier_id) = (Inventory::new(), None);
    for look in session.concurrently(looks).await {
        let Some((key, held, creator)) = look? else { continue };
        inventory.insert(key, held);
        earlier_id = earlier_id.or(creator);
    }
    // The release was given back to Helm. Under a new id, its objects would pass for another resource's.
    if let Some(id) = earlier_id.as_deref().or(history.last_writer()) {
        state.set("id", id);
    }
    Ok(inventory::store(state, inventory, &documents))
}

/// Says which of a manifest's fields its kind lacks. The server dropped them from Helm's write, so they are no drift.
async fn dropped_fields(session: &Session<'_>, manifest: &Json, found: &Found) -> Overrides {
    let desired = content::of(manifest);
    let view = View { manager: &Manager::default(), computed: &[], private_state: &PrivateState::default() };
    let (resource, mut kept) = (&found.object.resource, desired.clone());
    if view.shown(&desired, &found.live) == desired {
        return Overrides::default();
    }
    let Ok(schemas) = session.schemas(resource, None).await else { return Overrides::default() };
    for problem in schemas.of(resource).map(|schema| schema.fit(&desired).1).unwrap_or_default() {
        let Problem::UnknownField { path, .. } = &problem else { continue };
        if let Some((last, parent)) = path.0.split_last()
            && let Some((name, parent)) = field_path::name(last).zip(field_path::get_mut(&mut kept, parent))
        {
            remove(parent, name);
        }
        let warning = Diagnostic::warning(format!("The cluster drops a field of {}", found.object));
        session.call.report(warning.detail(problem.to_string()));
    }
    Overrides::between(&desired, &kept, secret::members(&desired))
}

/// An import is not told the configuration, yet its plan prints the objects. So these count as sensitive until then.
fn likely_secrets(values: &Json) -> Value {
    let is_secret = |(path, text): &(String, String)| {
        let name = path.rsplit('.').next().unwrap_or_default().to_lowercase();
        let endings = ["password", "passwd", "pass", "secret", "token", "key", "credentials"];
        !text.is_empty()
            && endings.iter().any(|ending| name.ends_with(ending))
            && !name.contains("existing")
            && name != "key"
    };
    let setting = |(name, text): (String, String)| {
        Value::object([("name", name.into()), ("value", text.into()), ("type", "literal".into())])
    };
    let settings: Vec<Value> = values::strings("", values).into_iter().filter(is_secret).map(setting).collect();
    Some(settings).filter(|settings| !settings.is_empty()).into()
}

fn outline(metadata: &Json, mut templates: Vec<(&str, String)>, defaults: &Json) -> String {
    let word =
        |json: &Json| json.as_str().map_or_else(|| json.as_number().map(ToString::to_string), |it| Some(it.into()));
    let version = |chart: &Json| ["name", "version", "appVersion"].map(|name| word(&chart[name]).unwrap_or_default());
    templates.sort();
    let templates: Vec<_> = templates.iter().map(|(name, text)| (name, text.replace("\r\n", "\n"))).collect();
    let defaults = defaults.as_object().filter(|defaults| !defaults.is_empty());
    digest(&json!([version(metadata), templates, defaults]))
}

/// With and without the default values.
fn outlines_on_record(chart: &Json) -> Vec<String> {
    let files = format::files(chart);
    let templates = || files.texts().filter(|(name, _)| *name != "values.yaml");
    let templates = || templates().map(|(name, text)| (name.as_str(), text.to_owned())).collect();
    [&chart["values"], &Json::Null].map(|defaults| outline(&chart["metadata"], templates(), defaults)).into()
}

/// Helm's record lacks the subcharts, and has their default values mixed into the chart's own.
pub fn outline_of(files: &Files) -> String {
    let templates = files.texts().filter(|(name, _)| name.starts_with("templates/"));
    let has_subcharts = files.0.keys().any(|name| name.starts_with("charts/"));
    let defaults = if has_subcharts { Json::Null } else { files.document("values.yaml") };
    outline(
        &files.document("Chart.yaml"),
        templates.map(|(name, text)| (name.as_str(), text.to_owned())).collect(),
        &defaults,
    )
}

/// Whether what all renderings agree on differs from the record. An object that they lack may be one that a `lookup`
/// makes only once.
pub fn differs_from_record(first: &[(Key, Json)], others: &[Vec<(Key, Json)>], record: &[(Key, Json)]) -> bool {
    fn differs(first: &Json, others: Vec<&Json>, recorded: &Json) -> bool {
        first != recorded
            && (others.iter().all(|other| *other == first)
                || members(first)
                    .any(|(name, it)| differs(it, others.iter().map(|o| &o[name]).collect(), &recorded[name]))
                || (items(first).iter().enumerate())
                    .any(|(at, it)| differs(it, others.iter().map(|other| &other[at]).collect(), &recorded[at])))
    }
    fn find<'a>(manifests: &'a [(Key, Json)], key: &Key) -> Option<&'a Json> {
        manifests.iter().find(|it| it.0 == *key).map(|it| &it.1)
    }
    first.iter().any(|(key, manifest)| {
        let in_others: Option<Vec<&Json>> = others.iter().map(|other| find(other, key)).collect();
        match (in_others, find(record, key)) {
            (Some(others), Some(recorded)) => !key.name.is_empty() && differs(manifest, others, recorded),
            // The record lacks `crds/`, and the hooks of a release that was installed without them.
            (Some(_), None) => key.group_kind() != CRD && hooks::events(manifest).is_empty(),
            (None, _) => false,
        }
    })
}

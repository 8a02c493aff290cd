//! What a refresh shows and an update does, for an object that another field manager has written to.

use serde_json::json;

use super::edit::Difference;
use super::view::View;
use super::{PrivateState, content};
use crate::Json;
use crate::object::{field_path, members, put};
use crate::ownership::Manager;

/// An object of which we own all but the value at `path`, which `writer` has changed.
struct Edited {
    manifest: Json,
    live: Json,
    path: &'static str,
}

fn fields(json: &Json) -> Json {
    Json::Object(members(json).map(|(name, member)| (format!("f:{name}"), fields(member))).collect())
}

/// `writer` is a manager, with `/scale` after it if it wrote through that subresource, or `+status` if it also writes
/// that.
fn edited(kind: &str, path: &'static str, configured: Json, found: Json, writer: &str) -> Edited {
    let (api_version, kind) = kind.rsplit_once('/').unwrap();
    let steps: Vec<&str> = path.split('.').collect();
    let object = |value: Json| {
        let mut object = json!({"apiVersion": api_version, "kind": kind, "metadata": {"name": "it"}});
        put(&mut object, &steps, value);
        object
    };
    let (manifest, mut live, mut theirs) = (object(configured), object(found), Json::Null);
    put(&mut theirs, &steps, true.into());
    let (manager, subresource) = writer.trim_end_matches("+status").split_once('/').unwrap_or((writer, ""));
    let manager = manager.trim_end_matches("+status");
    let mut entries = vec![
        json!({"manager": "Terraform", "operation": "Apply", "fieldsV1": {"f:metadata": {"f:labels": {"f:a": {}}}}}),
        json!({"manager": manager, "operation": "Update", "subresource": subresource, "fieldsV1": fields(&theirs)}),
    ];
    if writer.ends_with("+status") {
        entries.push(json!({"manager": manager, "subresource": "status", "fieldsV1": {"f:status": {"f:ready": {}}}}));
    }
    live["metadata"]["managedFields"] = entries.into();
    Edited { manifest, live, path }
}

impl Edited {
    fn with_view<T>(&self, force: bool, work: impl FnOnce(View<'_>) -> T) -> T {
        let (manager, private_state) =
            (Manager { force, ..Manager::default() }, PrivateState { written: true, ..PrivateState::default() });
        work(View { manager: &manager, computed: &[], private_state: &private_state })
    }

    fn is_drift(&self, force: bool) -> bool {
        self.with_view(force, |view| view.drift(&self.manifest, &self.live).is_some())
    }

    /// The value at the path after an update to this configured one, or `None` for a conflict.
    fn after_update(&self, configured: Json) -> Option<Json> {
        let (before, path) = (content::of(&self.manifest), field_path::parse(self.path).unwrap());
        let mut after = before.clone();
        field_path::set(&mut after, &path, configured);
        let difference = self.with_view(false, |view| Difference::new(view, &before, &after, &self.live, None));
        difference.conflicts.is_empty().then(|| field_path::get(&difference.target, &path.0).clone())
    }
}

const DEPLOYMENT: &str = "apps/v1/Deployment";
const BUOY: &str = "example.com/v1/Buoy";
const API_SERVICE: &str = "apiregistration.k8s.io/v1/APIService";

#[test]
fn a_changed_value_is_drift_unless_there_is_evidence() {
    for (kind, path, configured, writer, is_drift) in [
        (DEPLOYMENT, "spec.template.spec.hostname", "a", "k9s", true),
        (DEPLOYMENT, "spec.template.spec.hostname", "a", "helm", true),
        (DEPLOYMENT, "spec.template.spec.hostname", "a", "kubectl-edit+status", true),
        (DEPLOYMENT, "spec.template.spec.hostname", "a", "Terraform-patch", false),
        (DEPLOYMENT, "spec.replicas", "1", "kube-controller-manager/scale", false),
        (DEPLOYMENT, "spec.replicas", "1", "kubectl/scale", true),
        (DEPLOYMENT, "spec.replicas", "1", "k9s/scale", true),
        (DEPLOYMENT, "spec.replicas", "1", "script", true),
        (BUOY, "spec.colour", "red", "operator", true),
        (BUOY, "spec.colour", "red", "operator+status", false),
        (API_SERVICE, "spec.caBundle", "Cg==", "injector", false),
        (API_SERVICE, "spec.caBundle", "Cg==", "helm", true),
        (BUOY, "spec.caBundle", "Cg==", "injector", true),
        ("v1/Secret", "data.password", "YQ==", "rotator", false),
        ("v1/Secret", "data.password", "YQ==", "helm", true),
        ("v1/Secret", "data.password", "YQ==", "Helm", true),
        ("v1/Secret", "data.password", "YQ==", "helm3.exe", true),
        ("v1/Secret", "data.password", "YQ==", "kubectl-patch", true),
        ("v1/Secret", "metadata.labels.tier", "web", "rotator", true),
        ("v1/ConfigMap", "data.bundle", "", "injector", false),
        ("v1/ConfigMap", "data.bundle", "", "helm", true),
    ] {
        let case = edited(kind, path, configured.into(), "Yg==".into(), writer);
        assert_eq!(case.is_drift(false), is_drift, "{path} by {writer}");
        let expected = if is_drift { configured } else { "Yg==" };
        assert_eq!(case.after_update(configured.into()), Some(expected.into()), "{path} by {writer}");
        let dropped = if is_drift && path != "spec.replicas" { Json::Null } else { "Yg==".into() };
        assert_eq!(case.after_update(Json::Null), Some(dropped), "{path} by {writer} is dropped");
        let is_in_conflict = !is_drift && !configured.is_empty();
        assert_eq!(case.after_update("Yw==".into()).is_none(), is_in_conflict, "{path} by {writer} is edited");
        assert_eq!(case.is_drift(true), writer != "Terraform-patch" && (is_drift || !configured.is_empty()));
    }
}

#[test]
fn an_equal_quantity_is_no_change_and_other_text_is() {
    for (kind, path, configured, found, is_drift) in [
        (BUOY, "spec.memory", json!("2048Mi"), "2Gi", false),
        (BUOY, "spec.cpu", json!(0.5), "500m", false),
        (BUOY, "spec.limits.cpu", json!("1.0"), "1", false),
        (BUOY, "spec.memory", json!("2048Mi"), "2G", true),
        (BUOY, "spec.version", json!("1.10"), "1.1", true),
        (BUOY, "metadata.labels.size", json!("1000"), "1k", true),
        ("v1/ResourceQuota", "spec.hard.memory", json!("2Gi"), "2147483648", false),
        ("v1/ConfigMap", "data.timeout", json!("1000m"), "1", true),
    ] {
        for writer in ["operator", "kubectl-edit"] {
            assert_eq!(
                edited(kind, path, configured.clone(), found.into(), writer).is_drift(false),
                is_drift,
                "{path}"
            );
        }
    }
}

#[test]
fn an_addition_to_a_selector_is_drift_unless_the_catalog_lists_it() {
    for (key, writer, is_drift) in [
        ("track", "k9s", true),
        ("track", "helm", true),
        ("track", "operator+status", false),
        ("rollouts-pod-template-hash", "rollouts-controller", false),
    ] {
        let case = edited("v1/Service", "spec.selector", json!({"app": "a"}), json!({"app": "a", key: "b"}), writer);
        assert_eq!(case.is_drift(false), is_drift, "{key} by {writer}");
        assert_eq!(case.after_update(json!({"app": "a"})).unwrap()[key].is_null(), is_drift, "{key} by {writer}");
    }
}

#[test]
fn an_update_names_what_it_takes_out_of_a_value_that_it_starts_to_configure() {
    let found = json!({"labels": {"a": "1"}, "terms": [{"key": "b", "values": ["1", "2"]}]});
    let mut case = edited(BUOY, "spec.selector", Json::Null, found, "kubectl-edit");
    case.manifest["spec"] = json!({});
    for (configured, expected) in [
        (json!({"labels": {"a": "2"}}), "terms"),
        (json!({"labels": {}, "terms": [{"key": "b", "values": ["1"]}]}), "labels.a terms[0]"),
    ] {
        let (before, mut after) = (content::of(&case.manifest), content::of(&case.manifest));
        after["spec"]["selector"] = configured;
        let difference = case.with_view(false, |view| Difference::new(view, &before, &after, &case.live, None));
        let paths: Vec<_> = difference.excluded.iter().map(|it| it.path.to_string()).collect();
        assert_eq!(paths.join(" ").replace("spec.selector.", ""), expected);
    }
}

#[test]
fn a_map_that_is_not_known_yet_is_not_said_to_lose_another_managers_keys() {
    let mut case = edited(BUOY, "spec.map.theirs", "1".into(), "1".into(), "k9s");
    case.manifest["spec"] = json!({"map": {"ours": "1"}});
    for (configured, lost) in [(crate::object::unknown::unknown(), 0), (json!("text"), 1)] {
        let (before, mut after) = (content::of(&case.manifest), content::of(&case.manifest));
        after["spec"]["map"] = configured;
        let difference = case.with_view(false, |view| Difference::new(view, &before, &after, &case.live, None));
        assert_eq!(difference.excluded.len(), lost, "{after}");
    }
}

#[test]
fn to_spell_out_what_the_server_has_put_for_an_empty_value_takes_no_replacement() {
    let driver = |modes: Json| json!({"apiVersion": "storage.k8s.io/v1", "kind": "CSIDriver", "spec": {"volumeLifecycleModes": modes}});
    for (mode, is_in_place) in [("Persistent", true), ("Ephemeral", false)] {
        let (before, after) = (driver(json!([])), driver(json!([mode])));
        let changes = super::edit::immutable_changes(&before, &after, &before, &PrivateState::default());
        assert_eq!(changes.is_empty(), is_in_place, "{mode}");
    }
}

#[test]
fn collected_rules_end_with_the_aggregation() {
    let (ours, collected) = (json!([{"verbs": ["get"]}]), json!([{"verbs": ["*"]}]));
    for (rules, is_named) in [(Json::Null, true), (json!([]), true), (ours, false)] {
        let kind = "rbac.authorization.k8s.io/v1/ClusterRole";
        let mut case = edited(kind, "rules", rules.clone(), collected.clone(), "clusterrole-aggregation-controller");
        let after = content::of(&case.manifest);
        case.manifest["aggregationRule"] = json!({"clusterRoleSelectors": [{}]});
        case.live["aggregationRule"] = case.manifest["aggregationRule"].clone();
        let before = content::of(&case.manifest);
        let difference = case.with_view(false, |view| Difference::new(view, &before, &after, &case.live, None));
        assert_eq!(difference.target["rules"], rules);
        assert_eq!((difference.conflicts.len(), !difference.excluded.is_empty()), (0, is_named), "{rules}");
    }
}

#[test]
fn an_edit_to_an_empty_value_empties_a_field_unless_it_was_left_to_its_writer() {
    let role = "rbac.authorization.k8s.io/v1/Role";
    for (kind, path, configured, found, empty, is_emptied) in [
        (role, "rules", json!([{"verbs": ["get"]}]), json!([{"verbs": ["*"]}]), json!([]), true),
        ("v1/ConfigMap", "data.mode", json!("ours"), json!("theirs"), json!(""), true),
        ("v1/Secret", "data.password", json!("YQ=="), json!("Yg=="), json!(""), false),
    ] {
        let case = edited(kind, path, configured, found.clone(), "k9s");
        assert_eq!(case.after_update(empty.clone()), Some(if is_emptied { empty } else { found }), "{path}");
    }
}

#[test]
fn stored_drift_is_no_edit_of_a_field_that_has_been_rotated_since() {
    let case = edited("v1/Secret", "data.password", "YQ==".into(), "Yg==".into(), "rotator");
    let (after, mut private_state) = (content::of(&case.manifest), PrivateState::default());
    private_state.note_drift(&field_path::parse(case.path).unwrap(), &after);
    let mut before = after.clone();
    before["data"]["password"] = content::PLACEHOLDER.into();
    let view = View { manager: &Manager::default(), computed: &[], private_state: &private_state };
    let difference = Difference::new(view, &before, &after, &case.live, None);
    assert_eq!((difference.conflicts, difference.target), (Vec::new(), case.live));
}

#[test]
fn a_port_with_an_empty_name_is_put_back_after_a_hand_edit_of_its_number() {
    let ours = json!([{"name": "", "port": 80}]);
    let mut case = edited("v1/Service", "spec.ports", ours.clone(), json!([{"port": 81, "protocol": "TCP"}]), "k9s");
    let item = json!({r#"k:{"port":81,"protocol":"TCP"}"#: {".": {}, "f:port": {}}});
    case.live["metadata"]["managedFields"][1]["fieldsV1"]["f:spec"]["f:ports"] = item;
    assert_eq!(case.after_update(ours.clone()), Some(ours));
}

#[test]
fn an_import_does_not_empty_the_room_that_another_writer_has_filled() {
    let case = edited(API_SERVICE, "spec.caBundle", "".into(), "Yg==".into(), "injector");
    let (before, after) = (content::of(&case.live), content::of(&case.manifest));
    let view = View { manager: &Manager::default(), computed: &[], private_state: &PrivateState::imported() };
    assert_eq!(Difference::new(view, &before, &after, &case.live, None).target, case.live);
}

#[test]
fn an_aggregated_role_that_collects_nothing_has_not_drifted() {
    let mut case =
        edited("rbac.authorization.k8s.io/v1/ClusterRole", "rules", json!([{"verbs": ["get"]}]), Json::Null, "x");
    case.live["metadata"]["managedFields"] = json!([]);
    assert!(case.is_drift(false));
    case.live["aggregationRule"] = json!({"clusterRoleSelectors": [{}]});
    assert_eq!((case.is_drift(false), case.is_drift(true)), (false, true));
}

//! Each operation, on a cluster that behaves.

use std::sync::{Arc, Mutex};

use cluster::{
    Collection, DeleteOptions, Deletion, Error, ListOptions, ObjectRef, PatchKind, Propagation, WriteOptions,
};
use serde_json::json;
use testbed::{Cluster, unique_name};

use crate::support::*;

#[tokio::test]
async fn a_create_never_adopts() {
    let (client, maps, us) = (admin(), config_maps(), as_manager("us"));
    let tides = maps.object("tides");
    let dry_run = WriteOptions { dry_run: true, ..us.clone() };
    client.create_by_apply(&tides, &config_map("tides", "low"), &dry_run).await.unwrap();
    assert_eq!(client.get(&tides).await.unwrap(), None);

    let made = client.create_by_apply(&tides, &config_map("tides", "low"), &us).await.unwrap();
    for (tide, options) in [("low", us), ("high", WriteOptions { force: true, ..as_manager("them") })] {
        let body = config_map("tides", tide);
        assert_says(client.create(&maps, &body, &options).await, &["tides\" already exists"]);
        assert_says(client.create_by_apply(&tides, &body, &options).await, &["tides\" already exists"]);
    }
    assert_eq!(client.get(&tides).await.unwrap(), Some(made));
}

#[tokio::test]
async fn a_generated_name_is_as_the_server_makes_it() {
    let prefix = "a".repeat(70);
    let body = json!({"metadata": {"generateName": prefix}});
    let (client, maps) = (admin(), config_maps());
    fastrand::seed(1);
    let first = client.create(&maps, &body, &as_manager("us")).await.unwrap();
    // The same seed draws the same suffix again, which is now taken.
    fastrand::seed(1);
    let second = client.create(&maps, &body, &as_manager("us")).await.unwrap();
    assert_ne!(first["metadata"]["name"], second["metadata"]["name"]);
    assert_eq!(second["metadata"]["name"].as_str().unwrap().len(), 63);
    assert_eq!(second["metadata"]["generateName"], prefix);
}

#[tokio::test]
async fn refusals_are_told_apart() {
    let (client, maps, us) = (admin(), config_maps(), as_manager("us"));
    let tides = maps.object("tides");
    let stale = client.create(&maps, &config_map("tides", "low"), &us).await.unwrap();
    for (kind, patch) in [
        (PatchKind::Merge, json!({"data": {"tide": "high"}})),
        (PatchKind::Strategic, json!({"data": {"tide": "slack"}})),
        (PatchKind::Json, json!([{"op": "replace", "path": "/data/tide", "value": "ebb"}])),
    ] {
        assert_ne!(client.patch(&tides, kind, &patch, &us).await.unwrap()["data"], stale["data"]);
    }
    assert!(client.replace(&tides, &stale, &us).await.unwrap_err().is_conflict());

    let (theirs, them) = (config_map("tides", "flood"), as_manager("them"));
    let dispute = client.patch(&tides, PatchKind::Apply, &theirs, &them).await.unwrap_err();
    assert!(dispute.is_field_conflict() && !dispute.is_conflict());
    assert_eq!(dispute.status().unwrap().causes[0].field, ".data.tide");
    client.patch(&tides, PatchKind::Apply, &theirs, &WriteOptions { force: true, ..them }).await.unwrap();

    let mut misspelt = config_map("tides", "flood");
    misspelt["dtaa"] = json!({});
    let unfit = client.patch(&tides, PatchKind::Apply, &misspelt, &us).await.unwrap_err();
    assert!(!unfit.is_transient(), "{unfit}");
    assert_says(client.replace(&tides, &misspelt, &WriteOptions { strict: true, ..us.clone() }).await, &["dtaa"]);
    assert!(client.patch(&maps.object("absent"), PatchKind::Merge, &json!({}), &us).await.unwrap_err().is_not_found());

    for api_version in ["v1", "apps/v1", "sea.test/v1"] {
        let unserved = ObjectRef::new(resource(api_version, "Kelp", true), Some("default"), "a");
        assert!(matches!(client.get(&unserved).await, Err(Error::NotServed { .. })), "{api_version}");
    }
}

#[tokio::test]
async fn a_name_cannot_reach_another_object() {
    let (client, maps) = (admin(), config_maps());
    client.create(&maps, &config_map("tides", "low"), &as_manager("us")).await.unwrap();
    for name in ["", ".", "..", "tides/", "x/../tides", "%74ides", "tides?x", "tides#x", "tides ", "tides\n"] {
        assert!(!matches!(client.get(&maps.object(name)).await, Ok(Some(_))), "{name:?}");
        _ = client.delete(&maps.object(name), &DeleteOptions::default()).await;
    }
    assert!(client.get(&maps.object("tides")).await.unwrap().is_some());

    let roles = Collection::new(resource("rbac.authorization.k8s.io/v1", "Role", true), maps.namespace.as_deref());
    let odd = "a:b?c#d e,f=é\\";
    let mut watch = client.watch(&roles.object(odd), None);
    assert_eq!(watch.next().await.unwrap(), None);
    let made = client.create(&roles, &json!({"metadata": {"name": odd}}), &as_manager("us")).await.unwrap();
    assert_eq!(watch.next().await.unwrap().as_ref(), Some(&made));
    assert_eq!(client.get(&roles.object(odd)).await.unwrap(), Some(made));
}

#[tokio::test]
async fn a_list_follows_its_pages() {
    let (client, maps) = (admin(), config_maps());
    for (name, side) in [("a", "port"), ("b", "port"), ("c", "aft"), ("d", "bow")] {
        let body = json!({"metadata": {"name": name, "labels": {"side": side}}});
        client.create(&maps, &body, &as_manager("us")).await.unwrap();
    }
    let options =
        ListOptions { label_selector: Some("side in (port, bow)".into()), limit: Some(2), ..Default::default() };
    assert_eq!(client.list(&maps, &options).await.unwrap().items.len(), 2);
    let all = client.list_all(&maps, &options).await.unwrap();
    assert_eq!(all.iter().map(|item| &item["metadata"]["name"]).collect::<Vec<_>>(), ["a", "b", "d"]);
    assert!(all.iter().all(|item| item["apiVersion"] == "v1" && item["kind"] == "ConfigMap"));
}

#[tokio::test]
async fn a_delete_says_whether_the_object_is_gone() {
    let (client, maps, us) = (admin(), config_maps(), as_manager("us"));
    let plainly = DeleteOptions::default();
    let tides = maps.object("tides");
    client.create(&maps, &config_map("tides", "low"), &us).await.unwrap();
    let predecessor = DeleteOptions { uid: Some("another".into()), ..DeleteOptions::default() };
    assert_eq!(client.delete(&tides, &predecessor).await.unwrap(), Deletion::Gone);
    assert!(client.get(&tides).await.unwrap().is_some());
    for _ in 0..2 {
        assert_eq!(client.delete(&tides, &plainly).await.unwrap(), Deletion::Gone);
        assert_eq!(client.get(&tides).await.unwrap(), None);
    }

    client.create(&maps, &config_map("tides", "low"), &us).await.unwrap();
    let foreground = DeleteOptions { propagation: Some(Propagation::Foreground), ..DeleteOptions::default() };
    assert_eq!(client.delete(&tides, &foreground).await.unwrap(), Deletion::Pending);

    let held = json!({"metadata": {"name": "held", "finalizers": ["sea.test/hold"]}});
    client.create(&maps, &held, &us).await.unwrap();
    assert_eq!(client.delete(&maps.object("held"), &plainly).await.unwrap(), Deletion::Pending);
    assert_says(client.create(&maps, &held, &us).await, &["is being deleted"]);

    let namespace = ObjectRef::new(resource("v1", "Namespace", false), None, maps.namespace.as_ref().unwrap());
    for _ in 0..2 {
        assert_eq!(client.delete(&namespace, &plainly).await.unwrap(), Deletion::Pending);
    }
}

#[tokio::test]
async fn a_subresource_takes_a_post() {
    let account = ObjectRef::new(resource("v1", "ServiceAccount", true), Some("default"), "default");
    let issued = admin().post(&account.subresource("token"), &json!({"spec": {}})).await.unwrap();
    assert!(issued["status"]["token"].is_string());
}

#[tokio::test]
async fn warnings_reach_only_the_handle_that_asked() {
    let (client, maps, us) = (admin(), config_maps(), as_manager("us"));
    let warnings = Arc::new(Mutex::new(Vec::new()));
    let heard = warnings.clone();
    let listening = client.on_warning(move |text| heard.lock().unwrap().push(text.to_owned()));
    client.create(&maps, &json!({"metadata": {"name": "a"}, "unheard": 1}), &us).await.unwrap();
    listening.create(&maps, &json!({"metadata": {"name": "b"}, "dtaa": 1}), &us).await.unwrap();
    assert_eq!(*warnings.lock().unwrap(), [r#"unknown field "dtaa""#]);
}

#[tokio::test]
async fn discovery_finds_a_kind_that_appears_later() {
    let (client, group) = (admin(), unique_name("sea") + ".test");
    let api_version = format!("{group}/v1");
    assert_eq!(client.resolve("apps/v1", "Scale").await.unwrap(), None, "a subresource is not a kind to manage");
    assert_eq!(client.resolve(&api_version, "Buoy").await.unwrap(), None);
    assert_eq!(client.resolve_any_version(&group, "Buoy").await.unwrap(), None);
    assert_eq!(client.openapi(&api_version).await.unwrap(), None);

    let schema = json!({"type": "object", "description": "Floats.", "properties": {"depth": {"type": "integer"}}});
    let definition = json!({"metadata": {"name": format!("buoys.{group}")}, "spec": {
        "group": group,
        "scope": "Cluster",
        "names": {"plural": "buoys", "kind": "Buoy"},
        "versions": [{"name": "v1", "served": true, "storage": true, "schema": {"openAPIV3Schema": schema}}],
    }});
    let cluster = Cluster::shared();
    cluster.api().create("/apis/apiextensions.k8s.io/v1/customresourcedefinitions", &definition);
    for path in [format!("/apis/{api_version}"), format!("/openapi/v3/apis/{api_version}")] {
        cluster.eventually("the kind is published", || cluster.api().request("GET", &path, None).is_success());
    }
    tokio::time::sleep(std::time::Duration::from_millis(250)).await;

    let buoy = Some(resource(&api_version, "Buoy", false));
    assert_eq!(client.resolve(&api_version, "Buoy").await.unwrap(), buoy);
    assert_eq!(client.resolve_any_version(&group, "Buoy").await.unwrap(), buoy);
    client.forget_openapi(&api_version);
    let schemas = client.openapi(&api_version).await.unwrap().unwrap();
    let (_, schema) = schemas.as_object().unwrap().iter().find(|(name, _)| name.ends_with(".Buoy")).unwrap();
    assert_eq!((&schema["properties"]["depth"]["type"], schema.get("description")), (&json!("integer"), None));
}

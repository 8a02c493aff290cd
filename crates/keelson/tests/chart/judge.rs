//! An install, an upgrade and a removal do what Helm's do.

use testbed::Request;
use testbed::tools::{HELM, HELM_3};

use super::*;

const NUMBERS: &str = "--set=size=1000000,ports[0]=2000000,global.user=1000660000";

fn settings(more: &str) -> String {
    hcl(&format!(
        r#"set = [
          {{ name = "size", value = 1000000 }},
          {{ name = "ports[0]", value = 2000000 }},
          {{ name = "global.user", value = 1000660000 }},
        ]
        {more}"#
    ))
}

/// The label and the annotations by which a release knows its objects.
pub fn marks(stack: &Stack, object: &serde_json::Value) -> String {
    let (labels, annotations) = (&object["metadata"]["labels"], &object["metadata"]["annotations"]);
    let (name, namespace) = (&annotations["meta.helm.sh/release-name"], &annotations["meta.helm.sh/release-namespace"]);
    format!("{} {name} {}", labels["app.kubernetes.io/managed-by"], namespace == stack.namespace())
}

/// Each object with what the chart has made of its surroundings.
fn objects(stack: &Stack, group: &str) -> Vec<String> {
    let collections = [
        ("api/v1", "configmaps"),
        ("api/v1", "secrets"),
        ("api/v1", "serviceaccounts"),
        ("apis/apps/v1", "deployments"),
        ("apis/batch/v1", "jobs"),
        (&format!("apis/{group}/v1"), "buoys"),
    ];
    let mut lines = Vec::new();
    for (api, plural) in collections {
        for object in stack.cluster().api().list(&format!("/{api}/namespaces/{}/{plural}", stack.namespace())) {
            let data = if plural == "configmaps" { &object["data"] } else { &object["spec"]["template"]["spec"] };
            let marks = marks(stack, &object);
            lines.push(format!("{plural}/{} {data} {marks}", object["metadata"]["name"].as_str().unwrap()));
        }
    }
    lines.push(marks(stack, &stack.live(&format!("crd/buoys.{group}"))));
    lines.retain(|line| !line.contains("/sh.helm.release") && !line.contains("/kube-root-ca"));
    lines
}

/// The writes to hooks and to the Deployment that the server accepted.
pub fn order(proxy: &FaultProxy) -> Vec<String> {
    let step = |request: &Request| {
        let target = request.path.split('?').next()?.split("/namespaces/").nth(1)?.split_once('/')?.1;
        let name = target
            .split('/')
            .nth(1)
            .map(str::to_owned)
            .or(request.json()["metadata"]["name"].as_str().map(Into::into))?;
        let verb = if request.verb == "DELETE" { "delete" } else { "write" };
        (request.status? < 300 && (name.starts_with("hook-") || name == "web"))
            .then(|| format!("{verb} {}/{name}", target.split('/').next().unwrap()))
    };
    let mut steps: Vec<String> = proxy.writes().iter().filter_map(step).collect();
    steps.dedup();
    proxy.clear();
    steps
}

fn agrees_with(tool: &Package) {
    let ((ours, group), (theirs, their_group)) = (harbour(settings(""), tool), harbour(settings(""), tool));
    let (our_proxy, their_proxy) = (ours.proxy(), theirs.proxy());
    define(&theirs, &their_group);
    let judge = |arguments: &str| {
        helm(&theirs, tool, &their_proxy.kubeconfig(), arguments);
        let steps = order(&our_proxy);
        assert!(steps.len() >= 3, "{steps:?}");
        assert_eq!(steps, order(&their_proxy), "{arguments}");
        assert_eq!(objects(&ours, &group), objects(&theirs, &their_group), "{arguments}");
    };

    let plan = ours.plan();
    assert_eq!(plan.change(CHART)["after"]["notes"], "port runs web:1 with the token none.\n");
    assert_eq!(plan.change(CHART)["after"]["version"], "1.0.0");
    ours.apply_plan(&plan);
    judge(&format!("install port ./harbour {NUMBERS}"));
    let password = ours.live("secret/database")["data"].take();

    for stack in [&ours, &theirs] {
        edit(stack, "harbour/Chart.yaml", "1.0.0", "1.1.0");
        edit(stack, "harbour/crds/buoys.yaml", "first", "second");
    }
    let plan = ours.write(settings(r#"values = ["image: web:0", "{image: 'web:2', old: false}"]"#)).plan();
    assert!(plan.text.contains(r#""web:1" -> "web:2""#), "{}", plan.text);
    assert_eq!(plan.text.matches("harbour-1.1.0").count(), 1, "{}", plan.text);
    assert!(!plan.text.contains("berth-") && !plan.text.contains("data.password"), "{}", plan.text);
    let mut unknown =
        plan.change(CHART)["after_unknown"]["objects"][format!("apps/Deployment/{}/web", ours.namespace())].clone();
    unknown.as_object_mut().unwrap().retain(|_, is_unknown| *is_unknown == true);
    let annotations = ["day", "roll"].map(|name| format!("spec.template.metadata.annotations.{name}"));
    assert!(unknown.as_object().unwrap().keys().eq(&annotations), "{unknown}");
    ours.apply_plan(&plan);
    judge(&format!("upgrade port ./harbour {NUMBERS} --set=image=web:2,old=false"));
    assert_eq!(ours.live("secret/database")["data"], password);
    assert_eq!(ours.live("configmap/berth-3")["metadata"]["labels"]["helm.sh/chart"], "harbour-1.1.0");
    ours.assert_plan_is_empty();

    // Neither the chart nor Helm is needed any more.
    fs::remove_dir_all(ours.directory().join("harbour")).unwrap();
    ours.env("PATH", ours.home()).destroy();
    judge("uninstall port");
    let definition = ours.live(&format!("customresourcedefinition/buoys.{group}"));
    assert_eq!(definition["spec"]["versions"][0]["schema"]["openAPIV3Schema"]["description"], "second");
}

#[test]
fn a_chart_lives_as_under_helm_3() {
    agrees_with(&HELM_3);
}

#[test]
fn a_chart_lives_as_under_helm_4() {
    agrees_with(&HELM);
}

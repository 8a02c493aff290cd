//! ClusterRoles that collect the rules of others.

use serde_json::json;
use testbed::tools::HELM;
use testbed::{Fault, eventually};

use super::*;

#[test]
fn aggregating_roles_go_before_their_sources_and_stay_gone() {
    let stack = Stack::new(hcl(""));
    let own = stack.namespace();
    let role = |name: &str, into: &str, rest: &str| {
        let metadata = format!("{{name: {own}-{name}, labels: {{{own}: {into}}} }}");
        format!("apiVersion: rbac.authorization.k8s.io/v1\nkind: ClusterRole\nmetadata: {metadata}\n{rest}")
    };
    let collects = |name| format!("aggregationRule: {{clusterRoleSelectors: [{{matchLabels: {{{own}: {name}}} }}]}}");
    let roles = [
        role("top", "none", &collects("top")),
        role("middle", "top", &collects("middle")),
        role("leaf", "middle", "rules: [{apiGroups: [''], resources: [pods], verbs: [get]}]"),
    ];
    small_chart(stack.env("PATH", HELM.directory()), "harbour", "1.0.0", &roles.join("\n---\n"));
    stack.apply();
    let live = |name: &str| stack.try_live(&format!("clusterrole/{own}-{name}"));
    eventually("the rules are collected", || live("top").unwrap()["rules"][0].is_object());

    // The controller's own late write is a matter of chance, so this makes one.
    let (proxy, api, top) = (stack.proxy(), stack.cluster().api().clone(), format!("{own}-top"));
    let path = format!("{}/{top}?fieldManager=clusterrole-aggregation-controller", stack.path("clusterrole"));
    proxy.rule(move |request| {
        if request.verb == "DELETE" && request.path.ends_with("-leaf") {
            let rules = json!([{"apiGroups": [""], "resources": ["pods"], "verbs": ["get"]}]);
            let role = json!({"apiVersion": "rbac.authorization.k8s.io/v1", "kind": "ClusterRole", "metadata": {"name": top}, "rules": rules});
            api.send("PATCH", &path, "application/apply-patch+yaml", &role.to_string()).unwrap();
        }
        Fault::Pass
    });
    stack.destroy();

    let deletes = proxy.writes().into_iter().filter(|it| it.verb == "DELETE" && it.path.contains("clusterroles"));
    let order: Vec<String> = deletes.map(|request| request.path.rsplit('-').next().unwrap().to_owned()).collect();
    assert_eq!(order, ["top", "middle", "leaf", "top"]);
    assert_eq!(["top", "middle", "leaf"].map(live), [None, None, None]);
}

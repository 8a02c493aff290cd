//! A chart recognises its own objects by Helm's label and annotations. `judge` holds them against Helm's.

use testbed::tools::HELM;

use super::*;

fn own_claim(hcl: String) -> Stack {
    let stack = Stack::new(hcl);
    small_chart(stack.env("PATH", HELM.directory()), "harbour", "1.0.0", include_str!("own-claim.yaml"));
    stack
}

fn with_speed(speed: u8) -> String {
    hcl(&format!(r#"values = ["speed: {speed}"]"#))
}

#[test]
fn a_claim_that_a_chart_looks_up_survives_its_upgrades() {
    let stack = own_claim(with_speed(1));
    let listing = r#"{{ $own := 0 }}{{ range (lookup "v1" "PersistentVolumeClaim" .Release.Namespace "").items }}
        {{- if eq (dig "metadata" "labels" "app.kubernetes.io/managed-by" "" .) "Helm" }}{{ $own = add1 $own }}{{ end }}{{ end }}
{apiVersion: v1, kind: ConfigMap, metadata: {name: count}, data: {own: "{{ $own }}"} }"#;
    stack.file("harbour/templates/count.yaml", listing).apply();
    let claim = stack.uid("pvc/port");
    stack.write(with_speed(2)).apply();
    assert_eq!(stack.uid("pvc/port"), claim);

    // Version 0.1.0 put neither on its objects, and its record does not speak of them.
    let mut state = stack.state();
    let attributes = &mut state["resources"][0]["instances"][0]["attributes"];
    attributes["record"] = attributes["record"].as_str().unwrap().replace(r#""marked":true,"#, "").into();
    assert!(!attributes["record"].to_string().contains("marked"));
    stack.file("terraform.tfstate", state.to_string());
    let objects = ["pvc/port", "configmap/count"];
    stack.kubectl(&["label", objects[0], objects[1], "app.kubernetes.io/managed-by-"]);
    stack.kubectl(&[
        "annotate",
        objects[0],
        objects[1],
        "meta.helm.sh/release-name-",
        "meta.helm.sh/release-namespace-",
    ]);
    stack.assert_plan_is_empty();

    stack.write(with_speed(3)).apply();
    assert_eq!((stack.uid("pvc/port"), stack.live("configmap/count")["data"]["own"].take()), (claim, "1".into()));
    assert_eq!(stack.live("pvc/port")["metadata"]["annotations"]["meta.helm.sh/release-name"], "port");
}

#[test]
fn releases_that_share_an_object_do_not_take_turns_to_name_it() {
    let stack = own_claim(hcl(""));
    let claim = "{apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: shared}, \
                 spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi} } } }";
    stack.file("harbour/templates/all.yaml", claim).apply();
    stack.file("other.tf", hcl("adopt = true").replace("\"it\"", "\"other\"").replace("port", "other")).apply();
    stack.assert_plan_is_empty();
}

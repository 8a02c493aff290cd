//! `atomic` and `cleanup_on_fail`.

use super::history::{WEB, container, history, stack, with};
use super::*;

const MORE: &str = r#"
---
{apiVersion: v1, kind: ConfigMap, metadata: {name: added} }
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata: {name: data}
spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi} } }
"#;
const HOOK: &str =
    "---\n{apiVersion: v1, kind: ConfigMap, metadata: {name: back, annotations: {helm.sh/hook: post-rollback} } }";

#[test]
fn a_failed_upgrade_goes_back_and_keeps_its_data() {
    let stack = stack(with("web:1", "atomic = true"));
    small_chart(&stack, "harbour", "1.0.0", &format!("{WEB}{HOOK}"));
    stack.apply();

    small_chart(&stack, "harbour", "2.0.0", &format!("{WEB}{MORE}"));
    let run = stack.write(with("web:invalid", "atomic = true")).apply_fails();

    run.assert_says("InvalidImageName")
        .assert_says("went back to revision 1")
        .assert_says("post-rollback: ConfigMap/back");
    assert_eq!((container(&stack)["image"].as_str(), stack.try_live("configmap/added")), (Some("web:1"), None));
    let (claim, _) = (stack.uid("pvc/data"), stack.live("configmap/back"));
    let statuses = history(&stack);
    assert!(statuses[1].starts_with("2 failed") && statuses[2] == "3 deployed Rollback to 1", "{statuses:?}");

    stack.write(with("web:2", "atomic = true")).apply().assert_says(r#""web:1" -> "web:2""#);
    assert_eq!((stack.uid("pvc/data"), history(&stack).len()), (claim, 4));
    stack.assert_plan_is_empty();
}

#[test]
fn the_last_good_revision_may_be_only_in_helms_record() {
    let stack = stack(with("web:1", ""));
    stack.apply();
    small_chart(&stack, "harbour", "2.0.0", &format!("{WEB}{MORE}"));
    stack.write(with("one:invalid", "cleanup_on_fail = true")).apply_fails().assert_says("cleanup_on_fail is set");
    assert!(stack.try_live("configmap/added").is_none() && stack.try_live("pvc/data").is_some());

    stack.write(with("two:invalid", "atomic = true")).apply_fails().assert_says("went back to revision 1");
    assert_eq!(container(&stack)["image"], "web:1");

    stack.write(with("web:2", "")).apply();
    stack.assert_plan_is_empty();
}

#[test]
fn a_failed_install_is_removed_but_for_its_data() {
    let stack = stack(with("web:invalid", "atomic = true"));
    stack.apply_fails().assert_says("InvalidImageName").assert_says("the install was removed");
    assert_eq!(
        (stack.addresses().len(), stack.try_live("deployment/web"), stack.try_live("secret/login")),
        (0, None, None)
    );
    assert!(stack.try_live("secret/sh.helm.release.v1.port.v1").is_none());

    small_chart(&stack, "harbour", "1.0.0", &format!("{WEB}{MORE}"));
    stack.apply_fails().assert_says("These stay");
    let claim = stack.uid("pvc/data");

    stack.write(with("web:1", "atomic = true")).apply();
    assert_eq!((stack.uid("pvc/data"), history(&stack)), (claim, vec!["1 deployed Install complete".to_owned()]));
    stack.assert_plan_is_empty();
}

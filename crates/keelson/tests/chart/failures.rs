//! After a hook has failed, the next apply finishes the job and loses nothing.

use testbed::tools::HELM;

use super::*;

#[test]
fn a_chart_recovers_from_each_failed_hook() {
    let (stack, group) = harbour(hcl(r#"values = [file("values.yaml")]"#), &HELM);
    let with = |values: &str| stack.file("values.yaml", values);
    let image = || stack.live("deployment/web")["spec"]["template"]["spec"]["containers"][0]["image"].take();
    let passwords = || ["secret/database", "secret/hook-seed"].map(|name| stack.live(name)["data"].take());

    with("migration: migrate:fail")
        .apply_fails()
        .assert_says("pre-install hook Job")
        .assert_says("templates/hooks.yaml");
    assert!(stack.try_live("deployment/web").is_none());

    with("greeter: greet:fail").apply_fails().assert_says("post-install hook Job");
    assert!(stack.try_live("job/hook-greet").is_none(), "its policy is hook-failed");
    let (web, first_passwords) = (stack.uid("deployment/web"), passwords());

    with("").apply();
    assert_eq!((stack.uid("deployment/web"), &passwords()[0]), (web, &first_passwords[0]));
    let first_passwords = passwords();
    assert_eq!(stack.live("configmap/facts")["data"]["release"], "true false 1");

    // A hook takes the place only of a hook.
    stack.kubectl(&["create", "serviceaccount", "hook-migrate"]);
    let migration = stack.uid("job/hook-migrate");
    with("{image: 'web:2', old: false}").apply_fails().assert_says("It is no hook");
    assert_eq!(image(), "web:1");
    stack.live("configmap/old");

    stack.kubectl(&["delete", "serviceaccount", "hook-migrate"]);
    stack.apply();
    assert_eq!(image(), "web:2");
    assert_ne!(stack.uid("job/hook-migrate"), migration);
    assert!(stack.try_live("configmap/old").is_none());

    // Neither an upgrade nor a repair from nothing draws a password that someone has deleted.
    stack.kubectl(&["delete", "secret/database"]);
    with("image: web:3").apply();
    assert_eq!(passwords(), first_passwords);
    stack.kubectl(&["delete", "deployments,configmaps,secrets", "--all"]);
    stack.kubectl(&["delete", &format!("buoys.{group}/north")]);
    stack.apply();
    assert_eq!(passwords()[0], first_passwords[0]);
    let first_passwords = passwords();

    stack.run(&["apply", "-auto-approve", "-replace", CHART]).succeeded();
    assert_eq!(passwords(), first_passwords);
    assert!(stack.try_live("job/hook-drain").is_none(), "the release goes on");
    stack.assert_plan_is_empty();
}

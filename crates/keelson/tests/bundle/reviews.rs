//! What a bundle's plan gives a reviewer.

use super::*;

#[test]
fn the_summary_names_what_comes_goes_and_changes() {
    let group = group();
    let crd = |fields: &str| {
        let schema = format!("properties: {{{fields}}}");
        definition(&group, "Namespaced").replace("x-kubernetes-preserve-unknown-fields: true", &schema)
    };
    let service = |port: u16| object("v1", "Service", "door", &format!("spec: {{ports: [{{port: {port}}}]}}"));
    let web = deployment("web", "web:1");
    let stack = bundle(
        "",
        &[&web, &config_map("old", "low"), &job("sweep", "job:1", 900), &service(80), &crd("a: {type: string}")],
    );
    stack.apply();

    let web = web.replace("web:1'", "web:2', securityContext: {privileged: true}");
    let next: [&str; 5] =
        [&web, &config_map("new", "low"), &job("sweep", "job:2", 900), &service(81), &crd("b: {type: string}")];
    let plan = install(&stack, &next).plan();

    let summary = plan.change(BUNDLE)["after"]["changes"].as_str().unwrap();
    let expected = r#"Added:
  ConfigMap "new"
Removed:
  ConfigMap "old"
Deleted and created again:
  Job "sweep"
Images:
  job:1 -> job:2 in Job "sweep"
  web:1 -> web:2 in Deployment "web"
Privileges:
  + Deployment "web": containers[app].securityContext.privileged = true
Ports and hosts:
  - Service "door": ports[80] = port=80
  + Service "door": ports[81] = port=81
CRDs:
  buoys.GROUP loses a in v1, a in v2
  buoys.GROUP gains b in v1, b in v2
"#;
    assert_eq!(summary.replace(&format!("{}/", stack.namespace()), "").replace(&group, "GROUP"), expected);
    assert!(plan.text.find("changes").unwrap() < plan.text.find("objects").unwrap(), "{}", plan.text);
    stack.apply_plan(&plan);
    stack.assert_plan_is_empty();
}

#[test]
fn a_long_text_shows_the_lines_that_change_if_values_are_shown() {
    let text = |middle: &str| {
        let lines = (0..200).map(|n| if n == 100 { middle.to_owned() } else { format!("setting {n}") });
        config_map("long", &serde_json::to_string(&Vec::from_iter(lines).join("\n")).unwrap())
    };
    let stack = bundle("", &[&text("depth = 1")]);
    stack.apply();

    let hidden = install(&stack, &[&text("depth = 2")]).apply();
    hidden.assert_says("data.tide").assert_does_not_say("depth").assert_does_not_say("digest");
    assert_eq!(hidden.text.matches("show_values = true").count(), 1, "{}", hidden.text);

    stack.write(hcl("show_values = true")).apply();
    let shown = install(&stack, &[&text("depth = 3")]).apply();
    shown.assert_says("- depth = 2").assert_says("+ depth = 3").assert_does_not_say("setting 7");
    stack.assert_plan_is_empty();
}

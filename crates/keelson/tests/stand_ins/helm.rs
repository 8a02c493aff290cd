use std::fs;
use std::os::unix::fs::PermissionsExt;

use serde_json::json;
use testbed::{Action, Cli, Stack, tools};

use super::{HELM, MAJORS, RELEASE, assert_same_attributes, edit, release, stack, with_settings};

const TIMES: [&str; 4] =
    ["/metadata/0/first_deployed", "/metadata/0/last_deployed", "/metadata/first_deployed", "/metadata/last_deployed"];

fn awkward_values(major: u8) -> String {
    let mut settings = vec![
        ["set", "big", "3000000", ""],
        ["set", "zip", r#""007""#, "string"],
        ["set", "twice", "1", ""],
        ["set", "twice", "2", ""],
        ["set", "twice", "3", ""],
        ["set_list", "list", r#"["1", "a,b", ""]"#, ""],
        ["set_sensitive", "password", r#""hunter2-hunter2""#, ""],
    ];
    settings.extend((major == 3).then_some(["set", "dotted.key", r#""{a: [false]}""#, "literal"]));
    format!("values = [\"html: '<&>'\\n---\\nsecond: 1\", \"\"]\n{}", with_settings(major, &settings))
}

fn hook_revision(stack: &Stack) -> serde_json::Value {
    stack.live("configmap/quay-hook")["data"]["revision"].take()
}

#[test]
fn the_same_configuration_gives_the_same_objects_and_results() {
    for (major, package) in MAJORS {
        let template = |name: &str, arguments: &str| {
            format!("data \"helm_template\" \"{name}\" {{\nname = \"t\"\nchart = \"./quay\"\n{arguments}\n}}\n")
        };
        let hcl = release(&awkward_values(major))
            + &template("all", &format!("include_crds = true\n{}", awkward_values(major)))
            + &template("some", "show_only = [\"templates/h*.yaml\", \"templates/app.yaml\"]\nis_upgrade = true")
            + &template("checked", "skip_tests = true\nvalidate = true\nrender_subchart_notes = true");
        let (theirs, ours) = (stack(&hcl), stack(&hcl));
        theirs.0.original(HELM, package).apply();
        ours.0.stand_in(HELM, package).apply().assert_does_not_say("hunter2");

        for (object, part) in [("configmap/quay", "data"), ("secret/quay", "data"), ("deployment/quay", "spec")] {
            assert_eq!(ours.0.live(object)[part], theirs.0.live(object)[part], "{major}: {object}");
        }
        // Helm joins the notes of several charts in a random order.
        let unordered = [&TIMES[..], &["/metadata/0/notes", "/metadata/notes"]].concat();
        assert_same_attributes(RELEASE, [&theirs, &ours], &unordered);
        assert!(ours.0.attributes(RELEASE)["metadata"].to_string().contains(r"moored.\n\nThe pilot is aboard."));
        for name in ["all", "some", "checked"] {
            assert_same_attributes(
                &format!("data.helm_template.{name}"),
                [&theirs, &ours],
                &["/notes", "/set", "/set_sensitive"],
            );
        }
        ours.0.assert_plan_is_empty();
        ours.0.original(HELM, package).assert_plan_is_empty();
    }
}

#[test]
fn a_release_switches_takes_an_edit_and_goes_back() {
    for ((major, package), cli) in MAJORS.into_iter().zip([Cli::OpenTofu, Cli::Terraform]) {
        let hcl = release(&format!("{}\nmax_history = 5", awkward_values(major)));
        let (stack, _) = stack(&format!("{hcl}\noutput \"metadata\" {{ value = {RELEASE}.metadata }}"));
        stack.cli(cli).original(HELM, package).apply();

        let proxy = stack.stand_in(HELM, package).proxy();
        // The CLI plans to note the attributes that are new and sensitive, which a refresh would have done.
        assert_eq!(stack.plan_with(&["-refresh=false"]).changed_paths(RELEASE), [""; 0]);
        stack.assert_plan_is_empty();
        stack.apply();
        assert!(proxy.writes().is_empty());

        // Drift is shown, and undone with no hook.
        stack.kubectl(&["set", "image", "deployment/quay", "app=app:hotfix"]);
        stack.apply().assert_says(r#""app:hotfix" -> "app:1""#);
        assert_eq!(hook_revision(&stack), "1");

        edit(&stack, "main.tf", r#", ""]"#, r#", "tag: '2'"]"#);
        stack.apply().assert_says(r#""app:1" -> "app:2""#).assert_does_not_say("hunter2").assert_does_not_say("berths");
        assert_eq!(hook_revision(&stack), "2");
        stack.assert_plan_is_empty();

        stack.original(HELM, package).assert_plan_is_empty();
        edit(&stack, "main.tf", "tag: '2'", "tag: '3'");
        stack.apply();
        assert_eq!(stack.live("deployment/quay")["spec"]["template"]["spec"]["containers"][0]["image"], "app:3");
        stack.stand_in(HELM, package).assert_plan_is_empty();
        stack.destroy();
        assert_eq!(
            [stack.try_live("deployment/quay"), stack.try_live("secret/sh.helm.release.v1.quay.v3")],
            [None, None]
        );
    }
}

#[test]
fn the_state_of_version_2_opens_in_version_3() {
    let (stack, _) = stack(&release(&with_settings(2, &[["set", "tag", "5", ""]])));
    stack.original(HELM, MAJORS[0].1).apply();
    stack.write(release(&with_settings(3, &[["set", "tag", "5", ""]]))).stand_in(HELM, MAJORS[1].1);
    stack.assert_plan_is_empty();
    stack.apply();
    assert_eq!(stack.attributes(RELEASE)["metadata"]["revision"], json!(1));
}

#[test]
fn an_install_or_an_upgrade_that_failed_under_the_original_is_resumed() {
    let hcl = |tag: &str| release(&format!("timeout = 2\nvalues = [\"tag: '{tag}'\"]"));
    let (stack, _) = stack(&hcl("fail"));
    stack.original(HELM, MAJORS[0].1).apply_fails();
    let uid = stack.uid("secret/quay");
    stack.stand_in(HELM, MAJORS[0].1).write(hcl("1").replace("timeout = 2", "")).apply();
    assert_eq!(stack.uid("secret/quay"), uid);

    stack.original(HELM, MAJORS[0].1).write(hcl("fail")).apply_fails();
    stack.stand_in(HELM, MAJORS[0].1).apply_fails().assert_says("raise timeout.");
    assert_eq!(stack.attributes(RELEASE)["status"], "failed");
    stack.write(hcl("2").replace("timeout = 2", "")).apply();
    stack.assert_plan_is_empty();
}

#[test]
fn a_release_is_imported_or_upgraded_but_never_installed_over() {
    let (stack, _) = stack(&release(r#"values = ["tag: '1'"]"#));
    stack.original(HELM, MAJORS[1].1).apply();
    let forget = || stack.run(&["state", "rm", RELEASE]).succeeded();
    forget();
    stack.stand_in(HELM, MAJORS[1].1).apply_fails().assert_says("set upgrade_install = true");

    stack.import(RELEASE, &format!("{}/quay", stack.namespace()));
    assert_eq!(stack.plan().action(RELEASE), Action::Update);
    stack.apply();
    assert_eq!(hook_revision(&stack), "1");
    stack.assert_plan_is_empty();

    forget();
    stack
        .write(release("upgrade_install = true\nvalues = [\"tag: '2'\"]"))
        .apply()
        .assert_says("exists, and is upgraded");
    assert_eq!(hook_revision(&stack), "2");
    stack.assert_plan_is_empty();
}

#[test]
fn a_create_that_upgrades_names_the_keys_that_change_or_go() {
    let (stack, _) = stack(&release(r#"values = ["{keys: {same: a, edited: b, gone: c}}"]"#));
    let secret = "{apiVersion: v1, kind: Secret, metadata: {name: keys}, stringData: {{ toJson .Values.keys }} }";
    stack.file("quay/templates/keys.yaml", secret).stand_in(HELM, MAJORS[1].1).apply();
    stack.run(&["state", "rm", RELEASE]).succeeded();

    let plan = stack.write(release("upgrade_install = true\nvalues = [\"{keys: {same: a, edited: x}}\"]")).plan();

    let named: Vec<_> = plan.text.lines().filter_map(|line| Some(line.split_once("/keys: ")?.1)).collect();
    assert_eq!(named, ["data.edited", "data.gone"], "{}", plan.text);
    stack.apply_plan(&plan);
}

#[test]
fn an_atomic_upgrade_that_failed_is_still_to_do_under_the_original() {
    let hcl =
        |tag: &str, timeout: u8| release(&format!("atomic = true\ntimeout = {timeout}\nvalues = [\"tag: '{tag}'\"]"));
    for (_, package) in MAJORS {
        let (stack, _) = stack(&hcl("1", 200));
        stack.stand_in(HELM, package).apply();
        stack.write(hcl("fail", 8)).apply_fails().assert_says("went back to revision 1");
        assert_eq!(stack.plan().action(RELEASE), Action::Update);

        assert_eq!(stack.original(HELM, package).plan().action(RELEASE), Action::Update);
        stack.write(hcl("1", 200)).assert_plan_is_empty();
        stack.stand_in(HELM, package).assert_plan_is_empty();
    }
}

#[test]
fn a_template_takes_a_post_renderer_as_the_original_does() {
    for (major, package) in MAJORS {
        let equals = if major == 2 { "" } else { "=" };
        let hcl = format!(
            "data \"helm_template\" \"it\" {{\nname = \"t\"\nchart = \"./quay\"\npostrender {equals} {{ binary_path = \"./edit\" }}\n}}\n"
        );
        let (theirs, ours) = (stack(&hcl), stack(&hcl));
        for (stack, _) in [&theirs, &ours] {
            stack.file("edit", "#!/bin/sh\nexec /bin/sed s/app:1/app:edited/\n");
            fs::set_permissions(stack.directory().join("edit"), fs::Permissions::from_mode(0o755)).unwrap();
        }
        theirs.0.original(HELM, package).apply();
        ours.0.stand_in(HELM, package).apply();
        assert_same_attributes("data.helm_template.it", [&theirs, &ours], &["/notes"]);
    }
}

#[test]
fn metadata_names_the_chart_under_helm_3_and_4() {
    let results = [&tools::HELM_3, &tools::HELM].map(|helm| {
        let (stack, _) = stack(&release(""));
        stack.env("PATH", helm.directory()).apply();
        ["chart", "version", "app_version"].map(|name| stack.attributes(RELEASE)["metadata"][name].take())
    });
    assert_eq!(results[0][0], "quay");
    assert_eq!(results[0], results[1]);
}

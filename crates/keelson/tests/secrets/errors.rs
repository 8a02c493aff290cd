//! What the server quotes, and what a slip in a document would print.

use serde_json::json;
use testbed::{Cluster, Stack};

use super::case;
use crate::manifest::support::assert_hides;

fn a_refusal_quotes_no_value_on(cluster: &Cluster) {
    let stack = Stack::on(cluster, case(include_str!("../cases/harm/quoted-secret.1.tf"), "galley"));
    stack.kubectl_apply(include_str!("../cases/harm/quoted-secret.yaml"));
    // Only kubectl's record of what it applied has the first value now.
    super::edit(&stack, "secret/galley", json!({"stringData": {"key": "mar\\lin\né"}}));

    let run = stack.apply_fails();

    run.assert_says("A dry run found this").assert_says("unknown field \"metadata.lables\"");
    assert_hides(&run.text, &["sword", "fish", "sword&fish\"<9>", "mar\\", "mar\\lin\né"]);
}

#[test]
fn a_refusal_quotes_no_value() {
    a_refusal_quotes_no_value_on(&Cluster::shared());
}

#[test]
fn a_refusal_quotes_no_value_on_the_oldest_kubernetes() {
    a_refusal_quotes_no_value_on(&Cluster::shared_oldest());
}

#[test]
fn a_bundle_prints_nothing_of_a_misspelled_secret() {
    let own = |hcl: &str| hcl.replace("  yaml =", "  namespace = var.namespace\n  yaml =");
    let stack = Stack::new(own(include_str!("../cases/harm/misspelled-secret.1.tf")));
    stack.apply();
    let slips = [
        "  stringData:\n    p: swordfish",
        "  labels:\n    stringData:\n      p: swordfish",
        "  labels:\n    stringData:\n    p: swordfish!",
        "stringData: {p:swordfish}",
        "stringData: [swordfish]",
        "data: {p: swordfish!}",
    ];
    let documents = slips.iter().enumerate().map(|(index, slip)| {
        let document = format!("---\napiVersion: v1\nkind: Secret\nmetadata:\n  name: slip-{index}\n{slip}");
        document.lines().map(|line| format!("    {line}\n")).collect::<String>()
    });
    let hcl = own(include_str!("../cases/harm/misspelled-secret.2.tf"));
    stack.write(hcl.replace("  YAML\n}", &format!("{}  YAML\n}}", documents.collect::<String>())));

    let run = stack.apply_fails();

    run.assert_says("\"stringdata.p\" = \"(sensitive)\"").assert_says(".stringdata: field not declared in schema");
    assert_hides(&run.text, &["swordfish"]);
}

#[test]
fn a_secrets_annotation_that_format_1_showed_plans_nothing() {
    let stack =
        Stack::new("resource \"kubernetes_bundle\" \"it\" {\nyaml = file(\"it.yaml\")\nnamespace = var.namespace\n}");
    stack.file("it.yaml", "{apiVersion: v1, kind: Secret, metadata: {name: it, annotations: {note: plain}}}").apply();
    let state = stack.state().to_string();
    let earlier = state.replace(r#"annotations.note":"(sensitive)""#, r#"annotations.note":"plain""#);
    assert_ne!(earlier, state);
    let earlier = earlier.replace(r#""values_shown":false"#, r#""values_shown":null"#);

    stack.file("terraform.tfstate", earlier).run(&["plan", "-refresh=false", "-detailed-exitcode"]).succeeded();
}

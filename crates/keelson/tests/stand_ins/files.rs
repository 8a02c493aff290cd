use testbed::tools::KUBECTL_PROVIDER;

use super::{KUBECTL, assert_same_attributes, stack};

const HCL: &str = r#"
data "kubectl_path_documents" "it" {
  pattern        = "./objects/**/*.yaml"
  vars           = { name = "a", count = 3, on = true, list = "a,b" }
  sensitive_vars = { secret = "s" }
}
data "kubectl_path_documents" "plain" {
  pattern          = "objects/one/windows.yaml"
  disable_template = true
}
data "kubectl_path_documents" "none" { pattern = "nowhere/*" }
data "kubectl_file_documents" "it" { content = join("\n---\n", data.kubectl_path_documents.it.documents) }
data "kubectl_filename_list" "it" { pattern = "./objects/../objects/*/*" }
"#;

#[test]
fn documents_and_their_keys_match_to_the_letter() {
    let sides = [stack(HCL), stack(HCL)];
    sides[0].0.original(KUBECTL, &KUBECTL_PROVIDER);
    for (stack, _) in &sides {
        stack.file("objects/one/template.yaml", include_str!("template.yaml")).file("note.txt", "noted\n");
        stack.file("objects/one/windows.yaml", "apiVersion: v1\r\nkind: Endpoints\r\nmetadata: {name: e}\r\n---\r\n");
        stack.file("objects/one/deeper/unread.yaml", "${").apply();
    }
    for name in
        ["path_documents.it", "path_documents.plain", "path_documents.none", "file_documents.it", "filename_list.it"]
    {
        // The original copies `sensitive_vars` into `vars`, which is printed.
        assert_same_attributes(&format!("data.kubectl_{name}"), [&sides[0], &sides[1]], &["/vars"]);
    }
    assert_eq!(sides[1].0.attributes("data.kubectl_path_documents.it")["manifests"].as_object().unwrap().len(), 4);
}

/// `can(…)` is around those that the original refuses.
#[test]
fn each_expression_gives_the_text_that_the_original_gives() {
    let expressions = Vec::from_iter(include_str!("expressions.txt").lines());
    let lines: String = expressions.iter().map(|it| format!("  ${{jsonencode({it})}}\n")).collect();
    let (stack, _) = stack(
        r#"data "kubectl_path_documents" "it" {
             pattern = "all.yaml"
             vars    = { one = 1, name = "a" }
           }
           output "it" { value = yamldecode(data.kubectl_path_documents.it.documents[0]).results }"#,
    );
    stack.file("all.yaml", format!("apiVersion: v1\nkind: A\nresults: |\n{lines}")).file("note.txt", "noted\n");
    stack.apply();
    let ours = stack.output("it");
    stack.original(KUBECTL, &KUBECTL_PROVIDER).apply();
    let theirs = stack.output("it");

    let [ours, theirs] = [&ours, &theirs].map(|results| Vec::from_iter(results.as_str().unwrap().lines()));
    assert_eq!([ours.len(), theirs.len()], [expressions.len(); 2]);
    let differing = (0..expressions.len()).filter(|&at| ours[at] != theirs[at]);
    let report: String =
        differing.map(|at| format!("{}: {}, not {}\n", expressions[at], ours[at], theirs[at])).collect();
    assert!(report.is_empty(), "{report}");
}

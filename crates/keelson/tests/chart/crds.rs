//! A chart's `crds/` takes no field from anyone's objects, and any plan that does so says it.

use serde_json::{Value, json};
use testbed::tools::HELM;

use super::*;

const LEFT_ALONE: &str = "crds/ is not applied";
const REMOVES: &str = "removes fields or versions";

struct Site {
    stack: Stack,
    group: String,
}

impl Site {
    fn new(hcl: impl AsRef<str>) -> Site {
        let stack = Stack::new(hcl);
        small_chart(stack.env("PATH", HELM.directory()), "harbour", "1.0.0", "# nothing");
        Site { stack, group: format!("{}.example.com", testbed::unique_name("crds")) }
    }

    /// The first of the `words` is its description. One such as `v2` is a further version, and any other a field.
    fn crd(&self, plural: &str, words: &str) -> String {
        let (description, words) = words.split_once(' ').unwrap();
        let (more, fields): (Vec<_>, Vec<_>) = words.split(' ').partition(|word| word.starts_with('v'));
        let fields: Value = fields.into_iter().map(|name| (name, json!({"type": "string"}))).collect();
        let spec = json!({"type": "object", "description": description, "properties": fields});
        let schema = json!({"openAPIV3Schema": {"type": "object", "properties": {"spec": spec}}});
        let version = |name: &str| json!({"name": name, "served": true, "storage": name == "v1", "schema": schema});
        let versions: Value = ["v1"].into_iter().chain(more).map(version).collect();
        json!({
            "apiVersion": "apiextensions.k8s.io/v1", "kind": "CustomResourceDefinition",
            "metadata": {"name": format!("{plural}.{}", self.group)},
            "spec": {
                "group": self.group, "scope": "Namespaced", "names": {"plural": plural, "kind": format!("K{plural}")},
                "versions": versions,
            },
        })
        .to_string()
    }

    fn ship(&self, chart: &str, plural: &str, words: &str) {
        self.stack.file(&format!("{chart}/crds/{plural}.yaml"), self.crd(plural, words));
    }

    fn kubectl_applies(&self, plural: &str, words: &str) {
        self.stack.kubectl_apply(self.crd(plural, words));
    }

    #[track_caller]
    fn assert_has(&self, plural: &str, words: &str) {
        let expected: Value = serde_json::from_str(&self.crd(plural, words)).unwrap();
        let live = self.stack.live(&format!("crd/{plural}.{}", self.group));
        assert_eq!(live["spec"]["versions"], expected["spec"]["versions"], "{plural}");
    }
}

#[test]
fn an_existing_crd_is_upgraded_only_if_it_gains_and_loses_nothing() {
    let site = Site::new(hcl(""));
    let (stack, theirs) = (&site.stack, "theirs size backup v2");
    let cases = [
        ("olders", "ours size v2", false),
        ("mixeds", "ours size zone v2", false),
        ("unserveds", "ours size backup zone", false),
        ("rewordeds", "ours size backup v2", false),
        ("equals", theirs, false),
        ("newers", "ours size backup zone v2", true),
        ("versioneds", "ours size backup v2 v3", true),
        ("raceds", "ours size backup zone v2", false),
    ];
    for (plural, ours, _) in cases {
        site.kubectl_applies(plural, theirs);
        site.ship("harbour", plural, ours);
    }
    let object = format!("olders.{}/db", site.group);
    stack.kubectl(&["wait", "--for=condition=Established", &format!("crd/olders.{}", site.group)]);
    stack.kubectl_create(format!(
        "{{apiVersion: {}/v1, kind: Kolders, metadata: {{name: db}}, spec: {{size: s, backup: daily}}}}",
        site.group
    ));

    let plan = stack.plan();
    site.kubectl_applies("raceds", "theirs size backup owner v2");
    let applied = stack.apply_plan(&plan);

    let said = plan.text.split_whitespace().collect::<Vec<_>>().join(" ");
    for words in [LEFT_ALONE, "lacks spec.backup in v1", "lacks version v2", "adds no field", "kubectl apply"] {
        assert!(said.contains(words), "{words}: {}", plan.text);
    }
    for (plural, is_named) in [("olders", true), ("equals", false), ("newers", false), ("raceds", false)] {
        assert_eq!(said.contains(&format!("{plural}.{}\": ", site.group)), is_named, "{plural}: {}", plan.text);
    }
    applied.assert_says("lacks spec.owner in v1");
    for (plural, ours, is_upgraded) in &cases[..7] {
        site.assert_has(plural, if *is_upgraded { ours } else { theirs });
    }
    site.assert_has("raceds", "theirs size backup owner v2");
    stack.kubectl(&["label", &object, "written=again"]);
    stack.kubectl(&["get", &object, "--output=jsonpath={.spec.backup}"]).assert_says("daily");
    stack.assert_plan_is_empty().assert_does_not_say("Warning");

    // What it has never written does not become its own by moving to the templates.
    fs::remove_file(stack.directory().join("harbour/crds/equals.yaml")).unwrap();
    stack.file("harbour/templates/all.yaml", site.crd("equals", theirs)).apply_fails().assert_says("already exist");
}

#[test]
fn a_release_upgrades_its_own_crd_until_someone_else_does() {
    let site = Site::new(hcl(""));
    let stack = &site.stack;
    let upgrade = |words| {
        site.ship("harbour", "disks", words);
        stack.apply()
    };
    upgrade("first size zone");
    upgrade("second size").assert_says("lacks spec.zone in v1");
    site.assert_has("disks", "first size zone");
    stack.run(&["apply", "-auto-approve", "-replace", CHART]).succeeded();
    upgrade("third size zone").assert_does_not_say(LEFT_ALONE);
    site.assert_has("disks", "third size zone");

    site.kubectl_applies("disks", "older size");
    stack.apply();
    site.assert_has("disks", "third size zone");

    site.kubectl_applies("disks", "theirs size zone backup");
    stack.assert_plan_is_empty();
    upgrade("fourth size zone tier").assert_says("lacks spec.backup in v1");
    site.assert_has("disks", "theirs size zone backup");
    upgrade("fifth size zone tier backup");
    site.assert_has("disks", "fifth size zone tier backup");
}

#[test]
fn a_crd_that_another_resource_has_is_left_to_it() {
    let other = hcl("").replace("\"it\"", "\"other\"").replace("port", "other").replace("harbour", "other");
    let rest = r#"
        resource "kubernetes_bundle" "it" { yaml = file("bundled.json") }
        resource "kubernetes_manifest" "it" { manifest = jsondecode(file("single.json")) }"#;
    let site = Site::new(format!("{rest}\n{other}"));
    let (stack, plurals) = (&site.stack, ["bundleds", "singles", "charteds"]);
    small_chart(stack, "other", "1.0.0", "# nothing");
    site.ship("other", "charteds", "theirs size");
    stack
        .file("bundled.json", site.crd("bundleds", "theirs size"))
        .file("single.json", site.crd("singles", "theirs size"));
    stack.apply();

    plurals.iter().for_each(|plural| site.ship("harbour", plural, "ours size zone"));
    stack.file("it.tf", hcl("")).apply().assert_says("another chart, bundle or manifest has it");
    plurals.iter().for_each(|plural| site.assert_has(plural, "theirs size"));
    stack.assert_plan_is_empty();

    stack.write(rest).apply();
    stack.apply();
    site.assert_has("charteds", "ours size zone");
    site.assert_has("bundleds", "theirs size");
}

#[test]
fn every_family_names_what_it_takes_from_a_crd() {
    let site = Site::new(
        hcl("adopt = true")
            + r#"
        resource "kubernetes_bundle" "it" {
          yaml  = file("bundleds.json")
          adopt = true
        }
        resource "kubernetes_manifest" "it" { manifest = jsondecode(file("singles.json")) }
        import {
          to = kubernetes_manifest.it
          id = "apiVersion=apiextensions.k8s.io/v1,kind=CustomResourceDefinition,name=${jsondecode(file("singles.json")).metadata.name}"
        }
        resource "kubernetes_patch" "it" {
          api_version = "apiextensions.k8s.io/v1"
          kind        = "CustomResourceDefinition"
          metadata { name = jsondecode(file("patcheds.json")).metadata.name }
          patch = { spec = { versions = [{ name = "v2", served = false }] } }
        }"#,
    );
    let stack = &site.stack;
    let owners =
        [("bundleds", "bundleds.json"), ("singles", "singles.json"), ("charteds", "harbour/templates/all.yaml")];
    let configure = |words: &str| {
        for (plural, file) in owners {
            stack.file(file, site.crd(plural, &words.replace("OWN", plural)));
        }
    };
    let assert_names = |run: &Run, field: &str| {
        for (plural, _) in owners {
            run.assert_says(&format!("It removes spec.{} in v1", field.replace("OWN", plural)));
        }
    };
    owners
        .iter()
        .for_each(|(plural, _)| site.kubectl_applies(plural, &format!("theirs size zone{plural} old{plural}")));
    site.kubectl_applies("patcheds", "a size v2");
    stack.file("patcheds.json", site.crd("patcheds", "a size v2"));

    // To adopt an object that has all that is asked of it takes no write. The chart has its label to add.
    configure("theirs size zoneOWN");
    let plan = stack.run(&["plan"]).succeeded();
    plan.assert_says("spec.oldcharteds")
        .assert_does_not_say("spec.oldbundleds in")
        .assert_does_not_say("spec.oldsingles in");

    configure("a size zoneOWN");
    let adoption = stack.apply();
    assert_names(adoption.assert_says("It removes version v2"), "oldOWN");
    owners.iter().for_each(|(plural, _)| site.assert_has(plural, &format!("a size zone{plural}")));

    owners.iter().for_each(|(plural, _)| site.kubectl_applies(plural, &format!("b size zone{plural} new{plural}")));
    assert_names(&stack.apply(), "newOWN");

    configure("a size");
    assert_names(&stack.run(&["plan"]), "zoneOWN");
    configure("c size zoneOWN more");
    stack.run(&["plan"]).succeeded().assert_does_not_say(REMOVES);
}

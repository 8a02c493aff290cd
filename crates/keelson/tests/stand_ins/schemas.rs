use serde_json::Value as Json;
use testbed::tools::{self, Package};

use super::{HELM, KUBECTL, stack};

/// Notes where `ours` would refuse a configuration or a state that `theirs` has, or would print what it hides.
fn compare(path: &str, theirs: &Json, ours: &Json, faults: &mut Vec<String>) {
    let Some(members) = theirs.as_object() else {
        return faults.extend((theirs != ours).then(|| format!("{path}: {theirs} became {ours}")));
    };
    let is_attribute = theirs["type"].is_string() || theirs["type"].is_array();
    if is_attribute && ours["sensitive"] == true && theirs["sensitive"] != true {
        faults.push(format!("{path} became sensitive"));
    }
    for (name, member) in members.iter().filter(|(name, _)| !(name.starts_with("desc") && theirs[*name].is_string())) {
        let is_lenient = name == "deprecated"
            || name == "optional"
                && path.ends_with("helm_template.block.attributes.set_list.nested_type.attributes.name");
        if !is_lenient {
            compare(&format!("{path}.{name}"), member, &ours[name], faults);
        }
    }
}

#[test]
fn each_has_the_schema_of_its_original_name_by_name() {
    let cases: [(&str, &Package, &str); 3] = [
        (HELM, &tools::HELM_PROVIDER_2, r#"# "helm_"#),
        (HELM, &tools::HELM_PROVIDER, r#"# "helm_"#),
        (KUBECTL, &tools::KUBECTL_PROVIDER, r#"# "kubectl_"#),
    ];
    for (address, package, hcl) in cases {
        let (stack, _) = stack(hcl);
        let schema = || serde_json::from_str::<Json>(&stack.run(&["providers", "schema", "-json"]).succeeded().stdout);
        stack.original(address, package);
        let theirs = schema().unwrap();
        stack.stand_in(address, package);
        let mut faults = Vec::new();
        compare("", &theirs, &schema().unwrap(), &mut faults);
        assert!(theirs.to_string().len() > 5000);
        assert_eq!(faults, [""; 0], "{}", package.program().display());
    }
}

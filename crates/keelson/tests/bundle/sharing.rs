//! Objects that two bundles list, or that pass from one to the other.

use std::collections::{BTreeMap, BTreeSet};

use testbed::unique_name;

use super::*;

/// A reported case, in a namespace that no other test has.
macro_rules! case {
    ($file:literal, $old:literal => $new:expr) => {
        include_str!(concat!("../cases/harm/", $file)).replace($old, $new)
    };
}

fn claim_uid(stack: &Stack, namespace: &str, name: &str) -> Option<Value> {
    let standing = |live: &Value| live["metadata"]["deletionTimestamp"].is_null();
    stack.cluster().try_live(namespace, &format!("namespace/{namespace}")).filter(standing)?;
    Some(stack.cluster().try_live(namespace, &format!("pvc/{name}")).filter(standing)?["metadata"]["uid"].take())
}

#[test]
fn a_shared_namespace_goes_with_the_last_of_its_bundles() {
    let bay = &unique_name("bay");
    let stack = Stack::new(case!("shared-namespace.1.tf", "bay" => bay));
    stack.apply();
    let before = claim_uid(&stack, bay, "db").unwrap();
    stack.write(case!("shared-namespace.2.tf", "bay" => bay)).apply();

    stack.write(case!("shared-namespace.3.tf", "bay" => bay)).apply().assert_does_not_say("hold data");
    assert_eq!(claim_uid(&stack, bay, "db"), Some(before));
    assert!(stack.cluster().try_live(bay, "configmap/extra").is_none());

    stack.destroy().assert_says("with everything in it");
    assert!(stack.try_live(&format!("namespace/{bay}")).is_none());
}

#[test]
fn a_claim_that_moved_keeps_its_namespace() {
    let cove = &unique_name("cove");
    let stack = Stack::new(case!("moved-claim-keeps-namespace.1.tf", "cove" => cove));
    stack.apply();
    let before = claim_uid(&stack, cove, "db").unwrap();
    stack.write(case!("moved-claim-keeps-namespace.2.tf", "cove" => cove)).apply();
    stack.write(case!("moved-claim-keeps-namespace.3.tf", "cove" => cove)).apply().assert_does_not_say("hold data");

    let last = stack.write(case!("moved-claim-keeps-namespace.4.tf", "cove" => cove)).apply();

    last.assert_says("holds objects of another bundle").assert_does_not_say("hold data");
    assert_eq!(claim_uid(&stack, cove, "db"), Some(before));
}

#[test]
fn a_move_or_a_rename_in_one_apply_fails_in_the_plan() {
    const OPENING: &str = "  YAML\n";
    let in_namespace = "  YAML\n  namespace = var.namespace\n";
    let first = include_str!("../cases/harm/one-step-move.1.tf").replace(OPENING, in_namespace);
    let stack = Stack::new(&first);
    stack.apply();
    let before = uid(&stack, "secret/key");

    stack.write(include_str!("../cases/harm/one-step-move.2.tf").replace(OPENING, in_namespace));
    stack.apply_fails().assert_says("first add it to the new one");
    let renamed = first.replace("\"it\"", "\"renamed\"");
    stack.write(&renamed).apply_fails().assert_says("add a moved block");
    stack
        .write(format!("{renamed}\nmoved {{\n from = kubernetes_bundle.it\n to = kubernetes_bundle.renamed\n}}"))
        .apply();

    assert_eq!(uid(&stack, "secret/key"), before);
}

#[test]
fn a_kept_object_keeps_its_namespace_in_helms_words_too() {
    let name = unique_name("bundle");
    let rest = format!("  namespace: {name}\n  annotations: {{helm.sh/resource-policy: keep}}");
    let kept = object("v1", "ConfigMap", "kept", &rest);
    let stack = bundle("", &[&kept, &object("v1", "Namespace", &name, ""), &config_map("gone", "low")]);
    stack.apply();

    stack.destroy().assert_does_not_say("with everything in it");

    uid(&stack, &format!("namespace/{name}"));
    assert!(stack.cluster().try_live(&name, "configmap/kept").is_some() && stack.try_live("configmap/gone").is_none());
}

#[test]
fn protect_data_covers_pruning() {
    let stack = bundle("", &[&config_map("a", "low"), &claim("ReadWriteOnce")]);
    stack.file("provider.tf", "provider \"kubernetes\" { protect_data = true }").apply();
    install(&stack, &[&config_map("a", "low")]).plan_fails().assert_says(r#"/data" is protected"#);
}

/// What each bundle that exists lists: 0 is the Namespace, and the others are claims in it.
type Listing = BTreeMap<&'static str, BTreeSet<u8>>;

fn configuration(namespace: &str, listing: &Listing) -> String {
    let document = |number: &u8| match number {
        0 => object("v1", "Namespace", namespace, ""),
        _ => claim("ReadWriteOnce").replace("name: data", &format!("name: c{number}\n  namespace: {namespace}")),
    };
    let resource = |(label, numbers): (&&str, &BTreeSet<u8>)| {
        let own = object("v1", "ConfigMap", label, "");
        let yaml = numbers.iter().map(document).chain([own]).collect::<Vec<_>>().join("\n---\n");
        format!(
            "resource \"kubernetes_bundle\" {label:?} {{\nyaml = {yaml:?}\nadopt = true\nnamespace = var.namespace\n}}\n"
        )
    };
    format!("locals {{ own = var.namespace }}\n{}", listing.iter().map(resource).collect::<String>())
}

fn mutate(listing: &mut Listing, random: &mut fastrand::Rng) {
    let (from, to) = if random.bool() { ("a", "b") } else { ("b", "a") };
    let number = random.u8(..4);
    match random.u8(..8) {
        0 => drop(listing.remove(from)),
        1 | 2 => drop(listing.entry(from).or_default().remove(&number)),
        3 => {
            listing.entry(from).or_default().remove(&number);
            listing.entry(to).or_default().insert(number);
        }
        _ => drop(listing.entry(to).or_default().insert(number)),
    }
}

/// `SEED` tries another sequence.
#[test]
fn no_sequence_of_edits_to_two_bundles_loses_a_claim_that_is_still_listed() {
    let seed = std::env::var("SEED").map_or(12, |seed| seed.parse().unwrap());
    let (mut random, namespace) = (fastrand::Rng::with_seed(seed), &unique_name("shared"));
    let mut listing = Listing::from([("a", BTreeSet::from([0, 1, 2]))]);
    let stack = Stack::new(configuration(namespace, &listing));
    stack.apply();
    let mut successes = 0;
    for step in 0..14 {
        let mut next = listing.clone();
        (0..random.u8(1..4)).for_each(|_| mutate(&mut next, &mut random));
        let listed = || next.values().flatten().filter(|number| **number > 0);
        let uids = || listed().map(|number| claim_uid(&stack, namespace, &format!("c{number}"))).collect::<Vec<_>>();
        let before = uids();

        let run = stack.write(configuration(namespace, &next)).run(&["apply", "-auto-approve"]);

        for (before, after) in before.iter().zip(uids()) {
            let is_safe = before.as_ref().map_or(after.is_some() || !run.success, |_| *before == after);
            assert!(is_safe, "seed {seed}, step {step}, from {listing:?} to {next:?}:\n{}", run.text);
        }
        successes += u8::from(run.success);
        if !run.says("This plan would delete") {
            listing = next;
        }
    }
    assert!(successes >= 5, "with {successes} applies that worked, this has tried too little");
}

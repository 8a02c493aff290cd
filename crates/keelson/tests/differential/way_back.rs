//! What 3.1.0 plans on our state. `way_back.txt` pins it, and `docs/migrating.md` explains it.

use std::collections::BTreeSet;

use serde_json::Value;
use testbed::Provider;

use super::compare;
use super::site::Site;

#[derive(PartialEq)]
pub enum MadeBy {
    Them,
    Us,
}

/// An alias plans what its versioned name does, and a pod spec the same wherever it is.
fn shorten(line: &str) -> String {
    let line = line.replace("kubernetes_", "").replace("_v1.", ".").replace("daemonset", "daemon_set");
    line.replace(".spec.0.job_template.0", "").replace(".spec.0.template.0", "").replace(".0.", ".")
}

/// How hashicorp/kubernetes' plan departs from the pinned one.
pub fn surprises(site: &Site, made_by: MadeBy) -> Vec<String> {
    let state = site.stack.state();
    let has_identity = |resource: &Value| resource["instances"][0]["identity"]["name"].is_string();
    assert!(state["resources"].as_array().unwrap().iter().all(has_identity), "identities must make the trip too");

    let plan = site.stack.provider(Provider::Hashicorp).plan();
    site.stack.provider(Provider::Keelson);
    // Once hashicorp/kubernetes plans anything for a resource, it also respells that resource's empty values.
    let respells = |line: &&String| [": null → {}", ": null → []"].iter().any(|end| line.ends_with(end));
    let without_values = |line: &String| match line.split_once(": ") {
        Some((place, "replaces")) => shorten(&format!("{place} replaces")),
        Some((place, _)) => shorten(place),
        None => shorten(line),
    };
    let planned: BTreeSet<_> =
        compare::changes("back", &plan).iter().filter(|line| !respells(line)).map(without_values).collect();

    let (always, only_ours) = include_str!("way_back.txt").split_once("\n\n").unwrap();
    let here: Vec<String> = site.attributes().keys().map(|address| format!("{} ", shorten(address))).collect();
    let pinned: BTreeSet<_> = (always.lines().chain(only_ours.lines().filter(|_| made_by == MadeBy::Us)))
        .filter(|line| here.iter().any(|address| line.starts_with(address)))
        .map(|line| format!("back {line}"))
        .collect();
    let gone = pinned.difference(&planned).map(|line| format!("{line} is no longer planned"));
    planned.difference(&pinned).cloned().chain(gone).collect()
}

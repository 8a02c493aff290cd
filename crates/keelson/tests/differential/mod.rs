//! Keelson against hashicorp/kubernetes: the same configurations, for every plain type that the cluster serves.
//!
//! A run of the CLI over all the types takes seconds, so each test makes its objects once and checks much about them.

mod compare;
mod configuration;
mod data_sources;
mod hashicorp;
mod intended;
mod site;
mod takeover;
mod way_back;

use testbed::Provider;

use configuration::{Configuration, Edition, Names, resources};
use intended::{assert_all_intended, assert_each_is_seen};
use site::{APPLY, OURS, Site, THEIRS};
use way_back::MadeBy;

fn apply_both(sites: [&Site; 2], configuration: Configuration) {
    let hcl = configuration.all_objects();
    for running in sites.map(|site| site.stack.write(&hcl).spawn(APPLY)) {
        running.wait().succeeded();
    }
}

fn import(site: &Site, configuration: Configuration) -> Vec<String> {
    let importer = site.beside(Provider::Keelson);
    compare::changes("import", &importer.stack.write(configuration.all_objects() + &site.import_blocks()).plan())
}

fn edit_both(theirs: &Site, ours: &Site, first: Configuration) -> Vec<String> {
    let before = [theirs.live(), ours.live()];
    apply_both([theirs, ours], Configuration { edition: Edition::Edited, ..first });
    let [by_them, by_us] = [compare::replaced(&before[0], &theirs.live()), compare::replaced(&before[1], &ours.live())];
    let mut found = compare::results(theirs, ours);
    found.extend(by_them.difference(&by_us).map(|address| format!("edit {address} replaced → kept")));
    found.extend(by_us.difference(&by_them).map(|address| format!("edit {address} kept → replaced")));
    found
}

#[test]
fn versioned_types_give_hashicorps_results() {
    let first = Configuration::first(Names::Versioned, Provider::Hashicorp);
    let theirs = Site::new(&THEIRS, "versioned", Provider::Hashicorp);
    let ours = Site::new(&OURS, "versioned", Provider::Keelson);

    apply_both([&theirs, &ours], first);
    let mut found = compare::results(&theirs, &ours);
    found.extend(import(&theirs, first));
    found.extend(data_sources::differences(&ours));
    found.extend(way_back::surprises(&ours, MadeBy::Us));

    found.extend(edit_both(&theirs, &ours, first));
    found.extend(import(&ours, Configuration { edition: Edition::Edited, ..first }));
    assert_all_intended(&found);
    assert_each_is_seen(&found);
    ours.stack.assert_plan_is_empty();
}

#[test]
fn unversioned_types_give_hashicorps_results_and_move() {
    let first = Configuration::first(Names::Unversioned, Provider::Hashicorp);
    let theirs = Site::new(&THEIRS, "unversioned", Provider::Hashicorp);
    let ours = Site::new(&OURS, "unversioned", Provider::Keelson);

    apply_both([&theirs, &ours], first);
    let mut found = compare::results(&theirs, &ours);
    found.extend(import(&theirs, first));
    found.extend(data_sources::differences(&ours));
    found.extend(way_back::surprises(&ours, MadeBy::Us));
    found.extend(edit_both(&theirs, &ours, first));
    assert_all_intended(&found);

    for site in [&theirs, &ours] {
        site.stack.write(Configuration { edition: Edition::Edited, names: Names::Moved, ..first }.all_objects());
        site.assert_apply_does_nothing();
        assert!(site.attributes().keys().all(|address| address.contains("_v1.")));
    }
}

#[test]
fn every_served_type_has_a_minimal_and_a_rich_configuration_and_an_edit_of_each() {
    let [first, edited] = [Edition::First, Edition::Edited].map(|edition| {
        [Names::Versioned, Names::Unversioned]
            .map(|names| Configuration { edition, names, written_for: Provider::Hashicorp }.all_objects())
            .concat()
    });
    for type_name in hashicorp::resources() {
        for wanted in ["minimal", "rich"] {
            let [first, edited] = [&first, &edited].map(|text| {
                let found = resources(text).find(|(name, label, _)| (*name, *label) == (type_name, wanted));
                found.unwrap_or_else(|| panic!("objects/ lacks {type_name}.{wanted}")).2.split("\n}\n").next()
            });
            assert_ne!(first, edited, "{type_name}.{wanted} has no edit");
        }
    }
    for type_name in hashicorp::data_sources() {
        assert!(hashicorp::resources().any(|name| name == type_name), "no object for data.{type_name} to read");
    }
}

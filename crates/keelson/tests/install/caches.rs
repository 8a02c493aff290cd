//! Stacks that share a plugin cache.

use std::fs;
use std::path::Path;

use testbed::{Cli, Stack};

use super::support::*;

fn has_links(cache: &Path) -> bool {
    tree(cache).keys().any(|path| path.is_symlink())
}

fn init_afresh(stack: &Stack) {
    fs::remove_dir_all(stack.directory().join(".terraform")).unwrap();
    init(stack);
}

#[test]
fn stacks_that_share_a_plugin_cache_do_not_depend_on_each_other() {
    let cache = testbed::temp_dir("cache");
    let [first, second] = [(); 2].map(|()| stack(NEEDS_KEELSON));
    for stack in [&first, &second] {
        keelson(stack.env("TF_PLUGIN_CACHE_DIR", cache.path()), &["install"]).succeeded();
        init_afresh(stack);
    }
    assert!(!has_links(cache.path()));

    keelson(&first, &["uninstall"]).succeeded();
    second.run(&["validate"]).succeeded();
}

/// Atlantis names its cache only to the CLI.
#[test]
fn a_cache_that_install_cannot_see_gets_no_link_and_builds_may_differ() {
    let cache = testbed::temp_dir("cache");
    let [first, second] = [(); 2].map(|()| stack(NEEDS_KEELSON));
    keelson(&first, &["install"]).succeeded();
    init(first.env("TF_PLUGIN_CACHE_DIR", cache.path()));
    assert!(!has_links(cache.path()));

    second.env("TF_PLUGIN_CACHE_DIR", cache.path()).run_program(another_build(&second), &["install"]).succeeded();
    init(&second);
    first.run(&["validate"]).succeeded();
}

#[test]
fn an_exact_pin_leaves_the_cache_to_hashicorp() {
    for cli in [Cli::Terraform, Cli::OpenTofu] {
        let stack = stack(requires("2.38.0"));
        let cache = stack.cli(cli).home().join("cache");
        fs::create_dir(&cache).unwrap();
        stack.file("../home/.terraformrc", "# provider_installation {}\nplugin_cache_dir = \"$HOME/cache\"\n");

        keelson(&stack, &["install"])
            .succeeded()
            .assert_says("plugin cache")
            .assert_does_not_say("provider_installation");
        init(&stack);
        assert!(!has_links(&cache));

        // What it warns of, and then what another stack's `tofu init` does through the link.
        init_afresh(&stack);
        assert!(has_links(&cache));
        stack.file("terraform.d/keelson/package/terraform-provider-kubernetes_v2.38.0", "");
        keelson(&stack, &["install"]).succeeded();
        init(&stack);
        assert!(!has_links(&cache));

        init_afresh(&stack);
        keelson(&stack, &["uninstall"]).succeeded();
        assert!(!has_links(&cache));
    }
}

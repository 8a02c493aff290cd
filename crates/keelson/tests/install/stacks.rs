//! What the real CLIs make of an install.

use std::fs;

use testbed::{Cli, Provider, Stack};

use super::support::*;

#[test]
fn keelson_takes_over_a_locked_stack_and_hands_it_back() {
    // The exact pin gives both providers one version number, which `init -upgrade` cannot get past.
    for (cli, constraint, version) in [(Cli::Terraform, "2.38.0", "2.38.0"), (Cli::OpenTofu, "~> 2.23", "2.99.0")] {
        let stack = stack(requires(">= 2.10"));
        let module = third_party_module(&stack, "theirs", &requires(constraint));
        stack.cli(cli).write(requires(">= 2.10") + &module + NEEDS_KEELSON);
        init_with_hashicorp(&stack);
        let original = format!("# Reviewed.\n{}", lock(&stack)).replace('\n', "\r\n");
        stack.file(LOCK, &original);

        keelson(&stack, &["install"]).succeeded().assert_says("hashicorp/kubernetes 2.38.0 out of .terraform.lock.hcl");
        init(&stack).assert_says(&format!("hashicorp/kubernetes v{version}"));
        stack.run(&["plan"]).succeeded().assert_says("1 to add");

        let installed = (tree(&stack.directory()), lock(&stack));
        keelson(&stack, &["install"]).succeeded().assert_says("is already this build");
        assert_eq!((tree(&stack.directory()), lock(&stack)), installed);

        keelson(&stack, &["uninstall"]).succeeded().assert_says("Put the earlier entry");
        assert_eq!(lock(&stack), original);
        assert!(!stack.directory().join("terraform.d").exists());
        assert!(tree(&stack.directory()).keys().all(|path| path.exists()), "a link leads nowhere");
        init_with_hashicorp(&stack);
        stack.run(&["validate"]).failed().assert_says("\"host_users\" is not expected here");
    }
}

#[test]
fn modules_that_are_not_downloaded_yet_get_the_version_that_they_pin() {
    for (cli, constraint, version) in [
        (Cli::Terraform, ">= 3.0", "3.99.0"),
        (Cli::Terraform, "~> 2.25.0", "2.25.99"),
        (Cli::OldestTerraform, "~> 2.23", "2.99.0"),
        (Cli::OpenTofu, "= 2.25.2", "2.25.2"),
    ] {
        let stack = stack("");
        stack.cli(cli).write(third_party_module(&stack, "theirs", &requires(constraint)));
        keelson(&stack, &["install"]).succeeded();
        init(&stack).assert_says(&format!("Installed hashicorp/kubernetes v{version}"));

        // Now that the module can be read, only the numbers that may be needed stay.
        let locked = lock(&stack);
        keelson(&stack, &["install"]).succeeded();
        let versions = stack.directory().join("terraform.d/plugins").join(HOSTS[0]).join("hashicorp/kubernetes");
        assert!(versions.join(version).join("linux_amd64").is_dir());
        assert!(fs::read_dir(versions).unwrap().count() <= 3);
        assert!(locked.lines().eq(lock(&stack).lines().filter(|line| !line.contains("h1:Keelson+"))));
    }
}

#[test]
fn a_new_build_works_at_once_and_a_colleagues_build_shares_the_lock_file() {
    let stack = stack(NEEDS_KEELSON);
    let newer = another_build(&stack);
    keelson(&stack, &["install"]).succeeded();
    init(&stack);
    let committed = lock(&stack);

    stack.run_program(&newer, &["install"]).succeeded().assert_says("Replaced the earlier build's checksum");
    stack.run(&["validate"]).succeeded();
    keelson(&stack, &["uninstall"]).succeeded();
    assert!(!stack.directory().join(LOCK).exists(), "there was none before");

    stack
        .file(LOCK, &committed)
        .run_program(&newer, &["install"])
        .succeeded()
        .assert_says("Added this build's checksum");
    stack.run(&["init", "-lockfile=readonly"]).succeeded();
    assert_eq!(lock(&stack).matches("h1:").count(), 2);
    keelson(&stack, &["uninstall"]).succeeded();
    assert_eq!(lock(&stack), committed);
}

#[test]
fn a_users_install_serves_both_clis_and_leaves_nothing_behind() {
    for (cli, host, data_home) in [(Cli::Terraform, HOSTS[0], None), (Cli::OpenTofu, HOSTS[1], Some("data"))] {
        let stack = stack(requires("~> 2.25.0") + NEEDS_KEELSON);
        let original = registry_lock(host, "2.25.2");
        stack.cli(cli).file(LOCK, &original);
        if let Some(data_home) = data_home {
            stack.env("XDG_DATA_HOME", stack.home().join(data_home));
        }

        keelson(&stack, &["install", "--user"]).succeeded();
        assert!(!stack.directory().join("terraform.d").exists());
        init(&stack).assert_says("v2.25.99");
        stack.run(&["validate"]).succeeded();

        let from_elsewhere = r#"cd && "$0" uninstall --user"#;
        stack.run_program("sh", &["-c", from_elsewhere, &Provider::Keelson.program().to_string_lossy()]).succeeded();
        assert_eq!(lock(&stack), original);
        // The CLIs make this directory themselves.
        let left: Vec<_> = tree(&stack.home()).into_keys().filter(|path| !path.ends_with(".terraform.d")).collect();
        assert!(left.is_empty(), "{left:?}");
    }
}

#[test]
fn the_own_address_works_and_leaves_hashicorp_alone() {
    let source = install::OWN_ADDRESS;
    let stack = stack(requires(env!("CARGO_PKG_VERSION")).replace("hashicorp/kubernetes", source) + NEEDS_KEELSON);
    let original = registry_lock(HOSTS[0], "3.1.0");
    keelson(stack.file(LOCK, &original), &["install", "--own-address"]).succeeded().assert_says(source);
    assert_eq!(lock(&stack), original);
    assert!(!stack.directory().join("terraform.d/plugins").join(HOSTS[0]).exists());

    for cli in [Cli::Terraform, Cli::OpenTofu] {
        init(stack.cli(cli));
        stack.run(&["validate"]).succeeded();
    }
}

#[test]
fn what_it_says_to_add_to_a_provider_installation_block_works() {
    let stack = stack(NEEDS_KEELSON);
    let configuration = |mirror: &str, exclude: &str| {
        format!(
            "provider_installation {{\n dev_overrides {{\n  \"a/b\" = \"/\"\n }}\n{mirror}\n direct {{\n{exclude}\n }}\n}}\n"
        )
    };
    stack.file("../home/.terraformrc", configuration("", ""));

    let said = keelson(&stack, &["install"])
        .succeeded()
        .assert_says(".terraformrc has a provider_installation")
        .stdout
        .clone();
    assert_eq!(fs::read_to_string(stack.home().join(".terraformrc")).unwrap(), configuration("", ""));

    let quoted = |start| said.split("\n\n").find(|paragraph| paragraph.trim_start().starts_with(start)).unwrap();
    stack.file("../home/.terraformrc", configuration(quoted("filesystem_mirror"), quoted("exclude")));
    for cli in [Cli::Terraform, Cli::OpenTofu] {
        init(stack.cli(cli)).assert_says("v3.99.0");
    }
    keelson(&stack, &["install"]).succeeded().assert_does_not_say("provider_installation");
    keelson(&stack, &["uninstall"]).succeeded().assert_says("Take Keelson's filesystem_mirror");
}

#[test]
fn a_cli_that_misses_the_install_fails_and_does_not_take_hashicorp() {
    for (cli, constraint, complaint) in [
        (Cli::Terraform, "~> 2.23", "2.99.0"),
        (Cli::Terraform, "2.38.0", "checksums"),
        (Cli::OpenTofu, ">= 2", "3.99.0"),
    ] {
        let stack = stack(requires(constraint));
        keelson(stack.cli(cli), &["install"]).succeeded().assert_says("to this build in .terraform.lock.hcl");

        // As in a colleague's clone.
        fs::remove_dir_all(stack.directory().join(".terraform")).unwrap();
        let init_from_above = || from_above(&stack, cli, "init");
        with_registry(&stack);
        init_from_above().failed().assert_says(complaint);

        keelson(stack.with_nothing_installed(), &["install", "--user"]).succeeded();
        init_from_above().succeeded();
    }

    let stack = stack("");
    stack.write(third_party_module(&stack, "theirs", &requires("~> 2.23")));
    keelson(&stack, &["install"]).succeeded().assert_says("until init has run");
    stack.run(&["get"]).succeeded();
    keelson(&stack, &["install"]).succeeded().assert_says("Locked").assert_does_not_say("until init has run");
    stack.run(&["providers", "lock", "-fs-mirror=terraform.d/plugins"]).succeeded();
    assert!(lock(&stack).contains("2.99.0"));
}

#[test]
fn one_line_makes_a_stack_fail_with_hashicorp() {
    let stack = Stack::new(format!(
        "provider \"kubernetes\" {{\n  dry_run = \"warn\"\n}}\n{}",
        "data \"kubernetes_server_version\" \"it\" {}"
    ));
    stack.run(&["validate"]).succeeded();
    stack.provider(Provider::Hashicorp).run(&["validate"]).failed().assert_says("\"dry_run\" is not expected here");
}

#[test]
fn colleagues_share_the_lock_file_under_an_exact_pin() {
    for cli in [Cli::Terraform, Cli::OpenTofu] {
        let [mine, theirs] = [(); 2].map(|()| stack(requires("2.38.0")));
        keelson(mine.cli(cli), &["install"]).succeeded();
        init(&mine);

        theirs.file(LOCK, lock(&mine)).run_program(another_build(&theirs), &["install"]).succeeded();
        let shared = lock(&theirs);
        mine.file(LOCK, &shared).run(&["init", "-lockfile=readonly"]).succeeded();

        // `providers lock` admits hashicorp/kubernetes, and the next install takes only that out again.
        mine.run(&["providers", "lock", &format!("-fs-mirror={}", registry(&mine).display())]).succeeded();
        keelson(&mine, &["install"]).succeeded().assert_says("Took another provider's checksums out");
        let hashes = |text: &str| text.lines().filter(|line| line.contains("h1:")).collect::<String>();
        assert_eq!(hashes(&lock(&mine)), hashes(&shared));

        keelson(&theirs, &["uninstall"]).succeeded().assert_says("is another build of Keelson");
    }
}

#[test]
fn hashicorps_entry_tells_what_a_module_that_is_not_downloaded_accepts() {
    // `init` does not always record a constraint.
    for (constraint, recorded, version) in [("~> 2.38.0", "", "2.38.99"), ("2.38.0", "2.38.0", "2.38.0")] {
        let stack = stack("");
        stack.write(third_party_module(&stack, "theirs", &requires(constraint)));
        let line = if recorded.is_empty() { String::new() } else { format!("  constraints = {recorded:?}\n") };
        stack.file(LOCK, registry_lock(HOSTS[0], "2.38.0").replace("  hashes", &format!("{line}  hashes")));
        keelson(&stack, &["install"]).succeeded().assert_does_not_say("Warning");

        fs::remove_dir_all(stack.directory().join(".terraform")).unwrap();
        from_above(with_registry(&stack), Cli::Terraform, "init").failed().assert_says(version);
        init(stack.with_nothing_installed()).assert_says(&format!("v{version}"));
    }
}

#[test]
fn a_terragrunt_unit_is_told_what_works_and_its_lock_file_is_switched() {
    let stack = stack("");
    fs::remove_dir_all(stack.directory()).and_then(|()| fs::create_dir(stack.directory())).unwrap();
    stack.file("terragrunt.hcl", "").file(LOCK, registry_lock(HOSTS[0], "2.38.0"));
    keelson(&stack, &["install"]).failed().assert_says("before_hook");
    keelson(&stack, &["install", "--user"]).succeeded().assert_says("Locked");

    // Terragrunt puts the module beside the lock file.
    stack.write(requires("~> 2.23")).run(&["init", "-lockfile=readonly"]).succeeded().assert_says("v2.38.99");
    // It would turn each spare link into a copy.
    keelson(&stack, &["install"]).succeeded().assert_says("before_hook").assert_does_not_say("versions from");
    keelson(stack.env("TG_CTX_COMMAND", "init"), &["install"]).succeeded().assert_does_not_say("before_hook");
}

#[test]
fn the_guard_fails_a_plan_after_an_upgrade_that_missed_the_install() {
    for cli in [Cli::OldestTerraform, Cli::OpenTofu] {
        let stack = stack(requires("~> 2.23"));
        keelson(stack.cli(cli), &["install"])
            .succeeded()
            .assert_says("`init -upgrade` takes the original hashicorp/kubernetes");
        keelson(&stack, &["install", "--guard"]).succeeded().assert_does_not_say("-chdir");
        init(&stack);
        stack.run(&["plan"]).succeeded().assert_says("No changes");

        from_above(with_registry(&stack), cli, "init -upgrade").succeeded().assert_says("v2.38.0");
        from_above(&stack, cli, "plan").failed().assert_says("needs Keelson");
        keelson(&stack, &["uninstall"]).succeeded().assert_says("Delete keelson.tf");

        keelson(stack.file("keelson.tf", "# Mine"), &["install", "--guard"]).failed().assert_says("did not make it");
    }
}

#[test]
fn an_earlier_lock_file_does_not_bring_hashicorp_back() {
    for (cli, constraint) in [(Cli::Terraform, "~> 2.23"), (Cli::OpenTofu, "~> 2.23"), (Cli::Terraform, "2.38.0")] {
        let stack = stack(requires(constraint) + NEEDS_KEELSON);
        init_with_hashicorp(stack.cli(cli));
        let earlier = lock(&stack);
        keelson(&stack, &["install"]).succeeded();
        init(&stack);
        let ours = lock(&stack);

        stack.file(LOCK, earlier).run(&["validate"]).failed().assert_says("2.38.0").assert_does_not_say("host_users");

        // The way back needs no download.
        keelson(stack.file(LOCK, ours), &["uninstall"]).succeeded();
        stack.run(&["validate"]).failed().assert_says("\"host_users\" is not expected here");
    }
}

#[test]
fn a_module_that_only_a_test_runs_and_another_local_name_are_heeded() {
    let stack = stack(requires(">= 2").replace("kubernetes =", "k8s ="));
    stack.file("tests/setup/main.tf", requires("~> 2.25.0"));
    stack.file("tests/a.tftest.hcl", "run \"it\" {\n  module {\n    source = \"./tests/setup\"\n  }\n}\n");

    keelson(&stack, &["install", "--guard"]).succeeded();

    init(&stack).assert_says("v2.25.99").assert_does_not_say("Duplicate");
}

#[test]
fn a_users_install_serves_the_exact_pins_of_other_stacks() {
    let pinned = |source: &str, version: &str| {
        requires(version).replace("hashicorp/kubernetes", source).replace("kubernetes =", "pinned =")
    };
    let stack = stack("");
    keelson(&stack, &["install", "--user", "--helm", "--kubectl"]).succeeded();
    for (source, version) in [
        ("alekc/kubectl", "2.0.4"),
        ("gavinbunney/kubectl", "1.11.3"),
        ("hashicorp/helm", "2.0.3"),
        ("hashicorp/kubernetes", "2.0.3"),
    ] {
        init(stack.write(pinned(source, version))).assert_says(&format!("{source} v{version}"));
    }
}

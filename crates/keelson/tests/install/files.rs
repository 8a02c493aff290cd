//! What the binary says and writes, with no CLI involved.

use std::fs;

use super::support::*;

#[test]
fn run_by_hand_it_explains_itself() {
    let stack = stack("");
    for arguments in [&[][..], &["--help"]] {
        keelson(&stack, arguments).succeeded().assert_says("This program is a plugin").assert_says("uninstall");
    }
    keelson(&stack, &["install", "--help"]).succeeded().assert_says(install::OWN_ADDRESS);
    assert_eq!(keelson(&stack, &["--version"]).stdout, format!("Keelson {}\n", env!("CARGO_PKG_VERSION")));
    keelson(&stack, &["instal"]).failed().assert_says("unrecognized subcommand");
    keelson(&stack, &["uninstall"]).succeeded().assert_says("is not installed");
}

#[test]
fn constraints_are_found_in_files_as_people_save_them() {
    let stack = stack(requires(">= 1") + "module \"inner\" {\n  source = \"./inner\"\n}\n");
    let in_json =
        r#"{"terraform": [{"required_providers": {"k8s": {"source": "HashiCorp/kubernetes", "version": "2.2.7"}}}]}"#;
    for (name, text, expected) in [
        ("inner/a.tf", format!("\u{feff}{}", requires("~> 2.13.2").replace('\n', "\r\n")), "v2.13.99"),
        ("inner/a.tf.json", in_json.to_owned(), "v2.2.7"),
        ("inner/a.tofu", "provider \"kubernetes\" {\n  version = \"< 3\"\n}".to_owned(), "v2.99.0"),
        ("inner/a.tf", "terraform {\n required_providers {\n kubernetes = \"2.0.3\"\n }\n}".to_owned(), "v2.0.3"),
        ("inner/a.tf", requires("2.0.3").replace("hashicorp/", "other/"), "v3.99.0"),
        ("override.tf", requires("< 2.5"), "v2.4.99"),
        ("inner/a.tf", requires("< 1"), "\">= 1\" in main.tf \"< 1\" in inner/a.tf"),
        ("main.tofu", requires("~> 3.0"), "Warning: main.tofu disagrees with main.tf"),
        ("inner/a.tf", requires("latest"), "\"latest\" in inner/a.tf is not a version constraint"),
        ("inner/a.tf", "\nresource {{".to_owned(), "Warning: cannot read inner/a.tf, line 2"),
    ] {
        keelson(stack.file(name, text), &["install"]).succeeded().assert_says(expected);
        fs::remove_file(stack.directory().join(name)).unwrap();
        keelson(&stack, &["uninstall"]).succeeded();
    }
}

#[test]
fn a_refused_install_changes_nothing() {
    let stack = stack(requires("2.38.0"));
    let refused = |words: &str| {
        let before = tree(&stack.directory());
        keelson(&stack, &["install"]).failed().assert_says(words);
        assert_eq!(tree(&stack.directory()), before);
    };
    stack.file(LOCK, "<<<<<<< HEAD\n");
    refused("cannot read .terraform.lock.hcl, line 1");

    fs::write(stack.directory().join(LOCK), b"\xff\xfe#\0").unwrap();
    refused(".terraform.lock.hcl is not UTF-8");

    stack.file(LOCK, "");
    stack.file(&format!("terraform.d/plugins/{}/hashicorp/kubernetes/2.38.0/linux_amd64/theirs", HOSTS[1]), "");
    refused("install did not make it");

    fs::remove_dir_all(stack.directory()).and_then(|()| fs::create_dir(stack.directory())).unwrap();
    refused("has no Terraform or OpenTofu configuration");
}

#[test]
fn a_cli_configuration_that_is_not_utf_8_is_named() {
    let stack = stack(requires(">= 1"));
    fs::write(stack.home().join(".terraformrc"), b"\xff\xfe#\0").unwrap();
    keelson(&stack, &["install"]).succeeded().assert_says(".terraformrc is not UTF-8 text");
}

#[test]
fn uninstall_removes_only_what_install_made() {
    let stack = stack("module \"later\" {\n  source = \"example/later/kubernetes\"\n}\n");
    let plugins = format!("terraform.d/plugins/{}", HOSTS[0]);
    stack.file(&format!("{plugins}/hashicorp/kubernetes/2.38.0/linux_amd64/theirs"), "");
    fs::create_dir(stack.directory().join("terraform.d/plugins").join(HOSTS[1])).unwrap();
    let original = registry_lock(HOSTS[0], "2.38.0");
    stack.file(LOCK, &original);
    let before = tree(&stack.directory());

    keelson(&stack, &["install"]).succeeded().assert_says("2.38.0/linux_amd64 alone");
    keelson(&stack, &["install", "--own-address"]).succeeded();
    keelson(&stack, &["uninstall"]).succeeded();
    assert_eq!(tree(&stack.directory()), before);

    // A provider that was added in between keeps its entry.
    keelson(&stack, &["install"]).succeeded();
    let added = "\nprovider \"registry.terraform.io/hashicorp/random\" {\n  version = \"3.6.0\"\n}\n";
    keelson(stack.file(LOCK, lock(&stack) + added), &["uninstall"]).succeeded();
    assert_eq!(lock(&stack), original + added);
}

#[test]
fn the_lock_file_admits_only_keelson_and_only_where_it_is_used() {
    let (stack, program) = (stack(""), testbed::Provider::Keelson.program());
    stack.file("other/main.tf", "resource \"terraform_data\" \"it\" {}");
    let install = || stack.run_program("sh", &["-c", r#"cd other && "$0" install"#, &program.to_string_lossy()]);
    install().succeeded().assert_says("Warning: nothing here uses the provider yet");
    assert!(!stack.directory().join("other").join(LOCK).exists());
    // Only its state does.
    stack.file(&format!("other/{LOCK}"), registry_lock(HOSTS[0], "2.38.0"));
    install().succeeded().assert_says("Locked");

    keelson(stack.write(NEEDS_KEELSON), &["install"]).succeeded().assert_says("Locked");
    keelson(stack.write(requires("3.1.0")), &["install"]).succeeded();
    let ours = lock(&stack);
    keelson(stack.file(LOCK, ours.replace("\n  ]", "\n    \"zh:00\",\n  ]")), &["install"]).succeeded();
    assert_eq!(lock(&stack).trim(), ours.trim());
}

#[test]
fn installs_that_start_together_all_reach_the_users_record() {
    let (stack, names) = (stack(""), ["a", "b", "c"]);
    let original = registry_lock(HOSTS[0], "2.38.0");
    for name in names {
        stack.file(&format!("{name}/main.tf"), requires(">= 2")).file(&format!("{name}/{LOCK}"), &original);
    }
    let together = r#"for name in a b c; do (cd $name && "$0" install --user) & done; wait"#;
    stack.run_program("sh", &["-c", together, &testbed::Provider::Keelson.program().to_string_lossy()]).succeeded();

    keelson(&stack, &["uninstall", "--user"]).succeeded();
    for name in names {
        assert_eq!(fs::read_to_string(stack.directory().join(name).join(LOCK)).unwrap(), original);
    }
}

#[test]
fn the_entry_of_a_stack_that_has_moved_is_not_lost() {
    let (stack, original) = (stack(""), registry_lock(HOSTS[0], "2.25.0"));
    stack.file("old/main.tf", requires(">= 2")).file(&format!("old/{LOCK}"), &original);
    let script = r#"(cd old && "$0" install --user) && mv old new && mkdir old && cd new && "$0" uninstall --user"#;

    let run = stack.run_program("sh", &["-c", script, &testbed::Provider::Keelson.program().to_string_lossy()]);

    assert!(run.succeeded().stdout.contains(original.split_once("\n\n").unwrap().1));
}

#[test]
fn a_copy_that_followed_the_links_can_be_installed_in_and_uninstalled() {
    let stack = stack(requires("~> 2.23"));
    keelson(&stack, &["install"]).succeeded();
    for command in ["install", "uninstall"] {
        let script = format!(r#"cp -rL . ../{command} && cd ../{command} && "$0" {command}"#);
        stack.run_program("sh", &["-c", &script, &testbed::Provider::Keelson.program().to_string_lossy()]).succeeded();
        let left = tree(&stack.directory().with_file_name(command));
        assert_eq!(left.keys().any(|path| path.ends_with(install::PROGRAM)), command == "install");
    }
}

#[test]
fn uninstall_finds_the_data_directory_that_install_was_given() {
    let stack = stack(requires("2.38.0"));
    stack.file(&format!("data/providers/{}/hashicorp/kubernetes/2.38.0/linux_amd64/theirs", HOSTS[0]), "");
    let (before, script) = (tree(&stack.directory()), r#"TF_DATA_DIR=data "$0" install && "$0" uninstall"#);

    stack.run_program("sh", &["-c", script, &testbed::Provider::Keelson.program().to_string_lossy()]).succeeded();

    assert_eq!(tree(&stack.directory()), before);
}

//! The two ways in which a user gets Keelson, each followed to a real apply from an empty home directory.

use std::fs;
use std::os::unix::fs::symlink;
use std::path::Path;
use std::process::Command;
use std::time::Duration;

use install::{OWN_ADDRESS, PROGRAM};
use testbed::{Cli, Provider, Run, Running, Stack, tools};

const VERSION: &str = env!("CARGO_PKG_VERSION");
const CONFIG_MAP: &str = r#"
resource "kubernetes_config_map_v1" "tides" {
  metadata {
    name      = "tides"
    namespace = var.namespace
  }
  data = { tide = "low" }
}
"#;

fn run(command: &mut Command) -> Run {
    Running::start(command, Duration::from_secs(1200)).wait()
}

fn at_own_address() -> Stack {
    Stack::new(format!(
        "terraform {{\n required_providers {{\n kubernetes = {{ source = \"{OWN_ADDRESS}\" }}\n }}\n}}\n{CONFIG_MAP}"
    ))
}

fn init_and_apply(stack: &Stack) {
    assert_eq!(stack.run(&["init"]).succeeded().text.to_lowercase().matches("installed ").count(), 1);
    stack.apply();
    assert_eq!(stack.live("configmap/tides")["data"]["tide"], "low");
}

fn install_and_apply_with_both_clis(program: &Path) {
    for cli in [Cli::Terraform, Cli::OpenTofu] {
        let stack = Stack::new(CONFIG_MAP);
        stack.cli(cli).with_nothing_installed().run_program(program, &["install"]).succeeded();
        init_and_apply(&stack);
    }
}

#[test]
fn the_archive_installs_and_serves_as_a_mirror() {
    let scratch = testbed::temp_dir("release");
    let dist = scratch.path().join("mirror").join(OWN_ADDRESS);
    let mut package = Command::new(env!("CARGO_BIN_EXE_xtask"));
    run(package.args(["dist", "--binary"]).arg(Provider::Keelson.program()).arg("--output").arg(&dist)).succeeded();

    let prefix = format!("{PROGRAM}_{VERSION}");
    run(Command::new("sha256sum").args(["--check", &format!("{prefix}_SHA256SUMS")]).current_dir(&dist))
        .succeeded()
        .assert_says(&format!("{prefix}_linux_amd64.zip: OK {prefix}_manifest.json: OK"));

    let stack = at_own_address();
    let mirror = format!("-plugin-dir={}", scratch.path().join("mirror").display());
    stack.with_nothing_installed().run(&["init", &mirror]).succeeded().assert_says(&format!("v{VERSION}"));

    // Terraform has unpacked the archive, modes and all, as `unzip` would.
    let unpacked = stack.directory().join(".terraform/providers").join(OWN_ADDRESS).join(VERSION).join("linux_amd64");
    assert!(fs::read_to_string(unpacked.join("LICENSE")).unwrap().contains("Apache License"));
    let program = unpacked.join(format!("{PROGRAM}_v{VERSION}"));
    install_and_apply_with_both_clis(&program);

    let stack = Stack::new(
        "resource \"kubernetes_chart\" \"it\" {\nname = \"it\"\nchart = \"./it\"\nnamespace = var.namespace\n}",
    );
    let template = "{apiVersion: v1, kind: ConfigMap, metadata: {name: it}, data: {by: {{ .Capabilities.HelmVersion.Version }} } }";
    stack.file("it/Chart.yaml", "{apiVersion: v2, name: it, version: 1.0.0}").file("it/templates/it.yaml", template);
    stack.env("PATH", tools::HELM.directory()).with_nothing_installed().run_program(&program, &["install"]).succeeded();
    stack.run(&["init"]).succeeded();
    stack.apply();
    let live = stack.live("configmap/it");
    // What follows a `+` names the build, and is no part of the version.
    let pinned = live["data"]["by"].as_str().unwrap().trim_start_matches('v').split('+').next().unwrap();
    assert!(
        include_str!("../../../.github/workflows/release.yml").contains(&format!("HELM_VERSION: {pinned}")),
        "{pinned}"
    );
}

fn dist(output: &Path) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_xtask"));
    command.args(["dist", "--output"]).arg(output);
    command
}

#[test]
fn one_lock_file_serves_every_platform() {
    let scratch = testbed::temp_dir("release");
    let (mirror, platforms) = (scratch.path().join("mirror"), ["linux_arm64", "darwin_arm64", "windows_amd64"]);
    for platform in platforms {
        let binary = scratch.path().join(platform);
        fs::write(&binary, platform).unwrap();
        run(dist(&mirror.join(OWN_ADDRESS))
            .args(["--platform", platform, "--binary"])
            .arg(&binary)
            .arg("--helm")
            .arg(&binary))
        .succeeded();
    }

    let stack = at_own_address();
    let arguments = platforms.map(|platform| format!("-platform={platform}"));
    let mirror = format!("-fs-mirror={}", mirror.display());
    let command = ["providers", "lock", &mirror].into_iter().chain(arguments.iter().map(String::as_str));
    stack.with_nothing_installed().run(&command.collect::<Vec<_>>()).succeeded();
    let lock = fs::read_to_string(stack.directory().join(".terraform.lock.hcl")).unwrap();
    assert_eq!(lock.matches("h1:").count(), platforms.len());
}

#[test]
#[ignore = "it needs gpg, so run it before a release"]
fn the_checksums_are_signed_with_the_key_that_is_given() {
    let (home, output) = (testbed::temp_dir("gpg"), testbed::temp_dir("release"));
    let with_keys = |command: &mut Command| run(command.env("GNUPGHOME", home.path()));
    let new_key = ["--batch", "--passphrase=", "--quick-generate-key", "release@example.com", "rsa2048"];
    with_keys(Command::new("gpg").args(new_key)).succeeded();

    with_keys(dist(output.path()).args(["--index-only", "--sign", "release@example.com"])).succeeded();

    let signature = output.path().join(format!("{PROGRAM}_{VERSION}_SHA256SUMS.sig"));
    assert!(!fs::read(&signature).unwrap().starts_with(b"-----"));
    with_keys(Command::new("gpg").arg("--verify").arg(&signature)).succeeded();
    with_keys(dist(output.path()).args(["--index-only", "--sign", "nobody@example.com"])).failed();
    assert!(!signature.exists());
    with_keys(Command::new("gpgconf").args(["--kill", "gpg-agent"])).succeeded();
}

/// `KEELSON_RELEASE` names a binary to try in place of the one that `dist` builds.
#[test]
#[ignore = "it makes a release build, so run it before a release"]
fn the_linux_release_needs_no_shared_library_and_resolves_names() {
    let scratch = testbed::temp_dir("release");
    let mut package = dist(&scratch.path().join(OWN_ADDRESS));
    package.args(std::env::var_os("KEELSON_RELEASE").into_iter().flat_map(|binary| ["--binary".into(), binary]));
    run(&mut package).succeeded();

    let stack = at_own_address();
    stack.with_nothing_installed().run(&["init", &format!("-plugin-dir={}", scratch.path().display())]).succeeded();
    let unpacked = stack.directory().join(".terraform/providers").join(OWN_ADDRESS).join(VERSION).join("linux_amd64");
    let mut headers = Command::new("readelf");
    run(headers.args(["--program-headers", "--dynamic"]).arg(unpacked.join(format!("{PROGRAM}_v{VERSION}"))))
        .succeeded()
        .assert_says("LOAD")
        .assert_does_not_say("INTERP")
        .assert_does_not_say("NEEDED");

    let by_name = fs::read_to_string(stack.cluster().kubeconfig()).unwrap().replace("127.0.0.1", "localhost");
    stack.file("by-name", by_name).env("KUBE_CONFIG_PATH", "by-name").env("NO_PROXY", "localhost").apply();
    assert_eq!(stack.live("configmap/tides")["data"]["tide"], "low");
}

/// This builds the last commit, not the working tree.
#[test]
#[ignore = "it compiles most dependencies again, so run it before a release"]
fn cargo_installs_it_from_a_git_url() {
    let workspace = Path::new(env!("CARGO_MANIFEST_DIR")).ancestors().nth(2).unwrap();
    let target = Path::new(env!("CARGO_BIN_EXE_xtask")).ancestors().nth(2).unwrap();
    let scratch = testbed::temp_dir("release");

    // Cargo would take the clone's crates for those of the working tree, or of another commit, and use one's build for
    // the other. It keeps apart what is built through different wrappers, so each commit gets one that does nothing.
    let commit = run(Command::new("git").args(["rev-parse", "HEAD"]).current_dir(workspace)).succeeded().stdout;
    let wrapper = Path::new(env!("CARGO_TARGET_TMPDIR")).join(commit.trim()).join("env");
    if !wrapper.exists() {
        fs::create_dir_all(wrapper.with_file_name("")).and_then(|()| symlink("/usr/bin/env", &wrapper)).unwrap();
    }

    let cargo_install = |arguments: &[&str]| {
        let mut cargo = Command::new(env!("CARGO"));
        // Build scripts watch these, which describe the package under test.
        let is_ours = |name: &str| name.starts_with("CARGO_PKG_") || name.starts_with("CARGO_MANIFEST_");
        for (name, _) in std::env::vars_os().filter(|(name, _)| name.to_str().is_some_and(is_ours)) {
            cargo.env_remove(name);
        }
        // The build directory is ours, so that dependencies are reused; the variables of .cargo/config.toml, which they
        // were built with, are inherited. The target directory is not, or the result would replace the tested binary.
        cargo.current_dir(scratch.path()).env("CARGO_BUILD_BUILD_DIR", target).env("CARGO_TARGET_DIR", "target");
        cargo.env("RUSTC_WORKSPACE_WRAPPER", &wrapper).env("CARGO_INCREMENTAL", "0");
        cargo.args([
            "install",
            "--git",
            &format!("file://{}", workspace.display()),
            "--debug",
            "--locked",
            "--root",
            ".",
        ]);
        run(cargo.args(arguments))
    };

    // Offline, Cargo will not clone even a local repository. Online, it would ask the registry about yanked crates,
    // unless it stops before that.
    cargo_install(&["only-clone"]).failed().assert_says("could not find `only-clone`");
    let built = cargo_install(&["--offline", "keelson"]).succeeded();
    println!("{}", built.text);

    install_and_apply_with_both_clis(&scratch.path().join("bin").join(PROGRAM));
}

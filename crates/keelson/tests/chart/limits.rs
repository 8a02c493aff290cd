//! A chart cannot take unlimited memory or time, and Helm does not outlive the provider.

use std::io::{self, Read};

use testbed::eventually;
use testbed::tools::HELM_3;

use super::*;

const ENDLESS: &str = "{{ range until 100000 }}{{ range until 100000 }}{{ end }}{{ end }}";

fn archive(name: &str, content: &mut dyn Read, size: u64) -> Vec<u8> {
    let mut tar = tar::Builder::new(flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast()));
    let mut add = |name: &str, content: &mut dyn Read, size| {
        let mut header = tar::Header::new_gnu();
        header.set_size(size);
        tar.append_data(&mut header, format!("a/{name}"), content).unwrap();
    };
    add("Chart.yaml", &mut &b"name: a"[..], 7);
    add(name, content, size);
    tar.into_inner().unwrap().finish().unwrap()
}

#[test]
fn the_size_of_a_chart_is_capped_as_a_whole() {
    let stack = Stack::new(hcl(""));
    small_chart(&stack, "harbour", "1.0.0", "");
    fs::create_dir(stack.directory().join("harbour/charts")).unwrap();
    let subchart = archive("zeros", &mut io::repeat(0).take(6 << 20), 6 << 20);
    (0..20).for_each(|n| fs::write(stack.directory().join(format!("harbour/charts/{n}.tgz")), &subchart).unwrap());

    stack.plan_fails().assert_says("larger than the limit of 100 MiB");
}

#[test]
fn rendering_obeys_the_timeouts() {
    let stack = Stack::new(hcl("timeouts { create = \"1s\" }"));
    small_chart(stack.env("PATH", HELM_3.directory()), "harbour", "1.0.0", ENDLESS);
    stack.plan_fails().assert_says("not fetched and rendered in time").assert_says("timeouts.create");
}

#[test]
fn helm_and_its_files_go_when_the_provider_is_killed() {
    let (stack, scratch) = (Stack::new(hcl("")), testbed::temp_dir("scratch"));
    small_chart(&stack, "harbour", "1.0.0", ENDLESS);
    let (script, ids) = (stack.directory().join("spy/helm"), stack.directory().join("ids"));
    stack.file(
        "spy/helm",
        format!("#!/bin/sh\n[ $1 = template ] && echo $$ $PPID > {ids:?}\nexec {:?} \"$@\"", HELM_3.program()),
    );
    fs::set_permissions(&script, fs::Permissions::from_mode(0o755)).unwrap();
    let plan = stack.env("PATH", script.parent().unwrap()).env("TMPDIR", scratch.path()).spawn(&["plan"]);
    eventually("Helm renders", || fs::read_to_string(&ids).is_ok_and(|ids| ids.ends_with('\n')));
    let ids = fs::read_to_string(&ids).unwrap();
    let (helm, provider) = ids.trim().split_once(' ').unwrap();
    let has_files =
        || fs::read_dir(scratch.path()).unwrap().any(|it| it.unwrap().file_name().to_string_lossy().contains("helm"));
    assert!(has_files());

    std::process::Command::new("/bin/sh").args(["-c", &format!("kill -9 {provider}")]).status().unwrap();

    let is_running = || fs::read(format!("/proc/{helm}/cmdline")).is_ok_and(|command| !command.is_empty());
    eventually("Helm and its files have gone", || !is_running() && !has_files());
    drop(plan);
}

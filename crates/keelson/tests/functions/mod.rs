//! The provider's functions, through the real CLIs. kubectl judges what is read, and hashicorp/kubernetes what is
//! written.

use fastrand::Rng;
use serde_json::{Value, json};
use testbed::{Cli, Provider, Stack};

const HEAD: &str = "apiVersion: v1\nkind: Sample\nmetadata: {name: a}\n";
const JSON_HEAD: &str = r#""apiVersion": "v1", "kind": "Sample", "metadata": {"name": "a"}"#;

fn evaluating(expression: &str) -> Stack {
    Stack::new(format!("output \"result\" {{ value = {expression} }}"))
}

fn result(stack: &Stack) -> Value {
    stack.apply();
    stack.output("result")
}

fn read_by_kubectl(stack: &Stack, file: &str) -> Value {
    let path = stack.directory().join(file);
    let run = stack.kubectl(&["patch", "--local", "--type=merge", "-p={}", "-o=json", "-f", path.to_str().unwrap()]);
    serde_json::Deserializer::from_str(&run.stdout).into_iter::<Value>().map(Result::unwrap).collect()
}

#[test]
fn files_mean_what_they_mean_to_kubectl() {
    let files = [
        format!("\u{feff}{HEAD}v: |\n  é😀\n  ---\n  b\n--- # next\n{HEAD}").replace('\n', "\r\n"),
        format!("---\n# nothing\n---#\n{HEAD}...\n---   \nnull\n---\n\u{feff}{HEAD}---"),
        format!("{HEAD}clip: |\n  a\n---\n{HEAD}keep: |+\n  a\n\n---\n{HEAD}last: >\n  a\n  b"),
        format!("{HEAD}v: [0644, 0o17, 0x1F, -0b11, 08, 1_000, +1, 1e3, 1., .5, ._5, .5_0, 1:20, 1e999, 0x, _1, =]"),
        format!("{HEAD}v: [y, N, yes, on, oN, Off, ~, Null, 2001-01-01, 2001-01-01T00:00:00Z]"),
        format!("{HEAD}v: [9007199254740993, 9223372036854775807, -9223372036854775808]"),
        format!("{HEAD}v: [!!str 1, !!int '1', !!float 1, !!binary aGk=, !custom 1, ! 1, !!set {{a}}]"),
        format!("{HEAD}v: {{1: a, yes: b, 0x10: c, 1e10: d, 3.14159265358979: e, k: {{a: 1}}, k: {{b: 2}}}}"),
        format!("{HEAD}b: &b {{a: 1, c: 1}}\nv: {{a: 2, <<: *b, c: 2}}\nw: {{<<: [*b, {{a: 3, d: 3}}], '<<': 1}}"),
        format!("{HEAD}v: [\n1,\n]\nw: \"a\nb\"#comment\nx:\ta\n"),
        format!("{HEAD}v: [cat, -]\nw: \"it\\'s\"\nx: [\n\ta,\n\t'b'\n\t]\nz:\n|\n  a\nzz: [a:, {{b:}}, c: ]\n"),
        format!("\t{{{JSON_HEAD},\n\t\"v\": [\"\\/\\ud83d\\ude00\", 1e3, 1.0, 0.1]}}{{{JSON_HEAD}}}"),
        format!("{{{JSON_HEAD}}}\n---\n{HEAD}"),
        format!("apiVersion: v1\nkind: List\nitems:\n- {{{JSON_HEAD}}}\n- {{{JSON_HEAD}, v: 2}}"),
        "apiVersion: v1\nkind: SampleList\nitems:\n- metadata: {name: a}".to_owned(),
    ];
    let stack = evaluating(
        r#"{ for name in fileset(".", "*.yaml") : name => provider::kubernetes::manifest_decode_multi(file(name)) }"#,
    );
    for (index, text) in files.iter().enumerate() {
        stack.file(&format!("{index}.yaml"), text);
    }

    for cli in [Cli::Terraform, Cli::OpenTofu] {
        let decoded = result(stack.cli(cli));
        for (index, text) in files.iter().enumerate() {
            let name = format!("{index}.yaml");
            assert_eq!(decoded[&name], read_by_kubectl(&stack, &name), "{cli:?}: {text:?}");
        }
    }
}

#[test]
fn a_decoded_manifest_has_hashicorps_value_and_type() {
    let stack = evaluating(r#"provider::kubernetes::manifest_decode(file("one.yaml"))"#);
    stack.file("one.yaml", format!("---\n{HEAD}v: [null, 0.1, 0644, yes, {{}}, [], {{a: [b, 1]}}]\nw:\n"));

    let [ours, theirs] = [Provider::Keelson, Provider::Hashicorp].map(|provider| {
        stack.provider(provider).apply();
        stack.state()["outputs"]["result"].clone()
    });

    assert_eq!(ours["value"]["v"][2], 420);
    assert_eq!(ours, theirs);
}

fn any_text(rng: &mut Rng) -> String {
    const PIECES: [&[&str]; 4] = [
        &[" ", " ", "word", "a longer phrase", "é", "'", ": "],
        &[" ", "\n", "word", "a longer phrase", "\t", "\r", "😀", "\u{2028}", "\u{a0}", "\u{1b}", "\"", "\\"],
        &["0", "1", "9", ".", "_", "-", "+", "e", "x", "b", ":", "2001-02-", "28", "30", "T1:2:3Z", " 1:2:3"],
        &[
            "-", "---", "...", "?", ":", "#", " ", "\n", ",", "[", "}", "&", "*", "!", "|", "%", "@", "~", "=", "on",
            "a",
        ],
    ];
    let pieces = PIECES[rng.usize(..PIECES.len())];
    let most = if rng.bool() { 5 } else { 50 };
    (0..rng.usize(..most)).map(|_| pieces[rng.usize(..pieces.len())]).collect()
}

/// Mappings have two keys at most: among three, hashicorp/kubernetes' order can differ from run to run.
fn any_value(rng: &mut Rng, depth: u8) -> Value {
    match rng.u8(..if depth == 0 { 6 } else { 12 }) {
        0 => json!([null, true, rng.i32(..), f64::from(rng.i32(..)) / 10f64.powi(rng.i32(0..18))]),
        1..6 => any_text(rng).into(),
        6..8 => (0..rng.u8(..3)).map(|_| any_value(rng, depth - 1)).collect(),
        _ => (0..rng.u8(..3)).map(|_| (any_text(rng), any_value(rng, depth - 1))).collect(),
    }
}

#[test]
fn encoded_text_is_hashicorps_to_the_byte() {
    let manifest = |value| json!({"apiVersion": "v1", "kind": "Sample", "metadata": {}, "v": value});
    let seeded = |seed| manifest(any_value(&mut Rng::with_seed(seed), 4));
    let mut inputs: Vec<_> = (0..40).map(|batch| (0..50).map(|index| seeded(batch * 50 + index)).collect()).collect();
    inputs.push(manifest(json!({"a10": 1e20, "a2": 1e21, "B": 1e-7, "_": 1, "9": 1, "10": 1, "a-b": 1, "": 1})));
    let stack =
        evaluating(r#"[for input in jsondecode(file("in.json")) : provider::kubernetes::manifest_encode(input)]"#);
    stack.file("in.json", Value::from(inputs).to_string());

    let [ours, theirs] = [Provider::Keelson, Provider::Hashicorp].map(|provider| {
        let texts: Vec<String> = serde_json::from_value(result(stack.provider(provider))).unwrap();
        texts.concat()
    });

    for (ours, theirs) in ours.split("---\napiVersion").zip(theirs.split("---\napiVersion")) {
        assert_eq!(ours, theirs);
    }
    assert_eq!(ours.len(), theirs.len());
}

#[test]
fn a_manifest_that_is_known_only_during_apply_is_encoded_then() {
    let stack = Stack::new(
        r#"
        resource "terraform_data" "name" { input = "late" }
        output "result" {
          value = provider::kubernetes::manifest_encode({
            apiVersion = "v1", kind = "Sample", metadata = { name = terraform_data.name.output }
          })
        }
        "#,
    );
    assert_eq!(result(&stack), "apiVersion: v1\nkind: Sample\nmetadata:\n  name: late\n");
}

#[test]
fn a_mistake_is_located_without_being_quoted() {
    let stack = evaluating(r#"provider::kubernetes::manifest_decode_multi(file("bad.yaml"))"#);
    stack.file("bad.yaml", format!("{HEAD}---\n{HEAD}password: !!int hunter2\n"));

    stack.plan_fails().assert_says("line 8: the value does not fit its tag").assert_does_not_say("hunter2");
}

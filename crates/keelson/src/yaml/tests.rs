use serde_json::json;

use super::*;

fn objects(text: &str) -> Json {
    documents(text).unwrap().into_iter().map(|document| document.object).collect()
}

#[test]
fn values_mean_what_they_mean_to_kubectl() {
    for (yaml, expected) in [
        ("[0644, 0o17, 0x1F, -0b11, 08, 1_000, +1]", json!([420, 15, 31, -3, 8, 1000, 1])),
        ("[1e3, 1., .5, .5_0, -0.0, 1.0]", json!([1000, 1, 0.5, 0.5, 0, 1])),
        ("[9223372036854775807, -9223372036854775808, 18446744073709551615]", json!([i64::MAX, i64::MIN, u64::MAX])),
        ("[y, Yes, on, N, off, oN, 'yes']", json!([true, true, true, false, false, "oN", "yes"])),
        ("[~, Null, '']", json!([null, null, ""])),
        ("", json!(null)),
        (
            "[1:20, 2001-01-01, 1e999, 0x, ._5, -inf, +é]",
            json!(["1:20", "2001-01-01", "1e999", "0x", "._5", "-inf", "+é"]),
        ),
        ("[!!str 1, !!int '1', !!binary aGk=, !custom 1, ! 1]", json!(["1", 1, "hi", "1", "1"])),
        ("{1: a, yes: b, 0x10: c, 1e10: d}", json!({"1": "a", "true": "b", "16": "c", "1e+10": "d"})),
        ("{a: {b: 1}, a: {c: 2}}", json!({"a": {"c": 2}})),
        ("[&b {a: 1, c: 1}, {a: 2, <<: *b, c: 2}]", json!([{"a": 1, "c": 1}, {"a": 1, "c": 2}])),
        ("{<<: [{a: 1}, {a: 2, b: 2}], '<<': 3}", json!({"a": 1, "b": 2, "<<": 3})),
        ("['é'#one\n, [a]#two\n, b#c]", json!(["é", ["a"], "b#c"])),
        ("[cat, -, {a: -}]", json!(["cat", "-", {"a": "-"}])),
        (r#""it\'s é \\' \'""#, json!(r"it's é \' '")),
        ("[\n\ta, # one\n\t'b'\n\t]", json!(["a", "b"])),
        ("\n|\n  a\n  b\n", json!("a\nb\n")),
        ("\n  k: # why\n  >-\n    a\n    b\n", json!({"k": "a b"})),
        ("[a:, b c:, {d:}, e: ]", json!(["a:", "b c:", {"d:": null}, {"e": null}])),
        ("|\r\n  a\r\n  ---\r\n  b", json!("a\n---\nb\n")),
    ] {
        assert_eq!(objects(&format!("v: {yaml}")), json!([{"v": expected}]), "{yaml}");
    }
}

#[test]
fn documents_are_found_with_their_lines() {
    for (text, lines) in [
        ("a: 1\n---\na: 2", [1, 3]),
        ("\u{feff}---\r\na: 1\r\n--- # two\r\n\u{feff}a: 2\r\n---", [2, 4]),
        ("# only a comment\n---\n\na: 1\n---#\n---\nnull\n---\n{}\n---\t\na: 2\n...\n", [4, 11]),
        ("%YAML 1.1\n---\na: 1\n...\n--- {a: 2}", [3, 5]),
        ("\n\t{\"a\":\n1}\n\n{\"a\": 2.0}", [2, 5]),
        ("{\"a\": 1}\n---\na: 2", [1, 3]),
    ] {
        let expected = [1, 2].map(|number| Document { object: json!({"a": number}), number, line: lines[number - 1] });
        assert_eq!(documents(text), Ok(expected.to_vec()), "{text:?}");
    }
}

#[test]
fn a_list_stands_for_its_items() {
    for (text, expected) in [
        ("{kind: List, items: [{kind: A}, {kind: List, items: [{kind: B}]}]}", json!([{"kind": "A"}, {"kind": "B"}])),
        ("{kind: List, items: }", json!([])),
        ("{apiVersion: v1, kind: PodList, items: [{}]}", json!([{"apiVersion": "v1", "kind": "Pod"}])),
        (
            "{kind: AllowList, metadata: {name: a}, items: [b]}",
            json!([{"kind": "AllowList", "metadata": {"name": "a"}, "items": ["b"]}]),
        ),
    ] {
        assert_eq!(objects(text), expected, "{text}");
    }
}

#[test]
fn errors_give_the_line_and_quote_nothing() {
    for (yaml, problem) in [
        ("v: !!int hunter2", "does not fit its tag"),
        ("v: !!binary hunter2!", "not base64"),
        ("v: *hunter2", "unknown anchor"),
        ("v: &hunter2 [*hunter2]", "contains it"),
        ("v: @hunter2", "not allowed"),
        ("v: hunter2: x", "not allowed"),
        ("v: {<<: hunter2}", "takes a mapping"),
        ("v: {{ hunter2 }}", "template"),
        ("~: hunter2", "key is null"),
        ("v: .inf", "finite"),
        (r#"v: "hunter2 \q \'""#, "escape"),
        ("hunter2", "must be a mapping"),
        ("{kind: List, items: [hunter2]}", "sequence of manifests"),
    ] {
        let error = documents(&format!("a: 1\n---\n{yaml}")).unwrap_err();
        assert!(error.line == 3 && error.problem.contains(problem), "{yaml}: {error}");
        assert!(!error.problem.contains("hunter2") && !error.problem.contains('@'), "{error}");
    }
}

#[test]
fn text_beyond_the_limits_is_refused() {
    let nested = |depth, inner| format!("{}{inner}{}", "[".repeat(depth), "]".repeat(depth));
    let doubling = (1..40).map(|level| format!("a{level}: &a{level} [*a{0}, *a{0}]\n", level - 1));
    for (text, problem) in [
        ("#".repeat(33 << 20), "larger than 32 MiB"),
        (format!("v: {}", nested(200, "1")), "200 levels"),
        (format!("{{\"v\": {}}}", nested(100_000, "1")), "200 levels"),
        (format!("v:\n{}1", "- ".repeat(100_000)), "200 levels"),
        (format!("a: &a {}\nb: {}", nested(150, "1"), nested(150, "*a")), "200 levels"),
        (format!("a0: &a0 {}\n{}", "x".repeat(1000), doubling.collect::<String>()), "256 MiB"),
    ] {
        assert!(documents(&text).unwrap_err().problem.contains(problem), "{problem}");
    }
    assert!(documents(&format!("v: {}", nested(199, "1"))).is_ok());
}

#[test]
fn a_six_mebibyte_bundle_is_within_the_limits() {
    let document =
        "---\napiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: a\n  labels:\n    app: a\ndata:\n  key: value\n";
    let count = (6 << 20) / document.len();
    assert_eq!(documents(&document.repeat(count)).unwrap().len(), count);
}

#[test]
fn values_are_spelled_as_hashicorp_spells_them() {
    let words = |count| vec!["word"; count].join(" ");
    for (value, expected) in [
        (
            json!([1, [2, 3], {"a": [4], "b": {}}, [], null]),
            "\n- 1\n- - 2\n  - 3\n- a:\n  - 4\n  b: {}\n- []\n- null".into(),
        ),
        (json!([0.1, 1e-5, 1234567.5, 1e20]), "\n- 0.1\n- 1e-05\n- 1.2345675e+06\n- 1e+20".into()),
        (json!({"a10": 1, "a2": 1, "B": 1, "_": 1, "9": 1}), "\n  _: 1\n  \"9\": 1\n  B: 1\n  a2: 1\n  a10: 1".into()),
        (
            json!(["", "on", "1:20", "2001-02-28", "2001-02-30"]),
            "\n- \"\"\n- \"on\"\n- \"1:20\"\n- \"2001-02-28\"\n- 2001-02-30".into(),
        ),
        (json!(["a: b", "'a", "it's", "*"]), "\n- 'a: b'\n- '''a'\n- it's\n- '*'".into()),
        (json!("é\t😀"), r#" "é\t\U0001F600""#.into()),
        (json!("a\n\nb"), " |-\n  a\n\n  b".into()),
        (json!(" a\n\n"), " |2+\n   a\n".into()),
        (json!("a \nb"), r#" "a \nb""#.into()),
        (json!(words(20)), format!(" {}\n  {}", words(16), words(4))),
    ] {
        assert_eq!(to_string(&json!({"v": value})), format!("v:{expected}\n"));
    }
}

fn any_text(rng: &mut fastrand::Rng) -> String {
    const PIECES: &str =
        " | | |\n|\t|\r|word|a longer phrase|0|1|.|-|---|:|#|'|\"|\\|é|😀|\u{85}|yes|[|]|{|}|,|&a|*a|!|?|>|%|_|e";
    let pieces: Vec<_> = PIECES.split('|').collect();
    let most = if rng.bool() { 4 } else { 60 };
    (0..rng.usize(..most)).map(|_| pieces[rng.usize(..pieces.len())]).collect()
}

#[test]
fn what_is_written_reads_back_the_same() {
    for seed in 0..3000 {
        let rng = &mut fastrand::Rng::with_seed(seed);
        let value =
            json!({any_text(rng): any_text(rng), any_text(rng): [any_text(rng), {any_text(rng): [any_text(rng)]}]});
        let text = to_string(&value);
        assert_eq!(documents(&text), Ok(vec![Document { object: value, number: 1, line: 1 }]), "seed {seed}:\n{text}");
    }
}

#[test]
fn no_text_makes_the_reader_panic() {
    for seed in 0..5000 {
        let text = any_text(&mut fastrand::Rng::with_seed(seed));
        for document in documents(&text).unwrap_or_default() {
            assert!(document.object.is_object(), "seed {seed}");
        }
    }
}

#[test]
fn a_block_scalar_at_the_very_end_has_no_newline_for_the_other_providers() {
    for (text, expected) in [("a: |\n  x", "x"), ("a: |\n  x\n", "x\n"), ("a: >\n  x\n# |", "x\n"), ("a: x|", "x|")] {
        assert_eq!(super::first_document(text).unwrap().unwrap()["a"], expected, "{text:?}");
    }
}

use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::json;

use super::*;

fn detail(secrets: &Secrets, text: &str) -> String {
    secrets.redact(Diagnostic::error("No").detail(text)).detail
}

#[test]
fn every_spelling_is_hidden() {
    let mut secrets = Secrets::default();
    secrets.add_object(&json!({
        "apiVersion": "v1", "kind": "Secret",
        "data": {"a": "aHVudGVyMg=="}, "stringData": {"b": "two\nlines", "c": "e", "d": "", "e": "a<b"},
    }));
    assert_eq!(
        detail(&secrets, r#"refused hunter2, aHVudGVyMg==, "two\nlines", dHdvCmxpbmVz, a\u003cb and e"#),
        r#"refused (sensitive), (sensitive), "(sensitive)", (sensitive), (sensitive) and (sensitive)"#
    );
}

#[test]
fn a_remark_keeps_its_reasons_and_paths_and_loses_its_values() {
    for remark in [
        r#"Secret "galley" is invalid: patch: Invalid value: "«{\"a\":\"b\\\"\"}»": strict decoding error: unknown field "a.b""#,
        r#"Job.batch "a" is invalid: [spec.x: Invalid value: «core.X{A:"}: ", B:[]int{1}}»: field is immutable, b: Required value: c]"#,
        r#"spec.a: Unsupported value: "«old»": supported values: "A", "B", spec.b: Invalid value: «7»: too small"#,
        r#"admission webhook "a.io" denied the request: no "«old»": weak in {"a":"«old»","b":["«x»","«y»"]}"#,
        r#"secrets "a" is forbidden: User "u" cannot patch resource "secrets" in API group "" in the namespace "b""#,
        "data[.dockerconfigjson]: invalid character '«h»' looking for beginning of value",
        ".data.a: expected string, got &{«map[b:old]»}; see map[«a:old b:[1]»] and []byte{«0x68, 0x75»}",
        r#"cut short at "«old and é»"#,
    ] {
        let (said, mut secrets) = (remark.replace(['«', '»'], ""), Secrets::default());
        secrets.add_remark(&said);
        let expected: Vec<&str> = remark.split(['«', '»']).step_by(2).collect();
        let ours = |words: &str| format!("Of \"ours\": {words}.\n\nSet \"it\".");
        let redacted = detail(&secrets, &ours(&said)).replace("(omitted)", &format!("\"{HIDDEN}\""));
        assert_eq!(redacted, ours(&expected.join(HIDDEN)));
    }
}

#[test]
fn a_dump_is_dropped_from_any_message() {
    let short = r#"spec.selector: Invalid value: {"matchLabels":{"a":"b"}}: field is immutable"#;
    let dump = format!("spec.template: Invalid value: {}: field is immutable", json!({"env": "x".repeat(200)}));
    assert_eq!(detail(&Secrets::default(), short), short);
    assert_eq!(detail(&Secrets::default(), &dump), "spec.template: Invalid value: (omitted): field is immutable");
}

/// As Go's `encoding/json` does.
fn go_json(value: &Json) -> String {
    value.to_string().replace('&', "\\u0026").replace('<', "\\u003c").replace('>', "\\u003e")
}

/// The letters of the values are ones that no message has, so any that is left is a leak.
#[test]
fn no_part_of_an_awkward_value_is_left() {
    const PIECES: [&str; 20] = [
        "Q", "ZZ", "QXZQ", "é", "鍵", "\"", "\\", "\n", "<", ">", "&", "'", " ", ": ", ", ", "{", "}", "]", "\u{1}",
        "\":",
    ];
    let mut random = fastrand::Rng::with_seed(9);
    for _ in 0..1000 {
        let [ours, unseen] =
            [(); 2].map(|()| (0..random.usize(1..7)).map(|_| PIECES[random.usize(..PIECES.len())]).collect::<String>());
        let encoded = BASE64_STANDARD.encode(&ours);
        let applied = go_json(&json!({"stringData": {"a": unseen, "b": ours}}));
        let object = go_json(&json!({"data": {"a": encoded}, "metadata": {"annotations": {"applied": applied}}}));
        for remark in [
            format!("patch: Invalid value: {object:?}: strict decoding error"),
            format!("spec: Invalid value: {object}: field is immutable"),
            format!("spec.a: Invalid value: {unseen:?}: too weak, spec.b: Duplicate value: {ours:?}"),
            format!("denied the request: {object} has {unseen:?}"),
            format!("denied the request: {ours} or {encoded} is weak"),
        ] {
            let mut secrets = Secrets::default();
            secrets.add_object(&json!({"apiVersion": "v1", "kind": "Secret", "data": {"a": encoded}}));
            secrets.add_remark(&remark);
            let left = detail(&secrets, &remark);
            assert!(!left.contains(['Q', 'X', 'Z', 'é', '鍵']) && !left.contains(&encoded), "{remark}\n{left}");
            assert!(left.starts_with(&remark[..4]), "{left}");
        }
    }
}

#[test]
fn a_value_is_found_as_templates_encode_it() {
    for (value, text) in [
        ("S3cr&t<pa/ss@x", "postgres://u:S3cr%26t%3Cpa%2Fss%40x@db"),
        ("#it's-hunter2", "pw: '#it''s-hunter2'"),
        ("it's-hunter2", r"'it\'s-hunter2' does not match"),
        ("user=a\npass=b1\n", "file: |\n      user=a\n      pass=b1"),
        ("ZZss1secret", "dTpaWnNzMXNlY3JldA=="),
        ("ZZss1secret", "Olpac3Mxc2VjcmV0QGRi"),
    ] {
        let mut secrets = Secrets::default();
        secrets.add(&value.into());
        assert!(secrets.show_in(text), "{value} in {text}");
        assert!(!secrets.show_in("it is a hunter's secret, user b1"), "{value}");
    }
}

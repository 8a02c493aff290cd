use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::json;

use super::*;
use crate::object::secret::HIDDEN;

fn detail(secrets: &Secrets, text: &str) -> String {
    secrets.redact(Diagnostic::error("No").detail(text)).detail
}

/// For a call in which the server has said this of an object.
fn after(remark: &str, object: &Json) -> Redaction {
    let redaction = Redaction::default();
    redaction.hide(|secrets| secrets.add_object(object));
    redaction.add_remarks(&[remark.to_owned()], &[object]);
    redaction
}

fn deployment() -> Json {
    let env = ["swordfish", "name", "value", "true", "0", "nginx", "port", "selector", "ready", "two words", "a\"b c"];
    json!({"apiVersion": "apps/v1", "kind": "Deployment", "metadata": {"name": "web", "labels": {"app": "shop"}}, "spec": {
        "selector": {"matchLabels": {"app": "shop"}},
        "template": {"spec": {"containers": [{
            "name": "app", "image": "docker.io/nginx:1", "args": ["--token=hunter2"],
            "resources": {"limits": {"cpu": "0.5"}},
            "env": env.map(|value| json!({"name": "MODE", "value": value})),
        }]}},
    }})
}

#[test]
fn free_text_is_hidden_unless_values_are_shown() {
    for remark in [
        r#"Deployment.apps "web" is invalid: [spec.a: Invalid value: "«unseen»": no, spec.selector: Required value]"#,
        r#"spec.ports[0].name: Duplicate value: "app", b: Invalid value: -1: must be greater than 0, c: Invalid value: "500m": no"#,
        r#"spec.a: Unsupported value: "«Alway»": supported values: "Always", "Never""#,
        r#"spec.a: Invalid value: {"matchLabels":{"app":"shop"}}: no, b: Invalid value: «{"app":"other"}»: no"#,
        r#"a: Invalid value: v1.X{MatchLabels:map[string]string{"app":"shop"}, More:[]v1.Y(nil)}: field is immutable"#,
        r#"a: Invalid value: "object": no; expected string, got &{«map[app:other]»}, not &{7} or map[app:shop]"#,
        r#"Service "web" is invalid: a: Invalid value: "«A»": may not be 'None' when `type` is 'NodePort'"#,
        r#"a: Invalid value: "«A»": use '-' or '.' (e.g. 'MyName',  or 'my.name', regex used for validation is '[a-z]')"#,
        r#"admission webhook "a.io" denied the request: «swordfish» and «--token=hunter2» aren't for docker.io/nginx:1"#,
        r#"admission webhook "a.io" denied the request: '«SWORD»', `«it's»` and <«fish»> in <app>, as 1 < 2 > 0 is true"#,
        r#"admission webhook "a.io" denied the request: "«old»" or «a"b c» or «c3dvcmRmaXNo» or «two words» in imports"#,
        r#"deployments.apps "web" is forbidden: ValidatingAdmissionPolicy 'p' with binding 'b' denied request: no '«x»'"#,
        r#"would violate PodSecurity "restricted:latest": (container "app" must set securityContext.capabilities.drop=["ALL"])"#,
        r#"annotation "app" is deprecated, please use 'spec.ingressClassName' instead"#,
        r#"Back-off pulling image "docker.io/nginx:1": exec: "«/bin/other»": not found"#,
    ] {
        let said = remark.replace(['«', '»'], "");
        let expected = Vec::from_iter(remark.split(['«', '»']).step_by(2)).join("(hidden)");
        let ours = |words: &str| format!("\"Ours\" is not ready: {words}.");
        let redaction = after(&said, &deployment());
        assert_eq!(redaction.scrub(&ours(&said)), ours(&expected));
        let detail = redaction.redact(Diagnostic::error("No").detail(&said)).detail;
        assert_eq!(detail.ends_with(HOW_TO_SEE), said != expected, "{detail}");

        redaction.show_values(true);
        assert_eq!(redaction.redact(Diagnostic::error("No").detail(&said)).detail, said);
    }
}

#[test]
fn shown_values_have_no_secret_among_them() {
    let said = r#"denied the request: "app" has swordfish, "SWORD" and "two words""#;
    let message = format!("{said}; {} and {}", free_text::mark("a swordfish"), free_text::mark("more"));
    let redaction = Redaction::default();
    redaction.hide(|secrets| secrets.add(&"swordfish".into()));
    redaction.add_remarks(&[said.to_owned()], &[&deployment()]);
    let start = r#"denied the request: "app" has (sensitive), "(sensitive)" and"#;
    assert_eq!(redaction.scrub(&message), format!(r#"{start} "(hidden)"; (sensitive) and (hidden)"#));
    redaction.show_values(true);
    assert_eq!(redaction.scrub(&message), format!(r#"{start} "two words"; a (sensitive) and more"#));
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
        let said = remark.replace(['«', '»'], "");
        let redaction = after(&said, &json!({"apiVersion": "v1", "kind": "Secret"}));
        redaction.show_values(true);
        let expected: Vec<&str> = remark.split(['«', '»']).step_by(2).collect();
        let ours = |words: &str| format!("Of \"ours\": {words}.\n\nSet \"it\".");
        let redacted = redaction.scrub(&ours(&said)).replace("(omitted)", &format!("\"{HIDDEN}\""));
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
            let secret = json!({"apiVersion": "v1", "kind": "Secret", "data": {"a": encoded}});
            let left = after(&remark, &secret).scrub(&remark);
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

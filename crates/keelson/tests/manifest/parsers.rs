//! Import ids and field paths.

use keelson::object::{Address, field_path};

#[test]
fn import_ids_are_read_in_any_order_and_mistakes_are_named() {
    let address = Address::from_import_id(" name=a:b, kind=ClusterRole,apiVersion=x/v1").unwrap();
    assert_eq!(
        address,
        Address { api_version: "x/v1".into(), kind: "ClusterRole".into(), namespace: None, name: "a:b".into() }
    );
    for (id, expected) in [
        ("default/a", "\"default/a\" is not of the form key=value."),
        ("apiVersion=v1,kind=Pod,name=", "It has no name."),
        ("apiVersion=v1,kind=Pod,kind=Pod", "It gives kind twice."),
        ("api_version=v1", "\"api_version\" is not one of its keys."),
    ] {
        assert_eq!(Address::from_import_id(id), Err(expected.to_owned()));
    }
}

#[test]
fn field_paths_are_traversals() {
    for (text, expected) in [
        ("spec.containers[0].image", Some("spec.containers[0].image")),
        ("spec.ports.1.port", Some("spec.ports[1].port")),
        (r#"metadata.labels[ "a/b.\"c]" ]"#, Some(r#"metadata.labels["a/b.\"c]"]"#)),
        (r#"["x-y"].z"#, Some(r#"["x-y"].z"#)),
        ("", None),
        ("a..b", None),
        ("a.", None),
        ("a[*]", None),
        ("a[-1]", None),
        ("a[0", None),
        ("a[0]b", None),
        ("labels.a/b", None),
    ] {
        assert_eq!(field_path::parse(text).ok().map(|path| path.to_string()).as_deref(), expected, "{text}");
    }
}

/// Mostly the pieces that the parser looks for, so that it gets far, and otherwise any bytes.
fn scramble(random: &mut fastrand::Rng, pieces: &[&str]) -> String {
    let mut bytes = Vec::new();
    for _ in 0..random.usize(..10) {
        match random.u8(..8) {
            0 => bytes.push(random.u8(..)),
            _ => bytes.extend(random.choice(pieces).unwrap().bytes()),
        }
    }
    String::from_utf8_lossy(&bytes).into_owned()
}

#[test]
fn no_bytes_make_the_import_id_parser_panic() {
    let mut random = fastrand::Rng::with_seed(4);
    let pieces = ["apiVersion=v1,", "kind=Pod,", "name=a", "namespace=", ",", "=", " ", "é"];
    let parsed = (0..50_000).filter_map(|_| Address::from_import_id(&scramble(&mut random, &pieces)).ok());
    let whole = parsed.inspect(|it| assert!([&it.api_version, &it.kind, &it.name].iter().all(|part| !part.is_empty())));
    assert!(whole.count() > 0);
}

#[test]
fn no_bytes_make_the_field_path_parser_panic() {
    let mut random = fastrand::Rng::with_seed(5);
    let pieces = ["a", ".", "[", "]", "\"", "\\", "0", "99999999999999999999", "[\"é\"]", "[1]", " ", "{", "\\u"];
    let paths = (0..50_000).filter_map(|_| field_path::parse(&scramble(&mut random, &pieces)).ok());
    assert!(paths.inspect(|path| assert!(!path.0.is_empty())).count() > 100);
}

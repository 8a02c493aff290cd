use fastrand::Rng;

use super::{decode, encode};
use crate::{Number, Type, Value};

fn encoded(value: &Value, ty: &Type) -> Vec<u8> {
    let (bytes, mismatch) = encode(value, ty);
    assert_eq!(mismatch, None);
    bytes
}

fn decimal(text: &str) -> Value {
    Value::Number(Number::Decimal(text.to_owned()))
}

fn object_type<const N: usize>(members: [(&str, Type); N]) -> Type {
    Type::Object(members.into_iter().map(|(name, ty)| (name.to_owned(), ty)).collect())
}

#[test]
fn every_spelling_of_a_value_decodes() {
    let cases: [(&[u8], Type, Value); 11] = [
        (b"\xc0", Type::Dynamic, Value::Null),
        (b"\xd4\x00\x00", Type::Dynamic, Value::Unknown),
        (b"\xc7\x00\x00", Type::Bool, Value::Unknown),
        (b"\xc7\x03\x0c\x81\x01\xc2", Type::String, Value::Unknown),
        (b"\xff", Type::Number, (-1).into()),
        (b"\xca\x40\x40\x00\x00", Type::Number, 3.into()),
        (b"\xcb\x3f\xe0\0\0\0\0\0\0", Type::Number, decimal("0.5")),
        (b"\xa32.0", Type::Number, 2.into()),
        (b"\xa30.1", Type::Number, decimal("0.1")),
        (b"\xcf\xff\xff\xff\xff\xff\xff\xff\xff", Type::Number, decimal("18446744073709551615")),
        (b"\x92\xc4\x06\"bool\"\xc0", Type::Dynamic, Value::typed(Type::Bool, Value::Null)),
    ];
    for (bytes, ty, expected) in cases {
        assert_eq!(decode(bytes, &ty), Ok(expected), "{bytes:x?}");
    }
}

#[test]
fn malformed_input_is_refused() {
    let cases: [(&[u8], Type); 10] = [
        (b"", Type::String),
        (b"\xc0\xc0", Type::String),
        (b"\xa1\xff", Type::String),
        (b"\xd4\x05\x00", Type::String),
        (b"\xdb\xff\xff\xff\xff", Type::String),
        (b"\xdd\xff\xff\xff\xff", Type::list(Type::Bool)),
        (b"\xdf\xff\xff\xff\xff", Type::map(Type::Bool)),
        (b"\x90", Type::Tuple(vec![Type::Bool])),
        (b"\x81\xa1b\xc0", object_type([("a", Type::Bool)])),
        (b"\xcb\x7f\xf8\0\0\0\0\0\0", Type::Number),
    ];
    for (bytes, ty) in cases {
        assert!(decode(bytes, &ty).is_err(), "{bytes:x?}");
    }
}

#[test]
fn nesting_is_limited() {
    let nested = |depth| (0..depth).fold(Value::from(true), |inner, _| Value::object([("a", inner)]));
    let round_trip = |depth| decode(&encoded(&nested(depth), &Type::Dynamic), &Type::Dynamic);
    assert_eq!(round_trip(255).unwrap().untyped(), &nested(255));
    assert!(round_trip(256).is_err());
    assert!(decode(&b"\x92\xc4\x09\"dynamic\"".repeat(100_000), &Type::Dynamic).is_err());
}

#[test]
fn a_plain_dynamic_value_takes_the_types_of_its_parts() {
    let set = Value::typed(Type::set(Type::String), vec!["x".into()].into());
    let value = Value::object([("set", set), ("tuple", vec![1.into(), Value::Null, Value::Unknown].into())]);
    let tuple = Type::Tuple(vec![Type::Number, Type::Dynamic, Type::Dynamic]);

    let Ok(Value::Typed(typed)) = decode(&encoded(&value, &Type::Dynamic), &Type::Dynamic) else { panic!() };

    assert_eq!(typed.0, object_type([("set", Type::set(Type::String)), ("tuple", tuple)]));
    assert_eq!(typed.1.get("set").at(0), &Value::from("x"));
    assert_eq!(typed.1.get("tuple"), value.get("tuple"));
}

#[test]
fn a_misfit_is_reported_and_the_rest_is_kept() {
    let ty = object_type([("a", Type::Number), ("b", Type::String), ("c", Type::Bool)]);

    let (bytes, mismatch) = encode(&Value::object([("a", "text".into()), ("b", "kept".into())]), &ty);

    assert_eq!(mismatch.unwrap().diagnostic("").detail, "At a: expected a number.");
    assert_eq!(decode(&bytes, &ty), Ok(Value::object([("a", Value::Null), ("b", "kept".into()), ("c", Value::Null)])));
}

fn any_text(rng: &mut Rng) -> String {
    (0..rng.usize(..40)).map(|_| rng.char(..)).collect()
}

fn any_type(rng: &mut Rng, depth: u8) -> Type {
    match rng.u8(..if depth == 0 { 3 } else { 9 }) {
        0 => Type::Bool,
        1 => Type::Number,
        2 => Type::String,
        3 => Type::list(any_type(rng, depth - 1)),
        4 => Type::set(any_type(rng, depth - 1)),
        5 => Type::map(any_type(rng, depth - 1)),
        6 => Type::Tuple((0..rng.u8(..4)).map(|_| any_type(rng, depth - 1)).collect()),
        7 => Type::Object((0..rng.u8(..4)).map(|_| (any_text(rng), any_type(rng, depth - 1))).collect()),
        _ => Type::Dynamic,
    }
}

fn any_value(rng: &mut Rng, ty: &Type) -> Value {
    match (rng.u8(..12), ty) {
        (0, _) => Value::Null,
        (1, _) => Value::Unknown,
        (_, Type::Bool) => rng.bool().into(),
        (2..5, Type::Number) => (rng.i64(..) >> rng.u8(..64)).into(),
        (5..8, Type::Number) => Value::Number(Number::exactly(rng.f64() * 10f64.powi(rng.i32(-30..30)))),
        (_, Type::Number) => decimal(&format!("{}.{}1", rng.i64(..), rng.u64(..))),
        (_, Type::String) => any_text(rng).into(),
        (_, Type::List(item) | Type::Set(item)) => {
            Value::List((0..rng.u8(..4)).map(|_| any_value(rng, item)).collect())
        }
        (_, Type::Map(entry)) => Value::Map((0..rng.u8(..4)).map(|_| (any_text(rng), any_value(rng, entry))).collect()),
        (_, Type::Tuple(types)) => Value::List(types.iter().map(|ty| any_value(rng, ty)).collect()),
        (_, Type::Object(types)) => {
            Value::Map(types.iter().map(|(name, ty)| (name.clone(), any_value(rng, ty))).collect())
        }
        (_, Type::Dynamic) => {
            let own_type = Type::Tuple(vec![any_type(rng, 2)]);
            let value = any_value(rng, &own_type);
            Value::typed(own_type, value)
        }
    }
}

#[test]
fn any_value_survives_a_round_trip() {
    for seed in 0..2000 {
        let rng = &mut Rng::with_seed(seed);
        let ty = any_type(rng, 4);
        let value = any_value(rng, &ty);
        assert_eq!(decode(&encoded(&value, &ty), &ty), Ok(value), "seed {seed}");
    }
}

#[test]
fn damaged_bytes_never_panic_and_what_decodes_can_be_sent_back() {
    for seed in 0..5000 {
        let rng = &mut Rng::with_seed(seed);
        let ty = any_type(rng, 3);
        let mut bytes = encoded(&any_value(rng, &ty), &ty);
        for _ in 0..rng.u8(1..4) {
            let start = rng.usize(..=bytes.len());
            let end = bytes.len().min(start + rng.usize(..3));
            bytes.splice(start..end, (0..rng.u8(..3)).map(|_| rng.u8(..)));
        }
        if let Ok(value) = decode(&bytes, &ty) {
            assert!(decode(&encoded(&value, &ty), &ty).is_ok(), "seed {seed}");
        }
    }
}

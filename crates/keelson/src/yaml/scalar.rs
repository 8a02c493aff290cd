//! What an unquoted scalar means in kubectl's dialect of YAML 1.1. Dates and `1:20` stay strings there.
//! Terraform's dialect has other numbers, and rewrites dates.

use std::sync::LazyLock;

use regex::Regex;
use serde_json::Value as Json;

#[derive(Clone, Copy, Default, PartialEq)]
pub enum Dialect {
    #[default]
    Kubectl,
    /// Of `yamldecode` and `yamlencode`.
    Terraform,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Meaning {
    Null,
    Bool(bool),
    Int(i64),
    Unsigned(u64),
    Float(f64),
    Text,
}

pub fn resolve(text: &str) -> Meaning {
    match text {
        "" | "~" | "null" | "Null" | "NULL" => Meaning::Null,
        "y" | "Y" | "yes" | "Yes" | "YES" | "true" | "True" | "TRUE" | "on" | "On" | "ON" => Meaning::Bool(true),
        "n" | "N" | "no" | "No" | "NO" | "false" | "False" | "FALSE" | "off" | "Off" | "OFF" => Meaning::Bool(false),
        ".nan" | ".NaN" | ".NAN" => Meaning::Float(f64::NAN),
        ".inf" | ".Inf" | ".INF" | "+.inf" | "+.Inf" | "+.INF" => Meaning::Float(f64::INFINITY),
        "-.inf" | "-.Inf" | "-.INF" => Meaning::Float(f64::NEG_INFINITY),
        _ if starts_like_a_number(text) => {
            let digits = text.replace('_', "");
            let float = || digits.parse().ok().filter(|float: &f64| float.is_finite()).map(Meaning::Float);
            integer(&digits).or_else(float).unwrap_or(Meaning::Text)
        }
        _ => Meaning::Text,
    }
}

/// Only `0o` starts an octal number there, and nothing starts a binary one.
pub fn resolve_as_terraform(text: &str) -> Meaning {
    static DECIMAL: LazyLock<Regex> = LazyLock::new(|| pattern(r"^([-+]?)0*([0-9][0-9_]*)$"));
    static OTHER: LazyLock<Regex> = LazyLock::new(|| {
        pattern(r"^[-+]?(0x[0-9a-fA-F_]+|0o[0-7_]+|[0-9.]+([eE][-+]?[0-9]+)?|\.(inf|Inf|INF|nan|NaN|NAN))$")
    });
    match resolve(&DECIMAL.replace(text, "$1$2")) {
        Meaning::Int(_) | Meaning::Unsigned(_) | Meaning::Float(_)
            if !DECIMAL.is_match(text) && !OTHER.is_match(text) =>
        {
            Meaning::Text
        }
        meaning => meaning,
    }
}

/// A date or a time of YAML 1.1, in the form of RFC 3339 and to the second.
pub fn timestamp(text: &str) -> Option<String> {
    static DATE: LazyLock<Regex> = LazyLock::new(|| {
        let time = r"((?:[01]?[0-9]|2[0-3])(?::[0-5]?[0-9]){2})(?:[.,][0-9]+)?";
        let zone = r"(Z|[-+](?:[01][0-9]|2[0-4]):(?:[0-5][0-9]|60))";
        pattern(&format!(r"^([0-9]{{4}})-([0-9]{{1,2}})-([0-9]{{1,2}})(?:[Tt]{time}{zone}| +{time})?$"))
    });
    let parts = DATE.captures(text)?;
    let date = jiff::civil::Date::new(parts[1].parse().ok()?, parts[2].parse().ok()?, parts[3].parse().ok()?).ok()?;
    let time = parts.get(4).or(parts.get(6)).map_or("0:0:0", |time| time.as_str());
    let time = Vec::from_iter(time.split(':').map(|part| format!("{part:0>2}"))).join(":");
    let zone = parts.get(5).map(|zone| zone.as_str()).filter(|zone| !zone.ends_with("00:00"));
    Some(format!("{date}T{time}{}", zone.unwrap_or("Z")))
}

pub fn pattern(source: &str) -> Regex {
    Regex::new(source).expect("the patterns in this module are valid")
}

fn starts_like_a_number(text: &str) -> bool {
    match text.as_bytes() {
        [b'0'..=b'9' | b'+' | b'-', ..] => true,
        // After a leading point, an underscore counts only between digits.
        bytes @ [b'.', .., last] => {
            let between_digits =
                |three: &[u8]| three[1] != b'_' || three[0].is_ascii_digit() && three[2].is_ascii_digit();
            *last != b'_' && bytes.windows(3).all(between_digits)
        }
        _ => false,
    }
}

fn integer(text: &str) -> Option<Meaning> {
    if let Some(signed) = text.strip_prefix("0b")
        && let Ok(int) = i64::from_str_radix(signed, 2)
    {
        return Some(Meaning::Int(int));
    }
    let unsigned = text.strip_prefix(['+', '-']).unwrap_or(text);
    let (radix, digits) = match unsigned.split_at_checked(2) {
        Some(("0x" | "0X", digits)) => (16, digits),
        Some(("0o" | "0O", digits)) => (8, digits),
        Some(("0b" | "0B", digits)) => (2, digits),
        _ => (if unsigned.starts_with('0') { 8 } else { 10 }, unsigned),
    };
    let magnitude = u64::from_str_radix(digits, radix).ok().filter(|_| !digits.starts_with('+'))?;
    match i64::try_from(if text.starts_with('-') { -i128::from(magnitude) } else { magnitude.into() }) {
        Ok(int) => Some(Meaning::Int(int)),
        Err(_) => (unsigned == text).then_some(Meaning::Unsigned(magnitude)),
    }
}

/// A float as kubectl sends it: `1.0` becomes `1`, which the server takes for an integer field.
pub fn float_to_json(float: f64) -> Option<Json> {
    match float.to_string().parse::<i64>() {
        Ok(int) => Some(int.into()),
        Err(_) => serde_json::Number::from_f64(float).map(Json::Number),
    }
}

pub fn respell_floats(json: &mut Json) {
    match json {
        Json::Array(items) => items.iter_mut().for_each(respell_floats),
        Json::Object(members) => members.values_mut().for_each(respell_floats),
        Json::Number(number) if number.is_f64() => *json = number.as_f64().and_then(float_to_json).unwrap_or_default(),
        _ => {}
    }
}

/// A float as Go's `%g` prints it: with an exponent, of at least two digits, outside 0.0001 to 1,000,000.
pub fn float_to_text(float: impl std::fmt::Display + std::fmt::LowerExp) -> String {
    let scientific = format!("{float:e}");
    let parts = scientific.split_once('e').and_then(|(digits, exponent)| Some((digits, exponent.parse::<i32>().ok()?)));
    match (parts, scientific.as_str()) {
        (Some((_, -4..6)), _) => float.to_string(),
        (Some((digits, exponent)), _) => format!("{digits}e{exponent:+03}"),
        (None, "NaN") => ".nan".to_owned(),
        (None, infinite) => infinite.replace("inf", ".inf"),
    }
}

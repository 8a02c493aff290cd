//! Brings numbers into one form, so that equal numbers compare equal however they were spelled.

use std::fmt;

use crate::Number;

/// 2^63: the first float above every `i64`.
const INT_BOUND: f64 = 9_223_372_036_854_775_808.0;

impl Number {
    /// Reads decimal text, losing nothing.
    pub fn parse(text: &str) -> Option<Number> {
        if let Ok(int) = text.parse() {
            return Some(Number::Int(int));
        }
        // Rust also reads "inf" and "nan", which are not decimal text.
        if !text.bytes().any(|byte| byte.is_ascii_digit()) || text.parse::<f64>().is_err() {
            return None;
        }
        Some(whole(text).map_or_else(|| Number::Decimal(text.to_owned()), Number::Int))
    }

    /// The number that HCL reads from the float's shortest text.
    pub fn shortest(float: f64) -> Number {
        Number::parse(&float.to_string()).unwrap_or(Number::Float(float))
    }

    /// Exactly this float. The CLI sends a literal such as `0.5` as a float and `0.1` as text; both become `Decimal`.
    pub(crate) fn exactly(float: f64) -> Number {
        if float.fract() == 0.0 {
            let fits = (-INT_BOUND..INT_BOUND).contains(&float);
            return if fits { Number::Int(float as i64) } else { Number::Float(float) };
        }
        let text = float.to_string();
        let places = text.split_once('.').map_or(0, |(_, fraction)| fraction.len());
        // A binary fraction has as many decimal places as binary ones.
        let text_is_exact = (float * 2f64.powi(places as i32)).fract() == 0.0;
        if text_is_exact { Number::Decimal(text) } else { Number::Float(float) }
    }

    /// The nearest JSON number; `None` beyond the range of a float.
    pub fn to_json(&self) -> Option<serde_json::Number> {
        match self {
            Number::Int(int) => Some((*int).into()),
            Number::Float(float) => serde_json::Number::from_f64(*float),
            Number::Decimal(text) => match text.parse::<u64>() {
                Ok(unsigned) => Some(unsigned.into()),
                Err(_) => serde_json::Number::from_f64(text.parse().ok()?),
            },
        }
    }
}

impl From<&serde_json::Number> for Number {
    fn from(number: &serde_json::Number) -> Number {
        match (number.as_i64(), number.as_f64()) {
            (Some(int), _) => Number::Int(int),
            (None, Some(float)) if number.is_f64() => Number::shortest(float),
            _ => Number::Decimal(number.to_string()),
        }
    }
}

impl fmt::Display for Number {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Number::Int(int) => int.fmt(out),
            Number::Float(float) => float.fmt(out),
            Number::Decimal(text) => text.fmt(out),
        }
    }
}

/// The value of valid decimal text such as `2.0` or `1.5e3`, if it is whole and fits.
fn whole(text: &str) -> Option<i64> {
    let (mantissa, exponent) = text.split_once(['e', 'E']).unwrap_or((text, "0"));
    let (integer, fraction) = mantissa.split_once('.').unwrap_or((mantissa, ""));
    let digits = format!("{integer}{fraction}");
    let significant = digits.trim_end_matches('0');
    if matches!(significant, "" | "-" | "+") {
        return Some(0);
    }
    let zeros = (digits.len() - significant.len()) as i64;
    let scale = exponent.parse::<i64>().ok()?.checked_add(zeros - fraction.len() as i64)?;
    significant.parse::<i64>().ok()?.checked_mul(10i64.checked_pow(scale.try_into().ok()?)?)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn decimal(text: &str) -> Number {
        Number::Decimal(text.to_owned())
    }

    #[test]
    fn text_is_an_int_whenever_it_is_whole_and_fits() {
        for (text, expected) in [
            ("-7", Some(Number::Int(-7))),
            ("2.0", Some(Number::Int(2))),
            ("-0.0", Some(Number::Int(0))),
            ("1.5e3", Some(Number::Int(1500))),
            ("1200e-2", Some(Number::Int(12))),
            ("9007199254740993.0", Some(Number::Int(9_007_199_254_740_993))),
            ("9223372036854775808", Some(decimal("9223372036854775808"))),
            ("1.00000000000000000001", Some(decimal("1.00000000000000000001"))),
            ("1e999999999999", Some(decimal("1e999999999999"))),
            ("nan", None),
            ("0x10", None),
            ("", None),
        ] {
            assert_eq!(Number::parse(text), expected, "{text}");
        }
    }

    #[test]
    fn a_float_stays_one_only_if_its_text_would_be_another_number() {
        for (float, expected) in [
            (3.0, Number::Int(3)),
            (-INT_BOUND, Number::Int(i64::MIN)),
            (INT_BOUND, Number::Float(INT_BOUND)),
            (0.375, decimal("0.375")),
            (0.1, Number::Float(0.1)),
            (f64::INFINITY, Number::Float(f64::INFINITY)),
        ] {
            assert_eq!(Number::exactly(float), expected, "{float}");
        }
    }
}

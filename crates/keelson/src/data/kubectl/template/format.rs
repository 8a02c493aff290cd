//! The functions `format` and `formatlist`.

use std::sync::LazyLock;

use regex::{Captures, Regex};

use super::value::{Fault, Outcome, Value, some};
use crate::yaml;

/// A lone `%` matches too, with no verb.
static VERB: LazyLock<Regex> = LazyLock::new(|| {
    let verb =
        r"(?<flags>[-+ #0]*)(?<width>[0-9]+)?(?:\.(?<precision>[0-9]+))?(?:\[(?<index>[0-9]+)\])?(?<verb>[a-zA-Z])";
    Regex::new(&format!("%(?:%|{verb})?")).expect("the pattern is valid")
});

struct Verb<'a> {
    letter: &'a str,
    flags: &'a str,
    width: usize,
    precision: Option<usize>,
}

fn size(found: &Captures<'_>, name: &str) -> Outcome<Option<usize>> {
    let parse = |digits: &str| digits.parse::<u16>().map(usize::from).map_err(|_| Fault::Lacking("so large a width"));
    found.name(name).map(|digits| parse(digits.as_str())).transpose()
}

impl Verb<'_> {
    fn padded(&self, text: &str, with_zeros: bool) -> String {
        let padding = if with_zeros { "0" } else { " " }.repeat(self.width.saturating_sub(text.chars().count()));
        if self.flags.contains('-') { format!("{text}{padding}") } else { padding + text }
    }

    fn number(&self, is_negative: bool, prefix: &str, digits: &str, may_have_zeros: bool) -> String {
        let sign = if is_negative { Some("-") } else { ["+", " "].into_iter().find(|it| self.flags.contains(it)) };
        let start = format!("{}{prefix}", sign.unwrap_or_default());
        let has_zeros = may_have_zeros && self.flags.contains('0') && !self.flags.contains('-');
        let width = if has_zeros { self.width.saturating_sub(start.len()) } else { 0 };
        self.padded(&format!("{start}{digits:0>width$}"), false)
    }

    fn whole(&self, number: i128) -> String {
        let size = number.unsigned_abs();
        let (prefix, digits) = match self.letter {
            "b" => ("0b", format!("{size:b}")),
            "o" => ("0", format!("{size:o}")),
            "x" => ("0x", format!("{size:x}")),
            "X" => ("0X", format!("{size:X}")),
            _ => ("", size.to_string()),
        };
        let (prefix, least) = (if self.flags.contains('#') { prefix } else { "" }, self.precision.unwrap_or(0));
        self.number(number < 0, prefix, &format!("{digits:0>least$}"), self.precision.is_none())
    }

    fn fraction(&self, value: &Value) -> Outcome<String> {
        let (number, places, text) = (value.float()?, self.precision.unwrap_or(6), value.number()?.text()?);
        let text = text.trim_start_matches('-');
        let (whole, decimals) = text.split_once('.').unwrap_or((text, ""));
        let is_halfway = decimals.len() == places + 1 && decimals.ends_with('5');
        let digits = if decimals.len() <= places {
            format!("{whole}.{decimals:0<places$}").trim_end_matches('.').to_owned()
        } else if is_halfway && format!("{:.99}", number.abs()).trim_end_matches('0') != text {
            // The original rounds by the 512th bit of the number.
            return Err(Fault::Lacking("a number that lies halfway between two roundings"));
        } else {
            format!("{:.places$}", number.abs())
        };
        Ok(self.number(number < 0.0, "", &digits, true))
    }

    fn write(&self, value: &Value) -> Outcome<String> {
        let most = self.precision.filter(|most| *most > 0).unwrap_or(usize::MAX);
        let cut = || value.text().map(|text| String::from_iter(text.chars().take(most)));
        let text = match (self.letter, value) {
            ("t", _) => return Ok(value.boolean()?.to_string()),
            ("d" | "b" | "o" | "x" | "X", _) => return Ok(self.whole(value.whole()?)),
            ("f", _) => return self.fraction(value),
            ("s", _) => cut()?,
            ("q", _) => Value::from(cut()?).json_text()?,
            ("v", _) if self.flags.contains('#') || !value.is_scalar() => value.json_text()?,
            ("v", Value::Whole(number)) => yaml::float_to_text(number),
            ("v", Value::Fraction(number)) => yaml::float_to_text(number),
            ("v", _) => value.text()?,
            ("e" | "E" | "g" | "G", _) => return Err(Fault::Lacking("%e or %g")),
            _ => return Err(Fault::Unfit),
        };
        Ok(self.padded(&text, self.flags.contains('0')))
    }
}

pub fn format(template: &str, values: &[Value]) -> Outcome {
    let (mut out, mut end, mut last, mut used) = (String::new(), 0, 0, 0);
    for found in VERB.captures_iter(template) {
        out += &template[end..found.get_match().start()];
        end = found.get_match().end();
        if &found[0] == "%%" {
            out.push('%');
            continue;
        }
        let letter = some(found.name("verb"))?.as_str();
        let (width, precision) = (size(&found, "width")?.unwrap_or(0), size(&found, "precision")?);
        last = size(&found, "index")?.unwrap_or(last + 1);
        used = used.max(last);
        let value = some(last.checked_sub(1).and_then(|at| values.get(at)))?;
        out += &Verb { letter, flags: &found["flags"], width, precision }.write(value)?;
    }
    some((used == values.len()).then(|| (out + &template[end..]).into()))
}

/// A value that is no list serves every line.
pub fn format_list(template: &str, values: &[Value]) -> Outcome {
    let mut lengths = values.iter().filter_map(|value| Some(value.items().ok()?.len()));
    let length = lengths.next().unwrap_or(1);
    if lengths.any(|other| other != length) {
        return Err(Fault::Unfit);
    }
    let line = |at: usize| Vec::from_iter(values.iter().map(|it| it.items().map_or(it, |items| &items[at]).clone()));
    (0..length).map(|at| format(template, &line(at))).collect()
}

//! The functions of a template, as Terraform has them. Each is compared with alekc/kubectl's in a test.

use std::collections::BTreeMap;
use std::fs;

use base64::prelude::{BASE64_STANDARD, Engine as _};
use hcl::eval::{Context, Func, FuncArgs, FuncDef, ParamType};
use hcl::{Number, Value};
use regex::Regex;

use crate::Json;

/// Not one of Terraform's: the `hcl` crate would panic at a division by zero.
pub const DIVISOR: &str = "divisor";
const LONGEST_RANGE: usize = 1024;
const DEEPEST_INDENT: usize = 4096;

/// The caller words the error, so that it quotes no value.
type Outcome<T = Value> = Result<T, String>;

pub fn string(value: &Value) -> Outcome<String> {
    match value {
        Value::String(text) => Ok(text.clone()),
        Value::Number(number) => Ok(number.to_string()),
        Value::Bool(flag) => Ok(flag.to_string()),
        _ => Err(String::new()),
    }
}

pub fn boolean(value: &Value) -> Outcome<bool> {
    match (value.as_bool(), value.as_str()) {
        (Some(flag), _) => Ok(flag),
        (_, Some("true" | "1")) => Ok(true),
        (_, Some("false" | "0")) => Ok(false),
        _ => Err(String::new()),
    }
}

fn some<T>(option: Option<T>) -> Outcome<T> {
    option.ok_or_else(String::new)
}

fn float(value: &Value) -> Outcome<f64> {
    some(value.as_f64().or_else(|| value.as_str()?.parse().ok()).filter(|number| number.is_finite()))
}

fn from_float(number: f64) -> Outcome {
    some(Number::from_f64(number).map(Value::Number))
}

fn at(arguments: &FuncArgs, index: usize) -> Outcome<&Value> {
    some(arguments.get(index))
}

fn text(arguments: &FuncArgs, index: usize) -> Outcome<String> {
    string(at(arguments, index)?)
}

fn number(arguments: &FuncArgs, index: usize) -> Outcome {
    let value = at(arguments, index)?;
    // A float would round a long whole number.
    string(value)?.parse::<i64>().map(Value::from).or_else(|_| from_float(float(value)?))
}

fn whole(arguments: &FuncArgs, index: usize) -> Outcome<i64> {
    some(number(arguments, index)?.as_i64())
}

fn count(arguments: &FuncArgs, index: usize) -> Outcome<usize> {
    some(whole(arguments, index)?.try_into().ok())
}

fn list(arguments: &FuncArgs, index: usize) -> Outcome<&Vec<Value>> {
    some(at(arguments, index)?.as_array())
}

fn map(value: &Value) -> Outcome<BTreeMap<String, Value>> {
    Ok(some(value.as_object())?.clone().into_iter().collect())
}

fn strings(items: &[Value]) -> Outcome<Vec<String>> {
    items.iter().map(string).collect()
}

fn flattened(value: &Value) -> Vec<Value> {
    value.as_array().map_or_else(|| vec![value.clone()], |items| items.iter().flat_map(flattened).collect())
}

fn json(value: &Value) -> Outcome<Json> {
    some(serde_json::to_value(value).ok())
}

fn from_json(json: Json) -> Outcome {
    some(hcl::to_value(json).ok())
}

fn json_text(value: &Value) -> Outcome<String> {
    Ok(crate::object::as_go_writes(&json(value)?))
}

fn extreme(arguments: &FuncArgs, choose: fn(f64, f64) -> f64) -> Outcome {
    from_float(some(arguments.iter().map(float).collect::<Outcome<Vec<f64>>>()?.into_iter().reduce(choose))?)
}

fn replace(arguments: FuncArgs) -> Outcome {
    let (subject, wanted, with) = (text(&arguments, 0)?, text(&arguments, 1)?, text(&arguments, 2)?);
    Ok(match wanted.strip_prefix('/').and_then(|rest| rest.strip_suffix('/')) {
        Some(pattern) => some(Regex::new(pattern).ok())?.replace_all(&subject, with).into_owned().into(),
        None => subject.replace(&wanted, &with).into(),
    })
}

fn substr(arguments: FuncArgs) -> Outcome {
    let (letters, offset) = (Vec::from_iter(text(&arguments, 0)?.chars()), whole(&arguments, 1)?);
    let start = usize::try_from(offset).unwrap_or(letters.len().saturating_sub(offset.unsigned_abs() as usize));
    let length = usize::try_from(whole(&arguments, 2)?).unwrap_or(usize::MAX);
    Ok(String::from_iter(letters.into_iter().skip(start).take(length)).into())
}

/// Only the plain verbs. A width or a precision is refused.
fn format(arguments: FuncArgs) -> Outcome {
    let (template, mut out, mut next) = (text(&arguments, 0)?, String::new(), 0);
    let mut letters = template.chars();
    while let Some(letter) = letters.next() {
        let verb = if letter == '%' { letters.next() } else { None };
        next += usize::from(verb.is_some_and(|verb| verb != '%'));
        match verb {
            None | Some('%') => out.push(letter),
            Some('s' | 'v') => out += &text(&arguments, next)?,
            Some('d') => out += &whole(&arguments, next)?.to_string(),
            Some('t') => out += &boolean(at(&arguments, next)?)?.to_string(),
            Some('q') => out += &json_text(&text(&arguments, next)?.into())?,
            Some(_) => return Err(String::new()),
        }
    }
    Ok(out.into())
}

fn range(arguments: FuncArgs) -> Outcome {
    let (start, end) =
        if arguments.len() == 1 { (0, whole(&arguments, 0)?) } else { (whole(&arguments, 0)?, whole(&arguments, 1)?) };
    let step = if arguments.len() > 2 {
        whole(&arguments, 2)?
    } else if end < start {
        -1
    } else {
        1
    };
    let numbers = std::iter::successors(Some(start), |number| number.checked_add(step));
    let numbers = numbers.take_while(|number| if step < 0 { *number > end } else { *number < end });
    let numbers: Vec<i64> = numbers.take(LONGEST_RANGE + 1).collect();
    some((numbers.len() <= LONGEST_RANGE).then(|| numbers.into()))
}

fn length(arguments: FuncArgs) -> Outcome {
    Ok(match at(&arguments, 0)? {
        Value::Array(items) => items.len(),
        Value::Object(members) => members.len(),
        other => string(other)?.chars().count(),
    }
    .into())
}

fn distinct(arguments: FuncArgs) -> Outcome {
    let items = list(&arguments, 0)?;
    Ok(items.iter().enumerate().filter(|(at, item)| !items[..*at].contains(item)).map(|(_, it)| it.clone()).collect())
}

fn title(arguments: FuncArgs) -> Outcome {
    let (mut out, mut starts_word) = (String::new(), true);
    for letter in text(&arguments, 0)?.chars() {
        if starts_word {
            out.extend(letter.to_uppercase())
        } else {
            out.push(letter)
        }
        starts_word = !letter.is_alphanumeric() && letter != '_';
    }
    Ok(out.into())
}

const FUNCTIONS: &[(&str, Func)] = &[
    (DIVISOR, |a| some(number(&a, 0).ok().filter(|divisor| divisor.as_f64() != Some(0.0)))),
    ("abs", |a| from_float(float(at(&a, 0)?)?.abs())),
    ("base64decode", |a| Ok(some(String::from_utf8(some(BASE64_STANDARD.decode(text(&a, 0)?).ok())?).ok())?.into())),
    ("base64encode", |a| Ok(BASE64_STANDARD.encode(text(&a, 0)?).into())),
    ("ceil", |a| from_float(float(at(&a, 0)?)?.ceil())),
    ("chomp", |a| Ok(text(&a, 0)?.trim_end_matches(['\r', '\n']).into())),
    ("coalesce", |a| some(a.iter().find(|it| !it.is_null() && it.as_str() != Some("")).cloned())),
    ("compact", |a| Ok(strings(list(&a, 0)?)?.into_iter().filter(|it| !it.is_empty()).collect())),
    ("concat", |a| Ok((0..a.len()).map(|at| list(&a, at).cloned()).collect::<Outcome<Vec<_>>>()?.concat().into())),
    ("contains", |a| Ok(list(&a, 0)?.contains(at(&a, 1)?).into())),
    ("distinct", distinct),
    ("element", |a| {
        some(count(&a, 1)?.checked_rem(list(&a, 0)?.len()).and_then(|at| list(&a, 0).ok()?.get(at).cloned()))
    }),
    ("file", |a| Ok(some(fs::read_to_string(text(&a, 0)?).ok())?.into())),
    ("filebase64", |a| Ok(BASE64_STANDARD.encode(some(fs::read(text(&a, 0)?).ok())?).into())),
    ("flatten", |a| Ok(list(&a, 0)?.iter().flat_map(flattened).collect())),
    ("floor", |a| from_float(float(at(&a, 0)?)?.floor())),
    ("format", format),
    ("indent", |a| {
        let spaces = " ".repeat(some(count(&a, 0).ok().filter(|width| *width <= DEEPEST_INDENT))?);
        Ok(text(&a, 1)?.replace('\n', &format!("\n{spaces}")).into())
    }),
    ("join", |a| Ok(strings(list(&a, 1)?)?.join(&text(&a, 0)?).into())),
    ("jsondecode", |a| from_json(some(serde_json::from_str(&text(&a, 0)?).ok())?)),
    ("jsonencode", |a| Ok(json_text(at(&a, 0)?)?.into())),
    ("keys", |a| Ok(map(at(&a, 0)?)?.into_keys().collect())),
    ("length", length),
    ("lookup", |a| some(map(at(&a, 0)?)?.get(&text(&a, 1)?).or(a.get(2)).cloned())),
    ("lower", |a| Ok(text(&a, 0)?.to_lowercase().into())),
    ("max", |a| extreme(&a, f64::max)),
    ("merge", |a| {
        Ok(BTreeMap::from_iter(a.iter().map(map).collect::<Outcome<Vec<_>>>()?.into_iter().flatten())
            .into_iter()
            .collect())
    }),
    ("min", |a| extreme(&a, f64::min)),
    ("range", range),
    ("replace", replace),
    ("reverse", |a| Ok(list(&a, 0)?.iter().rev().cloned().collect())),
    ("sha256", |a| Ok(install::sha256(text(&a, 0)?.as_bytes()).into())),
    ("slice", |a| Ok(some(list(&a, 0)?.get(count(&a, 1)?..count(&a, 2)?))?.to_vec().into())),
    ("sort", |a| {
        let mut items = strings(list(&a, 0)?)?;
        items.sort();
        Ok(items.into())
    }),
    ("split", |a| {
        let (separator, whole) = (text(&a, 0)?, text(&a, 1)?);
        Ok(whole.split(&separator).filter(|part| !separator.is_empty() || !part.is_empty()).collect())
    }),
    ("substr", substr),
    ("title", title),
    ("tobool", |a| Ok(boolean(at(&a, 0)?)?.into())),
    ("tolist", |a| Ok(list(&a, 0)?.clone().into())),
    ("tonumber", |a| number(&a, 0)),
    ("tostring", |a| Ok(text(&a, 0)?.into())),
    ("trimspace", |a| Ok(text(&a, 0)?.trim().into())),
    ("upper", |a| Ok(text(&a, 0)?.to_uppercase().into())),
    ("values", |a| Ok(map(at(&a, 0)?)?.into_values().collect())),
    ("zipmap", |a| {
        Ok(BTreeMap::from_iter(strings(list(&a, 0)?)?.into_iter().zip(list(&a, 1)?.clone())).into_iter().collect())
    }),
];

pub fn context() -> Context<'static> {
    let mut context = Context::new();
    for (name, function) in FUNCTIONS {
        context.declare_func(*name, FuncDef::builder().variadic_param(ParamType::Any).build(*function));
    }
    context
}

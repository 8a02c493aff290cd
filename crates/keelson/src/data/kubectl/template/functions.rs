//! The functions of a template. Each is compared with alekc/kubectl's in a test.

use std::cmp::Ordering;
use std::collections::BTreeMap;
use std::path::PathBuf;
use std::{env, fs};

use aws_lc_rs::digest::{SHA1_FOR_LEGACY_USE_ONLY, digest};
use base64::prelude::{BASE64_STANDARD, Engine as _};
use md5::Md5;
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use regex::{Captures, Regex};
use sha2::{Digest, Sha256, Sha512};
use unicode_segmentation::UnicodeSegmentation;

use super::format::{format, format_list};
use super::value::{Fault, Outcome, Value, some, unified};
use crate::{go_regex, yaml};

const LONGEST_RANGE: usize = 1024;
const DEEPEST_INDENT: usize = 4096;
const ESCAPED_IN_A_QUERY: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'_').remove(b'.').remove(b'~');

pub type Function = fn(&[Value]) -> Outcome;

fn at(arguments: &[Value], index: usize) -> Outcome<&Value> {
    some(arguments.get(index))
}

fn text(arguments: &[Value], index: usize) -> Outcome<String> {
    at(arguments, index)?.text()
}

fn items(arguments: &[Value], index: usize) -> Outcome<&[Value]> {
    at(arguments, index)?.items()
}

fn rest(arguments: &[Value]) -> &[Value] {
    arguments.get(1..).unwrap_or_default()
}

fn path(arguments: &[Value]) -> Outcome<PathBuf> {
    let path = PathBuf::from(text(arguments, 0)?);
    Ok(match path.strip_prefix("~") {
        Ok(in_home) => some(env::home_dir())?.join(in_home),
        Err(_) => path,
    })
}

fn file(arguments: &[Value]) -> Outcome<Vec<u8>> {
    some(fs::read(path(arguments)?).ok())
}

fn utf8(bytes: Vec<u8>) -> Outcome {
    Ok(some(String::from_utf8(bytes).ok())?.into())
}

fn hex(bytes: impl AsRef<[u8]>) -> Outcome {
    Ok(String::from_iter(bytes.as_ref().iter().map(|byte| format!("{byte:02x}"))).into())
}

fn base64(bytes: impl AsRef<[u8]>) -> Outcome {
    Ok(BASE64_STANDARD.encode(bytes).into())
}

fn flattened(value: &Value) -> Vec<Value> {
    value.items().map_or_else(|_| vec![value.clone()], |items| items.iter().flat_map(flattened).collect())
}

fn extreme(arguments: &[Value], wanted: Ordering) -> Outcome {
    let mut found: Value = at(arguments, 0)?.number()?;
    for other in rest(arguments) {
        if other.compare(&found)? == wanted {
            found = other.number()?;
        }
    }
    Ok(found)
}

/// As in Go, a letter stays if its other case is several letters.
fn in_case<Letters: ExactSizeIterator<Item = char>>(letter: char, convert: fn(char) -> Letters) -> char {
    let mut converted = convert(letter);
    if converted.len() == 1 { converted.next().unwrap_or(letter) } else { letter }
}

fn pattern(source: &str) -> Outcome<Regex> {
    Regex::new(&go_regex::translated(source)).map_err(|_| Fault::Lacking("this pattern"))
}

fn replace(arguments: &[Value]) -> Outcome {
    let (subject, wanted, with) = (text(arguments, 0)?, text(arguments, 1)?, text(arguments, 2)?);
    Ok(match wanted.strip_prefix('/').and_then(|rest| rest.strip_suffix('/')) {
        Some(source) => pattern(source)?.replace_all(&subject, with).into_owned().into(),
        None => subject.replace(&wanted, &with).into(),
    })
}

/// Each match is a string, a list of its groups, or a map of its named groups.
fn matches(arguments: &[Value]) -> Outcome<Vec<Value>> {
    let (regex, subject) = (pattern(&text(arguments, 0)?)?, text(arguments, 1)?);
    let (names, groups) = (Vec::from_iter(regex.capture_names().flatten()), regex.captures_len() - 1);
    if !names.is_empty() && names.len() != groups {
        return Err(Fault::Unfit);
    }
    let shaped = |found: Captures<'_>| {
        let parts = found.iter().skip(1).map(|part| part.map_or(Value::Null, |part| part.as_str().into()));
        match (groups, names.len()) {
            (0, _) => found[0].into(),
            (_, 0) => parts.collect(),
            _ => Value::Map(names.iter().map(|name| (*name).to_owned()).zip(parts).collect()),
        }
    };
    Ok(regex.captures_iter(&subject).map(shaped).collect())
}

fn substr(arguments: &[Value]) -> Outcome {
    let (whole, offset) = (text(arguments, 0)?, at(arguments, 1)?.whole()?);
    let letters: Vec<&str> = whole.graphemes(true).collect();
    let start = usize::try_from(offset).unwrap_or(letters.len().saturating_sub(offset.unsigned_abs() as usize));
    // After a negative offset, the original takes a length of 0 for all the rest too.
    let length = usize::try_from(at(arguments, 2)?.whole()?).ok().filter(|length| *length > 0 || offset >= 0);
    let length: usize = length.unwrap_or(usize::MAX);
    Ok(String::from_iter(letters.into_iter().skip(start).take(length)).into())
}

fn range(arguments: &[Value]) -> Outcome {
    let whole = |it: &Value| it.number()?.whole().map_err(|_| Fault::Lacking("a fraction"));
    let (start, end, step) = match arguments.iter().map(whole).collect::<Outcome<Vec<i128>>>()?[..] {
        [end] => (0, end, None),
        [start, end] => (start, end, None),
        [start, end, step] => (start, end, Some(step)),
        _ => return Err(Fault::Unfit),
    };
    let step = step.unwrap_or(if end < start { -1 } else { 1 });
    if step < 0 && end > start || step > 0 && end < start {
        return Err(Fault::Unfit);
    }
    let numbers = std::iter::successors(Some(start), |number| number.checked_add(step));
    let numbers = numbers.take_while(|number| if step < 0 { *number > end } else { *number < end });
    let numbers: Vec<Value> = numbers.take(LONGEST_RANGE + 1).map(Value::Whole).collect();
    some((numbers.len() <= LONGEST_RANGE).then_some(Value::List(numbers)))
}

fn length(arguments: &[Value]) -> Outcome {
    Ok(match at(arguments, 0)? {
        Value::List(items) | Value::Set(items) => items.len(),
        Value::Map(members) => members.len(),
        Value::Text(text) => text.graphemes(true).count(),
        _ => return Err(Fault::Unfit),
    }
    .into())
}

fn distinct(arguments: &[Value]) -> Outcome {
    let items = unified(items(arguments, 0)?.to_vec());
    Ok(items.iter().enumerate().filter(|(at, item)| !items[..*at].contains(item)).map(|(_, it)| it.clone()).collect())
}

fn title(arguments: &[Value]) -> Outcome {
    let (mut out, mut starts_word) = (String::new(), true);
    for letter in text(arguments, 0)?.chars() {
        out.push(if starts_word { in_case(letter, char::to_uppercase) } else { letter });
        starts_word = letter.is_whitespace() || letter.is_ascii() && !letter.is_ascii_alphanumeric() && letter != '_';
    }
    Ok(out.into())
}

/// The items of all the sets, kept by which of the sets have them.
fn combined(sets: &[Value], keeps: fn(&[bool]) -> bool) -> Outcome {
    let sets = sets.iter().map(Value::items).collect::<Outcome<Vec<_>>>()?;
    let has = |set: &[Value], item: &Value| set.iter().any(|it| it.text().ok() == item.text().ok());
    let all = Value::set(sets.concat())?;
    let kept = all.items()?.iter().filter(|item| keeps(&Vec::from_iter(sets.iter().map(|set| has(set, item)))));
    Ok(Value::Set(kept.cloned().collect()))
}

/// A conversion leaves a null as it is.
fn converted(arguments: &[Value], convert: fn(&Value) -> Outcome) -> Outcome {
    match at(arguments, 0)? {
        Value::Null => Ok(Value::Null),
        value => convert(value),
    }
}

const FUNCTIONS: &[(&str, Function)] = &[
    ("abs", |a| Value::from_float(at(a, 0)?.float()?.abs())),
    ("base64decode", |a| utf8(some(BASE64_STANDARD.decode(text(a, 0)?.replace(['\r', '\n'], "")).ok())?)),
    ("base64encode", |a| base64(text(a, 0)?)),
    ("base64sha256", |a| base64(Sha256::digest(text(a, 0)?))),
    ("base64sha512", |a| base64(Sha512::digest(text(a, 0)?))),
    ("ceil", |a| Value::from_float(at(a, 0)?.float()?.ceil())),
    ("chomp", |a| Ok(text(a, 0)?.trim_end_matches(['\r', '\n']).into())),
    ("chunklist", |a| {
        let size = Some(at(a, 1)?.count()?).filter(|size| *size > 0).unwrap_or(usize::MAX);
        Ok(unified(items(a, 0)?.to_vec()).chunks(size).map(|chunk| Value::List(chunk.to_vec())).collect())
    }),
    ("coalesce", |a| some(unified(a.to_vec()).into_iter().find(|it| *it != Value::Null && *it != "".into()))),
    ("coalescelist", |a| some(a.iter().find(|it| it.list().is_ok_and(|items| !items.is_empty())).cloned())),
    ("compact", |a| {
        let texts = items(a, 0)?.iter().filter(|it| **it != Value::Null && **it != "".into());
        texts.map(Value::text).collect()
    }),
    ("concat", |a| Ok(Value::List(a.iter().map(Value::list).collect::<Outcome<Vec<_>>>()?.concat()))),
    ("contains", |a| Ok(items(a, 0)?.contains(at(a, 1)?).into())),
    ("distinct", distinct),
    ("element", |a| at(a, 0)?.index(&some(at(a, 1)?.count()?.checked_rem(items(a, 0)?.len()))?.into())),
    ("file", |a| utf8(file(a)?)),
    ("filebase64", |a| base64(file(a)?)),
    ("fileexists", |a| Ok(path(a)?.is_file().into())),
    ("filemd5", |a| hex(Md5::digest(file(a)?))),
    ("filesha256", |a| hex(Sha256::digest(file(a)?))),
    ("flatten", |a| Ok(items(a, 0)?.iter().flat_map(flattened).collect())),
    ("floor", |a| Value::from_float(at(a, 0)?.float()?.floor())),
    ("format", |a| format(&text(a, 0)?, rest(a))),
    ("formatlist", |a| format_list(&text(a, 0)?, rest(a))),
    ("indent", |a| {
        let spaces = " ".repeat(some(at(a, 0)?.count().ok().filter(|width| *width <= DEEPEST_INDENT))?);
        Ok(text(a, 1)?.replace('\n', &format!("\n{spaces}")).into())
    }),
    ("index", |a| Ok(some(at(a, 0)?.list()?.iter().position(|item| Some(item) == a.get(1)))?.into())),
    ("join", |a| Ok(rest(a).iter().map(Value::texts).collect::<Outcome<Vec<_>>>()?.concat().join(&text(a, 0)?).into())),
    ("jsondecode", |a| Value::from_json(some(serde_json::from_str(&text(a, 0)?).ok())?)),
    ("jsonencode", |a| Ok(at(a, 0)?.json_text()?.into())),
    ("keys", |a| Ok(at(a, 0)?.map()?.keys().cloned().collect())),
    ("length", length),
    ("lookup", |a| some(at(a, 0)?.map()?.get(&text(a, 1)?).or(a.get(2)).cloned())),
    ("lower", |a| Ok(String::from_iter(text(a, 0)?.chars().map(|it| in_case(it, char::to_lowercase))).into())),
    ("max", |a| extreme(a, Ordering::Greater)),
    ("md5", |a| hex(Md5::digest(text(a, 0)?))),
    ("merge", |a| {
        let maps = a.iter().map(|it| it.map().cloned()).collect::<Outcome<Vec<_>>>()?;
        Ok(Value::Map(maps.into_iter().flatten().collect()))
    }),
    ("min", |a| extreme(a, Ordering::Less)),
    ("parseint", |a| {
        let base = some(u32::try_from(at(a, 1)?.whole()?).ok().filter(|base| *base >= 2))?;
        let base = Some(base).filter(|base| *base <= 36).ok_or(Fault::Lacking("a base above 36"))?;
        some(i128::from_str_radix(&text(a, 0)?, base).ok().map(Value::Whole))
    }),
    ("pow", |a| Value::from_float(at(a, 0)?.float()?.powf(at(a, 1)?.float()?))),
    ("range", range),
    ("regex", |a| some(matches(a)?.into_iter().next())),
    ("regexall", |a| Ok(Value::List(matches(a)?))),
    ("replace", replace),
    ("reverse", |a| Ok(items(a, 0)?.iter().rev().cloned().collect())),
    ("setintersection", |a| combined(a, |has| !has.contains(&false))),
    ("setsubtract", |a| combined(a, |has| has == [true, false])),
    ("setunion", |a| combined(a, |_| true)),
    ("sha1", |a| hex(digest(&SHA1_FOR_LEGACY_USE_ONLY, text(a, 0)?.as_bytes()))),
    ("sha256", |a| hex(Sha256::digest(text(a, 0)?))),
    ("sha512", |a| hex(Sha512::digest(text(a, 0)?))),
    ("signum", |a| Ok(Value::Whole(at(a, 0)?.whole()?.signum()))),
    ("slice", |a| Ok(Value::List(some(at(a, 0)?.list()?.get(at(a, 1)?.count()?..at(a, 2)?.count()?))?.to_vec()))),
    ("sort", |a| {
        let mut items = at(a, 0)?.texts()?;
        items.sort();
        Ok(items.into_iter().collect())
    }),
    ("split", |a| {
        let (separator, whole) = (text(a, 0)?, text(a, 1)?);
        Ok(whole.split(&separator).filter(|part| !separator.is_empty() || !part.is_empty()).collect())
    }),
    ("substr", substr),
    ("title", title),
    ("tobool", |a| converted(a, |it| Ok(it.boolean()?.into()))),
    ("tolist", |a| converted(a, |it| Ok(Value::List(unified(it.items()?.to_vec()))))),
    ("tomap", |a| {
        converted(a, |it| {
            Ok(Value::Map(it.map()?.keys().cloned().zip(unified(it.map()?.values().cloned().collect())).collect()))
        })
    }),
    ("tonumber", |a| converted(a, Value::number)),
    ("toset", |a| converted(a, |it| Value::set(it.items()?.to_vec()))),
    ("tostring", |a| converted(a, |it| Ok(it.text()?.into()))),
    ("trim", |a| Ok(text(a, 0)?.trim_matches(&Vec::from_iter(text(a, 1)?.chars())[..]).into())),
    ("trimprefix", |a| {
        let whole = text(a, 0)?;
        Ok(whole.strip_prefix(&text(a, 1)?).unwrap_or(&whole).into())
    }),
    ("trimspace", |a| Ok(text(a, 0)?.trim().into())),
    ("trimsuffix", |a| {
        let whole = text(a, 0)?;
        Ok(whole.strip_suffix(&text(a, 1)?).unwrap_or(&whole).into())
    }),
    ("upper", |a| Ok(String::from_iter(text(a, 0)?.chars().map(|it| in_case(it, char::to_uppercase))).into())),
    ("urlencode", |a| Ok(utf8_percent_encode(&text(a, 0)?, ESCAPED_IN_A_QUERY).to_string().replace("%20", "+").into())),
    ("values", |a| Ok(at(a, 0)?.map()?.values().cloned().collect())),
    ("yamldecode", |a| Value::from_json(some(yaml::decode(&text(a, 0)?).ok().flatten())?)),
    ("yamlencode", |a| Ok(yaml::encode(&at(a, 0)?.json()?).into())),
    ("zipmap", |a| {
        let (keys, values) = (at(a, 0)?.texts()?, at(a, 1)?.list()?);
        some(
            (keys.len() == values.len())
                .then(|| Value::Map(BTreeMap::from_iter(keys.into_iter().zip(values.to_vec())))),
        )
    }),
];

/// `try` and `can` are not here, since they take expressions.
pub fn find(name: &str) -> Option<Function> {
    FUNCTIONS.iter().find(|(known, _)| *known == name).map(|(_, function)| *function)
}

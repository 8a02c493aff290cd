//! The values of a template, and the conversions that HCL makes unasked.

use std::cmp::Ordering;
use std::collections::BTreeMap;

use crate::Json;

/// Above this, a double cannot hold every whole number.
const LARGEST_EXACT: f64 = (1u64 << 53) as f64;

/// It holds no value, which may be sensitive.
#[derive(Debug)]
pub enum Fault {
    /// The original fails too, so `try` may go on to its next argument.
    Unfit,
    /// What the original may well accept. `try` must not hide that.
    Lacking(&'static str),
}

pub type Outcome<T = Value> = Result<T, Fault>;

pub fn some<T>(option: Option<T>) -> Outcome<T> {
    option.ok_or(Fault::Unfit)
}

#[derive(Clone, PartialEq)]
pub enum Value {
    Null,
    Bool(bool),
    Whole(i128),
    /// Finite, and not a whole number that [`Value::Whole`] can hold.
    Fraction(f64),
    Text(String),
    List(Vec<Value>),
    /// Sorted, with no item twice.
    Set(Vec<Value>),
    Map(BTreeMap<String, Value>),
}

impl Value {
    /// A double has 15 good digits. The original has far more, so there `100 * 1.1` is 110.
    pub fn from_calculation(number: f64) -> Outcome {
        Value::from_float(some(format!("{number:.14e}").parse().ok())?)
    }

    pub fn from_float(number: f64) -> Outcome {
        if number.is_finite() && number.abs() > LARGEST_EXACT {
            return Err(Fault::Lacking("so large a number"));
        }
        some(number.is_finite().then(|| number.to_string().parse().map_or(Value::Fraction(number), Value::Whole)))
    }

    pub fn from_json(json: Json) -> Outcome {
        Ok(match json {
            Json::Null => Value::Null,
            Json::Bool(flag) => flag.into(),
            Json::Number(number) => Value::from(number.to_string()).number()?,
            Json::String(text) => text.into(),
            Json::Array(items) => Value::List(items.into_iter().map(Value::from_json).collect::<Outcome<_>>()?),
            Json::Object(members) => Value::Map(
                members.into_iter().map(|(key, it)| Ok((key, Value::from_json(it)?))).collect::<Outcome<_>>()?,
            ),
        })
    }

    pub fn set(items: Vec<Value>) -> Outcome {
        let mut items = unified(items);
        if items.len() > 1 && items.iter().any(|item| !item.is_scalar() && *item != Value::Null) {
            return Err(Fault::Lacking("a set of lists or maps"));
        }
        items.sort_by(|one, other| match (one, other) {
            (Value::Null, _) | (_, Value::Null) => (*one == Value::Null).cmp(&(*other == Value::Null)),
            (Value::Text(one), Value::Text(other)) => one.cmp(other),
            (Value::Bool(one), Value::Bool(other)) => one.cmp(other),
            _ => one.compare(other).unwrap_or(Ordering::Equal),
        });
        items.dedup();
        Ok(Value::Set(items))
    }

    pub fn is_scalar(&self) -> bool {
        matches!(self, Value::Bool(_) | Value::Whole(_) | Value::Fraction(_) | Value::Text(_))
    }

    pub fn text(&self) -> Outcome<String> {
        match self {
            Value::Text(text) => Ok(text.clone()),
            Value::Whole(number) => Ok(number.to_string()),
            Value::Fraction(number) => Ok(number.to_string()),
            Value::Bool(flag) => Ok(flag.to_string()),
            _ => Err(Fault::Unfit),
        }
    }

    pub fn boolean(&self) -> Outcome<bool> {
        match self {
            Value::Bool(flag) => Ok(*flag),
            Value::Text(text) if text == "true" || text == "1" => Ok(true),
            Value::Text(text) if text == "false" || text == "0" => Ok(false),
            _ => Err(Fault::Unfit),
        }
    }

    pub fn float(&self) -> Outcome<f64> {
        some(self.text()?.parse().ok().filter(|number: &f64| number.is_finite()))
    }

    pub fn number(&self) -> Outcome {
        // A float would round a long whole number.
        self.text()?.parse().map(Value::Whole).or_else(|_| Value::from_float(self.float()?))
    }

    pub fn whole(&self) -> Outcome<i128> {
        if let Value::Whole(number) = self.number()? { Ok(number) } else { Err(Fault::Unfit) }
    }

    pub fn count(&self) -> Outcome<usize> {
        some(self.whole()?.try_into().ok())
    }

    /// As numbers.
    pub fn compare(&self, other: &Value) -> Outcome<Ordering> {
        match (self.whole(), other.whole()) {
            (Ok(one), Ok(other)) => Ok(one.cmp(&other)),
            _ => Ok(self.float()?.total_cmp(&other.float()?)),
        }
    }

    pub fn list(&self) -> Outcome<&[Value]> {
        if let Value::List(items) = self { Ok(items) } else { Err(Fault::Unfit) }
    }

    /// Of a list or a set.
    pub fn items(&self) -> Outcome<&[Value]> {
        if let Value::Set(items) = self { Ok(items) } else { self.list() }
    }

    pub fn texts(&self) -> Outcome<Vec<String>> {
        self.items()?.iter().map(Value::text).collect()
    }

    pub fn map(&self) -> Outcome<&BTreeMap<String, Value>> {
        if let Value::Map(members) = self { Ok(members) } else { Err(Fault::Unfit) }
    }

    pub fn index(&self, key: &Value) -> Outcome {
        match self {
            Value::Map(members) => some(members.get(&key.text()?).cloned()),
            _ => some(self.list()?.get(key.count()?).cloned()),
        }
    }

    /// The keys and values that a `for` visits.
    pub fn entries(self) -> Outcome<Vec<(Value, Value)>> {
        match self {
            Value::List(items) => Ok((0..).map(Value::Whole).zip(items).collect()),
            Value::Set(items) => Ok(items.into_iter().map(|item| (item.clone(), item)).collect()),
            Value::Map(members) => Ok(members.into_iter().map(|(key, value)| (key.into(), value)).collect()),
            _ => Err(Fault::Unfit),
        }
    }

    pub fn json(&self) -> Outcome<Json> {
        Ok(match self {
            Value::Null => Json::Null,
            Value::Bool(flag) => (*flag).into(),
            Value::Whole(number) => {
                serde_json::Number::from_i128(*number).ok_or(Fault::Lacking("a number of more than 64 bits"))?.into()
            }
            // We would write it with an exponent.
            Value::Fraction(number) if number.abs() < 1e-6 => return Err(Fault::Lacking("so small a number")),
            Value::Fraction(number) => (*number).into(),
            Value::Text(text) => text.as_str().into(),
            Value::List(items) | Value::Set(items) => items.iter().map(Value::json).collect::<Outcome<_>>()?,
            Value::Map(members) => {
                members.iter().map(|(key, it)| Ok((key.clone(), it.json()?))).collect::<Outcome<_>>()?
            }
        })
    }

    pub fn json_text(&self) -> Outcome<String> {
        Ok(crate::object::as_go_writes(&self.json()?))
    }
}

/// Values that must have one type. Beside a string, numbers and booleans become strings.
pub fn unified(items: Vec<Value>) -> Vec<Value> {
    let has_text = items.iter().any(|item| matches!(item, Value::Text(_)));
    items.into_iter().map(|item| if has_text { item.text().map_or(item, Value::Text) } else { item }).collect()
}

impl From<bool> for Value {
    fn from(flag: bool) -> Value {
        Value::Bool(flag)
    }
}

impl From<usize> for Value {
    fn from(count: usize) -> Value {
        Value::Whole(count as i128)
    }
}

impl From<String> for Value {
    fn from(text: String) -> Value {
        Value::Text(text)
    }
}

impl From<&str> for Value {
    fn from(text: &str) -> Value {
        Value::Text(text.to_owned())
    }
}

impl<T: Into<Value>> FromIterator<T> for Value {
    fn from_iter<I: IntoIterator<Item = T>>(items: I) -> Value {
        Value::List(items.into_iter().map(Into::into).collect())
    }
}

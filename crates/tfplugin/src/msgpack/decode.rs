//! MessagePack to value. A length in the input is never trusted: memory grows only with what is really there.

use rmp::{Marker, decode as read};

use crate::mismatch::{Mismatch, descend};
use crate::{Number, Type, Value, json};

/// The extension codes of an unknown value, and of one with refinements, which we drop.
pub(super) const UNKNOWN: i8 = 0;
const REFINED_UNKNOWN: i8 = 12;

pub(crate) fn decode(bytes: &[u8], ty: &Type) -> Result<Value, Mismatch> {
    let mut input = Input(bytes);
    let value = input.value(ty, 0)?;
    if input.0.is_empty() { Ok(value) } else { Err(Mismatch::new("bytes follow the value")) }
}

struct Input<'a>(&'a [u8]);

impl<'a> Input<'a> {
    fn value(&mut self, ty: &Type, depth: usize) -> Result<Value, Mismatch> {
        use Marker::*;
        let depth = descend(depth)?;
        let marker = Marker::from_u8(*self.0.first().ok_or_else(|| Mismatch::new("the value is cut short"))?);
        let scalar = match (marker, ty) {
            (Null, _) => self.take(1).map(|_| Value::Null),
            (FixExt1 | FixExt2 | FixExt4 | FixExt8 | FixExt16 | Ext8 | Ext16 | Ext32, _) => self.unknown(),
            (_, Type::Bool) => read::read_bool(&mut self.0).ok().map(Value::Bool),
            (_, Type::Number) => self.number(marker).map(Value::Number),
            (_, Type::String) => self.text().map(Value::from),
            (_, Type::List(_) | Type::Set(_) | Type::Tuple(_)) => return self.items(ty, depth),
            (_, Type::Map(_) | Type::Object(_)) => return self.members(ty, depth),
            (_, Type::Dynamic) => return self.dynamic(depth),
        };
        scalar.ok_or_else(|| Mismatch::expected(ty))
    }

    fn take(&mut self, length: u32) -> Option<&'a [u8]> {
        self.0.split_off(..length as usize)
    }

    fn text(&mut self) -> Option<&'a str> {
        let length = read::read_str_len(&mut self.0).ok()?;
        str::from_utf8(self.take(length)?).ok()
    }

    fn unknown(&mut self) -> Option<Value> {
        let extension = read::read_ext_meta(&mut self.0).ok()?;
        self.take(extension.size)?;
        matches!(extension.typeid, UNKNOWN | REFINED_UNKNOWN).then_some(Value::Unknown)
    }

    fn number(&mut self, marker: Marker) -> Option<Number> {
        let not_nan = |float: f64| (!float.is_nan()).then(|| Number::exactly(float));
        match marker {
            Marker::F32 => not_nan(read::read_f32(&mut self.0).ok()?.into()),
            Marker::F64 => not_nan(read::read_f64(&mut self.0).ok()?),
            Marker::U64 => Some((&serde_json::Number::from(read::read_u64(&mut self.0).ok()?)).into()),
            Marker::FixStr(_) | Marker::Str8 | Marker::Str16 | Marker::Str32 => Number::parse(self.text()?),
            _ => read::read_int(&mut self.0).ok().map(Number::Int),
        }
    }

    fn items(&mut self, ty: &Type, depth: usize) -> Result<Value, Mismatch> {
        let count = read::read_array_len(&mut self.0).ok().map(|count| count as usize);
        let count = count.filter(|count| ty.holds_items(*count)).ok_or_else(|| Mismatch::expected(ty))?;
        let mut items = Vec::new();
        for index in 0..count {
            let item_type = ty.item(index).ok_or_else(|| Mismatch::expected(ty))?;
            items.push(self.value(item_type, depth).map_err(|mismatch| mismatch.at_index(index))?);
        }
        Ok(Value::List(items))
    }

    fn members(&mut self, ty: &Type, depth: usize) -> Result<Value, Mismatch> {
        let count = read::read_map_len(&mut self.0).map_err(|_| Mismatch::expected(ty))?;
        let mut members = Vec::new();
        for _ in 0..count {
            let name = self.text().ok_or_else(|| Mismatch::expected(ty))?;
            let member = match ty.member(name) {
                Some(member_type) => self.value(member_type, depth),
                None => Err(Mismatch::new("the type has no such member")),
            };
            members.push((name.to_owned(), member.map_err(|mismatch| mismatch.at_member(ty, name))?));
        }
        // The CLI sorts members, and a map is built fastest from a sorted list.
        Ok(Value::Map(members.into_iter().collect()))
    }

    fn dynamic(&mut self, depth: usize) -> Result<Value, Mismatch> {
        let notation = self.type_notation().ok_or_else(|| Mismatch::expected(&Type::Dynamic))?;
        let ty = Type::from_notation(&json::parse(notation)?, depth)?;
        let value = self.value(&ty, depth)?;
        Ok(Value::typed(ty, value))
    }

    fn type_notation(&mut self) -> Option<&'a [u8]> {
        read::read_array_len(&mut self.0).ok().filter(|count| *count == 2)?;
        let length = read::read_bin_len(&mut self.0).ok()?;
        self.take(length)
    }
}

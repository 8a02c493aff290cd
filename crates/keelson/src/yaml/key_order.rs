//! The order in which Go's YAML library writes keys: punctuation, digits, then letters, with `a2` before `a10`.

use serde_json::{Map, Value as Json};

pub fn sorted(members: &Map<String, Json>) -> Vec<(&String, &Json)> {
    // Not `sort_by`, which may panic: the order has cycles, such as 2, 12, 1a, 2.
    let mut sorted: Vec<(&String, &Json)> = Vec::with_capacity(members.len());
    for member in members {
        let place = sorted.partition_point(|earlier| precedes(earlier.0, member.0));
        sorted.insert(place, member);
    }
    sorted
}

fn precedes(left: &str, right: &str) -> bool {
    let Some(((at, a), b)) = left.char_indices().zip(right.chars()).find(|((_, a), b)| a != b) else {
        return left.len() < right.len();
    };
    if a.is_alphabetic() || b.is_alphabetic() {
        return (a.is_alphabetic(), a) < (b.is_alphabetic(), b);
    }
    // Zeros count in the middle of a number, but not at its start.
    let mid_number = left[..at].bytes().rev().take_while(u8::is_ascii_digit).any(|digit| digit != b'0');
    let start = i64::from(mid_number && (a == '0' || b == '0'));
    let number = |key: &str| {
        let digits = key[at..].bytes().take_while(u8::is_ascii_digit).map(|digit| i64::from(digit - b'0'));
        digits.fold((start, 0), |(value, length), digit| (value.wrapping_mul(10).wrapping_add(digit), length + 1))
    };
    (number(left), a) < (number(right), b)
}

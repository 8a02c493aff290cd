//! Parses JSON that nests deeper than the 128 levels that `serde_json` allows.

use serde::de::DeserializeOwned;

/// Leaves room for what the server puts around an object, such as a list and `managedFields`, and bounds every
/// recursion over a reply.
pub const MAX_DEPTH: usize = 512;

/// `None` if it is malformed, or nests deeper than [`MAX_DEPTH`].
pub fn parse<T: DeserializeOwned>(text: &[u8]) -> Option<T> {
    if is_too_deep(text) {
        return None;
    }
    let mut parser = serde_json::Deserializer::from_slice(text);
    parser.disable_recursion_limit();
    T::deserialize(&mut parser).ok().filter(|_| parser.end().is_ok())
}

pub(crate) fn is_too_deep(text: &[u8]) -> bool {
    let (mut depth, mut in_string, mut at) = (0usize, false, 0);
    while at < text.len() && depth <= MAX_DEPTH {
        match text[at] {
            b'"' => in_string = !in_string,
            b'\\' => at += 1,
            b'[' | b'{' if !in_string => depth += 1,
            b']' | b'}' if !in_string => depth = depth.saturating_sub(1),
            _ => {}
        }
        at += 1;
    }
    depth > MAX_DEPTH
}

#[cfg(test)]
mod tests {
    use serde_json::Value;

    use super::*;

    #[test]
    fn only_nesting_past_the_limit_is_refused() {
        let nested = |depth| format!("{}{}", "[".repeat(depth), "]".repeat(depth));
        let parses = |text: String| parse::<Value>(text.as_bytes()).is_some();
        assert!(parses(nested(MAX_DEPTH)) && parses(format!(r#""\"{}""#, "[".repeat(1000))));
        assert!(!parses(nested(MAX_DEPTH + 1)) && !parses(nested(100_000)) && !parses("{} x".into()));
    }
}

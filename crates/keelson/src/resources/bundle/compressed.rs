//! The form in which state has a chart's `yaml` if that is large. Terraform writes the whole state after each resource.

use std::borrow::Cow;
use std::io::Read;

use base64::prelude::{BASE64_STANDARD, Engine as _};
use tfplugin::{Diagnostic, Result};

/// It is stored, so it must not change.
const HEADING: &str = "# Compressed with zstd, in base64\n";
const LARGEST_PLAIN: usize = 128 << 10;
/// More than the YAML reader takes.
const MOST_BYTES: u64 = 64 << 20;

/// `None` for a text that is to stay as it is.
pub fn compress(text: &str) -> Option<String> {
    if text.len() <= LARGEST_PLAIN || text.starts_with(HEADING) {
        return None;
    }
    let bytes = zstd::bulk::compress(text.as_bytes(), zstd::DEFAULT_COMPRESSION_LEVEL).ok()?;
    Some(format!("{HEADING}{}\n", BASE64_STANDARD.encode(bytes)))
}

pub fn expand(stored: &str) -> Result<Cow<'_, str>> {
    let Some(encoded) = stored.strip_prefix(HEADING) else { return Ok(Cow::Borrowed(stored)) };
    let expanded = || {
        let (bytes, mut text) = (BASE64_STANDARD.decode(encoded.trim_end()).ok()?, String::new());
        zstd::Decoder::with_buffer(&bytes[..]).ok()?.take(MOST_BYTES).read_to_string(&mut text).ok()?;
        Some(Cow::Owned(text))
    };
    expanded().ok_or_else(|| Diagnostic::error("The chart's state is damaged").detail("Its yaml cannot be expanded."))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_large_text_is_compressed_and_none_of_it_is_lost() {
        let large = "kind: é\n".repeat(LARGEST_PLAIN);
        let stored = compress(&large).unwrap();
        assert!(stored.len() < 1000 && expand(&stored).unwrap() == large);
        assert_eq!((compress("kind: a"), expand("kind: a").unwrap()), (None, "kind: a".into()));
        assert!(expand(&stored[..stored.len() - 9]).is_err());
    }
}

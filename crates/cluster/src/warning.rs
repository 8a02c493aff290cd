//! Reads `Warning` headers, such as `299 - "v1 Endpoints is deprecated"`.

/// The texts in one header, which a proxy may have joined from several.
pub(crate) fn texts(header: &str) -> Vec<String> {
    let mut texts = Vec::new();
    let mut characters = header.chars();
    loop {
        let lead: String = characters.by_ref().take_while(|character| *character != '"').collect();
        if lead.is_empty() {
            return texts;
        }
        let mut text = String::new();
        while let Some(character) = characters.next().filter(|character| *character != '"') {
            text.extend(if character == '\\' { characters.next() } else { Some(character) });
        }
        // Other codes are for caches.
        if lead.trim_start_matches([',', ' ']).starts_with("299 ") && !text.is_empty() {
            texts.push(text);
        }
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn texts_are_unquoted() {
        for (header, expected) in [
            (r#"299 - "plain""#, &["plain"][..]),
            (r#"299 - "unknown field \"a\\b\", é""#, &[r#"unknown field "a\b", é"#]),
            (r#"299 - "one" "a date", 110 cache "stale", 299 - "two""#, &["one", "two"]),
            ("299 - unquoted", &[]),
            ("", &[]),
        ] {
            assert_eq!(super::texts(header), expected, "{header}");
        }
    }
}

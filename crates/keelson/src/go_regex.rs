//! Go's regular expressions, which take as plain text some characters that the `regex` crate refuses or reads as
//! operators, and whose classes such as `\w` have only ASCII.

use std::sync::LazyLock;

use regex::{Captures, Regex};

static TOKENS: LazyLock<[Regex; 2]> = LazyLock::new(|| {
    let escape = r"\\[pPx]\{[^}]*\}|\\.";
    let class = r"\[(?<class>\^?\]?(?:\[:\^?\w+:\]|\\.|[^\]])*)\]";
    [
        format!(r"\\Q(?<quoted>.*?)(?:\\E|$)|{class}|{escape}|\{{\d+(?:,\d*)?\}}|(?<plain>[{{}}])"),
        format!(r"\[:\^?\w+:\]|(?<before>\\[dDsSwW])-|{escape}|(?<plain>[\[&~])"),
    ]
    .map(|pattern| Regex::new(&pattern).expect("the patterns are valid"))
});

fn in_ascii(token: &str) -> &str {
    match token {
        r"\d" => "[0-9]",
        r"\D" => "[^0-9]",
        r"\s" => r"[\t\n\f\r ]",
        r"\S" => r"[^\t\n\f\r ]",
        r"\w" => "[[:word:]]",
        r"\W" => "[[:^word:]]",
        r"\b" => r"(?-u:\b)",
        r"\B" => r"(?-u:\B)",
        r"\<" => "<",
        r"\>" => ">",
        other => other,
    }
}

pub fn translated(pattern: &str) -> String {
    let [outside, in_class] = &*TOKENS;
    let simple = |token: &Captures| match (token.name("quoted").or(token.name("plain")), token.name("before")) {
        (Some(text), _) => regex::escape(text.as_str()),
        (_, Some(class)) => format!(r"{}\-", in_ascii(class.as_str())),
        _ => in_ascii(&token[0]).to_owned(),
    };
    let any = |token: &Captures| match token.name("class") {
        Some(class) => format!("[{}]", in_class.replace_all(class.as_str(), simple)),
        None => simple(token),
    };
    outside.replace_all(pattern, any).into_owned()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_pattern_matches_what_it_does_in_go() {
        for (pattern, matching, other) in [
            (r"^\Qa.b/c\E.*", "a.b/cd", "axb/c"),
            (r"\Qa+\", r"a+\", "aa"),
            (r"\\Q\d{2}\p{Greek}", r"\Q12λ", r"\Q1λ"),
            (r"^[\w-.]+$", "a-b.c", "a/b"),
            (r"^[a-z\d-_]+/x", "a-1_/x", "A/x"),
            (r"^\w\b[\W\d]", "aé", "é-"),
            (r"^{x}a{,2}$", "{x}a{,2}", "{x}aa"),
            (r"^[a[&&[:digit:]]+$", "a[&1", "b"),
        ] {
            let regex = Regex::new(&translated(pattern)).unwrap();
            assert!(regex.is_match(matching) && !regex.is_match(other), "{pattern} as {regex}");
        }
    }

    #[test]
    fn a_bad_escape_is_left_for_the_parser_to_refuse() {
        for pattern in [r"\\Q\é", r"a\"] {
            assert_eq!(translated(pattern), pattern);
        }
    }
}

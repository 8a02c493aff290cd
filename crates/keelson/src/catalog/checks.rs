//! Plan-time rules for text. Each error completes the sentence "It must …".

use std::net::IpAddr;

type Checked = Result<(), String>;

fn must(holds: bool, what: &str) -> Checked {
    if holds { Ok(()) } else { Err(what.to_owned()) }
}

/// Letters and digits at both ends, and those or `inner` between.
fn is_word(text: &str, longest: usize, is_edge: fn(char) -> bool, inner: &[char]) -> bool {
    text.len() <= longest
        && text.starts_with(is_edge)
        && text.ends_with(is_edge)
        && text.chars().all(|c| is_edge(c) || inner.contains(&c))
}

fn is_lower(c: char) -> bool {
    c.is_ascii_lowercase() || c.is_ascii_digit()
}

fn is_subdomain(text: &str) -> bool {
    text.len() <= 253 && text.split('.').all(|label| is_word(label, 253, is_lower, &['-']))
}

fn is_label_word(text: &str) -> bool {
    is_word(text, 63, |c| c.is_ascii_alphanumeric(), &['-', '_', '.'])
}

pub fn subdomain(text: &str) -> Checked {
    must(
        is_subdomain(text),
        "be at most 253 lower-case letters, digits, '-' and '.', with a letter or digit at each end",
    )
}

pub fn dns_label(text: &str) -> Checked {
    must(
        is_word(text, 63, is_lower, &['-']),
        "be at most 63 lower-case letters, digits and '-', with a letter or digit at each end",
    )
}

pub fn name_prefix(text: &str) -> Checked {
    must(is_subdomain(&format!("{text}a")), "be the start of a name: lower-case letters, digits, '-' and '.'")
}

pub fn path_segment(text: &str) -> Checked {
    must(!matches!(text, "." | "..") && !text.contains(['/', '%']), "not be \".\" or \"..\", nor contain '/' or '%'")
}

pub fn label_key(text: &str) -> Checked {
    let (prefix, name) = text.split_once('/').map_or((None, text), |(prefix, name)| (Some(prefix), name));
    must(
        prefix.is_none_or(is_subdomain) && is_label_word(name),
        "be at most 63 letters, digits, '-', '_' and '.', after an optional prefix such as \"example.com/\"",
    )
}

pub fn annotation_key(text: &str) -> Checked {
    label_key(&text.to_lowercase())
}

pub fn label_value(text: &str) -> Checked {
    must(is_label_word(text), "be at most 63 letters, digits, '-', '_' and '.', with a letter or digit at each end")
}

pub fn port_name(text: &str) -> Checked {
    must(
        is_word(text, 15, is_lower, &['-']) && text.contains(char::is_alphabetic) && !text.contains("--"),
        "be at most 15 lower-case letters, digits and single '-', with at least one letter",
    )
}

pub fn port_number_or_name(text: &str) -> Checked {
    match text.parse::<i64>() {
        Ok(number) => must((1..=65535).contains(&number), "be a port name, or a number from 1 to 65535"),
        Err(_) => port_name(text),
    }
}

pub fn count_or_percentage(text: &str) -> Checked {
    must(
        text.strip_suffix('%').unwrap_or(text).parse::<u32>().is_ok(),
        "be a whole number or a percentage such as \"25%\"",
    )
}

pub fn ip(text: &str) -> Checked {
    must(text.parse::<IpAddr>().is_ok(), "be an IP address")
}

pub fn ip_or_none(text: &str) -> Checked {
    must(text == "None" || ip(text).is_ok(), "be an IP address or \"None\"")
}

pub fn cidr(text: &str) -> Checked {
    let fits = |(address, bits): (&str, &str)| match (address.parse(), bits.parse::<u8>()) {
        (Ok(IpAddr::V4(_)), Ok(bits)) => bits <= 32,
        (Ok(IpAddr::V6(_)), Ok(bits)) => bits <= 128,
        _ => false,
    };
    must(text.split_once('/').is_some_and(fits), "be an address range such as \"10.0.0.0/8\"")
}

pub fn relative_path(text: &str) -> Checked {
    must(!text.starts_with('/') && !text.split('/').any(|part| part == ".."), "be a relative path without \"..\"")
}

pub fn https_url(text: &str) -> Checked {
    must(text.strip_prefix("https://").is_some_and(|rest| !rest.is_empty()), "be a URL that starts with \"https://\"")
}

/// The form of a schedule. The server has the last word on names of months and days.
pub fn cron(text: &str) -> Checked {
    let mut parts =
        text.split_whitespace().skip_while(|part| part.starts_with("TZ=") || part.starts_with("CRON_TZ=")).peekable();
    let is_valid = match parts.peek().and_then(|first| first.strip_prefix('@')) {
        Some(name) => {
            ["yearly", "annually", "monthly", "weekly", "daily", "midnight", "hourly", "every"].contains(&name)
        }
        None => {
            let parts: Vec<&str> = parts.collect();
            let ranges = [(0..=59, false), (0..=23, false), (1..=31, false), (1..=12, true), (0..=6, true)];
            parts.len() == ranges.len()
                && parts.iter().zip(ranges).all(|(part, (range, has_names))| {
                    let mut bounds = part.split(',').flat_map(|term| term.split('/').next().unwrap_or(term).split('-'));
                    bounds.all(|bound| match bound.parse::<u8>() {
                        Ok(number) => range.contains(&number),
                        Err(_) => matches!(bound, "*" | "?") || has_names && bound.len() == 3,
                    })
                })
        }
    };
    must(is_valid, "be a schedule of five fields, such as \"30 4 * * 1-5\", or a name such as \"@daily\"")
}

pub fn duration(text: &str) -> Result<(), String> {
    must(crate::timeouts::parse(text).is_ok(), "be a duration such as \"90s\" or \"1h30m\"")
}

#[cfg(test)]
mod tests {
    use super::*;

    fn check(rule: fn(&str) -> Checked, good: &[&str], bad: &[&str]) {
        good.iter().for_each(|text| assert_eq!(rule(text), Ok(()), "{text}"));
        bad.iter().for_each(|text| assert!(rule(text).is_err(), "{text}"));
    }

    #[test]
    fn each_rule_tells_good_text_from_bad() {
        check(subdomain, &["a", "a-1.b"], &["A", "a_b", "a..b", "-a", "a/b", &"a".repeat(254)]);
        check(dns_label, &["a-1"], &["a.b", &"a".repeat(64)]);
        check(name_prefix, &["a-", "a"], &["-", "A-"]);
        check(path_segment, &["system:Node", "a?b"], &["..", "a/b", "a%b"]);
        check(label_key, &["App", "example.com/a_b"], &["a/b/c", "Example.com/a", "/a", "a b"]);
        check(annotation_key, &["Example.com/A"], &["a b"]);
        check(label_value, &["v1.2_3"], &["a b", "-a"]);
        check(port_number_or_name, &["80", "http-2"], &["0", "65536", "a--b", "much-too-long-a-name"]);
        check(count_or_percentage, &["0", "25%"], &["-1", "%", "a"]);
        check(ip_or_none, &["None", "10.0.0.1", "::1"], &["none", "10.0.0"]);
        check(cidr, &["10.0.0.0/8", "::/64"], &["10.0.0.0", "10.0.0.0/33"]);
        check(relative_path, &["a/b..c"], &["/a", "a/../b"]);
        check(https_url, &["https://a"], &["http://a"]);
        check(
            cron,
            &["*/5 0-6,22 ? JAN mon-fri", "@every 1h", "TZ=UTC 0 0 * * *"],
            &["* * * *", "61 * * * *", "@often"],
        );
    }
}

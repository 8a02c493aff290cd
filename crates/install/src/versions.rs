//! Version constraints as the CLIs read them, and the numbers under which we stand in for a provider.
//!
//! Where constraints allow it we take a number with a 99 in it. None of those providers has such, so lock files and
//! plugin caches cannot mistake one provider for the other.

use std::collections::BTreeSet;
use std::fmt;

pub const VERSION: &str = env!("CARGO_PKG_VERSION");

/// The version numbers to install under.
pub struct Offer {
    pub versions: BTreeSet<Version>,
    /// What `init` will take in this stack, as far as its constraints can be read.
    pub selected: Option<Version>,
    /// The same, if the stack uses the provider and the version is sure enough for its lock file.
    pub to_lock: Option<Version>,
}

const MADE_UP: u64 = 99;
/// Major versions, each with the last minor version that a module might pin.
type Series<'a> = &'a [(u64, u64)];

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Version {
    numbers: [u64; 3],
    /// With its hyphen; empty for a release.
    prerelease: String,
}

impl Version {
    fn release(numbers: [u64; 3]) -> Version {
        Version { numbers, prerelease: String::new() }
    }

    /// Missing numbers are zero.
    pub fn parse(text: &str) -> Option<Version> {
        let (digits, prerelease) = text.split_at(text.find('-').unwrap_or(text.len()));
        let mut numbers = [0; 3];
        for (position, part) in digits.split('.').enumerate() {
            *numbers.get_mut(position)? = part.parse().ok()?;
        }
        // It becomes a directory's name.
        let is_plain = prerelease.chars().all(|letter| letter.is_ascii_alphanumeric() || matches!(letter, '-' | '.'));
        is_plain.then(|| Version { numbers, prerelease: prerelease.to_owned() })
    }

    pub fn major(&self) -> u64 {
        self.numbers[0]
    }

    pub fn minor(&self) -> u64 {
        self.numbers[1]
    }

    pub fn last_patch(&self) -> Version {
        Version::release([self.numbers[0], self.numbers[1], MADE_UP])
    }

    pub fn is_made_up(&self) -> bool {
        self.numbers.contains(&MADE_UP)
    }
}

impl fmt::Display for Version {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let [major, minor, patch] = self.numbers;
        write!(out, "{major}.{minor}.{patch}{}", self.prerelease)
    }
}

/// Such as `>= 2.10, < 3`.
pub struct Constraint {
    text: String,
    terms: Vec<Term>,
}

struct Term {
    operator: &'static str,
    version: Version,
    /// How many leading numbers `~>` holds fixed.
    fixed: usize,
}

impl Constraint {
    pub fn parse(text: &str) -> Option<Constraint> {
        let term = |term: &str| {
            let operators = ["~>", ">=", "<=", "!=", ">", "<", "="];
            let operator = operators.into_iter().find(|operator| term.starts_with(operator));
            let number = term[operator.map_or(0, str::len)..].trim();
            let fixed = if number.matches('.').count() < 2 { 1 } else { 2 };
            Some(Term { operator: operator.unwrap_or("="), version: Version::parse(number)?, fixed })
        };
        let terms = text.split(',').map(str::trim).filter(|term| !term.is_empty()).map(term).collect::<Option<_>>()?;
        Some(Constraint { text: text.to_owned(), terms })
    }

    pub fn allows(&self, version: &Version) -> bool {
        self.terms.iter().all(|term| {
            let (ours, theirs) = (version.numbers, term.version.numbers);
            match term.operator {
                "~>" => ours >= theirs && ours[..term.fixed] == theirs[..term.fixed],
                ">=" => ours >= theirs,
                "<=" => ours <= theirs,
                ">" => ours > theirs,
                "<" => ours < theirs,
                "!=" => *version != term.version,
                _ => *version == term.version,
            }
        })
    }
}

impl fmt::Display for Constraint {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(&self.text)
    }
}

/// Enough for every constraint that leaves the minor version open.
pub fn tops(series: Series<'_>) -> impl Iterator<Item = Version> {
    series.iter().map(|&(major, _)| Version::release([major, MADE_UP, 0]))
}

/// For constraints that we cannot see: exact and patch-level pins too.
pub fn spread(series: Series<'_>, last_patch: u64) -> Vec<Version> {
    let minors = series.iter().flat_map(|&(major, last)| (0..=last).map(move |minor| (major, minor)));
    let patches =
        |(major, minor)| (0..=last_patch).chain([MADE_UP]).map(move |patch| Version::release([major, minor, patch]));
    minors.flat_map(patches).chain(tops(series)).collect()
}

/// The version that the CLIs would select if we offered every one that might fit. One of `series` comes first.
pub fn best(series: Series<'_>, constraints: &[&Constraint]) -> Option<Version> {
    let terms = constraints.iter().flat_map(|constraint| &constraint.terms);
    let near = terms.flat_map(|term| {
        let [major, minor, patch] = term.version.numbers;
        let around = [
            [major, MADE_UP, 0],
            [major, minor, MADE_UP],
            [major, minor, patch.saturating_sub(1)],
            [major, minor.saturating_sub(1), MADE_UP],
            [major.saturating_sub(1), MADE_UP, 0],
        ];
        let exact = if term.operator == "=" { term.version.clone() } else { Version::release(term.version.numbers) };
        around.map(Version::release).into_iter().chain([exact])
    });
    let allowed = tops(series).chain(near).filter(|version| constraints.iter().all(|it| it.allows(version)));
    allowed.max_by_key(|version| (series.iter().any(|(major, _)| *major == version.major()), version.clone()))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_best_version_is_made_up_unless_it_is_pinned() {
        for (text, expected) in [
            ("", Some("3.99.0")),
            (">= 3.0", Some("3.99.0")),
            ("~> 2.23", Some("2.99.0")),
            (">= 2.0, < 5.0", Some("3.99.0")),
            ("~>2", Some("2.99.0")),
            (">= 2.10, < 3.0.0", Some("2.99.0")),
            ("~> 2.25.0, >= 2.10", Some("2.25.99")),
            ("< 2.30", Some("2.29.99")),
            ("<= 2.30", Some("2.30.0")),
            ("> 2.25.0, < 2.25.2", Some("2.25.1")),
            ("= 2.25.2, ~> 2.23", Some("2.25.2")),
            ("1.13.4", Some("1.13.4")),
            ("~> 1.11, != 1.13.0", Some("1.99.0")),
            ("3.0.0-beta1", Some("3.0.0-beta1")),
            ("~> 2.23, >= 3.0", None),
        ] {
            let best =
                best(&[(2, 38), (3, 5)], &[&Constraint::parse(text).unwrap()]).map(|version| version.to_string());
            assert_eq!(best.as_deref(), expected, "{text}");
        }
    }

    #[test]
    fn what_is_not_a_constraint_is_refused() {
        for text in ["latest", "^2.0", "2.x", "1.2.3.4", ">=", "1.0.0-a/b"] {
            assert!(Constraint::parse(text).is_none(), "{text}");
        }
    }
}

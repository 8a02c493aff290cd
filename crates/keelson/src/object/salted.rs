//! A digest of a secret value, for private state.

use serde::{Deserialize, Serialize};

use super::meaning::digest;
use crate::Json;

/// `salt:digest`, so that no table of digests gives a value away and equal values do not look equal. Its JSON form must
/// stay readable.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Salted(String);

impl Salted {
    pub fn of(value: &Json) -> Salted {
        Salted::of_digest(&digest(value))
    }

    pub fn of_digest(bare: &str) -> Salted {
        with_salt(&format!("{:016x}", fastrand::u64(..)), bare)
    }

    pub fn is_of(&self, value: &Json) -> bool {
        self.0.split_once(':').is_some_and(|(salt, _)| *self == with_salt(salt, &digest(value)))
    }
}

fn with_salt(salt: &str, bare: &str) -> Salted {
    Salted(format!("{salt}:{}", digest(&format!("{salt}{bare}").into())))
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_digest_knows_its_value_and_is_never_the_same() {
        let value = json!("aHVudGVyMg==");
        assert_ne!(Salted::of(&value), Salted::of(&value));
        let opened: Salted = serde_json::from_value(json!(Salted::of(&value))).unwrap();
        assert!(opened.is_of(&value) && !opened.is_of(&json!("other")));
        assert!(!json!(opened).to_string().contains(&digest(&value)));
    }
}

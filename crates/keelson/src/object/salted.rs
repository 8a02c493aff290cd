//! A digest of a secret value, for private state.

use serde::{Deserialize, Serialize};

use super::meaning::digest;
use crate::Json;

/// `salt:digest`, so that no table of digests gives a value away and equal values do not look equal. Its JSON form is
/// a promise. Format 1 stored the bare digest, which is salted as it is opened.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(from = "String")]
pub struct Salted(String);

impl Salted {
    pub fn of(value: &Json) -> Salted {
        digest(value).into()
    }

    pub fn is_of(&self, value: &Json) -> bool {
        self.0.split_once(':').is_some_and(|(salt, _)| *self == with_salt(salt, &digest(value)))
    }
}

impl From<String> for Salted {
    fn from(stored: String) -> Salted {
        if stored.contains(':') { Salted(stored) } else { with_salt(&format!("{:016x}", fastrand::u64(..)), &stored) }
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
    fn a_digest_knows_its_value_in_either_format() {
        let value = json!("aHVudGVyMg==");
        assert_ne!(Salted::of(&value), Salted::of(&value));
        for stored in [json!(digest(&value)), json!(Salted::of(&value))] {
            let opened: Salted = serde_json::from_value(stored).unwrap();
            assert!(opened.is_of(&value) && !opened.is_of(&json!("other")));
            assert!(!json!(opened).to_string().contains(&digest(&value)));
        }
    }
}

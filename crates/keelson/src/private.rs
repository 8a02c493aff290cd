//! Reads and writes private state. The JSON form of every [`Private`] must stay readable.

mod upgrade;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::json;
use tfplugin::{Diagnostic, Result};

use crate::Json;
use crate::object::remove;

/// What we write. Every earlier format is opened too.
const FORMAT: u64 = 2;

/// What surrounds our JSON, so that hashicorp/kubernetes can open the same state.
pub enum Envelope {
    None,
    /// The member `keelson` of a JSON object.
    Member,
    /// Bytes that hashicorp/kubernetes reads. It ignores what follows them.
    Prefix(&'static [u8]),
}

pub trait Private: Serialize + DeserializeOwned {
    const ENVELOPE: Envelope;

    /// `None` if there is none, or another provider wrote it.
    fn decode(bytes: &[u8]) -> Result<Option<Self>> {
        let text = match Self::ENVELOPE {
            Envelope::Prefix(prefix) => bytes.strip_prefix(prefix).unwrap_or_default(),
            Envelope::None | Envelope::Member => bytes,
        };
        let mut parser = serde_json::Deserializer::from_slice(text);
        // Our own record of a deeply nested object, which Terraform's limits have bounded already.
        parser.disable_recursion_limit();
        let mut stored = Json::deserialize(&mut parser).unwrap_or_default();
        let mut ours = match Self::ENVELOPE {
            _ if text.is_empty() => return Ok(None),
            Envelope::Member if stored["keelson"].is_null() && !text.starts_with(br#"{"keelson""#) => return Ok(None),
            Envelope::Member => remove(&mut stored, "keelson"),
            Envelope::None | Envelope::Prefix(_) => stored,
        };
        match ours["format"].as_u64() {
            Some(format @ 1..=FORMAT) => {
                upgrade::upgrade(format, &mut ours);
                // The parser's error is left out, because it may quote a secret value.
                Self::deserialize(&ours).map(Some).map_err(|_| damaged())
            }
            Some(format) if format > FORMAT => Err(newer()),
            _ => Err(damaged()),
        }
    }

    fn encode(&self) -> Vec<u8> {
        let mut ours = json!(self);
        ours["format"] = FORMAT.into();
        match Self::ENVELOPE {
            Envelope::None => ours.to_string().into_bytes(),
            Envelope::Member => json!({"keelson": ours}).to_string().into_bytes(),
            Envelope::Prefix(prefix) => [prefix, ours.to_string().as_bytes()].concat(),
        }
    }
}

fn newer() -> Diagnostic {
    Diagnostic::error("This state was written by a newer Keelson")
        .detail("Its private data is in a format that this release does not know. Use the release that wrote it.")
}

fn damaged() -> Diagnostic {
    Diagnostic::error("This resource's state is damaged").detail(
        "Its private data cannot be read, so Keelson has left its objects alone. The state may have been edited or \
         merged by hand.\n\nRestore the state from a backup. Or take the resource out with `terraform state rm`, and \
         then import it, or set adopt = true on a bundle or a chart.",
    )
}

#[cfg(test)]
mod tests {
    use super::*;

    #[derive(Serialize, Deserialize)]
    struct Sample<const KIND: u8> {
        count: u8,
    }

    impl<const KIND: u8> Private for Sample<KIND> {
        const ENVELOPE: Envelope = match KIND {
            0 => Envelope::None,
            1 => Envelope::Member,
            _ => Envelope::Prefix(b"theirs"),
        };
    }

    fn open<const KIND: u8>(text: &str) -> Result<Option<u8>, String> {
        let opened = Sample::<KIND>::decode(text.as_bytes());
        opened.map(|sample| sample.map(|it| it.count)).map_err(|error| error.summary + &error.detail)
    }

    #[test]
    fn damaged_state_is_told_from_a_newer_format() {
        let [newer, damaged] = [newer(), damaged()].map(|error| Err(error.summary + &error.detail));
        for (ours, expected) in [
            (r#"{"format": 1, "count": 7, "unknown": 1}"#, &Ok(Some(7))),
            (r#"{"format": 99, "count": "another type"}"#, &newer),
            (r#"{"format": 2, "count": "hunter2"}"#, &damaged),
            (r#"{"format": 2, "cou"#, &damaged),
            (r#"{"format": 0, "count": 7}"#, &damaged),
            (r#"{"format": "2", "count": 7}"#, &damaged),
            (r#"{"count": 7}"#, &damaged),
        ] {
            assert_eq!(open::<0>(ours), *expected, "{ours}");
            assert_eq!(open::<1>(&format!(r#"{{"keelson":{ours}}}"#)), *expected, "{ours}");
            assert_eq!(open::<2>(&format!("theirs{ours}")), *expected, "{ours}");
        }
    }

    #[test]
    fn the_state_of_another_provider_is_not_damaged() {
        for text in ["", "null", r#"{"schema_version": "1"}"#] {
            assert_eq!(open::<1>(text), Ok(None), "{text}");
        }
        assert_eq!([open::<0>(""), open::<2>("theirs")], [Ok(None), Ok(None)]);
    }
}

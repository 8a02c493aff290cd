//! Reads and writes private state. The JSON form of every [`Private`] is a promise.

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::json;
use tfplugin::{Diagnostic, Result};

use crate::Json;

/// What we write. Every earlier format is opened too.
const FORMAT: u64 = 2;

/// What surrounds our JSON, so that the incumbent can open the same state.
pub enum Envelope {
    None,
    /// The member `keelson` of a JSON object.
    Member,
    /// Bytes that the incumbent reads. It ignores what follows them.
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
        let stored = Json::deserialize(&mut parser).unwrap_or_default();
        let ours = match Self::ENVELOPE {
            _ if text.is_empty() => return Ok(None),
            Envelope::Member if stored["keelson"].is_null() => return Ok(None),
            Envelope::Member => &stored["keelson"],
            Envelope::None | Envelope::Prefix(_) => &stored,
        };
        let is_known = ours["format"].as_u64().is_some_and(|format| (1..=FORMAT).contains(&format));
        Self::deserialize(ours).ok().filter(|_| is_known).map(Some).ok_or_else(|| {
            Diagnostic::error("This state was written by a newer Keelson").detail(
                "Its private data is in a format that this release does not know. Use the release that wrote it.",
            )
        })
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

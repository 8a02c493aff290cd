//! Seals a value so that only one patch can open it. An annotation is shown in places where a Secret's values are not.

use aws_lc_rs::aead::{Aad, CHACHA20_POLY1305, LessSafeKey, Nonce, UnboundKey};
use aws_lc_rs::agreement::{PrivateKey, UnparsedPublicKey, X25519, agree};
use base64::Engine;
use base64::prelude::BASE64_STANDARD_NO_PAD as BASE64;
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

const KEY_LENGTH: usize = 32;

/// A patch's private key, kept in its private state. The default is one that every patch has.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Key(String);

impl Key {
    pub fn random() -> Option<Key> {
        let mut seed = [0; KEY_LENGTH];
        aws_lc_rs::rand::fill(&mut seed).ok()?;
        Some(Key(BASE64.encode(seed)))
    }

    fn private(&self) -> Option<PrivateKey> {
        PrivateKey::from_private_key(&X25519, &Sha256::digest(&self.0)).ok()
    }

    /// The public key.
    pub fn id(&self) -> String {
        self.private().and_then(|key| key.compute_public_key().ok()).map(|key| BASE64.encode(key)).unwrap_or_default()
    }

    fn shared_with(&self, id: &str) -> Option<LessSafeKey> {
        let peer = UnparsedPublicKey::new(&X25519, BASE64.decode(id).ok()?);
        let derive = |secret: &[u8]| UnboundKey::new(&CHACHA20_POLY1305, &Sha256::digest(secret)).map_err(drop);
        agree(&self.private()?, peer, (), derive).ok().map(LessSafeKey::new)
    }

    pub fn open(&self, sealed: &str) -> Option<Vec<u8>> {
        let (sender, text) = sealed.split_once('.')?;
        let mut bytes = BASE64.decode(text).ok()?;
        Some(self.shared_with(sender)?.open_in_place(nonce(), Aad::empty(), &mut bytes).ok()?.to_vec())
    }
}

pub fn seal(mut bytes: Vec<u8>, for_id: &str) -> Option<String> {
    let sender = Key::random()?;
    sender.shared_with(for_id)?.seal_in_place_append_tag(nonce(), Aad::empty(), &mut bytes).ok()?;
    Some(format!("{}.{}", sender.id(), BASE64.encode(bytes)))
}

/// Each sender's key seals one message, so one nonce will do.
fn nonce() -> Nonce {
    Nonce::assume_unique_for_key([0; 12])
}

//! What the provider offers, by name, each with its codec.

use std::collections::BTreeMap;
use std::sync::OnceLock;

use super::run::attempt;
use crate::codec::{self, Codec};
use crate::schema::Schema;
use crate::{Call, Diagnostic, Instance, Resource, Result, Value, proto};

/// Everything of one sort that the provider offers, by name.
pub(super) struct Registry<T> {
    pub sort: &'static str,
    pub by_name: BTreeMap<&'static str, T>,
}

impl<T> Registry<T> {
    pub fn new<U>(sort: &'static str, offered: BTreeMap<&'static str, U>, wrap: impl Fn(U) -> T) -> Registry<T> {
        Registry { sort, by_name: offered.into_iter().map(|(name, offer)| (name, wrap(offer))).collect() }
    }

    pub fn get(&self, name: &str) -> Result<&T> {
        self.by_name.get(name).ok_or_else(|| Diagnostic::error(format!("The provider has no {} {name:?}", self.sort)))
    }
}

/// An implementation with its codec, which is built on first use: a run touches few of a provider's types.
pub(super) struct Served<T: ?Sized> {
    pub inner: Box<T>,
    pub schema: fn(&T) -> Schema,
    pub codec: OnceLock<Codec>,
}

impl<T: ?Sized> Served<T> {
    pub fn new(inner: Box<T>, schema: fn(&T) -> Schema) -> Served<T> {
        Served { inner, schema, codec: OnceLock::new() }
    }

    pub fn schema(&self) -> Schema {
        (self.schema)(&self.inner)
    }

    pub fn codec(&self) -> &Codec {
        self.codec.get_or_init(|| self.schema().into())
    }
}

pub(super) struct Managed {
    pub served: Served<dyn Resource>,
    identity_codec: OnceLock<Option<Codec>>,
}

/// An instance, ready to be sent.
#[derive(Default)]
pub(super) struct Encoded {
    pub state: Option<proto::DynamicValue>,
    pub private: Vec<u8>,
    pub identity: Option<proto::IdentityData>,
}

impl Encoded {
    pub fn gone() -> Encoded {
        Encoded { state: Some(codec::null()), ..Encoded::default() }
    }
}

impl Managed {
    pub fn new(resource: Box<dyn Resource>) -> Managed {
        Managed { served: Served::new(resource, <dyn Resource>::schema), identity_codec: OnceLock::new() }
    }

    pub fn inner(&self) -> &dyn Resource {
        &*self.served.inner
    }

    pub fn codec(&self) -> &Codec {
        self.served.codec()
    }

    pub fn identity_codec(&self) -> Option<&Codec> {
        self.identity_codec.get_or_init(|| self.inner().identity_schema().map(Codec::from)).as_ref()
    }

    /// Guarded on its own, so that a failure here cannot cost the state.
    pub async fn identity(&self, call: &Call, state: &Value) -> Option<proto::IdentityData> {
        let derive = async {
            let Some(codec) = self.identity_codec().filter(|_| !state.is_null()) else { return Ok(None) };
            let identity = self.inner().identity(state);
            let usable = !identity.is_null() && identity.is_wholly_known();
            Ok(usable.then(|| proto::IdentityData { data: Some(codec.encode(call, identity)) }))
        };
        attempt(call, derive).await.flatten()
    }

    pub async fn encode(&self, call: &Call, Instance { value, private }: Instance) -> Encoded {
        let identity = self.identity(call, &value).await;
        Encoded { state: Some(self.codec().encode(call, value)), private, identity }
    }

    pub fn decode_identity(&self, wire: &Option<proto::DynamicValue>) -> Result<Value> {
        let codec = self.identity_codec();
        codec.ok_or_else(|| Diagnostic::error("This resource type can be imported only by id"))?.decode(wire)
    }
}

//! What a template's `lookup` finds of the release's own objects.

use cluster::Relay;
use tfplugin::{Result, Value};

use super::schema::text_of;
use super::write_only::has_digests;
use super::{pending, secrets};
use crate::catalog::lifecycle::{CRD, NAMESPACE};
use crate::manifest::content;
use crate::object::Address;
use crate::object::key::Key;
use crate::object::secret::is_secret;
use crate::resources::bundle::{Engine, marks};

#[derive(Clone, Copy)]
pub struct Lookups<'a> {
    pub engine: &'a Engine,
    pub relay: &'a Relay,
    /// The state of the release, or of its predecessor.
    pub earlier: &'a Value,
    pub config: &'a Value,
    /// `lookup` is not to find the objects that a replacement deletes first.
    pub hides_remade: bool,
}

impl Lookups<'_> {
    /// A chart that takes its own object for another's drops it. So `lookup` finds Helm's label and annotations even on
    /// those that were written without them.
    pub fn mark_own_objects(&self) -> Result<()> {
        let mut own = self.engine.sources.documents(self.earlier)?;
        own.retain(|_, document| !document.is_from_crds());
        let (own, marks): (Vec<Key>, _) = (own.into_keys().collect(), marks::of(self.config));
        let hides_remade = self.hides_remade;
        self.relay.filter(move |object| {
            let key = Key::of(&Address::of(object));
            let is_own = own.iter().any(|own| own.is_same_object(&key, key.namespace.is_none()));
            if is_own {
                marks::put_on(object, &marks);
            }
            !(is_own && hides_remade && pending::is_remade(&key.kind))
        });
        Ok(())
    }

    /// Makes `lookup` find what it would before a first install, which comes after the namespace and `crds/`.
    pub fn hide_own_objects(&self) -> Result<()> {
        let own = secrets::manifests(self.engine, self.earlier, text_of(self.config, "namespace"))?.into_iter();
        let own: Vec<Key> =
            own.map(|(key, _)| key).filter(|key| ![CRD, NAMESPACE].contains(&key.group_kind())).collect();
        self.relay.filter(move |object| {
            let key = Key::of(&Address::of(object));
            !own.iter().any(|own| own.is_same_object(&key, key.namespace.is_none()))
        });
        Ok(())
    }

    /// A Secret that someone has deleted is drift to be repaired, and no reason to draw another password.
    pub fn supply_lost_secrets(&self) -> Result<bool> {
        let manifests = secrets::manifests(self.engine, self.earlier, text_of(self.config, "namespace"))?;
        let mut has_supplied = false;
        for object in self.relay.misses() {
            if let Some((_, secret)) =
                manifests.iter().find(|(key, it)| *key == Key::of_object(&object) && is_secret(it) && !has_digests(it))
            {
                self.relay.supply(&object, content::body(content::of(secret), &object));
                has_supplied = true;
            }
        }
        Ok(has_supplied)
    }
}

//! Refreshes a resource from a [listing](super::listings) of metadata, where that gives what reading its object would.
//!
//! No rule says where it does. With the object in hand, both ways are tried, and only a state on which they agree gets a
//! [`Stamp`]. That holds for as long as the state and the object's edition stay as they are.

use cluster::ObjectRef;
use tfplugin::{Call, Instance, Result};

use super::{Found, Session};
use crate::Json;
use crate::catalog;
use crate::object::group;
use crate::private::Private;
use crate::stamp::{Edition, Shown, Stamp, Stamped};

/// The two ways to refresh a family's resource. Neither makes a request, and neither gives an instance with a stamp.
pub trait Refresh: Sync {
    type Private: Private;
    const SHOWN: Shown;

    fn by_object(&self, session: &Session<'_>, current: Instance, found: &Found) -> Result<Instance>;

    /// For an object of the edition that was last seen. `None` if the metadata cannot do for this instance.
    fn by_metadata(
        &self,
        session: &Session<'_>,
        current: Instance,
        object: &ObjectRef,
        metadata: Json,
    ) -> Option<Instance>;
}

/// `None` for an object that is always read. A Secret's metadata may hold its values, and those of others are not ours
/// to see. A definition can change how a custom object reads, with no write to that.
fn edition<F: Refresh>(object: &ObjectRef, metadata: &Json) -> Option<Edition> {
    let kind = (group(&object.resource.api_version), object.resource.kind.as_str());
    let is_listed = kind != ("", "Secret") && catalog::find(&object.resource.api_version, kind.1).is_some();
    Edition::of(kind, metadata, F::SHOWN).filter(|_| is_listed)
}

impl Session<'_> {
    /// Takes the stamp out of an instance, and gives it if it still holds for that.
    pub fn unstamp<F: Refresh>(&self, _family: &F, instance: &mut Instance) -> Option<Stamp> {
        let Stamped::<F::Private> { private, stamp } = Stamped::decode(&instance.private).ok()??;
        let stamp = stamp?;
        instance.private = private.encode();
        stamp.is_on(instance, &self.context.ignored()).then_some(stamp)
    }

    /// `None` if the object has to be read.
    pub async fn refresh_by_listing<F: Refresh>(
        &self,
        family: &F,
        current: &Instance,
        object: &ObjectRef,
        stamp: Option<&Stamp>,
    ) -> Option<Instance> {
        // A listing does not follow our writes.
        let Stamp { edition: seen, .. } = stamp.filter(|_| !self.call.has_apply_begun())?;
        let metadata = self.context.listings().metadata(&self.client, object).await?;
        edition::<F>(object, &metadata).filter(|listed| listed == seen)?;
        let fresh = family.by_metadata(self, current.clone(), object, metadata)?;
        Some(self.with_stamp::<F>(fresh, seen.clone()))
    }

    /// `instance`, which is up to date with `found`, with a stamp if it can have one. `earlier` is from before a refresh.
    pub fn stamped<F: Refresh>(
        &self,
        family: &F,
        instance: Instance,
        found: &Found,
        earlier: Option<Stamp>,
    ) -> Instance {
        let now = edition::<F>(&found.object, &found.live["metadata"]);
        // The CLI counts a change of private state alone as drift, in a refresh-only plan. So a stale stamp then stays.
        let kept =
            earlier.filter(|it| now.as_ref() == Some(&it.edition) || it.is_on(&instance, &self.context.ignored()));
        match kept.map(|it| it.edition).or_else(|| now.filter(|_| self.both_ways_agree(family, &instance, found))) {
            Some(edition) => self.with_stamp::<F>(instance, edition),
            None => instance,
        }
    }

    fn both_ways_agree<F: Refresh>(&self, family: &F, instance: &Instance, found: &Found) -> bool {
        let (call, context) = (&Call::default(), &self.context.detached());
        let session = &Session { call, context, secrets: Default::default(), ..self.clone() };
        let by_metadata = family.by_metadata(session, instance.clone(), &found.object, found.live["metadata"].clone());
        by_metadata.is_some()
            && family.by_object(session, instance.clone(), found).ok() == by_metadata
            && call.take_diagnostics().is_empty()
    }

    fn with_stamp<F: Refresh>(&self, mut instance: Instance, edition: Edition) -> Instance {
        if let Ok(Some(private)) = F::Private::decode(&instance.private) {
            let stamp = Some(Stamp::new(&instance, &self.context.ignored(), edition));
            instance.private = Stamped { private, stamp }.encode();
        }
        instance
    }
}

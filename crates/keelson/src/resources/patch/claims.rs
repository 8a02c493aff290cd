//! How patches that set one field know of each other, in one stack or in several.
//!
//! The first patch of a field leaves no mark but its field manager. Each later one adds a claim to an annotation. A patch
//! that leaves while a later one remains puts nothing back, and bequeaths its earlier value to that one. So the last to
//! go restores what the first had found. The annotation's JSON form must stay readable.

use serde::{Deserialize, Serialize};

use super::earlier::Earlier;
use super::seal::{Key, seal};
use crate::Json;
use crate::object::place::Place;
use crate::object::{put, remove};

pub const ANNOTATION: &str = "keelson/patches";

/// An object's annotations may have 256 KiB in all.
const ROOM: usize = 128 << 10;

#[derive(Serialize, Deserialize)]
struct Claim {
    field: Place,
    by: String,
    /// A sealed [`Earlier`].
    #[serde(default, skip_serializing_if = "Option::is_none")]
    bequest: Option<String>,
}

/// The claims on an object, oldest first, as one patch sees them.
pub struct Claims {
    all: Vec<Claim>,
    key: Key,
    us: String,
    /// Stands for the patch that has made no claim.
    pub unnamed: String,
}

/// The object without the annotation.
pub fn unmarked(object: &Json) -> Json {
    let mut object = object.clone();
    if let Some(annotations) = object.pointer_mut("/metadata/annotations")
        && !remove(annotations, ANNOTATION).is_null()
        && annotations.as_object().is_some_and(|rest| rest.is_empty())
    {
        remove(&mut object["metadata"], "annotations");
    }
    object
}

impl Claims {
    pub fn on(object: &Json, key: &Key) -> Claims {
        let text = object["metadata"]["annotations"][ANNOTATION].as_str().unwrap_or_default();
        let all = cluster::json::parse(text.as_bytes()).unwrap_or_default();
        Claims { all, key: key.clone(), us: key.id(), unnamed: Key::default().id() }
    }

    pub fn mark(&self, object: &mut Json) {
        if !self.all.is_empty() {
            put(object, &["metadata", "annotations", ANNOTATION], self.text().into());
        }
    }

    fn text(&self) -> String {
        serde_json::to_string(&self.all).unwrap_or_default()
    }

    fn position(&self, place: &Place, by: &str) -> Option<usize> {
        self.all.iter().position(|claim| claim.by == by && is_same(&claim.field, place))
    }

    fn ours(&self, place: &Place) -> Option<usize> {
        self.position(place, &self.us).or_else(|| self.position(place, &self.unnamed))
    }

    pub fn has(&self, place: &Place) -> bool {
        self.all.iter().any(|claim| is_same(&claim.field, place))
    }

    pub fn add(&mut self, place: &Place) {
        if self.position(place, &self.us).is_none() {
            self.all.push(Claim { field: place.clone(), by: self.us.clone(), bequest: None });
        }
    }

    pub fn withdraw(&mut self, place: &Place) {
        self.ours(place).map(|index| self.all.remove(index));
    }

    /// Withdraws from every other place.
    pub fn keep_only(&mut self, places: &[&Place]) {
        self.all.retain(|claim| claim.by != self.us || places.iter().any(|place| is_same(&claim.field, place)));
    }

    /// The patch that came next after us to this field, or any other that has a field in a map or an item that we made.
    pub fn heir(&self, earlier: &Earlier) -> Option<String> {
        let place = &earlier.place;
        let later = self.ours(place).filter(|_| !earlier.is_made()).map_or(0, |index| index + 1);
        let is_concerned = |field: &Place| match earlier.is_made() {
            true => field.0.get(..place.0.len()).is_some_and(|steps| is_same(&Place(steps.to_vec()), place)),
            false => is_same(field, place),
        };
        let mut others = self.all[later..].iter().filter(|claim| claim.by != self.us && claim.by != self.unnamed);
        others.find(|claim| is_concerned(&claim.field)).map(|claim| claim.by.clone())
    }

    /// False if there is no room for it.
    pub fn bequeath(&mut self, earlier: &Earlier, heir: &str) -> bool {
        let sealed = serde_json::to_vec(earlier).ok().and_then(|bytes| seal(bytes, heir));
        let Some(sealed) = sealed.filter(|sealed| sealed.len() + self.text().len() < ROOM) else { return false };
        match self.position(&earlier.place, heir) {
            Some(index) => self.all[index].bequest = Some(sealed),
            None => self.all.insert(0, Claim { field: earlier.place.clone(), by: heir.into(), bequest: Some(sealed) }),
        }
        true
    }

    /// What has been left to us. It stays on the object, since not every copy of our private state is renewed.
    pub fn bequests(&self) -> Vec<Earlier> {
        let open = |(index, claim): (usize, &Claim)| {
            let sealed = claim.bequest.as_deref().filter(|_| self.ours(&claim.field) == Some(index))?;
            let key = if claim.by == self.us { &self.key } else { &Key::default() };
            cluster::json::parse(&key.open(sealed)?)
        };
        self.all.iter().enumerate().filter_map(open).collect()
    }

    pub fn disclaim_bequest(&mut self, place: &Place) {
        if let Some(index) = self.ours(place) {
            self.all[index].bequest = None;
        }
    }
}

/// Two patches may spell a merge key differently, as with a port's default protocol.
pub fn is_same(a: &Place, b: &Place) -> bool {
    a == b || a.0.len() == b.0.len() && a.to_string() == b.to_string()
}

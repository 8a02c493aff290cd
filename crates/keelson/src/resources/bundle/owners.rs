//! Which bundles have an object. A bundle cannot reach another's state, so this stands in an annotation.
//!
//! An object is created with the bundle's id, which outlives a killed provider. One that has none, as from version
//! 0.1.0, belongs to its creator. Adopting takes an object over, unless its kind may hold data: that is
//! shared, and goes with the last of its bundles.

use serde::{Deserialize, Serialize};
use serde_json::json;
use tfplugin::Result;

use super::annotations::{HOLDERS as MARK, MANAGER};
use crate::Json;
use crate::live::{Edit, Failure, Found, Session};
use crate::object::uid;
use crate::ownership::{DEFAULT_MANAGER, Owners, owners};

/// Between the two halves of a replacement.
const VACANT: &str = "vacant";
/// Stands for the bundle that made the object, whose id it does not carry.
const CREATOR: &str = "creator";

/// The comma-separated words of the annotation. `-ID` is a bundle that has left: were it to try again after a failure, it
/// would otherwise take itself for the creator.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct BundleOwners(Vec<String>);

impl BundleOwners {
    pub fn of(live: &Json) -> BundleOwners {
        let words = live["metadata"]["annotations"][MARK].as_str().unwrap_or_default().split(',');
        BundleOwners(words.filter(|word| !word.is_empty()).map(str::to_owned).collect())
    }

    pub fn only(id: &str) -> BundleOwners {
        BundleOwners(vec![id.to_owned()])
    }

    pub fn vacant() -> BundleOwners {
        BundleOwners::only(VACANT)
    }

    pub fn is_unmarked(&self) -> bool {
        self.0.is_empty()
    }

    /// The id, if there is one bundle and has been no other.
    pub fn sole(&self) -> Option<&str> {
        match &self.0[..] {
            [id] if self.is_held() && id != CREATOR => Some(id),
            _ => None,
        }
    }

    pub fn is_vacant(&self) -> bool {
        self.has(VACANT)
    }

    pub fn has(&self, id: &str) -> bool {
        self.0.iter().any(|word| word == id)
    }

    /// Whether any bundle is known to have the object.
    pub fn is_held(&self) -> bool {
        self.0.iter().any(|word| word != VACANT && !word.starts_with('-'))
    }

    /// Whether the object has passed to others, so that not even as its creator does this bundle have a share.
    pub fn excludes(&self, id: &str) -> bool {
        self.is_held() && !self.has(id) && !self.has(CREATOR)
    }

    pub fn without(&self, id: &str) -> BundleOwners {
        let left = format!("-{id}");
        let is_creator = !self.has(id) && !self.has(&left);
        let mut words = self.0.clone();
        words.retain(|word| !([id, &left, VACANT].contains(&word.as_str()) || is_creator && word == CREATOR));
        if !words.iter().any(|word| word == CREATOR) {
            words.retain(|word| !word.starts_with('-'));
        }
        if words.is_empty() || words.iter().any(|word| word == CREATOR) {
            words.push(left);
        }
        BundleOwners(words)
    }

    /// `has_creator` says whether an object without a mark may be another bundle's.
    pub fn shared_with(&self, id: &str, has_creator: bool) -> BundleOwners {
        let mut words = if self.is_held() { self.0.clone() } else { Vec::new() };
        words.extend((self.is_unmarked() && has_creator).then(|| CREATOR.to_owned()));
        words.retain(|word| word.trim_start_matches('-') != id);
        words.push(id.to_owned());
        BundleOwners(words)
    }
}

/// Whether a bundle may have made it. An object that is only a name has no managers.
pub fn is_made_here(live: &Json) -> bool {
    owners::entries(live).is_empty() || Owners::of(live).is_applied_by(DEFAULT_MANAGER)
}

/// Changes the mark on the newest version of the object, if `change` gives another. Gives the mark that it then has,
/// which is none if the object has gone.
pub async fn update(
    session: &Session<'_>,
    found: &Found,
    change: impl Fn(&BundleOwners) -> Option<BundleOwners> + Sync,
) -> Result<BundleOwners> {
    let decide = |live: &Json| {
        let old = BundleOwners::of(live);
        Ok(match change(&old).filter(|new| *new != old && uid(live) == uid(&found.live)) {
            Some(new) => {
                Edit::Patch(json!({"metadata": {"annotations": {MARK: (!new.is_unmarked()).then(|| new.0.join(","))}}}))
            }
            None => Edit::Nothing,
        })
    };
    match session.edit(&found.object, None, MANAGER, decide).await {
        Ok(reply) => Ok(BundleOwners::of(&reply)),
        Err(Failure::Absent) => Ok(BundleOwners::default()),
        Err(failure) => Err(failure.explain("annotate", &found.object).into()),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_object_is_held_until_its_last_bundle_leaves_however_often_each_tries() {
        let mut random = fastrand::Rng::with_seed(12);
        for _ in 0..500 {
            let (mut owners, mut listing, mut seen) = (BundleOwners::default(), vec!["a"], vec!["a"]);
            while !listing.is_empty() {
                let id = random.choice(["a", "b", "c"]).unwrap();
                if !listing.contains(&id) && random.bool() {
                    owners = owners.shared_with(id, true);
                    listing.push(id);
                    seen.push(id);
                } else if seen.contains(&id) {
                    listing.retain(|other| *other != id);
                    owners = owners.without(id);
                    assert_eq!(owners.is_held(), !listing.is_empty(), "{owners:?} for {listing:?}");
                }
            }
        }
    }
}

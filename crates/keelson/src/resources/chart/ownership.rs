//! Whether the release in the cluster is the one in state.
//!
//! A hook can do anything to a release, and has no uid of its own to go by. So the release's objects decide, by the
//! evidence that deleting them would need.

use tfplugin::{Diagnostic, Result, Value};

use super::schema::text_of;
use crate::catalog::lifecycle;
use crate::live::{ArgumentNames, Session};
use crate::resources::bundle::inventory::is_kept;
use crate::resources::bundle::{Document, Documents, Inventory};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Owner {
    ThisResource,
    SomeoneElse,
    /// It has gone.
    Nobody,
}

/// An object that outlasts an uninstall, or goes without one, does not show whose the release is.
fn goes_with_the_release(document: &Document) -> bool {
    let manifest = document.manifest.outline();
    !document.is_from_crds() && !is_kept(manifest) && lifecycle::time_to_live(manifest).is_none()
}

/// `objects` says of each who has it, and whether it goes with the release. `has_such` is whether any in the chart does.
fn owner(objects: &[(Owner, bool)], has_such: bool) -> Owner {
    if objects.contains(&(Owner::ThisResource, true)) {
        Owner::ThisResource
    } else if objects.iter().any(|(owner, _)| *owner == Owner::SomeoneElse) {
        Owner::SomeoneElse
    } else if has_such {
        Owner::Nobody
    } else {
        Owner::ThisResource
    }
}

/// `inventory` and `documents` are those of the state with this `id`.
pub async fn of_release(
    session: &Session<'_>,
    id: &str,
    inventory: &Inventory,
    documents: &Documents,
) -> Result<Owner> {
    let mut objects = Vec::new();
    // Releases share their CRDs. Of the others, the first nearly always settles it.
    for held in inventory.values().filter(|held| !held.document.is_from_crds()) {
        let owner = match session.find_own(&held.document.address).await? {
            Some(found) if held.is_own(id, &found.live) => Owner::ThisResource,
            Some(_) => Owner::SomeoneElse,
            None => Owner::Nobody,
        };
        objects.push((owner, goes_with_the_release(&held.document)));
        if objects.last() == Some(&(Owner::ThisResource, true)) {
            break;
        }
    }
    Ok(owner(&objects, documents.values().any(|document| goes_with_the_release(document))))
}

pub fn delete_hooks_skipped(chart: &Value, owner: Owner) -> Diagnostic {
    Diagnostic::warning(format!("The delete hooks of {} did not run", text_of(chart, "name"))).detail(match owner {
        Owner::SomeoneElse => "The release's objects are not those that this resource installed or imported.",
        Owner::ThisResource | Owner::Nobody => "The release's objects had gone already.",
    })
}

pub fn replaced_outside(name: &str, ArgumentNames { adopt, .. }: ArgumentNames) -> Diagnostic {
    Diagnostic::error(format!("The release {name} was replaced outside Terraform")).detail(format!(
        "It is not the one that this resource installed or imported, so no hook ran and nothing was written.\n\n\
         To take it over, set {adopt}. To leave it alone, take the resource out of state.",
    ))
}

#[cfg(test)]
mod tests {
    use super::Owner::*;
    use super::*;

    #[test]
    fn a_release_is_ours_while_an_object_that_an_uninstall_deletes_is() {
        for (objects, has_such, expected) in [
            (&[(SomeoneElse, true), (Nobody, true), (ThisResource, true)][..], true, ThisResource),
            (&[(SomeoneElse, true), (ThisResource, false)], true, SomeoneElse),
            (&[(Nobody, true), (ThisResource, false)], true, Nobody),
            (&[], true, Nobody),
            (&[(SomeoneElse, false)], false, SomeoneElse),
            (&[(Nobody, false)], false, ThisResource),
            (&[], false, ThisResource),
        ] {
            assert_eq!(owner(objects, has_such), expected, "{objects:?}, {has_such}");
        }
    }
}

//! Reads a bundle's objects, at one request each.

use tfplugin::Result;

use super::inventory::{Held, Inventory, NOT_READY};
use super::{concurrently, fields};
use crate::live::Found;
use crate::live::apply::Objects;
use crate::manifest::content;

/// Drops the objects that are gone and writes drift into the others. If any read fails, so does the whole.
pub async fn refresh(objects: Objects<'_>, inventory: Inventory) -> Result<Inventory> {
    let read = concurrently(inventory.into_values().map(|held| one(objects, held)).collect()).await;
    read.into_iter().filter_map(Result::transpose).map(|held| held.map(|it| (it.document.key.clone(), it))).collect()
}

async fn one(objects: Objects<'_>, mut held: Held) -> Result<Option<Held>> {
    let document = held.document.clone();
    let Some(Found { object, live }) = objects.read(&document.address, &document.manifest, &mut held.memory).await?
    else {
        return Ok(held.may_have_expired().then_some(held));
    };
    // One that is behind the YAML is written again in any case, and another version has other fields.
    if !document.place.is_empty() && object.resource.api_version == document.address.api_version {
        let asked = content::of(&document.manifest);
        let shown = objects.view(&held.memory).shown(&asked, &live);
        let not_ready = held.fields.remove_entry(NOT_READY);
        held.fields = if shown == asked { document.fields().clone() } else { fields::of(&asked, &shown) };
        held.fields.extend(not_ready);
    }
    Ok(Some(held))
}

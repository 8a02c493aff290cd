//! The attribute `object`, from the live object.
//!
//! A plan promises the configured values, so those keep their spelling and their positions in lists. Otherwise an
//! expression would change between an apply and the next plan.

use crate::Json;
use crate::manifest::view::View;
use crate::manifest::{content, write_only};
use crate::object::field_path::Paths;
use crate::object::meaning::is_same_scalar;
use crate::object::pairing::{pair, unpaired};
use crate::object::{depth, is_list_of_objects, items, members, without_nulls};

/// The part of a manifest that `object` repeats.
pub fn configured(manifest: &Json) -> Json {
    let mut configured = content::lean(manifest.clone());
    content::remove_metadata(&mut configured, &content::ASSIGNED);
    configured
}

/// `manifest` must have any drift written into it.
pub fn describe(view: View<'_>, manifest: &Json, live: &Json) -> Json {
    let live = content::lean(write_only::without(&view.private_state.write_only, live));
    depth::storable(overlay("", &configured(manifest), &live, &Paths::new(view.computed)))
}

fn overlay(name: &str, configured: &Json, live: &Json, computed: &Paths<'_>) -> Json {
    match (configured, live) {
        _ if configured.is_null() || computed.end_here() => without_nulls(live),
        (Json::Object(ours), _) => {
            let is_worth_adding =
                |member: &Json| !member.is_null() && member.as_object().is_none_or(|it| !it.is_empty());
            let others = members(live).filter(|(name, member)| !ours.contains_key(*name) && is_worth_adding(member));
            let ours =
                ours.iter().map(|(name, it)| (name.clone(), overlay(name, it, &live[name], &computed.member(name))));
            ours.chain(others.map(|(name, member)| (name.clone(), without_nulls(member)))).collect()
        }
        (Json::Array(ours), Json::Array(theirs)) if is_list_of_objects(configured) && is_list_of_objects(live) => {
            let partners = pair(name, ours, theirs);
            let others = unpaired(&partners, theirs.len()).into_iter().map(|index| without_nulls(&theirs[index]));
            let ours = ours.iter().zip(&partners).enumerate().map(|(index, (item, partner))| {
                overlay(name, item, partner.map_or(&Json::Null, |partner| &theirs[partner]), &computed.item(index))
            });
            ours.chain(others).collect()
        }
        _ => configured.clone(),
    }
}

/// `fresh`, with the types that `prior` has for the same scalars. With `keeps_nulls` it also has `prior`'s null
/// members: a plan foresaw them, and expressions may name them.
pub fn steadied(fresh: Json, prior: &Json, keeps_nulls: bool) -> Json {
    match fresh {
        Json::Object(fresh) => {
            let nulls = members(prior).filter(|(_, member)| keeps_nulls && member.is_null());
            let fresh = fresh.into_iter().map(|(name, member)| {
                let member = steadied(member, &prior[&name], keeps_nulls);
                (name, member)
            });
            nulls.map(|(name, _)| (name.clone(), Json::Null)).chain(fresh).collect()
        }
        Json::Array(fresh) => {
            let priors = items(prior).iter().chain(std::iter::repeat(&Json::Null));
            fresh.into_iter().zip(priors).map(|(item, prior)| steadied(item, prior, keeps_nulls)).collect()
        }
        scalar if is_same_scalar(&scalar, prior) => prior.clone(),
        scalar => scalar,
    }
}

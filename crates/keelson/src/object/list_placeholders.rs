//! Keeps each item of a refreshed list at its index in the prior state.
//!
//! Terraform marks a sensitive value by its path, so one that slid to another index would be printed. Where an item has
//! gone, a note fills its place, and a last note gives the live order if that is another. So the live list can always
//! be had back, and a list with no note is the live one. The notes are stored in state: their spelling must stay
//! readable.

use serde_json::json;

use super::pairing::{Pairs, pair};
use super::{items, members};
use crate::Json;

const GONE: &str = "(removed outside Terraform)";
const ORDER: &str = "(reordered outside Terraform:";

/// `origins` has the prior index of each of the `live` items. `note` makes an item from a note's text.
pub fn arrange<T>(live: Vec<T>, origins: &Pairs, note: impl Fn(String) -> T) -> Vec<T> {
    if origins.iter().enumerate().all(|(index, origin)| origin.is_none_or(|origin| origin == index)) {
        return live;
    }
    let mut places: Vec<usize> = Vec::new();
    for origin in origins {
        // A newcomer may be an edit of what followed its neighbour.
        let next = places.last().map_or(0, |last| last + 1);
        let is_free = |place: &usize| !origins.contains(&Some(*place)) && !places.contains(place);
        places.extend(origin.or_else(|| [next].into_iter().chain(0..=origins.len()).find(is_free)));
    }
    let mut slots: Vec<T> = (0..=places.iter().copied().max().unwrap_or(0)).map(|_| note(GONE.into())).collect();
    places.iter().zip(live).for_each(|(&place, item)| slots[place] = item);
    if !places.is_sorted() {
        slots.push(note(format!("{ORDER}{})", places.iter().fold(String::new(), |all, it| format!("{all} {it}")))));
    }
    slots
}

/// For each live item, its index in `prior`.
pub fn origins(list: &str, live: &[Json], prior: &[Json]) -> Pairs {
    // Of equal items, one that has not moved is itself.
    let has_moved = |index: &usize| live.get(*index) != prior.get(*index);
    let [ours, theirs] = [live, prior].map(|side| (0..side.len()).filter(has_moved).collect::<Vec<_>>());
    let pick = |side: &[Json], indexes: &[usize]| indexes.iter().map(|&at| side[at].clone()).collect::<Vec<_>>();
    let mut origins: Pairs = (0..live.len()).map(Some).collect();
    for (&index, partner) in ours.iter().zip(pair(list, &pick(live, &ours), &pick(prior, &theirs))) {
        origins[index] = partner.map(|partner| theirs[partner]);
    }
    origins
}

/// `live`, with each list in it arranged as in `prior`.
pub fn keep_places(live: &Json, prior: &Json) -> Json {
    fn within(list: &str, live: &Json, prior: &Json) -> Json {
        match live {
            _ if live == prior => live.clone(),
            Json::Object(_) => members(live).map(|(name, it)| (name.clone(), within(name, it, &prior[name]))).collect(),
            Json::Array(ours) => {
                let origins = origins(list, ours, items(prior));
                let item = |index: usize| within(list, &ours[index], &prior[origins[index].unwrap_or(index)]);
                let note = |text: String| if live[0].is_object() { json!({"name": text}) } else { text.into() };
                arrange((0..ours.len()).map(item).collect(), &origins, note).into()
            }
            scalar => scalar.clone(),
        }
    }
    within("", live, prior)
}

fn note(item: &Json) -> Option<&str> {
    item.as_str().or(item["name"].as_str()).filter(|text| *text == GONE || text.starts_with(ORDER))
}

pub fn is_note(item: &Json) -> bool {
    note(item).is_some()
}

/// The live list that an arranged one stands for.
pub fn closed(slots: Vec<Json>) -> Vec<Json> {
    if !slots.iter().any(is_note) {
        return slots;
    }
    let order = slots.iter().find_map(|item| note(item)?.strip_prefix(ORDER)).unwrap_or_default();
    let order: Vec<usize> = order.split([' ', ')']).filter_map(|place| place.parse().ok()).collect();
    let mut slots: Vec<Option<Json>> = slots.into_iter().map(|item| note(&item).is_none().then_some(item)).collect();
    // `ignore_changes` can mix the list with a configured one, so the order may not name every item.
    order.into_iter().chain(0..slots.len()).filter_map(|place| slots.get_mut(place)?.take()).collect()
}

/// [`closed`], at any depth.
pub fn without(json: Json) -> Json {
    match json {
        Json::Object(members) => members.into_iter().map(|(name, member)| (name, without(member))).collect(),
        Json::Array(items) => closed(items.into_iter().map(without).collect()).into(),
        scalar => scalar,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn letters(text: &str) -> Json {
        text.chars().map(String::from).collect()
    }

    #[test]
    fn an_item_stays_where_it_was() {
        for (prior, live, expected) in [
            ("as", "s", json!([GONE, "s"])),
            ("as", "a", json!(["a"])),
            ("as", "xs", json!(["x", "s"])),
            ("xyx", "zyx", json!(["z", "y", "x"])),
            ("abs", "bt", json!([GONE, "b", "t"])),
            ("as", "sa", json!(["a", "s", "(reordered outside Terraform: 1 0)"])),
            ("as", "xas", json!(["a", "s", "x", "(reordered outside Terraform: 2 0 1)"])),
        ] {
            assert_eq!(keep_places(&letters(live), &letters(prior)), expected, "{prior} to {live}");
        }
    }

    #[test]
    fn any_run_of_refreshes_moves_no_item_and_loses_nothing() {
        let mut random = fastrand::Rng::with_seed(10);
        for round in 0..2000 {
            let item = |letter: char| if round % 2 == 0 { json!(letter) } else { json!({"name": letter}) };
            let mut list = || {
                let mut all: Vec<Json> = "abcdef".chars().map(item).collect();
                random.shuffle(&mut all);
                Json::from(all.split_off(random.usize(..=6)))
            };
            let mut state = list();
            for live in [list(), list()] {
                let refreshed = keep_places(&live, &state);
                assert_eq!(without(refreshed.clone()), live, "from {state}");
                assert_eq!(without(keep_places(&live, &refreshed)), live);
                for (index, item) in items(&state).iter().enumerate().filter(|(_, it)| items(&live).contains(it)) {
                    assert_eq!(refreshed[index], *item, "{state} to {live}");
                }
                state = refreshed;
            }
        }
    }
}

//! Applying B after any A gives the object that a fresh create of B gives. `docs/reference/edit-exceptions.md` lists the exceptions.

mod bench;
mod driver;
mod hashicorp;
mod hostile;
mod leaves;
mod manual;
mod search;
mod shrink;
mod sketch;
mod subject;
mod trial;
mod widget;

use std::time::Instant;

use search::{Budget, Search};

use crate::catalog::pattern::assert_none;

#[test]
fn any_edit_gives_what_a_fresh_create_gives() {
    let budget = Budget::from_environment();
    let mut search = Search::new(&budget);
    let started = Instant::now();
    let deadline = budget.duration.map(|duration| started + duration);
    for seed in budget.seed.. {
        search.round(seed, deadline);
        println!("seed {seed} done after {} s: {:?}", started.elapsed().as_secs(), search.tally);
        if deadline.is_none_or(|deadline| Instant::now() > deadline) {
            break;
        }
    }
    assert_none(&search.reports);
    assert!(search.tally.updates > 0, "no edit was tried");
    assert!(deadline.is_some() || search.tally.switches > 0, "hashicorp/kubernetes made no object");
    if budget.only.is_empty() {
        for (sort, end) in hostile::EXPECTED {
            let ends = search.tally.hostile.get(&sort);
            assert!(ends.is_some_and(|ends| ends.contains_key(end)), "no step of the sort {sort:?} ended as {end:?}");
        }
        assert!(search.tally.hostile_charts > 0, "no hostile step was tried on a chart");
    }
}

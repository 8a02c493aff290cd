//! Cuts a failing sequence down to the smallest that fails in the same way, and words it.

use std::cell::Cell;

use super::bench::Bench;
use super::sketch::Sketch;
use super::trial::{Case, Fault, Origin, Tally};

/// Each try with hashicorp/kubernetes costs a run of the CLI.
const MOST_RUNS: usize = 4;

/// `None` if the fault does not come again: a controller's cache can lag behind an object that we have just removed.
pub fn shrink(bench: &Bench, case: &Case, sort: &str) -> Option<(Case, Fault)> {
    if case.origin == Origin::Hashicorp
        && let Some(cheaper) = shrink(bench, &Case { origin: Origin::Import, ..case.clone() }, sort)
    {
        return Some(cheaper);
    }
    let runs = Cell::new(0);
    let fails = |sequence: Vec<Sketch>| {
        let is_named = sequence.iter().all(|sketch| !sketch.items("metadata").is_empty());
        let is_affordable = case.origin != Origin::Hashicorp || runs.replace(runs.get() + 1) < MOST_RUNS;
        let case = (is_named && is_affordable).then(|| Case { sequence, ..case.clone() })?;
        case.run(bench, &mut Tally::default()).err().filter(|(_, fault)| fault.sort == sort)
    };
    let pair = case.sequence[case.sequence.len() - 2..].to_vec();
    let mut best = fails(pair).or_else(|| fails(case.sequence.clone()))?;
    // From all the configurations at once, and then from each.
    for only in [None].into_iter().chain((0..best.0.sequence.len()).map(Some)) {
        let mut next = 0;
        while let Some(part) = best.0.sequence.get(only.unwrap_or(0)).and_then(|it| it.parts().into_iter().nth(next)) {
            let cut = |(index, sketch): (usize, &Sketch)| match only.is_none_or(|only| only == index) {
                true => sketch.without(&part),
                false => sketch.clone(),
            };
            match fails(best.0.sequence.iter().enumerate().map(cut).collect()) {
                Some(smaller) => best = smaller,
                None => next += 1,
            }
        }
    }
    Some(best)
}

pub fn report(bench: &Bench, case: &Case, fault: &Fault) -> String {
    let Case { table, family, origin, sequence, .. } = case;
    let subject = bench.subject(table, *family, &sequence[0]);
    let configurations: String =
        sequence.iter().zip('A'..).map(|(sketch, name)| format!("\n  {name}: {}", subject.manifest(sketch))).collect();
    let detail = fault.detail.trim().replace('\n', "\n  ");
    format!("{} ({family:?}, from {origin:?}): {}\n  {detail}{configurations}\n", table.kind.names[0], fault.sort)
}

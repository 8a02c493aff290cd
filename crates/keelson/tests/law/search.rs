//! Looks for exceptions to the law: a round is one sequence for each kind in each family.

use std::collections::BTreeSet;
use std::time::{Duration, Instant};

use fastrand::Rng;
use keelson::catalog::{self, Table};

use super::bench::Bench;
use super::shrink::{report, shrink};
use super::sketch::Mover;
use super::subject::Family;
use super::trial::{Case, Fault, Origin, Tally};
use super::widget::WIDGET;

const EDITS: usize = 4;

/// What `cargo xtask soak` asks for.
pub struct Budget {
    /// With none, there is one round.
    pub duration: Option<Duration>,
    pub seed: u64,
    only: String,
}

impl Budget {
    pub fn from_environment() -> Budget {
        let number = |name| std::env::var(name).ok().map(|text| text.parse().expect(name));
        Budget {
            duration: number("SOAK_SECONDS").map(Duration::from_secs),
            seed: number("SOAK_SEED").unwrap_or(1),
            only: std::env::var("SOAK_ONLY").unwrap_or_default(),
        }
    }
}

pub struct Search {
    pub bench: Bench,
    pub kinds: Vec<(&'static Table, Mover)>,
    pub tally: Tally,
    pub reports: Vec<String>,
    seen: BTreeSet<String>,
}

pub fn families(table: &'static Table) -> &'static [Family] {
    match catalog::find(table.kind.api_version, table.kind.kind) {
        Some(found) if std::ptr::eq(found, table) => &[Family::Typed, Family::Manifest, Family::Bundle],
        Some(_) => &[Family::Typed],
        None => &[Family::Manifest, Family::Bundle],
    }
}

impl Search {
    pub fn new(budget: &Budget) -> Search {
        let bench = Bench::start();
        let is_served =
            |table: &&Table| bench.api().try_get(&crate::catalog::api_root(table.kind.api_version)).is_some();
        let is_wanted = |table: &&Table| budget.only.split(',').any(|part| table.kind.names[0].contains(part));
        let tables = catalog::tables().iter().chain([&WIDGET]).filter(is_wanted).filter(is_served);
        let kinds = tables.map(|table| (table, Mover::new(table))).collect();
        Search { bench, kinds, tally: Tally::default(), reports: Vec::new(), seen: BTreeSet::new() }
    }

    pub fn round(&mut self, seed: u64, deadline: Option<Instant>) {
        for index in 0..self.kinds.len() {
            let table = self.kinds[index].0;
            for &family in families(table) {
                if deadline.is_some_and(|deadline| Instant::now() > deadline) {
                    return;
                }
                let rng = &mut rng_for(seed, &format!("{} {family:?}", table.kind.names[0]));
                let sequence = self.bench.sequence((table, &self.kinds[index].1), EDITS, &|_| true, rng);
                let origin = if rng.u8(..3) == 0 { Origin::Import } else { Origin::Keelson };
                if let Err((case, fault)) = (Case { table, family, origin, sequence }).run(&self.bench, &mut self.tally)
                    && self.is_new(&case, &fault)
                {
                    match shrink(&self.bench, &case, &fault.sort) {
                        Some((case, fault)) => self.note(seed, &case, &fault),
                        None => println!("seed {seed}, only once: {}", report(&self.bench, &case, &fault)),
                    }
                }
            }
        }
    }

    fn is_new(&self, case: &Case, fault: &Fault) -> bool {
        !self.seen.contains(&signature(case, fault))
    }

    pub fn note(&mut self, seed: u64, case: &Case, fault: &Fault) {
        self.seen.insert(signature(case, fault));
        let report = format!("seed {seed}: {}", report(&self.bench, case, fault));
        println!("{report}");
        self.reports.push(report);
    }
}

fn signature(case: &Case, fault: &Fault) -> String {
    format!("{} {} {}", case.table.kind.kind, case.family == Family::Typed, fault.sort)
}

/// A kind's cases do not depend on which other kinds are tried.
pub fn rng_for(seed: u64, name: &str) -> Rng {
    Rng::with_seed(name.bytes().fold(seed, |hash, byte| hash.wrapping_mul(1_000_003).wrapping_add(byte.into())))
}

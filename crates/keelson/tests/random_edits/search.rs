//! Looks for exceptions to the property of edits: a round is the listed edits, and random ones for each kind in each
//! family.

use std::collections::{BTreeSet, HashSet};
use std::time::{Duration, Instant};

use fastrand::Rng;
use keelson::catalog::{self, Table};

use super::bench::Bench;
use super::hashicorp;
use super::hostile::{Hostility, Sort};
use super::shrink::{report, shrink};
use super::sketch::{Mover, Sketch};
use super::subject::Family;
use super::trial::{Case, Fault, Origin, Tally};
use super::widget::WIDGET;

const EDITS: usize = 4;
/// The kinds that take hostile steps in a chart too.
const CHARTED: [&str; 5] = ["Deployment", "ConfigMap", "Secret", "Service", "Widget"];

/// What `cargo xtask soak` asks for.
pub struct Budget {
    /// With none, there is one brief round.
    pub duration: Option<Duration>,
    pub seed: u64,
    pub only: String,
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
    is_brief: bool,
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
        let bench = Bench::start(if budget.duration.is_some() { "warn" } else { "off" });
        let is_served =
            |table: &&Table| bench.api().try_get(&crate::catalog::api_root(table.kind.api_version)).is_some();
        let is_wanted = |table: &&Table| budget.only.split(',').any(|part| table.kind.names[0].contains(part));
        let tables = catalog::tables().iter().chain([&WIDGET]).filter(is_wanted).filter(is_served);
        let kinds = tables.map(|table| (table, Mover::new(table))).collect();
        Search {
            bench,
            kinds,
            tally: Tally::default(),
            reports: Vec::new(),
            seen: BTreeSet::new(),
            is_brief: budget.duration.is_none(),
        }
    }

    pub fn round(&mut self, seed: u64, deadline: Option<Instant>) {
        let is_in_time = || deadline.is_none_or(|deadline| Instant::now() < deadline);
        let (mut cases, mut inherited): (Vec<_>, Vec<_>) =
            self.listed(seed).into_iter().partition(|case| case.origin != Origin::Hashicorp);
        for index in 0..self.kinds.len() {
            let table = self.kinds[index].0;
            for &family in families(table).iter().filter(|_| is_in_time()) {
                let rng = &mut rng_for(seed, &format!("{} {family:?}", table.kind.names[0]));
                let origin = if rng.u8(..3) == 0 { Origin::Import } else { Origin::Keelson };
                // Manifests and bundles share most of their code, so a brief round has them take turns.
                let rests = [Family::Manifest, Family::Bundle][index % 2];
                if !self.is_brief || family != rests || table.kind.kind == WIDGET.kind.kind {
                    let case = self.invent(index, family, origin, rng);
                    let hostile = self.hostile(&case, rng);
                    cases.push(case);
                    cases.extend(hostile);
                }
                // hashicorp/kubernetes takes long over a manifest.
                let is_due = !self.is_brief && (family == Family::Typed || rng.u8(..6) == 0);
                if is_due && self.bench.hashicorp.takes(table, family, &Sketch::default()) {
                    inherited.push(self.invent(index, family, Origin::Hashicorp, rng));
                }
            }
        }
        for case in cases.iter().filter(|_| is_in_time()) {
            if let Err((case, fault)) = case.run(&self.bench, &mut self.tally) {
                self.note(seed, case, fault);
            }
        }
        if is_in_time() {
            for (case, fault) in hashicorp::run(&self.bench, &inherited, &mut self.tally) {
                self.note(seed, case, fault);
            }
        }
    }

    fn invent(&self, kind: usize, family: Family, origin: Origin, rng: &mut Rng) -> Case {
        let (table, mover) = &self.kinds[kind];
        let allows = |sketch: &Sketch, is_first: bool| {
            (family != Family::Typed || sketch.is_complete(table.fields()))
                && (!is_first || origin != Origin::Hashicorp || self.bench.hashicorp.takes(table, family, sketch))
        };
        let edits = if self.is_brief || origin == Origin::Hashicorp { EDITS / 2 } else { EDITS };
        let sequence = self.bench.sequence((table, mover), edits, &allows, rng);
        Case { table, family, origin, sequence, hostility: None }
    }

    /// A step of each sort, from two neighbours in the case's sequence. A brief round has only a sample.
    fn hostile(&self, case: &Case, rng: &mut Rng) -> Vec<Case> {
        let kind = case.table.kind.kind;
        let mut variants = vec![(case.family, case.origin)];
        if case.family != Family::Typed && CHARTED.contains(&kind) && (self.is_brief || case.family == Family::Bundle) {
            variants.push((Family::Chart, Origin::Keelson));
        }
        let mut cases = Vec::new();
        for (family, origin) in variants {
            for sort in Sort::ALL.into_iter().filter(|sort| sort.applies(kind, family)) {
                let (at, seed) = (rng.usize(..case.sequence.len()), rng.u64(..));
                let is_sampled = match family {
                    Family::Chart => kind == "Deployment" && sort == Sort::HandEdit,
                    _ => kind == "Secret" || rng.u8(..8) == 0,
                };
                if !self.is_brief || is_sampled {
                    let sequence = [at, (at + 1) % case.sequence.len()].map(|at| case.sequence[at].clone()).into();
                    cases.push(Case { family, origin, sequence, hostility: Some(Hostility { sort, seed }), ..*case });
                }
            }
        }
        cases
    }

    /// Each line of `moves.txt` and `edits.txt`, for one of its kinds, families and origins.
    fn listed(&self, seed: u64) -> Vec<Case> {
        let rng = &mut rng_for(seed, "listed");
        let mut all = Vec::new();
        for (table, mover) in &self.kinds {
            all.extend(mover.listed(rng).into_iter().map(|(line, sequence)| (line, *table, sequence)));
        }
        rng.shuffle(&mut all);
        let mut lines = HashSet::new();
        all.retain(|(line, ..)| lines.insert(std::ptr::from_ref(*line)));
        let case = |(_, table, sequence)| {
            let family = *rng.choice(families(table)).unwrap();
            let origin = rng.choice([Origin::Keelson, Origin::Import, Origin::Hashicorp]).unwrap();
            let case = Case { table, family, origin, sequence, hostility: None };
            let is_fit = origin != Origin::Hashicorp || self.bench.hashicorp.takes(table, family, &case.sequence[0]);
            let is_fit = is_fit && !(self.is_brief && origin == Origin::Hashicorp && family != Family::Typed);
            Case { origin: if is_fit { origin } else { Origin::Keelson }, ..case }
        };
        all.into_iter().map(case).collect()
    }

    fn note(&mut self, seed: u64, case: Case, fault: Fault) {
        if self.seen.contains(&signature(&case, &fault)) {
            return;
        }
        match shrink(&self.bench, &case, &fault.sort) {
            Some((case, fault)) => {
                self.seen.insert(signature(&case, &fault));
                let report = format!("seed {seed}: {}", report(&self.bench, &case, &fault));
                println!("{report}");
                self.reports.push(report);
            }
            None => println!("seed {seed}, only once: {}", report(&self.bench, &case, &fault)),
        }
    }
}

/// A fault in a pod template is the same fault in every workload.
fn signature(case: &Case, fault: &Fault) -> String {
    let (kind, sort) = match fault.sort.rsplit_once("template.spec.") {
        Some((_, in_template)) => ("", in_template),
        None => (case.table.kind.kind, fault.sort.as_str()),
    };
    format!("{kind} {} {sort}", case.family == Family::Typed)
}

/// A kind's cases do not depend on which other kinds are tried.
pub fn rng_for(seed: u64, name: &str) -> Rng {
    Rng::with_seed(name.bytes().fold(seed, |hash, byte| hash.wrapping_mul(1_000_003).wrapping_add(byte.into())))
}

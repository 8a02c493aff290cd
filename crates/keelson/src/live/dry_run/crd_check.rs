//! Holds custom objects against the CRDs that the same plan brings or changes, which no dry run can do. It needs no
//! cluster.

use std::borrow::Cow;
use std::collections::BTreeMap;

use tfplugin::{Call, Diagnostic, Severity};

use super::request::DryRunSetting;
use crate::Json;
use crate::catalog::lifecycle::{self, CRD};
use crate::decision::Phase;
use crate::live::planned_crds::{Definition, Kind, Object, Objects};
use crate::live::{Context, FieldValidation};
use crate::manifest::openapi::{Problem, Schema};
use crate::manifest::{content, crd_schema};
use crate::object::{Address, items};

/// One slip in a generator can spoil thousands of objects.
const MOST_SHOWN: usize = 50;

impl Context {
    /// Whether [`Context::check_against_crds`] has any use for an object of this kind.
    pub fn checks_against_crds(&self, call: &Call, address: &Address) -> bool {
        ((address.group(), address.kind.as_str()) == CRD || lifecycle::is_custom(address.group()))
            && self.access_cache().setting != DryRunSetting::Off
            && self.phase(call) != Phase::Apply
    }

    /// Takes what a resource plans to write, where an unknown value is null in an object, and any string in a CRD. It
    /// may report objects of resources that were planned earlier. A manifest is asked for only if it is needed.
    pub fn check_against_crds<'a>(
        &self,
        call: &Call,
        written: impl IntoIterator<Item = (&'a Address, impl FnOnce() -> Cow<'a, Json>)>,
    ) {
        let (mut definitions, mut objects) = (Vec::new(), BTreeMap::<Kind, Objects>::new());
        for (address, manifest) in written.into_iter().filter(|(address, _)| self.checks_against_crds(call, address)) {
            if lifecycle::is_custom(address.group()) {
                let of_kind = objects.entry((address.api_version.clone(), address.kind.clone())).or_default();
                let content = content::of(&manifest()).to_string();
                of_kind.insert(
                    address.to_string(),
                    Object { content, is_lenient: FieldValidation::of(call).is_lenient() },
                );
            } else {
                definitions.extend(defined_by(&address.name, &manifest()));
            }
        }
        let due = self.planned_crds.add(definitions, objects);
        let misfits: Vec<_> =
            due.into_iter().flat_map(|(definitions, objects)| misfits(&definitions, objects)).collect();
        let summary = match &misfits[..] {
            [] => return,
            [Misfit { object, .. }] => format!("{object} does not fit its CRD"),
            _ => format!("{} objects do not fit their CRDs", misfits.len()),
        };
        let paragraphs = misfits.iter().take(MOST_SHOWN).map(|it| format!("{}: {}", it.object, it.problems));
        let more = (misfits.len() > MOST_SHOWN).then(|| format!("And {} more.", misfits.len() - MOST_SHOWN));
        let (severity, note) = match self.access_cache().setting {
            _ if misfits.iter().all(|it| !it.is_refused) => (Severity::Warning, "The cluster will drop such a field."),
            DryRunSetting::Error => (Severity::Error, "It fails the plan because dry_run is \"error\"."),
            _ => (Severity::Warning, "Once the CRD is written, the cluster will refuse that."),
        };
        let closing = format!("A check against the CRDs that this plan writes found this. {note}");
        let detail = Vec::from_iter(paragraphs.chain(more).chain([closing])).join("\n\n");
        call.report(Diagnostic { severity, ..Diagnostic::error(summary).detail(detail) });
    }

    /// Whether this plan writes the kind's CRD, as far as it has come. The cluster's schema then says nothing.
    pub fn plans_crd_of(&self, address: &Address) -> bool {
        self.planned_crds.has(&(address.api_version.clone(), address.kind.clone()))
    }

    /// A `kubernetes_patch` plans to change the object.
    pub fn note_patched(&self, address: &Address) {
        if (address.group(), address.kind.as_str()) == CRD {
            self.planned_crds.note_patched(&address.name);
        }
    }
}

fn defined_by(name: &str, crd: &Json) -> Vec<(Kind, Definition)> {
    let spec = &crd["spec"];
    let definition = |version: &Json| {
        let api_version = format!("{}/{}", spec["group"].as_str()?, version["name"].as_str()?);
        let schema = crd_schema::of(version).to_string().into();
        Some(((api_version, spec["names"]["kind"].as_str()?.to_owned()), Definition { name: name.to_owned(), schema }))
    };
    items(&spec["versions"]).iter().filter_map(definition).collect()
}

struct Misfit {
    object: String,
    problems: String,
    is_refused: bool,
}

/// The objects that fit none of the definitions. Which of several will stand is not known.
fn misfits(definitions: &[Definition], objects: Objects) -> Vec<Misfit> {
    let parse = |text: &str| cluster::json::parse::<Json>(text.as_bytes()).unwrap_or_default();
    let schemas: Vec<Json> = definitions.iter().map(|definition| parse(&definition.schema)).collect();
    let misfit = |(object, Object { content, is_lenient }): (String, Object)| {
        let content = parse(&content);
        let problems = schemas.iter().map(|schema| Schema::of(schema).fit(&content).1).min_by_key(Vec::len)?;
        let is_refused = !is_lenient || !problems.iter().all(Problem::is_unknown_field);
        let problems = problems.iter().map(ToString::to_string).reduce(|all, next| format!("{all} {next}"))?;
        Some(Misfit { object, problems, is_refused })
    };
    objects.into_iter().filter_map(misfit).collect()
}

//! Seeded properties of the typed engine. They walk the catalog, so a new table is covered unasked.

mod generate;

use std::collections::BTreeSet;

use fastrand::Rng;
use keelson::Json;
use keelson::catalog::{self, Table};
use keelson::object::without_nulls;
use keelson::ownership::tags::Ignored;
use keelson::resources::typed::import_target;
use keelson::schema::configured::Configured;
use keelson::schema::convert::{Form, Zeros, from_json, to_json};
use keelson::schema::plan::plan;
use keelson::schema::private::TypedPrivate;
use keelson::schema::refresh::fill;
use keelson::schema::write::Write;
use serde_json::json;
use tfplugin::{ImportTarget, Value};

const SEEDS: u64 = 12;

fn for_every_table(property: impl Fn(&Table, &mut Rng, &str)) {
    for table in catalog::tables() {
        for seed in 0..SEEDS {
            property(table, &mut Rng::with_seed(seed), &format!("{} with seed {seed}", table.kind.names[0]));
        }
    }
}

struct Created {
    config: Value,
    state: Value,
    private: TypedPrivate,
    live: Json,
}

/// A create on a server that stores just what it is sent.
fn create(table: &Table, rng: &mut Rng) -> Created {
    let config = generate::config(rng, table.fields());
    let planned = plan(table.fields(), &config, &Value::Null, &Configured::new()).value;
    let write = Write::new(table, &Value::Null, &planned, &config, TypedPrivate::default());
    let live = table.body(&write.after);
    let (private, _) = write.learn(None, &live);
    let state = fill(table.fields(), &planned, &table.view(&live, &planned, &private.changes));
    Created { config, state, private, live }
}

/// Where two values differ. A list is one value.
fn differences(a: &Json, b: &Json, path: &str) -> BTreeSet<String> {
    let is_map = |json: &Json| json.is_object() || json.is_null();
    if !is_map(a) || !is_map(b) || a == b {
        return (a != b).then(|| path.to_owned()).into_iter().collect();
    }
    let names = [a, b].into_iter().filter_map(Json::as_object).flat_map(|members| members.keys());
    let inner = names.flat_map(|name| differences(&a[name], &b[name], &format!("{path}/{name}")));
    inner.chain((a.is_null() || b.is_null()).then(|| path.to_owned())).collect()
}

/// The first place where `a` and `b` differ, but for what `a` leaves unknown.
fn conflict(a: &Value, b: &Value) -> Option<String> {
    match (a, b) {
        (Value::Unknown, _) => None,
        (Value::Map(x), Value::Map(y)) if x.keys().eq(y.keys()) => {
            x.iter().find_map(|(name, member)| Some(format!(".{name}{}", conflict(member, b.get(name))?)))
        }
        (Value::List(x), Value::List(y)) if x.len() == y.len() => {
            x.iter().zip(y).enumerate().find_map(|(index, (x, y))| Some(format!("[{index}]{}", conflict(x, y)?)))
        }
        _ => (a != b).then(|| format!(": {a:?} against {b:?}")),
    }
}

#[test]
fn a_value_converted_to_json_and_back_is_unchanged() {
    for_every_table(|table, rng, case| {
        let Created { state, live, .. } = create(table, rng);
        let fields = table.fields();
        let sent = to_json(fields, &state, Form::Sent);
        let back = from_json(fields, &without_nulls(&sent), Zeros::Computed);
        assert_eq!(
            differences(&to_json(fields, &back, Form::Canonical), &table.canonical(&state), ""),
            [].into(),
            "{case}"
        );
        assert!(live["kind"] == table.kind.kind && state.is_wholly_known(), "{case}");
    });
}

#[test]
fn an_unchanged_configuration_plans_no_change_before_and_after_a_refresh() {
    for_every_table(|table, rng, case| {
        let Created { config, state, private, live } = create(table, rng);
        let refreshed = table.refresh(&state, &private, &live, &Ignored::default());
        assert_eq!(conflict(&refreshed, &state), None, "{case}");

        let planned = plan(table.fields(), &config, &state, &private.configured);
        assert_eq!((conflict(&state, &planned.value), planned.replace), (None, Vec::new()), "{case}");
    });
}

#[test]
fn a_patch_touches_only_paths_that_differ() {
    for_every_table(|table, rng, case| {
        let Created { config, state, private, mut live } = create(table, rng);
        let config = generate::edited(rng, table.fields(), &config);
        let planned = plan(table.fields(), &config, &state, &private.configured).value;
        let edit = differences(&table.body(&table.to_api(&state)), &table.body(&table.to_api(&planned)), "");
        live["metadata"]["annotations"]["theirs"] = "kept".into();
        live["theirs"] = json!({"kept": true});

        let write = Write::new(table, &state, &planned, &config, private);
        let mut patched = live.clone();
        json_patch::merge(&mut patched, &write.patch(&live).unwrap_or(json!({})));

        let touched = differences(&live, &patched, "");
        assert!(touched.is_subset(&edit), "{case}: {:?}", touched.difference(&edit));
        patched["metadata"]["annotations"].as_object_mut().unwrap().remove("theirs").expect(case);
        let [wanted, got] =
            [&table.body(&write.after), &patched].map(|object| table.canonical(&table.read(object, &planned)));
        assert_eq!(differences(&wanted, &got, ""), [].into(), "{case}: {wanted} {got}");
    });
}

#[test]
fn the_plan_during_apply_keeps_the_promises_of_the_first() {
    for_every_table(|table, rng, case| {
        let Created { config, state, private, .. } = create(table, rng);
        let config = generate::edited(rng, table.fields(), &config);
        let first = plan(table.fields(), &generate::partly_unknown(rng, &config), &state, &private.configured);
        if first.replace.is_empty() {
            let last = plan(table.fields(), &config, &state, &private.configured);
            assert_eq!(conflict(&first.value, &last.value), None, "{case}");
        }
    });
}

#[test]
fn the_configuration_generated_for_an_import_plans_no_change() {
    for_every_table(|table, rng, case| {
        let state = table.import(&create(table, rng).live, &Ignored::default());
        let config = keelson::schema::generate::config(table.fields(), &state);
        let planned = plan(table.fields(), &config, &state, &Configured::new());
        assert_eq!((conflict(&state, &planned.value), planned.replace), (None, Vec::new()), "{case}");
    });
}

#[test]
fn no_import_id_panics_or_leaves_its_collection() {
    let mut rng = Rng::with_seed(1);
    let mut accepted = 0;
    for table in catalog::tables().iter().cycle().take(20_000) {
        let id: String = (0..rng.usize(..7))
            .map(|_| rng.choice(['a', 'b', '/', '.', '%', '?', ' ', '\0', '\u{e9}']).unwrap())
            .collect();
        if let Ok(object) = import_target(table.kind, &ImportTarget::Id(id.clone())) {
            accepted += 1;
            for part in object.namespace.iter().chain([&object.name]) {
                assert!(!part.is_empty() && part != ".." && !part.contains('/'), "{id:?}");
            }
        }
    }
    assert!(accepted > 1000);
}

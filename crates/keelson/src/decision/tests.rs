use super::*;

const LOSS: &str = "data";

fn size() -> Vec<Path> {
    vec![Path::attribute("size")]
}

fn pvc() -> Key {
    Key::parse("core/PersistentVolumeClaim/shop/data").unwrap()
}

/// Each word changes one thing about an object of ours that is stored, configured, live and unchanged.
fn decided(words: &str) -> Result<Action, Refusal> {
    let has = |word: &str| words.split(' ').any(|it| it == word);
    let stored = Stored {
        is_kept: has("kept-in-state"),
        was_refreshed: has("refreshed"),
        is_unfinished: has("unfinished"),
        is_loss_planned: !has("unplanned"),
    };
    let desired = Desired {
        differs: has("edited"),
        recreates: has("grown"),
        immutable: if has("immutable") { size() } else { Vec::new() },
        unknown_immutable: if has("unknown") { size() } else { Vec::new() },
        is_replacement_requested: has("tainted"),
        is_kept: has("kept-in-config"),
    };
    let live = Live {
        is_ours: !has("theirs"),
        is_terminating: has("terminating"),
        is_kept: has("kept-live"),
        loss: has("data").then(|| LOSS.to_owned()),
        holds_kept: has("holds-kept").then(pvc),
        goes_with_namespace: has("namespace-goes"),
    };
    let family = match (has("bundle"), has("manifest")) {
        (true, _) => Policy::BUNDLE,
        (_, true) => Policy::MANIFEST,
        _ => Policy::TYPED,
    };
    let policy = Policy { adopts: has("adopt"), protects_data: has("protected"), ..family };
    let phase = if has("replanned") { Phase::Unrefreshed } else { Phase::Plan };
    let (stored, desired) = ((!has("new")).then_some(&stored), (!has("removed")).then_some(&desired));
    decide(stored, desired, (!has("gone")).then_some(&live), policy, phase)
}

#[test]
fn each_situation_has_its_action() {
    let loss = || LOSS.to_owned();
    for (words, expected) in [
        ("", Ok(Action::None)),
        ("new gone", Ok(Action::Create)),
        ("gone", Ok(Action::Create)),
        ("removed gone", Ok(Action::None)),
        ("new theirs", Err(Refusal::NameTaken)),
        ("new theirs adopt", Ok(Action::Adopt)),
        ("new", Ok(Action::Adopt)),
        ("new theirs adopt terminating", Err(Refusal::Terminating)),
        ("edited", Ok(Action::Update)),
        ("unfinished", Ok(Action::Update)),
        ("theirs adopt", Ok(Action::Update)),
        ("edited grown data protected", Ok(Action::Recreate)),
        ("edited grown theirs", Err(Refusal::NotOursToRecreate)),
        ("edited grown theirs adopt", Ok(Action::Recreate)),
        ("edited grown immutable", Ok(Action::Replace(size()))),
        ("edited immutable data", Ok(Action::Replace(size()))),
        ("edited immutable bundle", Ok(Action::Replace(size()))),
        ("edited immutable data bundle", Err(Refusal::HoldsData(loss(), size()))),
        ("edited unknown", Ok(Action::Replace(size()))),
        ("edited unknown data", Ok(Action::Update)),
        ("edited unknown data namespace-goes", Ok(Action::Replace(size()))),
        ("edited immutable refreshed replanned", Ok(Action::Replace(size()))),
        ("edited immutable refreshed replanned data", Err(Refusal::UnplannedReplacement(size()))),
        ("edited immutable refreshed replanned manifest", Err(Refusal::UnplannedReplacement(size()))),
        ("edited immutable replanned manifest", Ok(Action::Replace(size()))),
        ("edited immutable kept-in-config", Err(Refusal::Kept)),
        ("edited immutable theirs", Ok(Action::Replace(size()))),
        ("edited immutable theirs data", Err(Refusal::NotOurs(loss()))),
        ("edited immutable data protected", Err(Refusal::Protected(loss()))),
        ("tainted refreshed replanned data", Ok(Action::Replace(Vec::new()))),
        ("tainted data holds-kept", Err(Refusal::HoldsKept(pvc()))),
        ("tainted data unplanned", Err(Refusal::UnplannedLoss(loss()))),
        ("removed data", Ok(Action::Delete)),
        ("removed protected unplanned", Ok(Action::Delete)),
        ("removed theirs", Ok(Action::Forget(Reason::NotOurs))),
        ("removed kept-live data protected", Ok(Action::Forget(Reason::Kept))),
        ("removed kept-in-state", Ok(Action::Forget(Reason::Kept))),
        ("removed data holds-kept", Ok(Action::Forget(Reason::HoldsKept(pvc())))),
        ("removed data protected", Err(Refusal::Protected(loss()))),
        ("removed data unplanned", Err(Refusal::UnplannedLoss(loss()))),
    ] {
        assert_eq!(decided(words), expected, "{words}");
    }
}

#[test]
fn no_mix_of_facts_gets_past_a_guard() {
    const WORDS: &str = "new removed gone edited grown immutable unknown tainted theirs adopt data protected unplanned \
                         kept-in-state kept-live holds-kept namespace-goes refreshed replanned bundle manifest";
    let (mut random, mut deletions) = (fastrand::Rng::with_seed(22), 0);
    for _ in 0..20_000 {
        let words: Vec<&str> = WORDS.split_whitespace().filter(|_| random.u8(..4) == 0).collect();
        if let Ok(Action::Delete | Action::Replace(_)) = decided(&words.join(" ")) {
            let has_any = |any: &[&str]| any.iter().any(|word| words.contains(word));
            assert!(!has_any(&["new", "gone", "kept-in-state", "kept-live", "holds-kept"]), "{words:?}");
            assert!(!(has_any(&["data"]) && has_any(&["theirs", "protected", "unplanned"])), "{words:?}");
            deletions += 1;
        }
    }
    assert!(deletions > 1000, "only {deletions} mixes deleted anything");
}

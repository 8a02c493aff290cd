//! Tells a status from before our write, where the status does not say which generation it is about.

use serde::{Deserialize, Serialize};
use serde_json::json;

use super::{Verdict, missed_deadline};
use crate::Json;
use crate::catalog::lifecycle;
use crate::object::meaning::digest;
use crate::object::{group_kind, items, put};

/// Why an object that looks ready does not count yet.
pub const UNCHANGED: &str = "its status is the one from before this change";

/// Where a wait starts from. Private state has one for as long as a wait has not succeeded: its JSON form must stay
/// readable.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Baseline {
    /// A digest of the undated part of the status, as our write found it.
    #[serde(skip_serializing_if = "Option::is_none")]
    status: Option<String>,
}

impl Baseline {
    /// For an update that found `before`. One that leaves the spec alone goes on with the `unfinished` wait, if any.
    pub fn of_update(before: &Json, reply: &Json, unfinished: Option<&Baseline>) -> Baseline {
        match before["metadata"]["generation"] == reply["metadata"]["generation"] {
            true => unfinished.cloned().unwrap_or_default(),
            false => Baseline { status: undated(reply).map(digest) },
        }
    }

    /// What `rule` says, unless that rests on the earlier status.
    pub fn judge(&self, live: &Json, rule: impl Fn(&Json) -> Verdict) -> Verdict {
        let verdict = rule(live);
        if self.status.is_none() || self.status != undated(live).map(digest) {
            return verdict;
        }
        let mut blank = live.clone();
        let conditions = items(&live["status"]["conditions"]).iter();
        if group_kind(live) == DEPLOYMENT {
            put(
                &mut blank,
                &["status", "conditions"],
                conditions.filter(|it| it["type"] != "Progressing").cloned().collect(),
            );
            return rule(&blank);
        }
        let undecided: Json = conditions.map(|it| json!({"type": it["type"], "status": "Unknown"})).collect();
        put(&mut blank, &["status"], json!({"conditions": undecided}));
        match verdict {
            _ if verdict == rule(&blank) => verdict,
            Verdict::Ready => Verdict::Waiting(UNCHANGED.into()),
            Verdict::Failed(why) | Verdict::Waiting(why) => Verdict::Waiting(format!("{UNCHANGED} ({why})")),
        }
    }
}

const DEPLOYMENT: (&str, &str) = ("apps", "Deployment");

/// Other built-in kinds either date their status, or have one that an edit does not put in doubt, such as `Established`.
fn undated(object: &Json) -> Option<&Json> {
    let (kind, status) = (group_kind(object), &object["status"]);
    // The controller carries this condition over into the next generation.
    if kind == DEPLOYMENT {
        return missed_deadline(object);
    }
    let follows_the_spec = kind == ("", "Pod") || lifecycle::is_custom(kind.0);
    (follows_the_spec && status.is_object() && status["observedGeneration"].is_null()).then_some(status)
}

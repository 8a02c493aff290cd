//! `addresses`: where a bundle's load balancers and Ingresses are reached.

use std::collections::BTreeMap;
use std::time::Duration;

use tfplugin::schema::Attribute;
use tfplugin::{Diagnostic, Type, Value};
use tokio::time::Instant;

use super::compared::Compared;
use super::documents::Document;
use super::inventory::{ADDRESSES, Inventory, InventoryEntry};
use crate::Json;
use crate::catalog::readiness::{self, Verdict};
use crate::live::{Found, Session, Wait};
use crate::object::items;
use crate::object::key::Key;
use crate::timeouts::Deadline;

pub const NAME: &str = ADDRESSES;

/// A cluster need not have a controller for them. One that is there has answered by now, or has added its finalizer.
const WITHOUT_CONTROLLER: Duration = Duration::from_secs(75);

pub fn attribute() -> Attribute {
    Attribute::computed(NAME, Type::map(Type::list(Type::String))).describe(
        "The host names or IP addresses of each Ingress and each Service of type `LoadBalancer`, by its key in `objects`. \
         With `wait`, the apply waits for them.",
    )
}

/// An address stays known unless the object's spec or annotations are written.
pub fn planned(prior: &Value, objects: &[Compared<'_>], recreated: &[Key]) -> Value {
    let stays = |it: &Compared<'_>| {
        let but_labels = |(path, _): &(&String, &String)| !path.starts_with("metadata.labels");
        let has_same_lines = |before: &BTreeMap<String, String>| {
            before.iter().filter(but_labels).eq(it.fields.iter().filter(but_labels))
        };
        it.before.is_some_and(|before| has_same_lines(before.fields)) && !recreated.contains(&it.document.key)
    };
    let planned = |it: &Compared<'_>| {
        let stored =
            it.before.filter(|_| stays(it)).map(|before| prior.get(NAME).get(&before.document.key.to_string()));
        (it.document.key.to_string(), stored.cloned().unwrap_or(Value::Unknown))
    };
    let exposed = objects.iter().filter(|it| it.document.is_exposed()).map(planned);
    Value::Map(exposed.filter(|(_, addresses)| !addresses.is_null()).collect())
}

/// An apply must return the addresses that its plan knew. The next refresh reads them again.
pub fn keep_planned(planned: &Value, state: &mut Value) {
    let Some(planned) = planned.as_map() else { return };
    let found = |key: &str| Value::List(state.get(NAME).get(key).items().to_vec());
    let kept = planned.iter().map(|(key, it)| (key.clone(), if it.is_unknown() { found(key) } else { it.clone() }));
    let kept = Value::Map(kept.collect());
    state.set(NAME, kept);
}

/// Waits for those that `planned` does not know. One that does not come is no failure, since its object works inside the
/// cluster.
pub async fn wait(session: &Session<'_>, planned: &Value, deadline: Deadline, inventory: &mut Inventory) {
    let is_due = |entry: &&InventoryEntry| {
        let is_unknown = planned.is_unknown() || planned.get(&entry.document.key.to_string()).is_unknown();
        entry.document.is_exposed() && is_unknown && entry.addresses.is_empty()
    };
    let waits: Vec<_> =
        inventory.values().filter(is_due).map(|entry| wait_for(session, &entry.document, deadline)).collect();
    for (key, addresses) in session.watching(waits.into_iter()).await {
        if addresses.is_empty() {
            session.call.report(Diagnostic::warning(format!("{} has no address yet", key.describe())).detail(
                "No controller has given it one, so its entry in addresses is empty. The next plan reads it again.",
            ));
        }
        if let Some(entry) = inventory.get_mut(&key) {
            entry.addresses = addresses;
        }
    }
}

async fn wait_for(session: &Session<'_>, document: &Document, deadline: Deadline) -> (Key, Vec<String>) {
    let Ok(Some(Found { object, live })) = session.find(&document.address).await else {
        return (document.key.clone(), Vec::new());
    };
    let (started, configured) = (Instant::now(), items(&document.manifest.outline()["metadata"]["finalizers"]));
    let judge = |live: Option<&Json>| {
        let has_controller =
            |live: &Json| items(&live["metadata"]["finalizers"]).iter().any(|it| !configured.contains(it));
        match live {
            Some(live) if started.elapsed() < WITHOUT_CONTROLLER || has_controller(live) => {
                readiness::load_balancer(live)
            }
            _ => Verdict::Ready,
        }
    };
    let mut seen = Some(live);
    // The caller warns of any wait that ends with no address.
    _ = Wait { session, object: &object, deadline }.until(&mut seen, "has no address", judge).await;
    (document.key.clone(), seen.as_ref().map(readiness::addresses).unwrap_or_default())
}

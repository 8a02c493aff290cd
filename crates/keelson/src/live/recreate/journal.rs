//! A Secret that has a StatefulSet while the cluster does not. State is written only when an apply ends, and lacks
//! the replica count and other writers' fields in any case.

use base64::prelude::{BASE64_STANDARD, Engine};
use cluster::{ApiResource, DeleteOptions, ObjectRef, PatchKind};
use serde_json::json;
use tfplugin::Diagnostic;

use super::dependents::Dependent;
use crate::catalog::lifecycle::STATEFUL_SET;
use crate::catalog::recreate::{self, MANAGER};
use crate::live::{Failure, Found, ObjectError, Session};
use crate::object::{Address, group, uid};
use crate::{Json, catalog};

const STATEFUL_SET_KEY: &str = "statefulset.json";
const DEPENDENTS: &str = "dependents.json";
const SECRET: [&str; 2] = ["Secret", "secrets"];
/// Where version 0.1.0 kept it.
const CONFIG_MAP: [&str; 2] = ["ConfigMap", "configmaps"];

/// A later release may have to finish what this one began, so the way in which it is stored is a promise.
pub(super) struct Journal {
    /// As it was when it was deleted.
    pub stateful_set: Json,
    pub dependents: Vec<Dependent>,
}

impl Journal {
    /// `None` if the Secret or ConfigMap is no journal of the StatefulSet of this name.
    fn decode(stored: &Json, name: &str) -> Option<Journal> {
        let bytes = |key: &str| match stored["data"][key].as_str()? {
            text if stored["kind"] == SECRET[0] => BASE64_STANDARD.decode(text).ok(),
            text => Some(text.as_bytes().to_vec()),
        };
        let stateful_set: Json = serde_json::from_slice(&bytes(STATEFUL_SET_KEY)?).ok()?;
        let dependents = bytes(DEPENDENTS).and_then(|bytes| serde_json::from_slice(&bytes).ok()).unwrap_or_default();
        (stateful_set["metadata"]["name"] == name).then_some(Journal { stateful_set, dependents })
    }

    fn encode(&self) -> Json {
        let encoded = |json: &Json| BASE64_STANDARD.encode(json.to_string());
        json!({STATEFUL_SET_KEY: encoded(&self.stateful_set), DEPENDENTS: encoded(&json!(self.dependents))})
    }
}

fn journal_of(stateful_set: &ObjectRef, kind: [&str; 2]) -> ObjectRef {
    let [kind, plural] = kind.map(str::to_owned);
    let resource = ApiResource { api_version: "v1".into(), kind, plural, namespaced: true };
    ObjectRef::new(resource, stateful_set.namespace.as_deref(), &format!("keelson-remake-{}", stateful_set.name))
}

pub(super) fn is_stateful_set(object: &ObjectRef) -> bool {
    (group(&object.resource.api_version), object.resource.kind.as_str()) == STATEFUL_SET
}

impl Session<'_> {
    /// As [`Session::try_get`], for the resource that owns the object: a StatefulSet that is being recreated has not
    /// gone.
    pub async fn try_get_own(&self, object: &ObjectRef) -> Result<Option<Json>, Failure> {
        self.or_journal(object, self.try_get(object).await?).await
    }

    /// Likewise for [`Session::find`].
    pub async fn find_own(&self, address: &Address) -> Result<Option<Found>, ObjectError> {
        let found = self.find(address).await?;
        let is_stateful_set = (address.group(), address.kind.as_str()) == STATEFUL_SET;
        let Some(table) = catalog::find("apps/v1", STATEFUL_SET.1).filter(|_| is_stateful_set) else {
            return Ok(found);
        };
        let object = address.object(table.kind.resource());
        let live = self.or_journal(&object, found.map(|found| found.live)).await;
        Ok(live.map_err(|failure| failure.explain("read", &object))?.map(|live| Found { object, live }))
    }

    async fn or_journal(&self, object: &ObjectRef, live: Option<Json>) -> Result<Option<Json>, Failure> {
        if !is_stateful_set(object) || live.as_ref().is_some_and(|live| live["metadata"]["deletionTimestamp"].is_null())
        {
            return Ok(live);
        }
        let noted = self.read_journal(object).await?.map(|journal| journal.stateful_set);
        let is_its_own = |noted: &Json| live.as_ref().is_none_or(|live| uid(live) == uid(noted));
        Ok(noted.filter(is_its_own).map(recreate::interrupted).or(live))
    }

    pub(super) async fn read_journal(&self, stateful_set: &ObjectRef) -> Result<Option<Journal>, Failure> {
        for kind in [SECRET, CONFIG_MAP] {
            if let Some((journal, _)) = self.journal_in(stateful_set, kind).await? {
                return Ok(Some(journal));
            }
        }
        Ok(None)
    }

    /// With the object that has it. Whoever may not read a journal has written none.
    async fn journal_in(&self, stateful_set: &ObjectRef, kind: [&str; 2]) -> Result<Option<(Journal, Json)>, Failure> {
        let stored = match self.unless_stopped(self.client.get(&journal_of(stateful_set, kind))).await? {
            Err(error) if error.is_forbidden() => None,
            read => read?,
        };
        Ok(stored.and_then(|stored| Some((Journal::decode(&stored, &stateful_set.name)?, stored))))
    }

    pub(super) async fn write_journal(&self, stateful_set: &ObjectRef, journal: &Journal) -> Result<(), Failure> {
        let (object, options) = (journal_of(stateful_set, SECRET), self.write_options(MANAGER));
        let client = &self.about(&[&journal.stateful_set]).client;
        let metadata = json!({"name": object.name});
        let mut body = json!({"apiVersion": "v1", "kind": "Secret", "metadata": metadata, "data": journal.encode()});
        // Unlike the read of a refresh, this one fails without the right: a journal is of no use unless it can be read.
        let Some(earlier) = client.get(&object).await? else {
            return Ok(client.create(&object.collection(), &body, &options).await.map(drop)?);
        };
        if Journal::decode(&earlier, &stateful_set.name).is_none() {
            let detail = format!(
                "Keelson needs that name for a copy of {stateful_set} while it recreates it. Nothing was deleted."
            );
            return Err(Diagnostic::error(format!("{object} already exists")).detail(detail).into());
        }
        body["metadata"]["resourceVersion"] = earlier["metadata"]["resourceVersion"].clone();
        Ok(client.patch(&object, PatchKind::Merge, &body, &options).await.map(drop)?)
    }

    /// The ConfigMap goes first. Left alone, it would be taken for the current journal.
    pub(super) async fn discard_journal(&self, stateful_set: &ObjectRef) -> Result<(), Failure> {
        for kind in [CONFIG_MAP, SECRET] {
            if let Some((_, stored)) = self.journal_in(stateful_set, kind).await? {
                let uid = uid(&stored).map(str::to_owned);
                let options = DeleteOptions { uid, dry_run: self.dry_run, ..DeleteOptions::default() };
                self.about(&[&stored]).client.delete(&journal_of(stateful_set, kind), &options).await?;
            }
        }
        Ok(())
    }
}

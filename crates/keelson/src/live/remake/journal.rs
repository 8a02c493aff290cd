//! A ConfigMap that has a StatefulSet while the cluster does not. State is written only when an apply ends, and lacks
//! the replica count and other writers' fields in any case.

use cluster::{ApiResource, DeleteOptions, Error, ObjectRef};
use serde_json::json;

use crate::catalog::remake::{self, STATEFUL_SET};
use crate::live::Found;
use crate::live::ObjectError;
use crate::live::{Edit, Failure, Session};
use crate::object::{Address, group};
use crate::{Json, catalog};

const KEY: &str = "statefulset.json";
const MANAGER: &str = "keelson";

fn journal_of(set: &ObjectRef) -> ObjectRef {
    let (kind, plural) = ("ConfigMap".into(), "configmaps".into());
    let resource = ApiResource { api_version: "v1".into(), kind, plural, namespaced: true };
    ObjectRef::new(resource, set.namespace.as_deref(), &format!("keelson-remake-{}", set.name))
}

pub(super) fn is_a_set(object: &ObjectRef) -> bool {
    (group(&object.resource.api_version), object.resource.kind.as_str()) == STATEFUL_SET
}

impl Session<'_> {
    /// As [`Session::try_get`], for the resource that owns the object: a set that is being made again has not gone.
    pub async fn try_get_own(&self, object: &ObjectRef) -> Result<Option<Json>, Failure> {
        self.or_journal(object, self.try_get(object).await?).await
    }

    /// Likewise for [`Session::find`].
    pub async fn find_own(&self, address: &Address) -> Result<Option<Found>, ObjectError> {
        let found = self.find(address).await?;
        let is_a_set = (address.group(), address.kind.as_str()) == STATEFUL_SET;
        let Some(table) = catalog::find("apps/v1", STATEFUL_SET.1).filter(|_| is_a_set) else { return Ok(found) };
        let object = address.object(table.kind.resource());
        let live = self.or_journal(&object, found.map(|found| found.live)).await;
        Ok(live.map_err(|failure| failure.explain("read", &object))?.map(|live| Found { object, live }))
    }

    async fn or_journal(&self, object: &ObjectRef, live: Option<Json>) -> Result<Option<Json>, Failure> {
        if !is_a_set(object) || live.as_ref().is_some_and(|live| live["metadata"]["deletionTimestamp"].is_null()) {
            return Ok(live);
        }
        let is_its_own =
            |noted: &Json| live.as_ref().is_none_or(|live| live["metadata"]["uid"] == noted["metadata"]["uid"]);
        Ok(self.read_journal(object).await?.filter(is_its_own).map(remake::interrupted).or(live))
    }

    /// Whoever may not read it has written none.
    pub(super) async fn read_journal(&self, set: &ObjectRef) -> Result<Option<Json>, Failure> {
        let journal = match self.unless_stopped(self.client.get(&journal_of(set))).await? {
            Err(error) if error.is_forbidden() => None,
            read => read?,
        };
        let noted = journal.and_then(|journal| serde_json::from_str::<Json>(journal["data"][KEY].as_str()?).ok());
        Ok(noted.filter(|noted| noted["metadata"]["name"] == set.name))
    }

    pub(super) async fn write_journal(&self, set: &ObjectRef, live: &Json) -> Result<(), Failure> {
        let (object, data) = (journal_of(set), json!({KEY: live.to_string()}));
        let body = json!({"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": object.name}, "data": data});
        match self.about(&[live]).client.create(&object.collection(), &body, &self.write_options(MANAGER)).await {
            Err(Error::AlreadyExists { .. }) => {
                self.edit(&object, None, MANAGER, |_| Ok(Edit::Patch(json!({"data": data})))).await.map(drop)
            }
            created => Ok(created.map(drop)?),
        }
    }

    pub(super) async fn discard_journal(&self, set: &ObjectRef) -> Result<(), Error> {
        let options = DeleteOptions { dry_run: self.dry_run, ..DeleteOptions::default() };
        self.client.delete(&journal_of(set), &options).await.map(drop)
    }
}

//! The dry run of a create while the object that it replaces is still there.

use cluster::Rejection;
use cluster::{Error, ObjectRef, WriteOptions};

use super::{Intent, Rehearsal};
use crate::Json;
use crate::live::Session;
use crate::object::{items, remove};

impl Session<'_> {
    /// `None` unless this session rehearses a successor.
    ///
    /// It is a POST, which the server validates before it finds the name taken. An apply stops at the conflict.
    pub(in crate::live) async fn create_successor(
        &self,
        object: &ObjectRef,
        body: &Json,
        options: &WriteOptions,
    ) -> Option<Result<Json, Error>> {
        let rehearsal = &self.trial.as_ref().filter(|trial| trial.rehearsal.intent.destroys())?.rehearsal;
        let reply = self.client.create(&object.collection(), body, options).await;
        if !reply.as_ref().is_err_and(|error| error.rejection() == Rejection::Allocated) {
            return Some(reply);
        }
        // The server allocates before it validates, so this refusal may hide another.
        let body = without_allocations(body.clone(), self.predecessor(rehearsal).await.as_ref());
        Some(self.client.create(&object.collection(), &body, options).await)
    }

    pub(super) async fn predecessor(&self, rehearsal: &Rehearsal) -> Option<Json> {
        let address = if let Intent::Replace(old) = &rehearsal.intent { old } else { &rehearsal.address };
        Some(self.briefly(self.find(address)).await?.ok()??.live)
    }
}

/// A Service without the addresses and node ports that its predecessor has, or without any if that is not known.
fn without_allocations(mut service: Json, predecessor: Option<&Json>) -> Json {
    let is_held = |value: &Json| {
        predecessor.map(|old| &old["spec"]).is_none_or(|old| {
            let ports = items(&old["ports"]).iter().map(|port| &port["nodePort"]);
            ports.chain([&old["healthCheckNodePort"]]).chain(items(&old["clusterIPs"])).any(|held| held == value)
        })
    };
    let Some(spec) = service.get_mut("spec") else { return service };
    if [&spec["clusterIP"], &spec["clusterIPs"][0]].into_iter().any(|address| address != "None" && is_held(address)) {
        remove(spec, "clusterIP");
        remove(spec, "clusterIPs");
    }
    if is_held(&spec["healthCheckNodePort"]) {
        remove(spec, "healthCheckNodePort");
    }
    for port in spec.get_mut("ports").and_then(Json::as_array_mut).into_iter().flatten() {
        if is_held(&port["nodePort"]) {
            remove(port, "nodePort");
        }
    }
    service
}

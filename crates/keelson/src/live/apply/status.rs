//! A manifest's `status`. It is no part of the content, so it is never compared. But a custom kind with no status
//! subresource stores it like any other field, and there it is written as a computed field is.

use cluster::ApiResource;

use crate::Json;
use crate::catalog::lifecycle;
use crate::live::error::failed;
use crate::live::find::Schemas;
use crate::live::{ObjectError, Session};
use crate::object::{group, put, without_nulls};

pub const STATUS: &str = "status";

/// Whether one of the manifests has a status that a write of the object itself would store.
pub async fn is_written(
    session: &Session<'_>,
    resource: &ApiResource,
    schemas: &Schemas,
    manifests: &[&Json],
) -> Result<bool, ObjectError> {
    if manifests.iter().all(|manifest| manifest[STATUS].is_null())
        || !lifecycle::is_custom(group(&resource.api_version))
        || schemas.of(resource).is_some_and(|schema| !schema.allows(STATUS))
    {
        return Ok(false);
    }
    let is_apart = session.unless_stopped(session.client.has_subresource(resource, STATUS)).await?;
    Ok(!is_apart.map_err(|error| failed("look up", &resource.kind, &error))?)
}

pub fn copy(manifest: &Json, content: &mut Json) {
    if !manifest[STATUS].is_null() {
        put(content, &[STATUS], without_nulls(&manifest[STATUS]));
    }
}

//! Reads, changes and deletes objects.

use http::Method;
use serde_json::{Value, json};

use crate::Status;
use crate::client::{JSON, Reply, Request};
use crate::{Client, Collection, Error, ObjectRef};

const PAGE_SIZE: u32 = 500;
const METADATA: &str = "application/json;as=PartialObjectMetadata;g=meta.k8s.io;v=v1,application/json";
const METADATA_LIST: &str = "application/json;as=PartialObjectMetadataList;g=meta.k8s.io;v=v1,application/json";

#[derive(Clone, Debug, Default)]
pub struct ListOptions {
    pub label_selector: Option<String>,
    pub field_selector: Option<String>,
    /// The size of a page.
    pub limit: Option<u32>,
    pub continue_token: Option<String>,
    /// Asks for only the `metadata` of each object. A server may send more.
    pub metadata_only: bool,
}

#[derive(Clone, Debug, Default)]
pub struct Page {
    pub items: Vec<Value>,
    pub continue_token: Option<String>,
    pub resource_version: Option<String>,
}

#[derive(Clone, Debug, Default)]
pub struct WriteOptions {
    pub field_manager: String,
    /// Takes fields from other managers. Only for [`PatchKind::Apply`].
    pub force: bool,
    pub dry_run: bool,
    /// Makes unknown and repeated fields an error.
    pub strict: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum PatchKind {
    Merge,
    Json,
    Strategic,
    Apply,
}

#[derive(Clone, Debug, Default)]
pub struct DeleteOptions {
    pub propagation: Option<Propagation>,
    /// Spares any other object of the same name.
    pub uid: Option<String>,
    /// Makes it a conflict if the object has changed since.
    pub resource_version: Option<String>,
    pub dry_run: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize)]
pub enum Propagation {
    Foreground,
    Background,
    Orphan,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Deletion {
    Gone,
    Pending,
}

impl ListOptions {
    pub(crate) fn request(&self, collection: &Collection) -> Result<Request, Error> {
        Ok(Request::get(collection.path()?)
            .query("labelSelector", self.label_selector.as_deref())
            .query("fieldSelector", self.field_selector.as_deref())
            .query("limit", self.limit.map(|limit| limit.to_string()).as_deref())
            .query("continue", self.continue_token.as_deref())
            .accept(if self.metadata_only { METADATA_LIST } else { JSON }))
    }
}

impl WriteOptions {
    pub(crate) fn request(&self, method: Method, path: String) -> Request {
        Request::new(method, path)
            .query("fieldManager", Some(&self.field_manager))
            .query("dryRun", self.dry_run.then_some("All"))
            .query("fieldValidation", self.strict.then_some("Strict"))
            .brief(self.dry_run)
    }

    pub(crate) fn patch(&self, object: &ObjectRef, kind: PatchKind, body: &Value) -> Result<Request, Error> {
        let content_type = match kind {
            PatchKind::Merge => "application/merge-patch+json",
            PatchKind::Json => "application/json-patch+json",
            PatchKind::Strategic => "application/strategic-merge-patch+json",
            PatchKind::Apply => "application/apply-patch+yaml",
        };
        let force = (self.force && kind == PatchKind::Apply).then_some("true");
        Ok(self.request(Method::PATCH, object.path()?).query("force", force).body(content_type, body))
    }
}

impl Client {
    /// `None` only if the API server itself says that the object, or its namespace, does not exist.
    pub async fn get(&self, object: &ObjectRef) -> Result<Option<Value>, Error> {
        Ok(self.look(object).await?.map(|reply| reply.body))
    }

    /// As [`Client::get`], but gives only the member `metadata`.
    pub async fn get_metadata(&self, object: &ObjectRef) -> Result<Option<Value>, Error> {
        let reply = self.send_unless_absent(object, &Request::get(object.path()?).accept(METADATA)).await?;
        Ok(reply.map(|mut reply| reply.body["metadata"].take()))
    }

    pub(crate) async fn look(&self, object: &ObjectRef) -> Result<Option<Reply>, Error> {
        self.send_unless_absent(object, &Request::get(object.path()?)).await
    }

    async fn send_unless_absent(&self, object: &ObjectRef, request: &Request) -> Result<Option<Reply>, Error> {
        // An aggregated API may name the object that ours is a view of. A gateway does not speak for that API's group.
        let own_group = object.resource.api_version.split_once('/').map(|(group, _)| group);
        let is_about_object = |Status { name, group, .. }: &Status| {
            *name == object.name || Some(name) == object.namespace.as_ref() || Some(group.as_str()) == own_group
        };
        match self.send(request).await {
            Err(error) if error.is_not_found() && error.status().is_some_and(is_about_object) => Ok(None),
            result => result.map(Some),
        }
    }

    /// One page. Its items have their `apiVersion` and `kind`, which the server leaves out.
    pub async fn list(&self, collection: &Collection, options: &ListOptions) -> Result<Page, Error> {
        let request = options.request(collection)?;
        let Reply { body: mut list, code, .. } = self.send(&request).await?;
        let mut items = match list.get_mut("items").map(Value::take) {
            Some(Value::Array(items)) => items,
            Some(Value::Null) => Vec::new(),
            _ => return Err(self.foreign(&request, code)),
        };
        for item in items.iter_mut().filter_map(Value::as_object_mut) {
            item.insert("apiVersion".into(), collection.resource.api_version.as_str().into());
            item.insert("kind".into(), collection.resource.kind.as_str().into());
        }
        let metadata = |name: &str| list["metadata"][name].as_str().filter(|text| !text.is_empty()).map(str::to_owned);
        Ok(Page { items, continue_token: metadata("continue"), resource_version: metadata("resourceVersion") })
    }

    pub async fn list_all(&self, collection: &Collection, options: &ListOptions) -> Result<Vec<Value>, Error> {
        let mut options = ListOptions { limit: options.limit.or(Some(PAGE_SIZE)), ..options.clone() };
        let mut items = Vec::new();
        loop {
            let page = self.list(collection, &options).await?;
            items.extend(page.items);
            if page.continue_token.is_none() {
                return Ok(items);
            }
            options.continue_token = page.continue_token;
        }
    }

    /// The patch is sent again if its reply is lost. One that must not be applied twice, such as a JSON patch that adds
    /// to a list, has to carry a `resourceVersion`.
    pub async fn patch(
        &self,
        object: &ObjectRef,
        kind: PatchKind,
        body: &Value,
        options: &WriteOptions,
    ) -> Result<Value, Error> {
        Ok(self.send(&options.patch(object, kind, body)?).await?.body)
    }

    pub async fn replace(&self, object: &ObjectRef, body: &Value, options: &WriteOptions) -> Result<Value, Error> {
        Ok(self.send(&options.request(Method::PUT, object.path()?).body(JSON, body)).await?.body)
    }

    /// Posts to a subresource for which a repeat is harmless, such as a service account's `token`.
    pub async fn post(&self, object: &ObjectRef, body: &Value) -> Result<Value, Error> {
        Ok(self.send(&Request::new(Method::POST, object.path()?).body(JSON, body)).await?.body)
    }

    pub async fn delete(&self, object: &ObjectRef, options: &DeleteOptions) -> Result<Deletion, Error> {
        let body = json!({
            "propagationPolicy": options.propagation,
            "preconditions": {"uid": options.uid, "resourceVersion": options.resource_version},
            "dryRun": options.dry_run.then_some(["All"]),
        });
        let request = Request::new(Method::DELETE, object.path()?).query("dryRun", options.dry_run.then_some("All"));
        let request = request.body(JSON, &body);
        match self.send_unless_absent(object, &request).await {
            Ok(Some(reply)) if reply.code == 202 || lingers(&reply.body) => Ok(Deletion::Pending),
            Ok(_) => Ok(Deletion::Gone),
            // The name has passed to another object, or the deletion is already under way.
            Err(error) if error.is_conflict() => match self.get(object).await? {
                None => Ok(Deletion::Gone),
                Some(live) if options.uid.as_ref().is_some_and(|uid| live["metadata"]["uid"] != **uid) => {
                    Ok(Deletion::Gone)
                }
                Some(live) if is_terminating(&live) => Ok(Deletion::Pending),
                Some(_) => Err(error),
            },
            Err(error) => Err(error),
        }
    }
}

pub(crate) fn is_terminating(object: &Value) -> bool {
    object["metadata"]["deletionTimestamp"].is_string()
}

/// Whether the object in the reply to a delete is still waiting for a grace period or a finalizer.
fn lingers(object: &Value) -> bool {
    let has_finalizers = |part: &str| object[part]["finalizers"][0].is_string();
    is_terminating(object)
        && (object["metadata"]["deletionGracePeriodSeconds"] != 0
            || has_finalizers("metadata")
            || has_finalizers("spec"))
}

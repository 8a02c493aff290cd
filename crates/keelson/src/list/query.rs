//! The arguments that every list takes, and the walk through a collection, one page in memory at a time.

use cluster::{Collection, Error, ListOptions, ObjectRef};
use tfplugin::schema::Attribute;
use tfplugin::{Call, Diagnostic, Found, Path, Result, Type, Value};
use tokio::sync::mpsc;

use crate::Json;
use crate::catalog::checks;
use crate::live::Session;
use crate::live::failed;
use crate::object::address::short_id;

/// Terraform's default `limit`. An object can hold a mebibyte, so a larger page would cost memory for little speed.
const PAGE_SIZE: u32 = 100;

pub fn arguments(namespaced: bool) -> impl Iterator<Item = Attribute> {
    let text = |name, description| Attribute::optional(name, Type::String).describe(description);
    let namespace = namespaced.then(|| text("namespace", "The namespace to search, or all if unset."));
    namespace.into_iter().chain([
        text("label_selector", "A label selector, such as `app=web`."),
        text("field_selector", "A field selector, such as `metadata.name=web`."),
        Attribute::optional("include_owned", Type::Bool).describe("Also list what a controller or the cluster made."),
    ])
}

pub fn validate(call: &Call, config: &Value) {
    if let Some(Err(must)) = config.get("namespace").as_text().map(checks::dns_label) {
        call.report(
            Diagnostic::error("Invalid value for namespace")
                .detail(format!("It must {must}. Leave it out to search all namespaces."))
                .at(Path::attribute("namespace")),
        );
    }
}

pub fn includes_owned(config: &Value) -> bool {
    config.get("include_owned").as_bool() == Some(true)
}

/// Sends the state of each object that `state_of` gives one for, until the CLI has had enough.
pub async fn stream(
    session: &Session<'_>,
    collection: &Collection,
    config: &Value,
    results: &mpsc::Sender<Found>,
    state_of: impl Fn(&Json) -> Option<Value>,
) -> Result<()> {
    let walked = walk(session, collection, config, results, state_of, short_id).await?;
    walked.map_err(|error| explain(collection, config, &error))
}

/// As [`stream`], but leaves a failed request to the caller. `name` gives what the CLI shows for an object.
pub async fn walk(
    session: &Session<'_>,
    collection: &Collection,
    config: &Value,
    results: &mpsc::Sender<Found>,
    state_of: impl Fn(&Json) -> Option<Value>,
    name: impl Fn(&ObjectRef) -> String,
) -> Result<Result<(), Error>> {
    let mut options = ListOptions {
        label_selector: config.get("label_selector").as_text().map(str::to_owned),
        field_selector: config.get("field_selector").as_text().map(str::to_owned),
        limit: Some(PAGE_SIZE),
        ..ListOptions::default()
    };
    let mut is_resumed = false;
    loop {
        let reply = tokio::select! {
            biased;
            () = results.closed() => return Ok(Ok(())),
            reply = session.page(collection, &options) => reply?,
        };
        let page = match reply {
            Ok(page) => page,
            // The snapshot that the pages came from is gone. The server's new token goes on from the same place.
            Err(Error::Api(status)) if status.code == 410 && status.continue_token.is_some() && !is_resumed => {
                (options.continue_token, is_resumed) = (status.continue_token, true);
                continue;
            }
            Err(error) => return Ok(Err(error)),
        };
        // An object that is being deleted would be gone before its import.
        for live in page.items.into_iter().filter(|live| live["metadata"]["deletionTimestamp"].is_null()) {
            let Some(state) = state_of(&live) else { continue };
            let [namespace, own] = ["namespace", "name"].map(|member| live["metadata"][member].as_str());
            let object = ObjectRef::new(collection.resource.clone(), namespace, own.unwrap_or_default());
            if results.send(Found { display_name: name(&object), state }).await.is_err() {
                return Ok(Ok(()));
            }
        }
        if page.continue_token.is_none() {
            return Ok(Ok(()));
        }
        (options.continue_token, is_resumed) = (page.continue_token, false);
    }
}

pub fn explain(collection: &Collection, config: &Value, error: &Error) -> Diagnostic {
    let Collection { resource, namespace } = collection;
    let place = match namespace {
        Some(namespace) => format!(" in the namespace {namespace:?}"),
        None if resource.namespaced => " in all namespaces".to_owned(),
        None => String::new(),
    };
    let mut failure = Diagnostic::from(failed("list", &format!("{}{place}", resource.plural), error));
    let [labels, fields] = ["label_selector", "field_selector"].map(|name| config.get(name).as_text());
    let (advice, attribute) = match (error.status().map(|status| status.code), labels, fields) {
        (Some(400), Some(_), None) => ("Check label_selector.", Some("label_selector")),
        (Some(400), None, Some(_)) => ("Check field_selector. Few fields can be selected.", Some("field_selector")),
        (Some(400), Some(_), Some(_)) => ("Check label_selector and field_selector.", None),
        (Some(403), ..) if resource.namespaced && namespace.is_none() => {
            ("Or set namespace, to search just one.", None)
        }
        (Some(410), ..) => ("The list expired between two pages, so the results are incomplete. Query again.", None),
        _ => return failure,
    };
    failure.detail = format!("{}\n\n{advice}", failure.detail);
    failure.at(attribute.map_or_else(Path::default, Path::attribute))
}

//! Creates exactly one object, and never adopts someone else's, even when a reply is lost.
//!
//! Objects carry no marker of ours. After a failure that leaves the outcome open we look, and keep what we find only if
//! its manager, creation time and content fit our request.

use std::ops::RangeInclusive;
use std::time::{Duration, SystemTime};

use http::Method;
use serde_json::Value;

use crate::client::{JSON, Reply, Request, kubernetes_json};
use crate::objects::is_terminating;
use crate::retry::Retries;
use crate::{Client, Collection, Error, ObjectRef, PatchKind, WriteOptions, likeness};

const NAME_ATTEMPTS: usize = 8;
/// How long the server may go on with a request that has timed out, and with one that has failed otherwise.
const AFTER_A_TIMEOUT: Duration = Duration::from_secs(60);
const AFTER_A_FAILURE: Duration = Duration::from_secs(1);

/// From the first to the last moment at which a request of ours may have been stored unseen.
pub type Window = RangeInclusive<SystemTime>;

#[derive(Clone, Copy, PartialEq)]
enum Verb {
    Post,
    Apply,
}

struct Creation<'a> {
    client: &'a Client,
    verb: Verb,
    object: &'a ObjectRef,
    body: &'a Value,
    options: &'a WriteOptions,
    has_random_name: bool,
}

impl Client {
    /// Creates with POST. For a `generateName`, the suffix is chosen here, so that we know where to look.
    pub async fn create(&self, collection: &Collection, body: &Value, options: &WriteOptions) -> Result<Value, Error> {
        let metadata = |field: &str| body["metadata"][field].as_str().filter(|text| !text.is_empty());
        let (None, Some(prefix)) = (metadata("name"), metadata("generateName")) else {
            let object = &collection.object(metadata("name").unwrap_or_default());
            return Creation { client: self, verb: Verb::Post, object, body, options, has_random_name: false }
                .run()
                .await;
        };
        let mut attempts = 0;
        loop {
            attempts += 1;
            let object = &collection.object(&random_name(prefix));
            let body = &with_metadata(body, "name", &object.name);
            match (Creation { client: self, verb: Verb::Post, object, body, options, has_random_name: true })
                .run()
                .await
            {
                Err(Error::AlreadyExists { .. }) if attempts < NAME_ATTEMPTS => {}
                result => return result,
            }
        }
    }

    /// Creates with server-side apply, but fails if the object exists.
    pub async fn create_by_apply(
        &self,
        object: &ObjectRef,
        body: &Value,
        options: &WriteOptions,
    ) -> Result<Value, Error> {
        Creation { client: self, verb: Verb::Apply, object, body, options, has_random_name: false }.run().await
    }

    /// Settles an [`Error::Uncertain`] later on: whether the request made the object that now has its name.
    pub async fn has_created(
        &self,
        object: &ObjectRef,
        body: &Value,
        options: &WriteOptions,
        window: &Window,
        may_have_applied: bool,
    ) -> Result<bool, Error> {
        let Some(live) = self.look(object).await? else { return Ok(false) };
        let has_random_name = body["metadata"]["generateName"].is_string();
        let post = Creation { client: self, verb: Verb::Post, object, body, options, has_random_name };
        let apply = Creation { verb: Verb::Apply, has_random_name: false, ..post };
        Ok(may_have_applied && apply.made(&live, window).await? || post.made(&live, window).await?)
    }
}

impl Creation<'_> {
    async fn run(&self) -> Result<Value, Error> {
        // Refuses a name that could not be looked up afterwards.
        self.object.path()?;
        let mut in_doubt = None;
        self.send(&mut in_doubt).await.map_err(|error| match (error, in_doubt) {
            (error @ Error::AlreadyExists { .. }, _) | (error, None) => error,
            (error, Some(window)) => {
                Error::Uncertain { name: self.object.name.clone(), by: *window.end(), source: Box::new(error) }
            }
        })
    }

    async fn send(&self, in_doubt: &mut Option<Window>) -> Result<Value, Error> {
        let request = self.request()?;
        let mut retries = Retries::new(request.is_brief);
        loop {
            let sent = SystemTime::now();
            let failure = match self.client.attempt(&request, kubernetes_json).await {
                Ok(reply) => return Ok(reply.body),
                Err(failure) => failure,
            };
            let error = &failure.error;
            let timed_out = matches!(error, Error::Timeout { .. } | Error::Foreign { code: 504, .. })
                || error.status().is_some_and(|status| status.code == 504);
            if error.is_ambiguous() && !self.options.dry_run {
                let by = SystemTime::now() + if timed_out { AFTER_A_TIMEOUT } else { AFTER_A_FAILURE };
                let (since, earlier) = in_doubt.take().map_or((sent, by), Window::into_inner);
                *in_doubt = Some(since..=by.max(earlier));
            }
            // A 409 may also be about a quota that others are updating, or an object that has gone since.
            let is_contended = error.status().is_some_and(|status| status.code == 409);
            if let Some(window) = in_doubt {
                if let Some(live) = self.client.look(self.object).await? {
                    let is_ours = self.made(&live, window).await?;
                    return if is_ours { Ok(live.body) } else { Err(self.taken(is_terminating(&live.body))) };
                }
            } else if is_contended {
                self.fail_if_taken(error).await?;
            }

            let may_retry = is_contended || error.is_transient() || error.is_ambiguous();
            // Unless the server is still at work on a request that timed out, the look above has settled the matter.
            let may_land_later = timed_out || matches!(error, Error::Interrupted { .. });
            let outcome = if may_retry { self.client.pause(&mut retries, failure).await } else { Err(failure.error) };
            if outcome.is_err() && !may_land_later {
                *in_doubt = None;
            }
            outcome?;
        }
    }

    fn request(&self) -> Result<Request, Error> {
        match self.verb {
            Verb::Post => {
                Ok(self.options.request(Method::POST, self.object.collection().path()?).body(JSON, self.body))
            }
            // No object has this version, so the apply conflicts with any that exists. A create ignores it.
            Verb::Apply => {
                self.options.patch(self.object, PatchKind::Apply, &with_metadata(self.body, "resourceVersion", "1"))
            }
        }
    }

    async fn fail_if_taken(&self, conflict: &Error) -> Result<(), Error> {
        if let Some(status) = conflict.status().filter(|status| status.reason == "AlreadyExists") {
            return Err(self.taken(status.is_about_terminating_object()));
        }
        match self.client.get(self.object).await? {
            Some(live) => Err(self.taken(is_terminating(&live))),
            None => Ok(()),
        }
    }

    fn taken(&self, terminating: bool) -> Error {
        Error::AlreadyExists { object: self.object.to_string(), name: self.object.name.clone(), terminating }
    }

    async fn made(&self, live: &Reply, window: &Window) -> Result<bool, Error> {
        let is_timely = was_created_within(live, window).ok_or_else(|| {
            Error::Config("It exists, but the server's reply has no date by which to tell who made it.".into())
        })?;
        // A name that we drew at random is content enough: nobody else's request had it.
        Ok(is_timely
            && self.is_manager_of(&live.body)
            && (self.has_random_name || self.content_fits(&live.body).await?))
    }

    fn is_manager_of(&self, live: &Value) -> bool {
        let operation = if self.verb == Verb::Apply { "Apply" } else { "Update" };
        let is_ours = |entry: &Value| entry["manager"] == self.options.field_manager && entry["operation"] == operation;
        // An object that is only a name has no managers at all.
        live["metadata"]["managedFields"].as_array().is_none_or(|entries| entries.iter().any(is_ours))
    }

    async fn content_fits(&self, live: &Value) -> Result<bool, Error> {
        let content = likeness::content(self.body);
        if likeness::is_within(&content, live) {
            return Ok(true);
        }
        // A webhook may have rewritten a value. A dry run under a free name shows what it would have done.
        let body = with_metadata(self.body, "name", &random_name("dry-run-"));
        let options = WriteOptions { dry_run: true, ..self.options.clone() };
        let request = options.request(Method::POST, self.object.collection().path()?).body(JSON, &body).brief(false);
        match self.client.without_warnings().send(&request).await {
            Ok(dry_run) => Ok(likeness::is_within(&likeness::as_stored(&content, &dry_run.body), live)),
            Err(error) if error.is_transient() => Err(error),
            Err(_) => Ok(false),
        }
    }
}

/// Goes by the server's clock alone, to the second that it reports.
fn was_created_within(live: &Reply, window: &Window) -> Option<bool> {
    let created: jiff::Timestamp = live.body["metadata"]["creationTimestamp"].as_str()?.parse().ok()?;
    let age = live.date()?.duration_since(created.into()).unwrap_or_default();
    let [oldest, youngest] = [window.start(), window.end()].map(|moment| moment.elapsed().unwrap_or_default());
    // Both of the server's times are rounded down, so the age is right to a second either way.
    let second = Duration::from_secs(1);
    Some(age < oldest + second && age + second > youngest)
}

fn with_metadata(body: &Value, field: &str, value: &str) -> Value {
    let mut body = body.clone();
    if let Some(metadata) = body.get_mut("metadata").and_then(Value::as_object_mut) {
        metadata.insert(field.to_owned(), value.into());
    }
    body
}

/// As the API server does it: at most 63 characters, the last five of which cannot spell a word.
fn random_name(prefix: &str) -> String {
    let suffix = std::iter::repeat_with(|| fastrand::choice(*b"bcdfghjklmnpqrstvwxz2456789")).flatten().take(5);
    prefix.chars().take(58).chain(suffix.map(char::from)).collect()
}

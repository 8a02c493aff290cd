//! Follows one object through broken connections and expired watches. The caller sets the deadline.

use std::time::Duration;

use hyper::body::Incoming;
use serde_json::Value;
use tokio::time::sleep;

use crate::client::Request;
use crate::retry::backoff;
use crate::{Client, Error, ListOptions, ObjectRef};

/// The server is asked to end each watch after this long, so a longer silence means a dead connection.
const STREAM_LIFETIME: Duration = Duration::from_secs(45);
const STREAM_TIMEOUT: Duration = Duration::from_secs(55);
const POLL_INTERVAL: Duration = Duration::from_secs(1);

pub struct Watch {
    client: Client,
    object: ObjectRef,
    known: Option<Value>,
    /// The `resourceVersion` of the state last returned, which is `Some(None)` for an absent object.
    returned: Option<Option<Value>>,
    /// Where a stream can take up without missing anything.
    resume_from: Option<String>,
    stream: Option<Stream>,
    must_poll: bool,
    saw_deletion: bool,
    /// Failures since the last event.
    setbacks: u32,
}

struct Stream {
    body: Incoming,
    unread: Vec<u8>,
    has_delivered: bool,
}

enum Sighting {
    State(Option<Value>),
    Nothing,
}

impl Client {
    /// `known` is the object as the caller last saw it, which saves a request.
    pub fn watch(&self, object: &ObjectRef, known: Option<Value>) -> Watch {
        Watch {
            client: self.clone(),
            object: ObjectRef { subresource: None, ..object.clone() },
            known,
            returned: None,
            resume_from: None,
            stream: None,
            must_poll: false,
            saw_deletion: false,
            setbacks: 0,
        }
    }
}

impl Watch {
    /// First the current state, then each change. `None` is an absent object. Cancelling it loses nothing.
    pub async fn next(&mut self) -> Result<Option<Value>, Error> {
        loop {
            match self.advance().await {
                Ok(Sighting::State(state)) => {
                    let version = state.as_ref().map(|object| object["metadata"]["resourceVersion"].clone());
                    let is_unversioned = version.as_ref().is_some_and(Value::is_null);
                    if self.returned.replace(version.clone()) != Some(version) || is_unversioned {
                        return Ok(state);
                    }
                }
                Ok(Sighting::Nothing) => {}
                Err(error) if error.is_transient() || matches!(error, Error::Foreign { .. }) => self.back_off().await,
                Err(error) => return Err(error),
            }
        }
    }

    /// Whether a stream reported the deletion. If not, the object may have changed unseen before it went.
    pub fn saw_deletion(&self) -> bool {
        self.saw_deletion
    }

    async fn advance(&mut self) -> Result<Sighting, Error> {
        if self.returned.is_none() {
            let state = match self.known.take() {
                Some(known) => Some(known),
                None => self.client.get(&self.object).await?,
            };
            self.resume_from = state.as_ref().and_then(resource_version);
            return Ok(Sighting::State(state));
        }
        if self.must_poll {
            sleep(POLL_INTERVAL).await;
            return self.client.get(&self.object).await.map(Sighting::State);
        }
        let result = match (&self.stream, &self.resume_from) {
            (Some(_), _) => Ok(self.read_event().await),
            (None, Some(_)) => self.open_stream().await,
            (None, None) => self.catch_up().await,
        };
        // A role may allow `get` but not `list` and `watch`, and so may an aggregated API or a gateway.
        if result.as_ref().is_err_and(|error| !error.is_transient()) {
            self.must_poll = true;
            return Ok(Sighting::Nothing);
        }
        result
    }

    /// Lists, because only a list tells a version to resume from that is recent, or that of an absent object.
    async fn catch_up(&mut self) -> Result<Sighting, Error> {
        let options = ListOptions { field_selector: Some(self.selector()), ..ListOptions::default() };
        let page = self.client.list(&self.object.collection(), &options).await?;
        self.must_poll = page.resource_version.is_none();
        self.resume_from = page.resource_version;
        Ok(Sighting::State(page.items.into_iter().find(|item| item["metadata"]["name"] == self.object.name)))
    }

    async fn open_stream(&mut self) -> Result<Sighting, Error> {
        let request = Request::get(self.object.collection().path()?)
            .query("watch", Some("true"))
            .query("fieldSelector", Some(&self.selector()))
            .query("resourceVersion", self.resume_from.as_deref())
            .query("allowWatchBookmarks", Some("true"))
            .query("timeoutSeconds", Some(&STREAM_LIFETIME.as_secs().to_string()));
        match self.client.open(&request).await {
            Ok(response) => {
                self.stream = Some(Stream { body: response.into_body(), unread: Vec::new(), has_delivered: false });
            }
            Err(failure) if failure.error.is_transient() || failure.error.status().is_some_and(|s| s.code == 410) => {
                self.resume_from = None;
                self.back_off().await;
            }
            Err(failure) => return Err(failure.error),
        }
        Ok(Sighting::Nothing)
    }

    async fn read_event(&mut self) -> Sighting {
        let Some(stream) = &mut self.stream else { return Sighting::Nothing };
        let Some(mut event) = stream.next_event(&self.client).await else {
            // Catching up after a stream that brought nothing makes progress even where no watch gets through.
            if !stream.has_delivered {
                self.resume_from = None;
            }
            self.stream = None;
            self.back_off().await;
            return Sighting::Nothing;
        };
        let object = event.get_mut("object").map(Value::take).unwrap_or_default();
        self.resume_from = resource_version(&object);
        let is_ours = object["metadata"]["name"] == self.object.name;
        let sighting = match event["type"].as_str() {
            Some("ADDED" | "MODIFIED") if is_ours => Sighting::State(Some(object)),
            Some("DELETED") if is_ours => Sighting::State(None),
            Some("ADDED" | "MODIFIED" | "DELETED" | "BOOKMARK") => Sighting::Nothing,
            // An error, most often 410: the version that we asked for is too old.
            _ => {
                (self.stream, self.resume_from) = (None, None);
                self.back_off().await;
                return Sighting::Nothing;
            }
        };
        self.saw_deletion = matches!(sighting, Sighting::State(None));
        stream.has_delivered = true;
        self.setbacks = 0;
        sighting
    }

    async fn back_off(&mut self) {
        self.setbacks = self.setbacks.saturating_add(1);
        sleep(backoff(self.setbacks)).await;
    }

    fn selector(&self) -> String {
        format!("metadata.name={}", self.object.name.replace('\\', r"\\").replace(',', r"\,").replace('=', r"\="))
    }
}

impl Stream {
    /// `None` once the stream has ended, broken or stopped making sense.
    async fn next_event(&mut self, client: &Client) -> Option<Value> {
        let mut searched = 0;
        loop {
            if let Some(offset) = self.unread.iter().skip(searched).position(|byte| *byte == b'\n') {
                return crate::json::parse(self.unread.drain(..=searched + offset).as_slice());
            }
            searched = self.unread.len();
            if !client.read_more(&mut self.body, &mut self.unread, STREAM_TIMEOUT).await.ok()? {
                return None;
            }
        }
    }
}

fn resource_version(object: &Value) -> Option<String> {
    object["metadata"]["resourceVersion"].as_str().filter(|version| !version.is_empty()).map(str::to_owned)
}

//! Lets another program read the cluster through this client. It gets no credential, can write nothing, and reaches no
//! other server.

use std::collections::HashMap;
use std::convert::Infallible;
use std::hash::{BuildHasher, RandomState};
use std::io;
use std::sync::{Arc, Mutex, PoisonError};

use bytes::Bytes;
use http::header::{ACCEPT, CONTENT_TYPE};
use http::{HeaderValue, Method, Response, StatusCode};
use http_body_util::Full;
use hyper::body::Incoming;
use hyper::server::conn::http1;
use hyper::service::service_fn;
use hyper_util::rt::TokioIo;
use percent_encoding::percent_decode_str;
use serde_json::{Value, json};
use tokio::net::TcpListener;
use tokio::task::JoinSet;

use crate::cached::Cached;
use crate::client::{JSON, Request};
use crate::target::group_version_path;
use crate::{ApiResource, Client, Error, ObjectRef};

/// All of discovery in one reply. Without it, a client asks for each API by itself, at a limited rate.
const AGGREGATED: &str = "application/json;g=apidiscovery.k8s.io;v=v2;as=APIGroupDiscoveryList";
const AGGREGATED_OR_JSON: &str =
    "application/json;g=apidiscovery.k8s.io;v=v2;as=APIGroupDiscoveryList,application/json";

/// Serves on loopback until it is dropped. Each path is read once, so all its readers see the same cluster.
pub struct Relay {
    url: String,
    shared: Arc<Shared>,
    _server: JoinSet<()>,
}

struct Shared {
    client: Client,
    /// Starts every path. It keeps the machine's other users out, as clients send no token over plain HTTP.
    secret: String,
    coming: Mutex<Vec<ApiResource>>,
    replies: Mutex<HashMap<Asked, Arc<Cached<Value>>>>,
    supplied: Mutex<HashMap<String, Value>>,
    misses: Mutex<Vec<ObjectRef>>,
    hits: Mutex<Vec<ObjectRef>>,
    filter: Mutex<Option<Filter>>,
}

/// A path, and whether aggregated discovery was asked for.
type Asked = (String, bool);
type Filter = Box<dyn Fn(&mut Value) -> bool + Send>;

impl Client {
    pub async fn relay(&self) -> io::Result<Relay> {
        let listener = TcpListener::bind("127.0.0.1:0").await?;
        // Keyed from the system's randomness, which `fastrand` is not.
        let random = RandomState::new();
        let secret = format!("/{:016x}{:016x}", random.hash_one(0), random.hash_one(1));
        let url = format!("http://{}{secret}", listener.local_addr()?);
        let (coming, replies, supplied, misses, hits, filter) = Default::default();
        let shared = Arc::new(Shared {
            client: self.without_warnings(),
            secret,
            coming,
            replies,
            supplied,
            misses,
            hits,
            filter,
        });
        let mut server = JoinSet::new();
        server.spawn(serve(listener, shared.clone()));
        Ok(Relay { url, shared, _server: server })
    }
}

async fn serve(listener: TcpListener, shared: Arc<Shared>) {
    let mut connections = JoinSet::new();
    while let Ok((socket, _)) = listener.accept().await {
        let shared = shared.clone();
        let service = service_fn(move |request| shared.clone().answer(request));
        _ = socket.set_nodelay(true);
        connections.spawn(http1::Builder::new().serve_connection(TokioIo::new(socket), service));
    }
}

impl Relay {
    /// Whoever knows it can read the cluster for as long as the relay lives.
    pub fn url(&self) -> &str {
        &self.url
    }

    /// Makes discovery list these kinds too, as it will once their CRDs are applied.
    pub fn announce(&self, coming: Vec<ApiResource>) {
        *self.shared.coming.lock().unwrap_or_else(PoisonError::into_inner) = coming;
    }

    /// Answers for an object that does not exist.
    pub fn supply(&self, object: &ObjectRef, body: Value) {
        self.shared
            .supplied
            .lock()
            .unwrap_or_else(PoisonError::into_inner)
            .extend(object.path().map(|path| (path, body)));
    }

    /// From now on, `filter` may edit each object that is passed on, alone or in a list, or hide it by returning false.
    pub fn filter(&self, filter: impl Fn(&mut Value) -> bool + Send + 'static) {
        *self.shared.filter.lock().unwrap_or_else(PoisonError::into_inner) = Some(Box::new(filter));
    }

    /// The objects that were asked for by name and exist.
    pub fn hits(&self) -> Vec<ObjectRef> {
        self.shared.hits.lock().unwrap_or_else(PoisonError::into_inner).clone()
    }

    /// The objects that were asked for and do not exist.
    pub fn misses(&self) -> Vec<ObjectRef> {
        self.shared.misses.lock().unwrap_or_else(PoisonError::into_inner).clone()
    }
}

impl Shared {
    async fn answer(self: Arc<Self>, request: http::Request<Incoming>) -> Result<Response<Full<Bytes>>, Infallible> {
        let path = request.uri().path().strip_prefix(&self.secret).filter(|path| path.starts_with('/'));
        let accepted = request.headers().get(ACCEPT).and_then(|types| types.to_str().ok()).unwrap_or_default();
        let wants_aggregated = accepted.split(',').any(|wanted| wanted.trim() == AGGREGATED);
        let (code, body) = match path.filter(|_| request.method() == Method::GET) {
            None => status(403, "Forbidden", "Only reads are passed on."),
            Some(path) => match self.read(path, wants_aggregated && ["/api", "/apis"].contains(&path)).await {
                Ok(body) => {
                    let hit = if body["metadata"]["name"].is_string() { self.object_at(path).await } else { None };
                    self.hits.lock().unwrap_or_else(PoisonError::into_inner).extend(hit);
                    self.filtered(body)
                }
                Err(error) if error.is_not_found() || matches!(error, Error::NotServed { .. }) => {
                    let miss = self.object_at(path).await;
                    self.misses.lock().unwrap_or_else(PoisonError::into_inner).extend(miss);
                    status(404, "NotFound", &error.to_string())
                }
                // Never a 404, which the reader would take for proof that the object does not exist.
                Err(error) => status(502, "", &error.to_string()),
            },
        };
        let content_type = if is_aggregated(&body) { AGGREGATED } else { JSON };
        let mut response = Response::new(Full::new(body.to_string().into()));
        *response.status_mut() = StatusCode::from_u16(code).unwrap_or(StatusCode::BAD_GATEWAY);
        response.headers_mut().insert(CONTENT_TYPE, HeaderValue::from_static(content_type));
        Ok(response)
    }

    fn filtered(&self, mut body: Value) -> (u16, Value) {
        let filter = self.filter.lock().unwrap_or_else(PoisonError::into_inner);
        let Some(filter) = &*filter else { return (200, body) };
        if body["metadata"]["name"].is_string() {
            return if filter(&mut body) { (200, body) } else { status(404, "NotFound", "The object was not found.") };
        }
        // The items of a built-in kind do not say what they are.
        let kind = Value::from(body["kind"].as_str().and_then(|kind| kind.strip_suffix("List")));
        let api_version = body["apiVersion"].clone();
        if let Some(Value::Array(items)) = body.get_mut("items") {
            items.retain_mut(|item| {
                if let Value::Object(members) = item {
                    members.entry("apiVersion").or_insert_with(|| api_version.clone());
                    members.entry("kind").or_insert_with(|| kind.clone());
                }
                filter(item)
            });
        }
        (200, body)
    }

    async fn read(&self, path: &str, wants_aggregated: bool) -> Result<Value, Error> {
        if let Some(body) = self.supplied.lock().unwrap_or_else(PoisonError::into_inner).get(path) {
            return Ok(body.clone());
        }
        // An aggregated API that is down must not hold up discovery.
        let request = Request::get(path).brief(path.starts_with("/apis/") && path.matches('/').count() == 3);
        let request = if wants_aggregated { request.accept(AGGREGATED_OR_JSON) } else { request };
        let fetch = async { Ok(self.client.send_for(&request, |body| serde_json::from_slice(body).ok()).await?.body) };
        let key = (path.to_owned(), wants_aggregated);
        let cached = self.replies.lock().unwrap_or_else(PoisonError::into_inner).entry(key).or_default().clone();
        let reply = cached.get(|_, _| true, fetch).await;

        let coming = self.coming.lock().unwrap_or_else(PoisonError::into_inner).clone();
        let is_here = |kind: &&ApiResource| group_version_path(&kind.api_version).is_ok_and(|own| own == path);
        let here: Vec<&ApiResource> = coming.iter().filter(is_here).collect();
        let mut body = match (reply, here.first()) {
            (Err(Error::NotServed { .. }), Some(kind)) => {
                json!({"apiVersion": "v1", "kind": "APIResourceList", "groupVersion": kind.api_version, "resources": []})
            }
            (reply, _) => reply?,
        };
        for ApiResource { kind, plural, namespaced, .. } in here {
            let entry = json!({"name": plural, "kind": kind, "namespaced": namespaced, "verbs": ["get", "list"]});
            find_or_add(&mut body, "resources", "/name", entry);
        }
        for kind @ ApiResource { api_version, .. } in coming.iter().filter(|_| path == "/apis") {
            let Some((name, version)) = api_version.split_once('/') else { continue };
            if is_aggregated(&body) {
                add_aggregated(&mut body, name, version, kind);
                continue;
            }
            let version = json!({"groupVersion": api_version, "version": version});
            let entry = json!({"name": name, "versions": [], "preferredVersion": version});
            if let Some(group) = find_or_add(&mut body, "groups", "/name", entry) {
                find_or_add(group, "versions", "/version", version);
            }
        }
        Ok(body)
    }

    async fn object_at(&self, path: &str) -> Option<ObjectRef> {
        let parts: Vec<&str> = path.split('/').skip(1).collect();
        let (base, rest) = parts.split_at_checked(if path.starts_with("/api/") { 2 } else { 3 })?;
        let (namespace, plural, name) = match *rest {
            ["namespaces", namespace, plural, name] => (Some(namespace), plural, name),
            [plural, name] => (None, plural, name),
            _ => return None,
        };
        let list = self.read(&format!("/{}", base.join("/")), false).await.ok()?;
        let kind = list["resources"].as_array()?.iter().find(|kind| kind["name"] == plural)?["kind"].as_str()?.into();
        let resource = ApiResource {
            api_version: base[1..].join("/"),
            kind,
            plural: plural.into(),
            namespaced: namespace.is_some(),
        };
        Some(ObjectRef::new(resource, namespace, &percent_decode_str(name).decode_utf8_lossy()))
    }
}

fn is_aggregated(body: &Value) -> bool {
    body["kind"] == "APIGroupDiscoveryList"
}

fn add_aggregated(body: &mut Value, group: &str, version: &str, kind: &ApiResource) -> Option<()> {
    let resource = json!({
        "resource": kind.plural,
        "responseKind": {"group": group, "version": version, "kind": kind.kind},
        "scope": if kind.namespaced { "Namespaced" } else { "Cluster" },
        "singularResource": "",
        "verbs": ["get", "list"],
    });
    let group = find_or_add(body, "items", "/metadata/name", json!({"metadata": {"name": group}}))?;
    let version = find_or_add(group, "versions", "/version", json!({"version": version}))?;
    find_or_add(version, "resources", "/resource", resource).map(drop)
}

/// `key` is a JSON pointer into the list's items.
fn find_or_add<'a>(parent: &'a mut Value, list: &str, key: &str, entry: Value) -> Option<&'a mut Value> {
    let items = parent.as_object_mut()?.entry(list).or_insert_with(|| json!([])).as_array_mut()?;
    let index = items.iter().position(|item| item.pointer(key) == entry.pointer(key)).unwrap_or(items.len());
    if index == items.len() {
        items.push(entry);
    }
    items.get_mut(index)
}

fn status(code: u16, reason: &str, message: &str) -> (u16, Value) {
    let body = json!({
        "apiVersion": "v1", "kind": "Status", "status": "Failure", "code": code, "reason": reason, "message": message,
    });
    (code, body)
}

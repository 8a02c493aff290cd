//! A reverse proxy in front of the API server, which records requests and breaks those that a rule picks.

mod distance;
mod fault;
mod upstream;

use std::path::PathBuf;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use http_body_util::BodyExt;
use http_body_util::channel::Channel;
use hyper::body::Incoming;
use tempfile::TempDir;

pub use distance::DistantProxy;
pub use fault::{Fault, Request};
use upstream::Upstream;

use crate::cluster::kubeconfig;
use crate::server::{Body, Failure, Reply, Server, whole_body};
use crate::{Api, Cluster, files, janitor};

type Rule = Arc<dyn Fn(&Request) -> Fault + Send + Sync>;

/// Bearer tokens pass through it, but client certificates cannot. Its own certificate is from the cluster's CA.
///
/// ```no_run
/// # use testbed::{Fault, FaultProxy, Stack};
/// # let stack = Stack::new("");
/// let proxy = FaultProxy::start(stack.cluster());
/// stack.env("KUBE_CONFIG_PATH", proxy.kubeconfig());
/// proxy.once(|request| request.verb == "POST", Fault::LoseReply);
/// stack.apply();
/// assert_eq!(proxy.writes()[0].status, None);
/// ```
pub struct FaultProxy {
    server: Server,
    relay: Arc<Relay>,
    directory: TempDir,
    cluster: Cluster,
}

struct Relay {
    upstream: Upstream,
    rule: Mutex<Rule>,
    /// Each record is shared with its request, which adds the status even if the list was cleared meanwhile.
    records: Mutex<Vec<Arc<Mutex<Request>>>>,
}

impl FaultProxy {
    /// Passes everything until it is given a rule.
    pub fn start(cluster: &Cluster) -> Self {
        let relay = Arc::new(Relay {
            upstream: Upstream::new(cluster).expect("the cluster's CA is valid"),
            rule: Mutex::new(Arc::new(|_| Fault::Pass)),
            records: Mutex::default(),
        });
        let serving = relay.clone();
        let server = Server::start(&cluster.server_certificate(), move |request| serving.clone().handle(request));
        let proxy = Self { server, relay, directory: janitor::temp_dir("proxy"), cluster: cluster.clone() };
        files::write(proxy.kubeconfig(), kubeconfig(proxy.url(), cluster.ca(), cluster.token(), "default"));
        proxy
    }

    pub fn url(&self) -> &str {
        &self.server.url
    }

    /// The administrator's kubeconfig, by way of the proxy.
    pub fn kubeconfig(&self) -> PathBuf {
        self.directory.path().join("kubeconfig")
    }

    /// The administrator's client, by way of the proxy.
    pub fn api(&self) -> Api {
        Api::new(self.url(), self.cluster.ca(), self.cluster.token())
    }

    /// Replaces the rule. It runs before a request is passed on, and may block or write to the cluster.
    pub fn rule(&self, rule: impl Fn(&Request) -> Fault + Send + Sync + 'static) -> &Self {
        *lock(&self.relay.rule) = Arc::new(rule);
        self
    }

    /// Replaces the rule with one that breaks the first request that `matches`, and no other.
    pub fn once(&self, matches: impl Fn(&Request) -> bool + Send + Sync + 'static, fault: Fault) -> &Self {
        let unspent = Mutex::new(Some(fault));
        self.rule(move |request| lock(&unspent).take_if(|_| matches(request)).unwrap_or(Fault::Pass))
    }

    pub fn pass_everything(&self) -> &Self {
        self.rule(|_| Fault::Pass)
    }

    /// Every request since the start or the last [`Self::clear`], in order of arrival.
    pub fn requests(&self) -> Vec<Request> {
        lock(&self.relay.records).iter().map(|record| lock(record).clone()).collect()
    }

    pub fn writes(&self) -> Vec<Request> {
        self.requests().into_iter().filter(Request::is_write).collect()
    }

    /// Forgets the requests so far.
    pub fn clear(&self) -> &Self {
        lock(&self.relay.records).clear();
        self
    }
}

impl Relay {
    async fn handle(self: Arc<Self>, incoming: hyper::Request<Incoming>) -> Reply {
        let (head, body) = incoming.into_parts();
        let body = body.collect().await?.to_bytes();
        let request = Request {
            verb: head.method.to_string(),
            path: head.uri.to_string(),
            headers: head.headers.clone(),
            body: String::from_utf8_lossy(&body).into_owned(),
            status: None,
        };
        let record = Arc::new(Mutex::new(request.clone()));
        lock(&self.records).push(record.clone());

        let rule = lock(&self.rule).clone();
        let fault = tokio::task::spawn_blocking(move || rule(&request)).await?;
        let response = self.respond(fault, hyper::Request::from_parts(head, whole_body(body))).await?;
        lock(&record).status = Some(response.status().as_u16());
        Ok(response)
    }

    async fn respond(&self, fault: Fault, request: hyper::Request<Body>) -> Reply {
        match fault {
            Fault::Pass => Ok(self.upstream.send(request).await?.map(|body| body.map_err(Failure::from).boxed())),
            Fault::Answer { status, headers, body } => answer(status, headers, body),
            Fault::Reset => Err("reset by the rule".into()),
            Fault::LoseReply => {
                self.upstream.send(request).await?;
                Err("reply lost by the rule".into())
            }
            Fault::NeverAnswer => std::future::pending().await,
            Fault::CutAfter(delay) => Ok(self.upstream.send(request).await?.map(|body| cut_after(delay, body))),
            Fault::ExpireWatch => {
                answer(200, vec![("Content-Type".into(), "application/json".into())], fault::expired_event())
            }
        }
    }
}

fn answer(status: u16, headers: Vec<(String, String)>, body: String) -> Reply {
    let response = hyper::Response::builder().status(status);
    let response = headers.into_iter().fold(response, |response, (name, value)| response.header(name, value));
    Ok(response.body(whole_body(body))?)
}

fn cut_after(delay: Duration, mut original: Incoming) -> Body {
    let (mut sender, body) = Channel::new(1);
    tokio::spawn(async move {
        let copy = async {
            while let Some(frame) = original.frame().await {
                sender.send(frame?).await?;
            }
            Ok::<_, Failure>(())
        };
        if !matches!(tokio::time::timeout(delay, copy).await, Ok(Ok(()))) {
            sender.abort(Failure::from("cut by the rule"));
        }
    });
    body.boxed()
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

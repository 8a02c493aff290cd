//! A Helm chart repository and an OCI registry in one server, which asks for a password.

use std::collections::BTreeMap;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex, PoisonError};

use aws_lc_rs::digest;
use base64::prelude::{BASE64_STANDARD, Engine};
use hyper::body::Incoming;
use serde_json::json;

use crate::Cluster;
use crate::server::{Reply, Server, whole_body};

const MANIFEST: &str = "application/vnd.oci.image.manifest.v1+json";

/// Its certificate is from the cluster's CA.
pub struct ChartRepository {
    server: Server,
    shelf: Arc<Shelf>,
}

#[derive(Default)]
struct Shelf {
    /// By path, each with its media type.
    files: Mutex<BTreeMap<String, (&'static str, Vec<u8>)>>,
    versions: Mutex<BTreeMap<String, Vec<String>>>,
    requests: AtomicUsize,
}

impl ChartRepository {
    pub const USERNAME: &str = "quartermaster";
    pub const PASSWORD: &str = "key to the chart room";

    pub fn start(cluster: &Cluster) -> Self {
        let shelf = Arc::new(Shelf::default());
        let served = shelf.clone();
        let handler = move |request: hyper::Request<Incoming>| std::future::ready(served.answer(&request));
        Self { server: Server::start(&cluster.server_certificate(), handler), shelf }
    }

    /// Has `index.yaml`, and each archive as `NAME-VERSION.tgz`.
    pub fn url(&self) -> &str {
        &self.server.url
    }

    /// Has each chart as `NAME`.
    pub fn oci_url(&self) -> String {
        format!("{}/charts", self.url().replace("https:", "oci:"))
    }

    pub fn requests(&self) -> usize {
        self.shelf.requests.load(Ordering::Relaxed)
    }

    pub fn publish(&self, name: &str, version: &str, archive: Vec<u8>) {
        let mut versions = self.shelf.versions.lock().unwrap_or_else(PoisonError::into_inner);
        let mut files = self.shelf.files.lock().unwrap_or_else(PoisonError::into_inner);
        versions.entry(name.into()).or_default().push(version.into());
        let entry = |name: &str, version: &str| json!({"apiVersion": "v2", "name": name, "version": version, "urls": [format!("{name}-{version}.tgz")]});
        let entries = versions.iter().map(|(name, all)| (name, all.iter().map(|it| entry(name, it)).collect()));
        let index = json!({"apiVersion": "v1", "entries": entries.collect::<BTreeMap<_, Vec<_>>>()});
        files.insert("/index.yaml".into(), ("application/json", index.to_string().into()));
        files.insert(format!("/{name}-{version}.tgz"), ("application/gzip", archive.clone()));

        let base = format!("/v2/charts/{name}");
        let mut blob = |media_type: &'static str, bytes: Vec<u8>| {
            let descriptor = json!({"mediaType": media_type, "digest": sha256(&bytes), "size": bytes.len()});
            files.insert(format!("{base}/blobs/{}", sha256(&bytes)), (media_type, bytes));
            descriptor
        };
        let config = blob("application/vnd.cncf.helm.config.v1+json", entry(name, version).to_string().into());
        let layer = blob("application/vnd.cncf.helm.chart.content.v1.tar+gzip", archive);
        let manifest =
            json!({"schemaVersion": 2, "mediaType": MANIFEST, "config": config, "layers": [layer]}).to_string();
        for reference in [version.to_owned(), sha256(manifest.as_bytes())] {
            files.insert(format!("{base}/manifests/{reference}"), (MANIFEST, manifest.clone().into()));
        }
        let tags = json!({"name": name, "tags": versions[name]});
        files.insert(format!("{base}/tags/list"), ("application/json", tags.to_string().into()));
    }
}

impl Shelf {
    fn answer(&self, request: &hyper::Request<Incoming>) -> Reply {
        self.requests.fetch_add(1, Ordering::Relaxed);
        let login = BASE64_STANDARD.encode(format!("{}:{}", ChartRepository::USERNAME, ChartRepository::PASSWORD));
        let reply = hyper::Response::builder();
        if request.headers().get("authorization").is_none_or(|given| *given != format!("Basic {login}")) {
            return Ok(reply.status(401).header("www-authenticate", "Basic realm=\"charts\"").body(whole_body(""))?);
        }
        Ok(match self.files.lock().unwrap_or_else(PoisonError::into_inner).get(request.uri().path()) {
            Some((media_type, bytes)) => reply
                .header("content-type", *media_type)
                .header("content-length", bytes.len())
                .header("docker-content-digest", sha256(bytes))
                .body(whole_body(bytes.clone()))?,
            None => reply.status(404).body(whole_body(""))?,
        })
    }
}

fn sha256(bytes: &[u8]) -> String {
    let hash = digest::digest(&digest::SHA256, bytes);
    format!("sha256:{}", hash.as_ref().iter().map(|byte| format!("{byte:02x}")).collect::<String>())
}

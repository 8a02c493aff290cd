//! A far-away API server. It delays bytes and not requests, so handshakes cost what they would, and HTTP/2 passes.

use std::path::PathBuf;
use std::time::Duration;

use tempfile::TempDir;
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::tcp::{OwnedReadHalf, OwnedWriteHalf};
use tokio::net::{TcpListener, TcpStream};
use tokio::runtime::{self, Runtime};
use tokio::sync::mpsc;
use tokio::time::{Instant, sleep, sleep_until};

use crate::cluster::kubeconfig;
use crate::{Cluster, files, janitor};

pub struct DistantProxy {
    directory: TempDir,
    /// Dropping it closes the port and every connection.
    _runtime: Runtime,
}

impl DistantProxy {
    pub fn start(cluster: &Cluster, round_trip: Duration) -> Self {
        let runtime = runtime::Builder::new_multi_thread().worker_threads(1).enable_all().build();
        let runtime = runtime.expect("cannot start a runtime");
        let listener = runtime.block_on(TcpListener::bind("127.0.0.1:0")).expect("cannot listen on loopback");
        let url = format!("https://{}", listener.local_addr().expect("a listener has an address"));
        let server = cluster.url().trim_start_matches("https://").to_owned();
        runtime.spawn(async move {
            while let Ok((near, _)) = listener.accept().await {
                tokio::spawn(connect(near, server.clone(), round_trip));
            }
        });
        let proxy = Self { directory: janitor::temp_dir("distance"), _runtime: runtime };
        files::write(proxy.user_kubeconfig(), kubeconfig(&url, cluster.ca(), cluster.user_token(), "default"));
        proxy
    }

    /// As [`Cluster::user_kubeconfig`], by way of the proxy.
    pub fn user_kubeconfig(&self) -> PathBuf {
        self.directory.path().join("kubeconfig")
    }
}

async fn connect(near: TcpStream, server: String, round_trip: Duration) -> std::io::Result<()> {
    // TCP's own handshake.
    sleep(round_trip).await;
    let far = TcpStream::connect(server).await?;
    near.set_nodelay(true).and(far.set_nodelay(true))?;
    let ((from_near, to_near), (from_far, to_far)) = (near.into_split(), far.into_split());
    tokio::join!(carry(from_near, to_far, round_trip / 2), carry(from_far, to_near, round_trip / 2));
    Ok(())
}

async fn carry(mut from: OwnedReadHalf, mut to: OwnedWriteHalf, delay: Duration) {
    let (wire, mut arrivals) = mpsc::unbounded_channel();
    let send = async move {
        let mut buffer = vec![0; 64 << 10];
        while let Ok(length @ 1..) = from.read(&mut buffer).await {
            _ = wire.send((Instant::now() + delay, buffer[..length].to_vec()));
        }
    };
    let deliver = async move {
        while let Some((due, bytes)) = arrivals.recv().await {
            sleep_until(due).await;
            if to.write_all(&bytes).await.is_err() {
                return;
            }
        }
    };
    tokio::join!(send, deliver);
}

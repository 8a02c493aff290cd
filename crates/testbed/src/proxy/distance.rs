//! A far-away API server. It delays bytes and not requests, so handshakes cost what they would, and HTTP/2 passes.

use std::path::PathBuf;
use std::time::Duration;

use tempfile::TempDir;
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::TcpStream;
use tokio::net::tcp::{OwnedReadHalf, OwnedWriteHalf};
use tokio::sync::mpsc;
use tokio::time::{Instant, sleep, sleep_until};

use crate::cluster::kubeconfig;
use crate::server::Server;
use crate::{Cluster, files, janitor};

pub struct DistantProxy {
    directory: TempDir,
    _server: Server,
}

impl DistantProxy {
    pub fn start(cluster: &Cluster, round_trip: Duration) -> Self {
        let far = cluster.url().trim_start_matches("https://").to_owned();
        let server = Server::on_loopback(move |near| connect(near, far.clone(), round_trip));
        let settings = kubeconfig(&server.url, cluster.ca(), cluster.user_token(), "default");
        let proxy = Self { directory: janitor::temp_dir("distance"), _server: server };
        files::write(proxy.user_kubeconfig(), settings);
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

//! The provider as a process: the handshake with the CLI that started it, its connections, and its end.

mod grpc;
mod lifetime;
#[cfg(unix)]
mod open_files;
mod socket;
mod tls;

use std::env;
use std::io::{self, Write};
use std::sync::Arc;

use tokio_util::sync::CancellationToken;

use self::grpc::Router;
use self::socket::Listener;
use self::tls::Tls;
use crate::service::Service;
use crate::{Provider, logger, panics};

const COOKIE_NAME: &str = "TF_PLUGIN_MAGIC_COOKIE";
const COOKIE: &str = "d602bf8f470bc67ca7faa0386276bbdd4330efaf76d1a219cb4d6991ca9872b2";

/// Ample for recursion over the deepest value. Untouched pages cost nothing.
const STACK_SIZE: usize = 16 << 20;

/// Whether Terraform or OpenTofu started this process, rather than a person.
pub fn launched_by_cli() -> bool {
    env::var(COOKIE_NAME).is_ok_and(|cookie| cookie == COOKIE)
}

/// Serves the CLI until it is done or gone. Takes over stdout, the logger, the panic hook, SIGINT and SIGTERM.
pub fn serve(provider: Provider) -> io::Result<()> {
    if env::var("PLUGIN_PROTOCOL_VERSIONS").is_ok_and(|offered| !offered.split(',').any(|version| version == "6")) {
        return Err(io::Error::other("this provider needs plugin protocol 6, which came with Terraform 1.0"));
    }
    logger::install();
    panics::install_hook();
    #[cfg(unix)]
    open_files::raise_limit();
    // The CLI does ten times our work, and malloc keeps what a thread has freed for that thread alone.
    let runtime = tokio::runtime::Builder::new_multi_thread()
        .worker_threads(1)
        .thread_stack_size(STACK_SIZE)
        .enable_all()
        .build()?;
    let outcome = runtime.block_on(run(provider));
    // Dropping the runtime would wait for blocking work, such as a name lookup.
    runtime.shutdown_background();
    outcome
}

async fn run(provider: Provider) -> io::Result<()> {
    let (stop, shutdown) = (CancellationToken::new(), CancellationToken::new());
    lifetime::watch(&stop, &shutdown)?;
    let router = Arc::new(Router { service: Service::new(provider, stop), shutdown: shutdown.clone() });
    // The CLI sends no certificate if the user has turned TLS off with TF_DISABLE_PLUGIN_TLS.
    let client_certificate = env::var("PLUGIN_CLIENT_CERT").ok().filter(|pem| !pem.is_empty());
    let tls = client_certificate.map(|pem| Tls::new(&pem)).transpose()?;
    let listener = Listener::bind().await?;

    let certificate = tls.as_ref().map_or("", |tls| &tls.announced_certificate);
    writeln!(io::stdout(), "1|6|{}|grpc|{certificate}", listener.address()?)?;
    io::stdout().flush()?;

    while let Some(accepted) = shutdown.run_until_cancelled(listener.accept()).await {
        let (stream, router) = (accepted?, router.clone());
        let acceptor = tls.as_ref().map(|tls| tls.acceptor.clone());
        tokio::spawn(async move {
            match acceptor {
                None => router.serve(Box::new(stream)).await,
                Some(acceptor) => match acceptor.accept(stream).await {
                    Ok(secured) => router.serve(Box::new(secured)).await,
                    Err(error) => log::warn!("refused a connection: {error}"),
                },
            }
        });
    }
    Ok(())
}

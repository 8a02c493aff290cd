//! Decides when the process ends, other than by the CLI's `Shutdown`.
//!
//! Ctrl-C reaches the whole process group. It is ignored: the CLI follows it with `StopProvider`, and then needs the
//! answers to the calls in flight, or it loses track of what they made.

use std::io;

use tokio_util::sync::CancellationToken;

#[cfg(unix)]
pub(super) fn watch(stop: &CancellationToken, shutdown: &CancellationToken) -> io::Result<()> {
    use std::os::unix::process::parent_id;
    use std::time::Duration;

    use tokio::signal::unix::{SignalKind, signal};
    use tokio::time::sleep;

    const PARENT_POLL: Duration = Duration::from_millis(500);
    const TERMINATION_GRACE: Duration = Duration::from_secs(5);

    // The handler outlives its listener.
    drop(signal(SignalKind::interrupt())?);
    let mut terminate = signal(SignalKind::terminate())?;
    let parent = parent_id();
    let (stop, shutdown) = (stop.clone(), shutdown.clone());
    tokio::spawn(async move {
        let orphaned = async {
            while parent_id() == parent {
                sleep(PARENT_POLL).await;
            }
        };
        // A cancelled CI job signals the whole group too, so calls in flight get time to answer.
        let terminated = async {
            terminate.recv().await;
            stop.cancel();
            sleep(TERMINATION_GRACE).await;
        };
        tokio::select! {
            () = orphaned => {}
            () = terminated => {}
        }
        shutdown.cancel();
    });
    Ok(())
}

#[cfg(windows)]
pub(super) fn watch(_stop: &CancellationToken, _shutdown: &CancellationToken) -> io::Result<()> {
    use tokio::signal::windows::{ctrl_break, ctrl_c};

    // The CLI takes Ctrl-Break for Ctrl-C. Each is ignored only while it has a listener.
    std::mem::forget((ctrl_c()?, ctrl_break()?));
    Ok(())
}

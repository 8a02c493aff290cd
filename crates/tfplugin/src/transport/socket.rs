//! Where the CLI connects: a socket in a private directory, or a loopback port on systems without Unix sockets.

pub(super) use platform::Listener;

#[cfg(unix)]
mod platform {
    use std::fs::Permissions;
    use std::os::unix::fs::PermissionsExt;
    use std::path::PathBuf;
    use std::{env, io};

    use tempfile::TempDir;
    use tokio::net::{UnixListener, UnixStream};

    const SOCKET_NAME: &str = "s";

    /// Removes its directory when dropped.
    pub struct Listener {
        listener: UnixListener,
        directory: TempDir,
    }

    impl Listener {
        pub async fn bind() -> io::Result<Listener> {
            let chosen = env::var_os("PLUGIN_UNIX_SOCKET_DIR").filter(|directory| !directory.is_empty());
            let parent = chosen.map_or_else(env::temp_dir, PathBuf::from);
            let bind = || {
                // The names are short because a socket's whole path must fit in about a hundred bytes.
                let directory = tempfile::Builder::new()
                    .prefix("plugin")
                    .permissions(Permissions::from_mode(0o700))
                    .tempdir_in(&parent)?;
                Ok(Listener { listener: UnixListener::bind(directory.path().join(SOCKET_NAME))?, directory })
            };
            bind().map_err(|error: io::Error| {
                let advice = "set PLUGIN_UNIX_SOCKET_DIR to a writable directory with a short path";
                io::Error::new(error.kind(), format!("cannot open a socket in {}: {error}; {advice}", parent.display()))
            })
        }

        /// The network and the address, as the handshake states them.
        pub fn address(&self) -> io::Result<String> {
            Ok(format!("unix|{}", self.directory.path().join(SOCKET_NAME).display()))
        }

        pub async fn accept(&self) -> io::Result<UnixStream> {
            Ok(self.listener.accept().await?.0)
        }
    }
}

#[cfg(not(unix))]
mod platform {
    use std::io;
    use std::net::Ipv4Addr;

    use tokio::net::{TcpListener, TcpStream};

    pub struct Listener(TcpListener);

    impl Listener {
        pub async fn bind() -> io::Result<Listener> {
            TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).await.map(Listener)
        }

        /// The network and the address, as the handshake states them.
        pub fn address(&self) -> io::Result<String> {
            Ok(format!("tcp|{}", self.0.local_addr()?))
        }

        pub async fn accept(&self) -> io::Result<TcpStream> {
            let (stream, _) = self.0.accept().await?;
            stream.set_nodelay(true)?;
            Ok(stream)
        }
    }
}

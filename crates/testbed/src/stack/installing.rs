//! For tests of installation, in which the CLI must find the provider as a user's would.

use std::ffi::OsStr;
use std::net::{SocketAddr, TcpListener};
use std::sync::LazyLock;
use std::thread;

use super::Stack;
use crate::{Run, Running};

impl Stack {
    /// Leaves the CLI with no configuration and an empty home directory, so that it needs `init` and an installed
    /// provider. A request to a registry goes to a proxy of ours, which hangs up.
    pub fn with_nothing_installed(&self) -> &Self {
        static DEAD_END: LazyLock<SocketAddr> = LazyLock::new(|| {
            let listener = TcpListener::bind("127.0.0.1:0").expect("cannot listen on loopback");
            let address = listener.local_addr().expect("a listener has an address");
            thread::spawn(move || listener.incoming().for_each(drop));
            address
        });
        self.unset_env("TF_CLI_CONFIG_FILE")
            .env("HTTPS_PROXY", format!("http://{}", *DEAD_END))
            .env("NO_PROXY", "127.0.0.1")
    }

    /// Runs any program to its end, as [`Self::command`] sets it up.
    #[track_caller]
    pub fn run_program(&self, program: impl AsRef<OsStr>, arguments: &[&str]) -> Run {
        let timeout = self.settings().timeout;
        Running::start(self.command(program).args(arguments), timeout).wait()
    }
}

//! Runs etcd, the API server and the controller manager on loopback.

use std::net::TcpListener;
use std::path::Path;
use std::process::Command;
use std::time::Duration;

use tempfile::TempDir;

use super::authority::{self, Authority};
use super::{Api, Kubernetes, kubeconfig};
use crate::process::{Process, read_lossily};
use crate::wait::{self, TIMEOUT};
use crate::{files, janitor, tools};

const START_ATTEMPTS: usize = 3;

/// A line for each request of `user`. Unlike a proxy, this counts requests without slowing them.
const AUDIT_POLICY: &str = "
apiVersion: audit.k8s.io/v1
kind: Policy
omitStages: [ResponseStarted, ResponseComplete]
rules: [{level: Metadata, users: [user]}]";

pub(super) struct Credentials {
    pub authority: Authority,
    pub admin_token: String,
    pub user_token: String,
}

pub(super) struct ControlPlane {
    pub url: String,
    pub api: Api,
    servers: Vec<(&'static str, Process)>,
    /// After `servers`, so that they stop before their files go.
    directory: TempDir,
}

impl ControlPlane {
    pub fn start(version: Kubernetes, credentials: &Credentials) -> Self {
        let mut failure = String::new();
        // Another process can take a port between our finding it free and the server binding it.
        for _ in 0..START_ATTEMPTS {
            match Self::try_start(version, credentials) {
                Ok(control_plane) => return control_plane,
                Err(reason) => failure = reason,
            }
        }
        panic!("the control plane did not start: {failure}");
    }

    fn try_start(version: Kubernetes, credentials: &Credentials) -> Result<Self, String> {
        let programs = version.package().directory();
        let etcd = tools::ETCD.program();
        let [etcd_port, peer_port, api_port] = free_ports();
        let url = format!("https://127.0.0.1:{api_port}");
        let api = Api::new(&url, &credentials.authority.identity.certificate, &credentials.admin_token);
        let mut plane = Self { url, api, servers: Vec::new(), directory: janitor::fast_temp_dir("control-plane") };
        plane.write_credentials(credentials);

        plane.spawn("etcd", &etcd, &etcd_flags(etcd_port, peer_port));
        plane.spawn("the API server", &programs.join("kube-apiserver"), &api_server_flags(etcd_port, api_port));
        plane.wait_until_served("/readyz")?;
        plane.spawn("the controller manager", &programs.join("kube-controller-manager"), CONTROLLER_MANAGER_FLAGS);
        // Pods are refused until a controller has made this account.
        plane.wait_until_served("/api/v1/namespaces/default/serviceaccounts/default")?;
        Ok(plane)
    }

    fn write_credentials(&self, Credentials { authority, admin_token, user_token }: &Credentials) {
        let write = |name, contents: &str| files::write(self.directory.path().join(name), contents);
        let server = authority.loopback_server();
        let account_key = authority::new_key();
        write("ca.crt", &authority.identity.certificate);
        write("ca.key", &authority.identity.key);
        write("server.crt", &server.certificate);
        write("server.key", &server.key);
        write("accounts.key", &account_key.serialize_pem());
        write("accounts.pub", &account_key.public_key_pem());
        write("tokens.csv", &format!("{admin_token},admin,admin,system:masters\n{user_token},user,user\n"));
        write("kubeconfig", &kubeconfig(&self.url, &authority.identity.certificate, admin_token, "default"));
        write("audit.yaml", AUDIT_POLICY);
    }

    pub fn audited_requests(&self) -> usize {
        read_lossily(&self.directory.path().join("audit.log")).lines().count()
    }

    fn spawn(&mut self, name: &'static str, program: &Path, flags: &str) {
        let mut command = Command::new(program);
        command.args(flags.split_whitespace()).current_dir(&self.directory).env_clear();
        // Trades memory for CPU, which is what tests run short of.
        command.env("GOGC", "300");
        self.servers.push((name, Process::spawn(&mut command)));
    }

    fn wait_until_served(&mut self, path: &str) -> Result<(), String> {
        let outcome = wait::poll(TIMEOUT, Duration::from_millis(100), || {
            for (name, server) in &mut self.servers {
                if let Some(status) = server.exit_status() {
                    return Some(Err(format!("{name} ended with {status}:\n{}", last_lines(&server.stderr()))));
                }
            }
            self.api.try_request("GET", path, None).is_ok_and(|response| response.is_success()).then_some(Ok(()))
        });
        outcome.unwrap_or_else(|| {
            let logs = self.servers.iter().map(|(name, server)| format!("\n{name}:\n{}", last_lines(&server.stderr())));
            panic!("the control plane did not serve {path} within {TIMEOUT:?}{}", logs.collect::<String>())
        })
    }
}

fn etcd_flags(client_port: u16, peer_port: u16) -> String {
    format!(
        "--data-dir=etcd --unsafe-no-fsync --logger=zap --log-level=warn
         --listen-client-urls=http://127.0.0.1:{client_port} --advertise-client-urls=http://127.0.0.1:{client_port}
         --listen-peer-urls=http://127.0.0.1:{peer_port} --initial-advertise-peer-urls=http://127.0.0.1:{peer_port}
         --initial-cluster=default=http://127.0.0.1:{peer_port}"
    )
}

/// `TaintNodesByCondition` would taint the node as not ready, and the controller that lifts the taint is off.
fn api_server_flags(etcd_port: u16, port: u16) -> String {
    format!(
        "--etcd-servers=http://127.0.0.1:{etcd_port}
         --bind-address=127.0.0.1 --secure-port={port} --advertise-address=127.0.0.1 --endpoint-reconciler-type=none
         --cert-dir=. --tls-cert-file=server.crt --tls-private-key-file=server.key
         --client-ca-file=ca.crt --token-auth-file=tokens.csv --authorization-mode=RBAC
         --service-account-issuer=https://kubernetes.default.svc
         --service-account-key-file=accounts.pub --service-account-signing-key-file=accounts.key
         --service-cluster-ip-range=10.96.0.0/16 --allow-privileged=true
         --audit-policy-file=audit.yaml --audit-log-path=audit.log
         --disable-admission-plugins=TaintNodesByCondition
         --enable-priority-and-fairness=false --profiling=false"
    )
}

/// `nodelifecycle` would evict the pods of a node that sends no heartbeat, and `podgc` would delete those that name a
/// node which does not exist. `attachdetach` polls ten times a second.
const CONTROLLER_MANAGER_FLAGS: &str = "
    --kubeconfig=kubeconfig --secure-port=0 --leader-elect=false
    --controllers=*,-nodelifecycle,-attachdetach,-podgc
    --kube-api-qps=2000 --kube-api-burst=4000 --pvclaimbinder-sync-period=2s
    --root-ca-file=ca.crt --service-account-private-key-file=accounts.key
    --cluster-signing-cert-file=ca.crt --cluster-signing-key-file=ca.key
    --flex-volume-plugin-dir=volume-plugins";

fn free_ports<const COUNT: usize>() -> [u16; COUNT] {
    let listeners = [(); COUNT].map(|()| TcpListener::bind("127.0.0.1:0").expect("cannot listen on loopback"));
    listeners.map(|listener| listener.local_addr().expect("a listener has an address").port())
}

fn last_lines(log: &str) -> String {
    let lines: Vec<_> = log.lines().collect();
    lines[lines.len().saturating_sub(20)..].join("\n")
}

use serde_json::json;
use testbed::{Cluster, Kubernetes, Stack};

#[test]
fn the_unprivileged_user_is_known_but_has_no_rights() {
    let cluster = Cluster::shared();
    let status_for = |token| cluster.api().with_token(token).request("GET", "/api/v1/secrets", None).status;
    assert_eq!([cluster.token(), cluster.user_token(), "wrong"].map(status_for), [200, 403, 401]);
}

#[test]
fn a_client_certificate_authenticates() {
    let cluster = Cluster::shared();
    let identity = cluster.client_certificate("skipper", "crew");
    let stack = Stack::new("");
    stack.file("tls.crt", identity.certificate).file("tls.key", identity.key);
    let flag = |name, file| format!("--{name}={}", stack.directory().join(file).display());

    let run =
        cluster.kubectl(&["auth", "whoami", &flag("client-certificate", "tls.crt"), &flag("client-key", "tls.key")]);

    run.assert_says("skipper").assert_says("crew");
}

#[test]
fn a_token_secret_is_filled_in() {
    let cluster = Cluster::shared();
    let namespace = cluster.fresh_namespace();
    let secret = json!({
        "metadata": {"name": "token", "annotations": {"kubernetes.io/service-account.name": "default"}},
        "type": "kubernetes.io/service-account-token",
    });
    cluster.api().create(&cluster.path(&namespace, "secrets"), &secret);
    cluster.eventually("the Secret has a token and the CA", || {
        let data = &cluster.live(&namespace, "secret/token")["data"];
        data["token"].is_string() && data["ca.crt"].is_string()
    });
}

#[test]
fn the_oldest_kubernetes_runs_pods_and_stops_when_dropped() {
    let cluster = Cluster::start(Kubernetes::Oldest);
    assert_eq!(cluster.api().get("/version")["minor"].as_str().map(|minor| &minor[..2]), Some("25"));
    let pod = json!({"metadata": {"name": "app"}, "spec": {"containers": [{"name": "app", "image": "app:1"}]}});
    cluster.api().create(&cluster.path("default", "pods"), &pod);
    cluster.eventually("the pod runs", || cluster.live("default", "pod/app")["status"]["phase"] == "Running");

    let (api, kubeconfig) = (cluster.api().clone(), cluster.kubeconfig());
    drop(cluster);

    assert!(api.try_request("GET", "/version", None).is_err());
    assert!(!kubeconfig.exists());
}

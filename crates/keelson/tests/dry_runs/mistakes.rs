//! Ordinary mistakes that only the server knows to be mistakes.

use serde_json::{Value, json};

use super::support::*;

struct Mistake {
    name: &'static str,
    right: Value,
    /// A merge patch for `right`.
    slip: Value,
    /// From the server's refusal.
    words: &'static str,
}

/// `kubernetes_patch` merges list items by their keys, so it cannot say these.
const NOT_AS_A_PATCH: [&str; 4] = ["twins", "unnamed-ports", "same-port-name", "same-mount"];

fn mistakes() -> Vec<Mistake> {
    let web = || deployment(json!({}));
    let pod = |spec: Value| json!({"spec": {"template": {"spec": spec}}});
    let container = |container: Value| pod(pod_spec(container));
    let spec = |spec: Value| json!({"spec": spec});
    let of = |api_version, kind, spec: Value| object(api_version, kind, json!({"spec": spec}));
    let job_spec = json!({"template": {"spec": merged(pod_spec(json!({})), json!({"restartPolicy": "Never"}))}});
    let cron_job = of("batch/v1", "CronJob", json!({"schedule": "0 0 1 1 *", "jobTemplate": {"spec": job_spec}}));
    let selector = json!({"matchLabels": {"app": "web"}});
    let budget = of("policy/v1", "PodDisruptionBudget", json!({"minAvailable": 1, "selector": selector}));
    let target = json!({"apiVersion": "apps/v1", "kind": "Deployment", "name": "web"});
    let scaler = of("autoscaling/v1", "HorizontalPodAutoscaler", json!({"maxReplicas": 2, "scaleTargetRef": target}));
    let secret = || object("v1", "Secret", json!({"data": {"tls.crt": "Y2VydGlmaWNhdGU="}}));
    let rules = |host: &str, path: &str| {
        let backend = json!({"service": {"name": "web", "port": {"number": 80}}});
        json!({"rules": [{"host": host, "http": {"paths": [{"path": path, "pathType": "Prefix", "backend": backend}]}}]})
    };
    let ingress = || of("networking.k8s.io/v1", "Ingress", rules("a.example.com", "/"));
    let block =
        |except: &str| json!({"ingress": [{"from": [{"ipBlock": {"cidr": "10.0.0.0/16", "except": [except]}}]}]});
    let policy = merged(block("10.0.1.0/24"), json!({"podSelector": selector, "policyTypes": ["Ingress"]}));
    let limits = |min: &str| json!({"limits": [{"type": "PersistentVolumeClaim", "min": {"storage": min}, "max": {"storage": "2Gi"}}]});
    let scratch = json!({"volumes": [{"name": "scratch", "emptyDir": {}}]});
    let mount = json!({"name": "scratch", "mountPath": "/tmp"});
    let field = |path: &str| json!({"fieldRef": {"fieldPath": path}});
    let handler = json!({"exec": {"command": ["true"]}});
    let twin = json!({"name": "app", "image": "app:1"});

    #[rustfmt::skip]
    let table = [
        ("selector", web(), selecting("web2"), "`selector` does not match template `labels`"),
        ("request", web(), container(json!({"resources": {"requests": {"cpu": "2"}, "limits": {"cpu": "1"}}})), "must be less than or equal to cpu limit"),
        ("mount", web(), container(json!({"volumeMounts": [mount]})), "Not found: \"scratch\""),
        ("twins", web(), pod(json!({"containers": [twin, twin]})), "Duplicate value: \"app\""),
        ("no-handler", web(), container(json!({"livenessProbe": {"periodSeconds": 5}})), "must specify a handler type"),
        ("two-sources", web(), container(json!({"env": [{"name": "A", "value": "a", "valueFrom": field("metadata.name")}]})), "may not be specified when `value` is not empty"),
        ("no-room", web(), spec(json!({"strategy": {"rollingUpdate": {"maxSurge": 0, "maxUnavailable": 0}}})), "may not be 0 when `maxSurge` is 0"),
        ("two-handlers", web(), container(json!({"readinessProbe": merged(handler.clone(), json!({"tcpSocket": {"port": 80}}))})), "more than 1 handler type"),
        ("threshold", web(), container(json!({"livenessProbe": merged(handler, json!({"successThreshold": 2}))})), "must be 1"),
        ("field-path", web(), container(json!({"env": [{"name": "A", "valueFrom": field("metadata.nmae")}]})), "metadata.nmae"),
        ("escalation", web(), container(json!({"securityContext": {"privileged": true, "allowPrivilegeEscalation": false}})), "cannot set `allowPrivilegeEscalation` to false"),
        ("same-mount", merged(web(), pod(scratch.clone())), container(json!({"volumeMounts": [mount, mount]})), "must be unique"),
        ("deadline", web(), spec(json!({"minReadySeconds": 60, "progressDeadlineSeconds": 30})), "must be greater than minReadySeconds"),
        ("toleration", web(), pod(json!({"tolerations": [{"key": "a", "operator": "Exists", "value": "b"}]})), "value must be empty when `operator` is 'Exists'"),
        ("no-resolver", web(), pod(json!({"dnsPolicy": "None"})), "must provide `dnsConfig`"),
        ("sub-path", merged(web(), pod(scratch)), container(json!({"volumeMounts": [merged(mount.clone(), json!({"subPath": "/a"}))]})), "must be a relative path"),
        ("local-traffic", service(json!({})), spec(json!({"externalTrafficPolicy": "Local"})), "may only be set for externally-accessible services"),
        ("always", of("batch/v1", "Job", job_spec.clone()), pod(json!({"restartPolicy": "Always"})), "spec.template"),
        ("zone", cron_job, spec(json!({"timeZone": "Europe/Atlantis"})), "unknown time zone"),
        ("unnamed-ports", service(json!({})), spec(json!({"ports": [{"port": 80}, {"port": 443}]})), "name: Required value"),
        ("same-port-name", service(json!({})), spec(json!({"ports": [{"name": "a", "port": 80}, {"name": "a", "port": 443}]})), "Duplicate value: \"a\""),
        ("source-ranges", service(json!({})), spec(json!({"loadBalancerSourceRanges": ["10.0.0.0/8"]})), "may only be used when `type` is 'LoadBalancer'"),
        ("both-bounds", budget, spec(json!({"maxUnavailable": 1})), "cannot be both set"),
        ("min-over-max", scaler, spec(json!({"minReplicas": 5})), "must be greater than or equal to `minReplicas`"),
        ("slash", config_map(json!({"a": "b"})), json!({"data": {"a/b": "c"}}), "a valid config key"),
        ("no-key", secret(), json!({"type": "kubernetes.io/tls"}), "data[tls.key]: Required value"),
        ("no-login", secret(), json!({"type": "kubernetes.io/dockerconfigjson"}), "data[.dockerconfigjson]: Required value"),
        ("relative-path", ingress(), spec(rules("a.example.com", "api")), "must be an absolute path"),
        ("host-with-port", ingress(), spec(rules("a.example.com:443", "/")), "RFC 1123 subdomain"),
        ("outside", of("networking.k8s.io/v1", "NetworkPolicy", policy), spec(block("10.1.0.0/24")), "strict subset"),
        ("empty-range", of("v1", "LimitRange", limits("1Gi")), spec(limits("3Gi")), "is greater than max value"),
    ];
    table.map(|(name, right, slip, words)| Mistake { name, right, slip, words }).into()
}

#[track_caller]
fn assert_catches<'a>(said: &Said, families: &[&str], mistakes: impl Iterator<Item = &'a Mistake> + Clone) {
    let cases =
        families.iter().flat_map(|family| mistakes.clone().map(move |it| (format!("{family}-{}", it.name), it)));
    let missed: Vec<_> =
        cases.filter(|(name, it)| said.about(name, it.words).is_none()).map(|(name, _)| name).collect();
    assert!(missed.is_empty(), "the plan missed {missed:?}:\n{}", said.text());
}

#[test]
fn each_mistake_is_caught_in_every_family_and_its_correction_raises_nothing() {
    let (stack, mistakes) = (stack("warn"), mistakes());
    let right: Vec<_> = mistakes.iter().map(|it| (it.name, it.right.clone())).collect();
    let wrong: Vec<_> = mistakes.iter().map(|it| (it.name, merged(it.right.clone(), it.slip.clone()))).collect();
    let proxy = stack.proxy();

    configure(&stack, &wrong);
    let creates = plan(&stack);
    assert_catches(&creates, &OWNERS, mistakes.iter());
    assert!(creates.success, "{}", creates.text());
    assert!(proxy.writes().is_empty());
    assert!(dry_runs(&proxy).iter().all(|request| request.path.contains("fieldValidation=Strict")));
    let line = &creates.assert_has("warning", "typed-twins", "Duplicate")["snippet"]["context"];
    assert!(line.as_str().unwrap().contains("container"), "it points at {line}");

    configure(&stack, &right);
    apply(stack.env("KUBE_DRY_RUN", "error")).assert_is_silent();

    proxy.clear();
    let patchable = mistakes.iter().filter(|it| !NOT_AS_A_PATCH.contains(&it.name));
    assert!(patchable.clone().count() >= 25);
    let patch = |it: &Mistake| editing(&stack, &named(&stack, "typed", it.name, &it.right), json!({"patch": it.slip}));
    let patches: Value = patchable.clone().map(|it| (it.name, patch(it))).collect();
    stack.file("patches.tf.json", json!({"resource": {"kubernetes_patch": patches}}).to_string());
    let patched = plan(&stack);
    assert_catches(&patched, &["typed"], patchable.clone());
    assert!(!patched.success);
    assert_eq!(dry_runs(&proxy).len(), patchable.count(), "an object with no change costs none");

    configure(stack.file("patches.tf.json", "{}"), &wrong);
    let edits = plan(stack.env("KUBE_DRY_RUN", "warn"));
    assert_catches(&edits, &OWNERS, mistakes.iter());
    for family in OWNERS {
        let summary =
            if family == "bundle" { "objects of this resource" } else { "The cluster would refuse to update" };
        edits.assert_has("warning", &format!("{family}-request"), summary);
        for replaced in ["selector", "no-key", "always"] {
            edits.assert_has("error", &format!("{family}-{replaced}"), "has not been deleted");
        }
    }
    assert!(proxy.writes().is_empty());
}

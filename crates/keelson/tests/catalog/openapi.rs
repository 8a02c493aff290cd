//! The catalog against the server's OpenAPI. For a new Kubernetes, change the pin and add the lines that these name.

use std::collections::BTreeSet;
use std::sync::LazyLock;

use keelson::catalog::{self, Destination, Field, Kind, Scalar, Scope, Shape, Source};
use serde_json::Value;
use testbed::Cluster;

use super::pattern::{Exceptions, assert_none, root};

const KINDS_LEFT_OUT: &[(&str, &str)] = &[
    ("CertificateSigningRequest", "it has a resource of its own, which is not a table"),
    ("CustomResourceDefinition", "its schema is recursive, which Terraform's cannot be; use kubernetes_manifest"),
    ("{ReplicaSet,PodTemplate}", "people write Deployments, and each pod spec makes every CLI run slower"),
    ("{ControllerRevision,Event,IPAddress,Lease,VolumeAttachment}", "controllers write them"),
    ("{Node,CSINode,CSIStorageCapacity,ResourceSlice}", "kubelets and drivers write them"),
];

/// By JSON path.
const FIELDS_LEFT_OUT: &[(&str, &str)] = &[
    ("metadata.{creationTimestamp,deletionTimestamp,deletionGracePeriodSeconds,managedFields,selfLink}", SERVER),
    ("metadata.{finalizers,ownerReferences}", "controllers keep these lists"),
    ("volumeClaimTemplates.{apiVersion,kind,status}", SERVER),
    ("claimRef.{apiVersion,kind,uid,resourceVersion,fieldPath}", SERVER),
    ("spec.{overhead,priority}", "admission copies them from the pod's classes, and refuses other values"),
    ("spec.serviceAccount", "the old name of serviceAccountName"),
    ("spec.ephemeralContainers", "only kubectl debug's subresource takes them"),
    ("spec.resources.claims", "only a container can name claims"),
    ("{scaleIO,storageos,quobyte.tenant,glusterfs.endpointsNamespace}", "their drivers were removed from Kubernetes"),
    ("namespace_v1.spec", "it holds only finalizers, which an update cannot change"),
    ("secrets.{apiVersion,kind,namespace,uid,resourceVersion,fieldPath}", "Kubernetes reads only the name"),
    ("secret_v1.stringData", "data takes plain text"),
    ("readinessProbe.terminationGracePeriodSeconds", "the server refuses it there"),
    ("deprecatedTopology", "the v1 API ignores it"),
    ("role_v1.rules.nonResourceURLs", "only a cluster role can have them"),
    (
        "{ephemeral.volumeClaimTemplate,resource_claim_template_v1.spec}.metadata.\
         {name,generateName,namespace,uid,resourceVersion,generation}",
        "these templates take only labels and annotations",
    ),
    ("{job_v1.spec,jobTemplate.spec}.template.metadata.namespace", "a job's pods are in its namespace"),
    ("default_service_account_v1.metadata.generateName", "its name is fixed"),
];

const SERVER: &str = "only the server sets them";

/// Fields behind a feature gate that is off. The test fails once the server has the gate on.
const GATED: &[(&str, &str)] = &[
    ("volumes.image", "ImageVolume"),
    ("sources.clusterTrustBundle", "ClusterTrustBundleProjection"),
    ("sources.podCertificate", "PodCertificateRequest"),
    ("valueFrom.fileKeyRef", "EnvFiles"),
    ("lifecycle.stopSignal", "ContainerStopSignals"),
    ("restartPolicyRules", "ContainerRestartRules"),
    ("spec.hostnameOverride", "HostnameOverride"),
    ("dataSourceRef.namespace", "CrossNamespaceVolumeDataSource"),
    ("stateful_set_v1*rollingUpdate.maxUnavailable", "MaxUnavailableStatefulSet"),
    ("{scaleUp,scaleDown}.tolerance", "HPAConfigurableTolerance"),
    ("nodeAllocatableUpdatePeriodSeconds", "MutableCSINodeAllocatableCount"),
    ("spec.extendedResourceName", "DRAExtendedResource"),
    ("{exactly,firstAvailable}.tolerations", "DRADeviceTaints"),
    ("{exactly.capacity,firstAvailable.capacity,constraints.distinctAttribute}", "DRAConsumableCapacity"),
];

/// Names that are not the API's in snake case or in the singular. They are hashicorp/kubernetes'.
const RENAMED: &[(&str, &str)] = &[
    ("daemon_set_v1.spec.strategy", "updateStrategy"),
    ("storage_provisioner", "provisioner"),
    ("data_disk_uri", "diskURI"),
    ("endpoints_name", "endpoints"),
    ("ceph_monitors", "monitors"),
    ("rbd_image", "image"),
    ("rbd_pool", "pool"),
    ("rados_user", "user"),
];

/// Fields that their kind's `to_api` moves, and the JSON path where they land.
pub const MOVED: &[(&str, &str)] = &[
    ("secret_v1.{binary_data,data_wo,binary_data_wo}", "data"),
    (
        "horizontal_pod_autoscaler.spec.target_cpu_utilization_percentage",
        "spec.metrics.resource.target.averageUtilization",
    ),
];

static DEFINITIONS: LazyLock<Value> =
    LazyLock::new(|| Cluster::shared().api().get("/openapi/v2")["definitions"].take());

/// A kind's schema, if the server has its API.
pub fn definition(kind: &Kind) -> Option<&'static Value> {
    let (group, version) = kind.api_version.split_once('/').unwrap_or(("", kind.api_version));
    DEFINITIONS.as_object().unwrap().values().find(|definition| {
        let named = &definition["x-kubernetes-group-version-kind"][0];
        named["group"] == group && named["version"] == version && named["kind"] == kind.kind
    })
}

fn referent(schema: &Value) -> Option<&str> {
    schema["$ref"].as_str()?.strip_prefix("#/definitions/")
}

fn resolve(schema: &Value) -> &Value {
    referent(schema).map_or(schema, |name| &DEFINITIONS[name])
}

fn api_type(schema: &Value) -> String {
    match (referent(schema).and_then(|name| name.rsplit('.').next()), schema["type"].as_str()) {
        (Some(special @ ("Quantity" | "IntOrString" | "RawExtension")), _) => special.into(),
        (Some(_), _) => "object".into(),
        (_, Some("array")) => format!("list of {}", api_type(&schema["items"])),
        (_, Some("object")) => format!("map of {}", api_type(&schema["additionalProperties"])),
        _ if schema["format"] == "byte" => "bytes".into(),
        (_, other) => other.unwrap_or_default().into(),
    }
}

fn table_type(field: &Field) -> String {
    let name = |scalar: &Scalar| match scalar {
        Scalar::String => "string",
        Scalar::Bool => "boolean",
        Scalar::Int | Scalar::IntInString | Scalar::Octal => "integer",
        Scalar::IntOrString => "IntOrString",
        Scalar::Quantity => "Quantity",
        Scalar::Encoded | Scalar::Base64 => "bytes",
        Scalar::Embedded => "RawExtension",
    };
    match &field.shape {
        Shape::One(scalar) => name(scalar).into(),
        Shape::List(scalar) | Shape::Set(scalar) => format!("list of {}", name(scalar)),
        Shape::Map(scalar) => format!("map of {}", name(scalar)),
        Shape::Block(block) => if block.repeated { "list of object" } else { "object" }.into(),
    }
}

/// The fields that make up one JSON object.
fn sent(fields: &[Field]) -> Vec<&Field> {
    let fields = fields.iter().filter(|field| field.destination == Destination::Object);
    let flatten = |field| match Field::as_block(field) {
        Some(block) if block.inline => sent(&block.fields),
        _ => vec![field],
    };
    fields.flat_map(flatten).collect()
}

struct Walk {
    left_out: Exceptions,
    gated: Exceptions,
    renamed: Exceptions,
    moved: Exceptions,
    fields: usize,
    faults: Vec<String>,
}

impl Walk {
    /// `implied` are the members that need no field. With `None`, it is a result, and may show only a part.
    fn object(&mut self, path: &str, fields: &[Field], schema: &Value, implied: Option<&[&str]>, scope: Scope) {
        let properties = resolve(schema.get("items").unwrap_or(schema))["properties"].as_object().unwrap();
        let fields = sent(fields);
        for name in properties.keys().filter(|name| !fields.iter().any(|field| field.json == **name)) {
            let path = format!("{path}.{name}");
            let is_implied = implied.is_none_or(|implied| implied.contains(&name.as_str()));
            if !is_implied && !self.left_out.excuse(&path) && !self.gated.excuse(&path) {
                self.faults.push(format!("{path} is not in the catalog"));
            }
        }
        for field in fields {
            self.fields += 1;
            let (named, path) = (format!("{path}.{}", field.name), format!("{path}.{}", field.json));
            let Some(property) = properties.get(&field.json) else {
                if !self.moved.excuse(&named) {
                    self.faults.push(format!("{path} is not in the API"));
                }
                continue;
            };
            if !is_named_alike(field) && self.renamed.reason(&named) != Some(&field.json) {
                self.faults.push(format!("{path} is called {}", field.name));
            }
            if table_type(field) != api_type(property) {
                self.faults.push(format!("{path} is {} in the API, not {}", api_type(property), table_type(field)));
            } else if field.as_block().is_some() {
                let inner: &[&str] =
                    if scope == Scope::Cluster && field.name == "metadata" { &["namespace"] } else { &[] };
                let inner = implied.filter(|_| field.source != Source::ReadOnly).map(|_| inner);
                self.object(&path, field.fields(), property, inner, Scope::Namespace);
            } else {
                self.allows_all_values(&path, field, property.get("items").unwrap_or(property));
            }
        }
    }

    fn allows_all_values(&mut self, path: &str, field: &Field, schema: &Value) {
        // A second list narrows the first for one place, as with a Deployment's restart policy.
        let Some(catalog::Check::OneOf(allowed)) = field.checks.first() else { return };
        let values = schema["enum"].as_array().into_iter().flatten().filter_map(Value::as_str);
        let refused = values.filter(|value| !value.is_empty() && !allowed.contains(value));
        self.faults.extend(refused.map(|value| format!("{path} does not allow {value}")));
    }
}

fn is_named_alike(field: &Field) -> bool {
    let (name, json) = (field.name.replace('_', ""), field.json.to_lowercase());
    [name.clone(), format!("{name}s"), format!("{name}es"), format!("{}ies", name.trim_end_matches('y'))]
        .contains(&json)
}

#[test]
fn the_tables_and_the_api_have_the_same_fields() {
    let mut walk = Walk {
        left_out: Exceptions::new(FIELDS_LEFT_OUT),
        gated: Exceptions::new(GATED),
        renamed: Exceptions::new(RENAMED),
        moved: Exceptions::new(MOVED),
        fields: 0,
        faults: Vec::new(),
    };
    for table in catalog::tables() {
        let (kind, implied) = (table.kind, ["apiVersion", "kind", "status"]);
        match definition(kind) {
            Some(schema) => walk.object(&root(kind.names[0]), table.fields(), schema, Some(&implied), kind.scope),
            None if kind.successor.is_some() => {}
            None => walk.faults.push(format!("{} is not served, and names no successor", kind.names[0])),
        }
    }
    let Walk { left_out, gated, renamed, fields, mut faults, .. } = walk;
    faults.extend([&left_out, &gated, &renamed].into_iter().flat_map(Exceptions::unused));

    let metrics = Cluster::shared().api().get("/metrics");
    for (_, gate) in GATED {
        let start = format!("kubernetes_feature_enabled{{name=\"{gate}\"");
        if !metrics.as_str().unwrap().lines().any(|line| line.starts_with(&start) && line.ends_with(" 0")) {
            faults.push(format!("the gate {gate} is not off, so its fields belong in the catalog"));
        }
    }
    println!("{fields} fields agree with the API. Left out:");
    left_out.print();
    gated.print();
    assert_none(&faults);
}

#[test]
fn every_kind_that_people_write_has_a_table() {
    let cluster = Cluster::shared();
    let groups = cluster.api().get("/apis");
    let versions = groups["groups"].as_array().unwrap().iter().flat_map(|group| group["versions"].as_array().unwrap());
    let versions = versions.map(|version| version["groupVersion"].as_str().unwrap()).chain(["v1"]);

    let left_out = Exceptions::new(KINDS_LEFT_OUT);
    let (mut typed, mut faults) = (BTreeSet::new(), Vec::new());
    // Other tests register groups under example.com while this one runs.
    for version in versions.filter(|version| !["alpha", "beta", "example.com"].iter().any(|it| version.contains(it))) {
        let resources = cluster.api().get(&super::api_root(version));
        for resource in resources["resources"].as_array().unwrap() {
            let can = |verb: &str| resource["verbs"].as_array().unwrap().contains(&verb.into());
            let kind = resource["kind"].as_str().unwrap();
            match catalog::find(version, kind).map(|table| table.kind) {
                _ if !can("create") || !can("list") => {}
                Some(ours) if resource["name"] != ours.plural => faults.push(format!("{kind} has the wrong plural")),
                Some(ours) if resource["namespaced"] != (ours.scope == Scope::Namespace) => {
                    faults.push(format!("{kind} has the wrong scope"));
                }
                Some(_) => _ = typed.insert(kind.to_owned()),
                None if left_out.excuse(&format!(".{kind}")) => {}
                None => faults.push(format!("{kind} of {version} has no table")),
            }
        }
    }
    faults.extend(left_out.unused());
    println!("{} kinds have a table. Left out:", typed.len());
    left_out.print();
    assert_none(&faults);
}

//! Blocks that many kinds share: metadata, selectors and references.

use super::words::*;

pub fn labels() -> Field {
    string_map("labels")
        .metadata_map(MetadataMap::Labels)
        .check(Check::Keys(checks::label_key))
        .must(checks::label_value)
}

pub fn annotations() -> Field {
    string_map("annotations").metadata_map(MetadataMap::Annotations).check(Check::Keys(checks::annotation_key))
}

/// The metadata of a template. Nothing in it names an object, and a namespace that it already has stays.
pub fn template_metadata() -> Field {
    let fields = vec![
        string("name").computed().kept().must(checks::subdomain),
        string("generate_name").shared().kept().must(checks::name_prefix),
        string("namespace").shared().kept(),
        labels(),
        annotations(),
        int("generation").read_only(),
        string("resource_version").read_only(),
        string("uid").read_only(),
    ];
    block("metadata", fields).required()
}

/// The metadata of a template whose objects the server names.
pub fn labels_and_annotations_only() -> Field {
    block("metadata", vec![labels(), annotations()]).empty_is_absent()
}

/// The metadata of a cluster-scoped object.
pub fn cluster_metadata() -> Field {
    template_metadata().without("namespace").with("name", Field::immutable).with("generate_name", |prefix| {
        // The server would take a new prefix, but whoever changes it wants a new name.
        prefix.picked_if(|_| true).replace_if(|edit| {
            let name = lookup(edit.prior, "metadata.name").as_str().unwrap_or_default();
            let had_one = edit.before.as_str().is_some_and(|prefix| !prefix.is_empty());
            had_one || !edit.after.as_str().is_some_and(|prefix| name.starts_with(prefix))
        })
    })
}

/// The metadata of a namespaced object.
pub fn metadata() -> Field {
    cluster_metadata().and(string("namespace").default("default").spelled_out().immutable().must(checks::dns_label))
}

/// The server copies the template's labels to a job or a replication controller that has none.
pub fn metadata_with_template_labels() -> Field {
    metadata().with("labels", |labels| labels.computed().derived(template_labels))
}

pub fn template_labels(seen: &Seen<'_>) -> tfplugin::Value {
    lookup(seen.resource, "spec.template.metadata.labels").clone()
}

/// For kinds such as roles, whose names need only fit in a URL.
pub fn with_any_name(metadata: Field) -> Field {
    let loosen = |name: Field| Field { checks: vec![Check::Text(checks::path_segment)], ..name };
    metadata.with("name", loosen).with("generate_name", loosen)
}

pub fn requirements(name: &'static str, json: &str) -> Field {
    blocks(name, json, vec![string("key"), string("operator"), string_set("values")])
}

pub fn label_selector(name: &'static str) -> Field {
    block(name, label_selector_fields())
}

pub fn label_selector_fields() -> Vec<Field> {
    vec![string_map("match_labels"), requirements("match_expressions", "matchExpressions")]
}

/// A service that the API server calls.
pub fn service_reference() -> Field {
    block("service", vec![string("name").required(), string("namespace").required(), port_number("port").default(443)])
}

/// Tools such as cert-manager write it into the object.
pub fn injected_ca_bundle() -> Field {
    scalar("ca_bundle", Scalar::Encoded).shared().assigned()
}

pub fn node_selector_term() -> Vec<Field> {
    let required = |terms: Field| terms.with("key", Field::required).with("operator", Field::required);
    vec![requirements("match_expressions", "matchExpressions"), required(requirements("match_fields", "matchFields"))]
}

pub fn protocol() -> Field {
    one_of("protocol", &["TCP", "UDP", "SCTP"]).default("TCP")
}

pub fn port_number(name: &'static str) -> Field {
    int(name).between(1, 65535)
}

pub fn port_number_or_name(name: &'static str) -> Field {
    scalar(name, Scalar::IntOrString).must(checks::port_number_or_name)
}

pub fn count_or_percentage(name: &'static str) -> Field {
    scalar(name, Scalar::IntOrString).must(checks::count_or_percentage)
}

/// `status.load_balancer.ingress`, with these members.
pub fn load_balancer_status(ingress: Vec<Field>) -> Field {
    let load_balancer = block("load_balancer", vec![blocks("ingress", "ingress", ingress)]).required();
    block("status", vec![load_balancer]).required().read_only()
}

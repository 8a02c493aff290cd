//! The `admissionregistration.k8s.io` group: webhooks and admission policies.

use super::common::*;
use super::words::*;

pub const KINDS: &[&Kind] =
    &[&MUTATING, &UNVERSIONED_MUTATING, &VALIDATING, &UNVERSIONED_VALIDATING, &POLICY, &POLICY_BINDING];

const ADMISSION: Kind = Kind { api_version: "admissionregistration.k8s.io/v1", scope: Scope::Cluster, ..Kind::BASE };

const MUTATING: Kind = Kind {
    names: &["kubernetes_mutating_webhook_configuration_v1"],
    kind: "MutatingWebhookConfiguration",
    plural: "mutatingwebhookconfigurations",
    fields: || {
        let reinvocation = one_of("reinvocation_policy", &["Never", "IfNeeded"]).default("Never");
        vec![cluster_metadata(), webhooks().and(reinvocation)]
    },
    identity_version: 1,
    ..ADMISSION
};

const VALIDATING: Kind = Kind {
    names: &["kubernetes_validating_webhook_configuration_v1"],
    kind: "ValidatingWebhookConfiguration",
    plural: "validatingwebhookconfigurations",
    fields: || vec![cluster_metadata(), webhooks()],
    identity_version: 1,
    ..ADMISSION
};

// These two would be aliases, but hashicorp/kubernetes gives them no identity.
const UNVERSIONED_MUTATING: Kind = Kind {
    names: &["kubernetes_mutating_webhook_configuration"],
    successor: Some(MUTATING.names[0]),
    identity_version: 0,
    data_source: DataSource::NONE,
    ..MUTATING
};

const UNVERSIONED_VALIDATING: Kind = Kind {
    names: &["kubernetes_validating_webhook_configuration"],
    successor: Some(VALIDATING.names[0]),
    identity_version: 0,
    data_source: DataSource::NONE,
    ..VALIDATING
};

fn failure_policy() -> Field {
    one_of("failure_policy", &["Fail", "Ignore"])
}

fn match_policy() -> Field {
    one_of("match_policy", &["Equivalent", "Exact"])
}

fn rules(name: &'static str, json: &str) -> Field {
    let fields = vec![
        strings("api_groups").required(),
        strings("api_versions").required(),
        strings("resources").required(),
        strings("operations").required().check(Check::OneOf(&["CREATE", "UPDATE", "DELETE", "CONNECT", "*"])),
        one_of("scope", &["*", "Cluster", "Namespaced"]),
    ];
    blocks(name, json, fields)
}

fn named_expressions(name: &'static str, json: &str) -> Field {
    blocks(name, json, vec![string("name").required(), string("expression").required()])
}

fn webhooks() -> Field {
    let client =
        vec![string("url").must(checks::https_url), service_reference().and(string("path")), injected_ca_bundle()];
    let fields = vec![
        string("name").required(),
        block("client_config", client).required(),
        strings("admission_review_versions"),
        one_of("side_effects", &["None", "NoneOnDryRun", "Some", "Unknown"]),
        rules("rule", "rules").with("scope", |scope| scope.default("*")),
        label_selector("namespace_selector").empty_is_absent(),
        label_selector("object_selector").empty_is_absent(),
        named_expressions("match_condition", "matchConditions").shared(),
        match_policy().default("Equivalent"),
        failure_policy().default("Fail"),
        int("timeout_seconds").default(10).between(1, 30),
    ];
    blocks("webhook", "webhooks", fields)
}

fn policy_rules(name: &'static str, json: &str) -> Field {
    rules(name, json).with("scope", |scope| scope.blank("*")).and(strings("resource_names"))
}

/// The one type that hashicorp/kubernetes writes with `=`, and so with plural names.
const POLICY: Kind = Kind {
    names: &["kubernetes_validating_admission_policy_v1"],
    kind: "ValidatingAdmissionPolicy",
    plural: "validatingadmissionpolicies",
    fields: || {
        let metadata =
            Field { source: Source::Optional, ..cluster_metadata() }.and(string("namespace").without_effect());
        let validation =
            vec![string("expression").required(), string("message"), string("message_expression"), string("reason")];
        let audit_annotation = vec![string("key").required(), string("value_expression").required()];
        let spec = vec![
            match_constraints(),
            named_expressions("match_conditions", "matchConditions"),
            block("param_kind", vec![string("api_version").required(), string("kind").required()]),
            blocks("variables", "variables", vec![string("name"), string("expression")]),
            blocks("validations", "validations", validation),
            blocks("audit_annotations", "auditAnnotations", audit_annotation),
            failure_policy().required(),
        ];
        vec![metadata.attribute_syntax(), block("spec", spec).required().attribute_syntax()]
    },
    ..ADMISSION
};

fn match_constraints() -> Field {
    let selector =
        |name| label_selector(name).with("match_expressions.values", |_| strings("values")).empty_is_absent();
    let fields = vec![
        policy_rules("resource_rules", "resourceRules"),
        policy_rules("exclude_resource_rules", "excludeResourceRules"),
        selector("namespace_selector"),
        block("object_selector", vec![selector("label_selector").inline()]).empty_is_absent(),
        match_policy().blank("Equivalent"),
    ];
    block("match_constraints", fields).required()
}

const POLICY_BINDING: Kind = Kind {
    names: &["kubernetes_validating_admission_policy_binding_v1"],
    kind: "ValidatingAdmissionPolicyBinding",
    plural: "validatingadmissionpolicybindings",
    fields: || {
        let matches = vec![
            policy_rules("resource_rule", "resourceRules"),
            policy_rules("exclude_resource_rule", "excludeResourceRules"),
            label_selector("namespace_selector").empty_is_absent(),
            label_selector("object_selector").empty_is_absent(),
            match_policy().blank("Equivalent"),
        ];
        let parameters = vec![
            string("name"),
            string("namespace"),
            label_selector("selector"),
            one_of("parameter_not_found_action", &["Allow", "Deny"]).required(),
        ];
        let spec = vec![
            string("policy_name").required(),
            string_set("validation_actions").required().check(Check::OneOf(&["Deny", "Warn", "Audit"])),
            block("match_resources", matches),
            block("param_ref", parameters),
        ];
        vec![cluster_metadata(), block("spec", spec).required()]
    },
    ..ADMISSION
};

//! What the types that are not a whole object add to the catalog's words.

use cluster::ApiResource;
use tfplugin::schema::Schema;
use tfplugin::{Call, Diagnostic, Instance, Path, Plan, PlanRequest, Value};

use crate::catalog::{Field, checks, lookup, single, string};
use crate::schema::configured::Configured;
use crate::schema::meaning::items;
use crate::schema::validate::validate;
use crate::schema::{self, describe};

pub fn api_resource(api_version: &str, kind: &str, plural: &str, namespaced: bool) -> ApiResource {
    ApiResource { api_version: api_version.into(), kind: kind.into(), plural: plural.into(), namespaced }
}

/// The text at a dotted path, unless it is empty.
pub fn text<'a>(value: &'a Value, path: &str) -> Option<&'a str> {
    lookup(value, path).as_text()
}

pub fn namespace(value: &Value) -> &str {
    text(value, "metadata.namespace").unwrap_or("default")
}

pub fn id(description: &'static str) -> Field {
    string("id").computed().local(description)
}

/// Describes the fields inside a shared block, by dotted path.
pub fn described(field: Field, descriptions: &[(&str, &'static str)]) -> Field {
    descriptions.iter().fold(field, |field, (path, description)| field.with(path, |inner| inner.describe(description)))
}

/// The `metadata` of an ephemeral resource or an action.
pub fn reference(description: &'static str) -> Field {
    let name = string("name").required().must(checks::subdomain).describe("Its name.");
    let namespace = string("namespace").must(checks::dns_label).describe("Its namespace, by default `default`.");
    single("metadata", vec![name, namespace]).describe(description)
}

pub fn timeouts(operation: &'static str, description: &'static str) -> Field {
    single("timeouts", vec![string(operation).local(description).must(checks::duration)])
        .empty_is_absent()
        .local("Limits on waiting.")
}

pub fn schema(fields: &[Field], description: &'static str) -> Schema {
    describe::block(fields).describe(description).into()
}

/// Terraform cannot be told that a single block is required, so this checks it too.
pub fn validate_with_blocks(call: &Call, fields: &[Field], config: &Value, required: &[&str]) {
    validate(call, fields, config);
    for name in required.iter().filter(|name| !config.get(name).is_unknown() && items(config.get(name)).is_empty()) {
        let error = Diagnostic::error(format!("Missing {name} block"));
        call.report(error.detail(format!("Add a {name} block.")).at(Path::attribute(name)));
    }
}

/// Plans by the table alone, so that it needs no cluster and gives the same answer during apply.
pub fn plan(fields: &[Field], request: &PlanRequest) -> Plan {
    let planned = schema::plan::plan(fields, &request.config, &request.prior.value, &Configured::new());
    Plan {
        planned: Instance { value: planned.value, private: request.prior.private.clone() },
        requires_replace: planned.replace,
    }
}

/// Gives a result to an attribute that the configuration leaves out. Terraform refuses a change to any other.
pub fn answer(config: &mut Value, name: &str, result: &Value) {
    if config.get(name).is_null() {
        config.set(name, result.clone());
    }
}

//! `kubernetes_env`.

use serde_json::json;
use tfplugin::{Call, Diagnostic, Path, Result, Value};

use super::table::{EntriesType, How, template};
use super::write::Entries;
use crate::Json;
use crate::arguments::tables::{self, described, text};
use crate::arguments::target;
use crate::catalog::{Field, container, string};
use crate::object::Address;

pub const ENV: EntriesType = EntriesType {
    name: "kubernetes_env",
    description: "Manages some environment variables of one container in a workload that already exists.",
    attribute: "env",
    fields: || {
        let own = vec![
            string("container").local("The name of the container; set this or `init_container`."),
            string("init_container").local("The name of the init container; set this or `container`."),
            variables(),
            tables::id(target::ID),
        ];
        [target::fields(), own].concat()
    },
    validate,
    import: Some(import),
    read: |state, ours, live| json!({"env": entries(state, ours).iter().filter_map(|(path, _)| path.get(live)).collect::<Vec<_>>()}),
    write: How::Entries(entries),
    ..EntriesType::BASE
};

fn variables() -> Field {
    let optional = "Whether the pod may start without that key, by default `false`.";
    let descriptions = [
        ("name", "The variable's name."),
        ("value", "Its value, in which `$(OTHER)` stands for an earlier variable."),
        ("value_from", "Where its value comes from, in place of `value`."),
        ("value_from.config_map_key_ref", "Takes the value from a ConfigMap."),
        ("value_from.config_map_key_ref.name", "The ConfigMap's name."),
        ("value_from.config_map_key_ref.key", "The key to read."),
        ("value_from.config_map_key_ref.optional", optional),
        ("value_from.secret_key_ref", "Takes the value from a Secret."),
        ("value_from.secret_key_ref.name", "The Secret's name."),
        ("value_from.secret_key_ref.key", "The key to read."),
        ("value_from.secret_key_ref.optional", optional),
        ("value_from.field_ref", "Takes the value from a field of the pod."),
        ("value_from.field_ref.api_version", "The API version that the path is written for, by default `v1`."),
        ("value_from.field_ref.field_path", "The field, such as `metadata.name` or `status.podIP`."),
        ("value_from.resource_field_ref", "Takes the value from a container's requests or limits."),
        ("value_from.resource_field_ref.container_name", "The container to look at, by default this one."),
        ("value_from.resource_field_ref.resource", "The amount to read, such as `limits.memory`."),
        ("value_from.resource_field_ref.divisor", "The unit of the result, such as `1Mi`, by default `1`."),
    ];
    described(container::env(), &descriptions).required().describe("A variable to set; a change restarts the pods.")
}

fn entries(state: &Value, ours: &Json) -> Entries {
    let (list, name) = match text(state, "init_container") {
        Some(name) => ("initContainers", name),
        None => ("containers", text(state, "container").unwrap_or_default()),
    };
    let container = template(state).member("spec").named_item(list, name);
    let entry = |variable: &Json| {
        let path = container.named_item("env", variable["name"].as_str().unwrap_or_default());
        (path, variable.clone())
    };
    ours["env"].as_array().into_iter().flatten().map(entry).collect()
}

fn validate(call: &Call, config: &Value) {
    let names = ["container", "init_container"];
    let is_known = names.iter().all(|name| !config.get(name).is_unknown());
    if is_known && names.iter().filter_map(|name| text(config, name)).count() != 1 {
        call.report(
            Diagnostic::error("Invalid choice of container").detail("Set exactly one of container and init_container."),
        );
    }
    let variables = config.get("env").items();
    for (index, variable) in variables.iter().enumerate() {
        if let Some(name) = text(variable, "name")
            && variables[..index].iter().any(|earlier| text(earlier, "name") == Some(name))
        {
            let error =
                Diagnostic::error("Repeated variable").detail(format!("{name} is set more than once. Keep one."));
            call.report(error.at(Path::attribute("env").index(index).field("name")));
        }
    }
}

/// The id names only the object. The next apply takes on the configured variables.
fn import(id: &str) -> Result<Value> {
    let Address { api_version, kind, name, namespace } = Address::from_import_id(id).map_err(|problem| {
        let example = "apiVersion=apps/v1,kind=Deployment,name=web,namespace=shop";
        Diagnostic::error("Invalid import id").detail(format!("{problem} An id is like {example:?}."))
    })?;
    let metadata = Value::object([("name", name.into()), ("namespace", namespace.into())]);
    Ok(Value::object([("api_version", api_version.into()), ("kind", kind.into()), ("metadata", vec![metadata].into())]))
}

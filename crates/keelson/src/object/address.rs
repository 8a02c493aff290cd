//! Which object a manifest or an import id stands for.

use std::fmt;

use cluster::{ApiResource, ObjectRef};

use crate::Json;

/// The group, which is empty for the core one, and the version.
pub fn group_version(api_version: &str) -> (&str, &str) {
    api_version.split_once('/').unwrap_or(("", api_version))
}

pub fn group(api_version: &str) -> &str {
    group_version(api_version).0
}

pub fn group_kind(object: &Json) -> (&str, &str) {
    (group(object["apiVersion"].as_str().unwrap_or_default()), object["kind"].as_str().unwrap_or_default())
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Address {
    pub api_version: String,
    pub kind: String,
    /// `None` is `default` for a kind that has namespaces.
    pub namespace: Option<String>,
    /// Empty until a name has been generated.
    pub name: String,
}

impl Address {
    pub fn of(object: &Json) -> Address {
        // Terraform's users write `name = 2024` and mean the text.
        let text = |json: &Json| match json {
            Json::Number(number) => number.to_string(),
            other => other.as_str().unwrap_or_default().to_owned(),
        };
        Address {
            api_version: text(&object["apiVersion"]),
            kind: text(&object["kind"]),
            namespace: Some(text(&object["metadata"]["namespace"])).filter(|namespace| !namespace.is_empty()),
            name: text(&object["metadata"]["name"]),
        }
    }

    /// Reads `apiVersion=V,kind=K,name=N` with an optional `namespace=NS`, in any order. An error is a sentence.
    pub fn from_import_id(id: &str) -> Result<Address, String> {
        const KEYS: [&str; 4] = ["apiVersion", "kind", "name", "namespace"];
        let mut values = [None; 4];
        for part in id.split(',') {
            let (key, value) = part.split_once('=').ok_or_else(|| format!("{part:?} is not of the form key=value."))?;
            let slot = KEYS.iter().zip(&mut values).find(|(known, _)| **known == key.trim());
            let (_, slot) = slot.ok_or_else(|| format!("{key:?} is not one of its keys."))?;
            if slot.replace(value.trim()).is_some() {
                return Err(format!("It gives {key} twice."));
            }
        }
        let given = |index: usize| values[index].filter(|value| !value.is_empty()).map(str::to_owned);
        let required = |index: usize| given(index).ok_or_else(|| format!("It has no {}.", KEYS[index]));
        Ok(Address { api_version: required(0)?, kind: required(1)?, name: required(2)?, namespace: given(3) })
    }

    /// Empty for the core group.
    pub fn group(&self) -> &str {
        group(&self.api_version)
    }

    pub fn namespace_or_default(&self) -> &str {
        self.namespace.as_deref().unwrap_or("default")
    }

    pub fn object(&self, resource: ApiResource) -> ObjectRef {
        ObjectRef::new(resource, Some(self.namespace_or_default()), &self.name)
    }
}

impl fmt::Display for Address {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.namespace {
            Some(namespace) => write!(out, "{} \"{namespace}/{}\"", self.kind, self.name),
            None => write!(out, "{} \"{}\"", self.kind, self.name),
        }
    }
}

/// `namespace/name`, or `name` for cluster scope.
pub fn short_id(object: &ObjectRef) -> String {
    object.namespace.iter().chain([&object.name]).map(String::as_str).collect::<Vec<_>>().join("/")
}

pub fn import_id(object: &ObjectRef) -> String {
    let namespace = object.namespace.as_ref().map(|namespace| format!("namespace={namespace},")).unwrap_or_default();
    format!("apiVersion={},kind={},{namespace}name={}", object.resource.api_version, object.resource.kind, object.name)
}

//! An object's identity across versions, as a bundle's `objects` has it: `group/Kind/namespace/name`, or
//! `group/Kind/name` outside namespaces.

use cluster::ObjectRef;

use std::fmt;

use super::{Address, group};

const CORE: &str = "core";

/// No part holds a slash. The version is left out, because a new one does not make another object.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Key {
    pub group: String,
    pub kind: String,
    /// Also set for a kind whose scope only the cluster knows.
    pub namespace: Option<String>,
    pub name: String,
}

impl Key {
    pub fn of(address: &Address) -> Key {
        let Address { kind, namespace, name, .. } = address.clone();
        Key { group: address.group().to_owned(), kind, namespace, name }
    }

    pub fn of_object(object: &ObjectRef) -> Key {
        let ObjectRef { resource, namespace, name, .. } = object.clone();
        Key { group: group(&resource.api_version).to_owned(), kind: resource.kind, namespace, name }
    }

    /// As messages name an object.
    pub fn describe(&self) -> String {
        let Key { kind, namespace, name, .. } = self.clone();
        Address { kind, namespace, name, ..Address::default() }.to_string()
    }

    pub fn parse(text: &str) -> Option<Key> {
        let (group, kind, namespace, name) = match text.split('/').collect::<Vec<_>>()[..] {
            [group, kind, name] => (group, kind, None, name),
            [group, kind, namespace, name] => (group, kind, Some(namespace.to_owned()), name),
            _ => return None,
        };
        let group = if group == CORE { "" } else { group };
        Some(Key { group: group.to_owned(), kind: kind.to_owned(), namespace, name: name.to_owned() })
    }

    pub fn group_kind(&self) -> (&str, &str) {
        (&self.group, &self.kind)
    }

    /// Whether both stand for one object. `cluster_scoped` is what the cluster has said of the kind.
    pub fn is_same_object(&self, other: &Key, cluster_scoped: bool) -> bool {
        let has_namespaces = !cluster_scoped && self.namespace.is_some() && other.namespace.is_some();
        self.name == other.name
            && self.group_kind() == other.group_kind()
            && (!has_namespaces || self.namespace == other.namespace)
    }
}

impl fmt::Display for Key {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Key { group, kind, namespace, name } = self;
        let group = if group.is_empty() { CORE } else { group };
        match namespace {
            Some(namespace) => write!(out, "{group}/{kind}/{namespace}/{name}"),
            None => write!(out, "{group}/{kind}/{name}"),
        }
    }
}

//! Turns kubectl's words for a kind (`deployment`, `pvc`, `beacons.example.com`) into URL paths.

use std::sync::{Mutex, PoisonError};

use super::Api;
use crate::json::{items, text};

#[derive(Default)]
pub(super) struct Discovery {
    /// Never shrinks, so that a test can still ask whether an object went with its CRD.
    known: Mutex<Vec<Resource>>,
}

#[derive(Clone, PartialEq)]
pub(crate) struct Resource {
    pub group: String,
    pub plural: String,
    version: String,
    aliases: Vec<String>,
    namespaced: bool,
}

impl Discovery {
    #[track_caller]
    pub fn find(&self, api: &Api, kind: &str) -> Resource {
        let mut known = self.known.lock().unwrap_or_else(PoisonError::into_inner);
        let mut found = None;
        // Discovery lags a little behind a new CRD.
        for _ in 0..3 {
            found = known.iter().find(|resource| resource.answers_to(kind)).cloned();
            if found.is_some() {
                break;
            }
            let new: Vec<_> = served_resources(api).into_iter().filter(|resource| !known.contains(resource)).collect();
            known.extend(new);
        }
        let Some(resource) = found else { panic!("the cluster serves no kind called {kind:?}") };
        resource
    }
}

impl Resource {
    pub fn collection(&self, namespace: &str) -> String {
        let root = root_path(&self.group, &self.version);
        if self.namespaced {
            format!("{root}/namespaces/{namespace}/{}", self.plural)
        } else {
            format!("{root}/{}", self.plural)
        }
    }

    fn answers_to(&self, kind: &str) -> bool {
        let (name, group) = kind.split_once('.').unwrap_or((kind, &self.group));
        group == self.group && self.aliases.iter().any(|alias| alias.eq_ignore_ascii_case(name))
    }
}

/// The core group comes first, and each group's versions in the server's order of preference.
fn served_resources(api: &Api) -> Vec<Resource> {
    let mut resources = resources_of(api, "", "v1");
    for group in items(&api.get("/apis")["groups"]) {
        for version in items(&group["versions"]) {
            resources.extend(resources_of(api, text(&group["name"]), text(&version["version"])));
        }
    }
    resources
}

fn resources_of(api: &Api, group: &str, version: &str) -> Vec<Resource> {
    // A group that another test broke or removed answers with an error, which lists no resources.
    let listing = api.request("GET", &root_path(group, version), None).body;
    items(&listing["resources"])
        .filter(|resource| !text(&resource["name"]).contains('/'))
        .map(|resource| Resource {
            group: group.into(),
            version: version.into(),
            plural: text(&resource["name"]).into(),
            aliases: [&resource["name"], &resource["kind"]]
                .into_iter()
                .chain(items(&resource["shortNames"]))
                .map(|alias| text(alias).into())
                .collect(),
            namespaced: resource["namespaced"] == true,
        })
        .collect()
}

fn root_path(group: &str, version: &str) -> String {
    if group.is_empty() { format!("/api/{version}") } else { format!("/apis/{group}/{version}") }
}

//! Reads the objects that `yaml` and `namespace` describe. Nothing here depends on the cluster, so two plans always
//! agree.

use std::collections::VecDeque;
use std::collections::btree_map::Entry;
use std::sync::{Arc, Mutex, PoisonError};

use sha2::{Digest, Sha256};
use tfplugin::{Diagnostic, Result, Value};

use super::documents::{Document, Documents, Location, Placed, with_sensitive};
use super::packed::Packed;
use super::resource_type::ResourceType;
use super::{annotations, customize, hooks, listed, marks};
use crate::catalog::{checks, lifecycle};
use crate::live::Secrets;
use crate::object::key::Key;
use crate::object::{Address, group_kind, group_version, put};
use crate::{Json, yaml};

/// The manifests in a text.
pub struct Source(Vec<Placed>);

impl Source {
    pub fn parse(text: &str, resource_type: ResourceType) -> Result<Source> {
        let (mut manifests, mut problems) = (Vec::new(), Vec::new());
        let lines = text.lines().zip(1..).take_while(|_| resource_type == ResourceType::Chart);
        let templates: Vec<_> =
            lines.filter_map(|(text, line)| Some((text.strip_prefix("# Source: ")?, line))).collect();
        let take = |yaml::Document { mut object, number, line }| {
            let location = match templates.iter().rfind(|(_, start)| *start <= line) {
                Some((template, _)) => Location::Template { number, name: (*template).to_owned() },
                None => Location::Line { number, line },
            };
            problems.extend(check(&object, resource_type).err().map(|problem| format!("{location}: {problem}")));
            annotations::remove_all(&mut object);
            manifests.push((Arc::new(object.into()), location));
        };
        yaml::for_each_document(text, take).map_err(|error| invalid(format!("At {error}.")))?;
        if manifests.is_empty() && resource_type == ResourceType::Bundle {
            return Err(Diagnostic::error("The bundle's yaml holds no objects").detail(
                "An empty file is more often an accident than a wish to delete everything. To delete all of the \
                 bundle's objects, remove the resource.",
            ));
        }
        if problems.is_empty() { Ok(Source(manifests)) } else { Err(invalid(listed(problems))) }
    }

    pub fn manifests(&self) -> impl Iterator<Item = &Packed> {
        self.0.iter().map(|(manifest, _)| &**manifest)
    }

    /// Applies `patch` and `exclude`. Also gives the hooks that are no objects of the resource.
    fn customized(&self, bundle: &Value, resource_type: ResourceType) -> Result<(Source, Vec<Placed>)> {
        let is_left_out =
            |manifest: &Json| hooks::is_left_out(resource_type, manifest) || Address::of(manifest).name.is_empty();
        let manifests = customize::apply(bundle, self.0.clone())?;
        let (hooks, objects) = manifests.into_iter().partition(|(manifest, _)| is_left_out(manifest.outline()));
        Ok((Source(objects), hooks))
    }

    /// Whether the two differ only as texts: in line endings, comments or layout.
    pub fn means_the_same(&self, other: &Source) -> bool {
        self.manifests().eq(other.manifests())
    }

    /// `namespace` is for objects that name none.
    pub fn documents(&self, namespace: Option<&str>) -> Result<Documents> {
        let crds = self.manifests().map(Packed::outline).filter(|manifest| group_kind(manifest) == lifecycle::CRD);
        let unscoped: Vec<&Json> = crds.map(|it| &it["spec"]).filter(|it| it["scope"] == "Cluster").collect();

        let (mut documents, mut repeats) = (Documents::new(), Vec::new());
        for (manifest, location) in &self.0 {
            let (mut manifest, mut key) = (manifest.clone(), Key::of(&Address::of(manifest.outline())));
            let defines = |spec: &&Json| spec["group"] == key.group && spec["names"]["kind"] == key.kind;
            if lifecycle::is_cluster_scoped(key.group_kind()) || unscoped.iter().any(defines) {
                key.namespace = None;
            } else if key.namespace.is_none() {
                let namespace = namespace.filter(|name| !name.is_empty()).unwrap_or("default");
                key.namespace = Some(namespace.to_owned());
                let mut placed = manifest.whole().into_owned();
                put(&mut placed, &["metadata", "namespace"], namespace.into());
                manifest = Arc::new(placed.into());
            }
            match documents.entry(key.clone()) {
                Entry::Vacant(slot) => drop(slot.insert(Arc::new(Document::new(key, manifest, location.clone())))),
                // Files that are joined together often repeat a namespace.
                Entry::Occupied(first) if first.get().manifest == manifest => {}
                Entry::Occupied(first) => {
                    repeats.push(format!("{}: {} and {location}", first.get().address, first.get().location));
                }
            }
        }
        match repeats.is_empty() {
            true => Ok(documents),
            false => Err(Diagnostic::error("The bundle's yaml describes an object in two different ways")
                .detail(format!("{}\n\nKeep one document for each.", listed(repeats)))),
        }
    }
}

fn invalid(detail: String) -> Diagnostic {
    Diagnostic::error("The bundle's yaml is not valid").detail(detail)
}

fn check(manifest: &Json, resource_type: ResourceType) -> Result<(), String> {
    let mut address = Address::of(manifest);
    if let Some(prefix) = manifest["metadata"]["generateName"].as_str().filter(|_| address.name.is_empty()) {
        if !hooks::is_left_out(resource_type, manifest) {
            return Err("it needs metadata.name, since a bundle knows its objects by name".into());
        }
        address.name = prefix.to_owned();
    }
    let (group, version) = group_version(&address.api_version);
    let parts = [
        ("apiVersion", if *version == address.api_version { version } else { group }),
        ("apiVersion", version),
        ("kind", &address.kind),
        ("metadata.name", &address.name),
        ("metadata.namespace", address.namespace_or_default()),
    ];
    parts.into_iter().try_for_each(|(member, text)| match text {
        "" => Err(format!("it needs a string for {member}")),
        _ => checks::path_segment(text).map_err(|rule| format!("{member} must {rule}")),
    })
}

/// The texts that were read last. One plan meets the same megabytes when it refreshes, validates and plans.
pub struct Sources {
    /// By digest.
    recent: Mutex<VecDeque<([u8; 32], Arc<Source>)>>,
    pub resource_type: ResourceType,
    /// Of a state or a configuration.
    sensitive_texts: fn(&Value) -> Secrets,
    /// Whether its objects have Helm's label and annotations.
    is_marked: fn(&Value) -> bool,
}

impl Sources {
    const KEPT: usize = 4;

    pub fn new(
        resource_type: ResourceType,
        sensitive_texts: fn(&Value) -> Secrets,
        is_marked: fn(&Value) -> bool,
    ) -> Sources {
        Sources { recent: Mutex::default(), resource_type, sensitive_texts, is_marked }
    }

    pub fn get(&self, text: &str) -> Result<Arc<Source>> {
        let recent = || self.recent.lock().unwrap_or_else(PoisonError::into_inner);
        let digest: [u8; 32] = Sha256::digest(text).into();
        if let Some((_, source)) = recent().iter().find(|(known, _)| *known == digest) {
            return Ok(source.clone());
        }
        let source = Arc::new(Source::parse(text, self.resource_type)?);
        let mut recent = recent();
        recent.truncate(Self::KEPT - 1);
        recent.push_front((digest, source.clone()));
        Ok(source)
    }

    /// The objects of a state or a configuration whose `yaml` and `namespace` are known.
    pub fn documents(&self, bundle: &Value) -> Result<Documents> {
        Ok(self.documents_and_hooks(bundle)?.0)
    }

    pub fn documents_and_hooks(&self, bundle: &Value) -> Result<(Documents, Vec<Placed>)> {
        let (source, hooks) = self.customized(bundle)?;
        let mut documents = source.documents(bundle.get("namespace").as_str())?;
        if (self.is_marked)(bundle) {
            marks::put_on_all(&mut documents, &marks::of(bundle));
        }
        Ok((with_sensitive(documents, bundle, (self.sensitive_texts)(bundle)), hooks))
    }

    /// The objects, and the hooks that are left out. `yaml`, `patch` and `exclude` must be known.
    pub fn customized(&self, bundle: &Value) -> Result<(Source, Vec<Placed>)> {
        self.get(bundle.get("yaml").as_str().unwrap_or_default())?.customized(bundle, self.resource_type)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn keys(text: &str) -> Result<Vec<String>> {
        let documents = Source::parse(text, ResourceType::Bundle)?.documents(Some("ours"))?;
        assert!(documents.keys().all(|key| Key::parse(&key.to_string()).as_ref() == Some(key)));
        Ok(documents.keys().map(Key::to_string).collect())
    }

    #[test]
    fn keys_need_no_cluster() {
        let text = "
{apiVersion: v1, kind: ConfigMap, metadata: {name: a}}
---
{apiVersion: v1, kind: ConfigMap, metadata: {name: a, namespace: ours}}
---
{apiVersion: apps/v1, kind: Deployment, metadata: {name: a, namespace: theirs}}
---
{apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRole, metadata: {name: 'x:a', namespace: stray}}
---
{apiVersion: x.io/v1, kind: Sea, metadata: {name: a}}
---
{apiVersion: y.io/v1, kind: Sea, metadata: {name: a}}
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: seas.x.io}
spec: {group: x.io, scope: Cluster, names: {kind: Sea}}";
        let expected = [
            "core/ConfigMap/ours/a",
            "apiextensions.k8s.io/CustomResourceDefinition/seas.x.io",
            "apps/Deployment/theirs/a",
            "rbac.authorization.k8s.io/ClusterRole/x:a",
            "x.io/Sea/a",
            "y.io/Sea/ours/a",
        ];
        assert_eq!(keys(text).unwrap(), expected);
    }

    #[test]
    fn a_mistake_names_its_document() {
        let good = "{apiVersion: v1, kind: Secret, metadata: {name: a}}\n---\n";
        for (second, expected) in [
            ("{kind: Secret, metadata: {name: b}}", "document 2 (line 3): it needs a string for apiVersion"),
            ("{apiVersion: v1, kind: Secret, metadata: 7}", "it needs a string for metadata.name"),
            ("{apiVersion: v1, kind: Secret, metadata: {generateName: b}}", "knows its objects by name"),
            ("{apiVersion: v1, kind: Secret, metadata: {name: b/c}}", "metadata.name must"),
            ("{apiVersion: a/b/c, kind: Secret, metadata: {name: b}}", "apiVersion must"),
            ("{apiVersion: v1, kind: Secret, metadata: {name: a}, type: x}", "(line 1) and document 2 (line 3)"),
            ("just words", "At line 3"),
        ] {
            let detail = keys(&format!("{good}{second}")).unwrap_err().detail;
            assert!(detail.contains(expected), "{second}: {detail}");
        }
        assert!(keys("# nothing\n---\n").unwrap_err().summary.contains("no objects"));
    }
}

//! Reads the objects that `yaml` and `namespace` describe. Nothing here depends on the cluster, so two plans always
//! agree.

use std::borrow::Cow;
use std::collections::btree_map::Entry;
use std::collections::{BTreeMap, BTreeSet, VecDeque};
use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use sha2::{Digest, Sha256};
use tfplugin::{Diagnostic, Result, Value};

use super::documents::{Document, Documents, FROM_CRDS, Location, Placed};
use super::packed::Packed;
use super::redaction::{Crds, Origin, Origins, Redaction, VALUES_SHOWN};
use super::resource_type::ResourceType;
use super::{annotations, compressed, customize, hooks, listed, marks};
use crate::arguments::patterns;
use crate::catalog::{checks, lifecycle};
use crate::object::key::Key;
use crate::object::{Address, group_kind, group_version, items, members, put, secret};
use crate::{Json, yaml};

/// The first line of a chart's `yaml` to which `patch` and `exclude` have been applied already.
pub const PATCHED: &str = "# After patch and exclude\n";

/// The arguments on which [`Contents`] depends, beside `yaml` and what [`Rendered`] has.
const ARGUMENTS: [&str; 8] = [
    "name",
    "namespace",
    "patch",
    "exclude",
    "disable_webhooks",
    "set_sensitive",
    patterns::SENSITIVE_FIELDS,
    VALUES_SHOWN,
];

/// The manifests in a text.
pub struct Source {
    manifests: Vec<Placed>,
    lines: OnceLock<Arc<[String]>>,
    /// See [`PATCHED`].
    pub is_patched: bool,
}

/// What a state or a configuration describes.
#[derive(Clone, Default)]
pub struct Contents {
    pub documents: Documents,
    /// The hooks that are no objects of the resource.
    pub left_out: Vec<Placed>,
    /// Those of them that a chart may run.
    pub hooks: Documents,
}

/// What a chart's state says of its `yaml`. A bundle has the default.
#[derive(Default)]
pub struct Rendered {
    /// Its objects have Helm's label and annotations.
    pub is_marked: bool,
    pub origins: Origins,
    /// See [`hooks::documents`].
    pub named_at_random: Vec<usize>,
    /// See [`Redaction::hides_all`].
    pub hides_all: bool,
}

/// All that one [`Contents`] was made from.
struct Inputs {
    source: Arc<Source>,
    arguments: [Value; 8],
    origins: Vec<Origin>,
    named_at_random: Vec<usize>,
    flags: [bool; 3],
}

impl PartialEq for Inputs {
    fn eq(&self, other: &Inputs) -> bool {
        Arc::ptr_eq(&self.source, &other.source)
            && (&self.arguments, &self.origins) == (&other.arguments, &other.origins)
            && (&self.named_at_random, self.flags) == (&other.named_at_random, other.flags)
    }
}

impl Source {
    fn new(manifests: Vec<Placed>) -> Source {
        Source { manifests, lines: OnceLock::new(), is_patched: false }
    }

    pub fn parse(text: &str, resource_type: ResourceType) -> Result<Source> {
        let (mut manifests, mut problems) = (Vec::new(), Vec::new());
        let (text, mut crds) = match resource_type {
            ResourceType::Chart => without_schemas(text),
            ResourceType::Bundle => (Cow::Borrowed(text), BTreeMap::new()),
        };
        let text = &*text;
        let lines = text.lines().zip(1..).take_while(|_| resource_type == ResourceType::Chart);
        let templates: Vec<_> =
            lines.filter_map(|(text, line)| Some((text.strip_prefix("# Source: ")?, line))).collect();
        let take = |yaml::Document { mut object, number, line }| {
            let location = match templates.iter().rfind(|(_, start)| *start <= line) {
                Some((template, _)) => Location::Template { number, line, name: (*template).to_owned() },
                None => Location::Line { number, line },
            };
            problems.extend(check(&object, resource_type).err().map(|problem| format!("{location}: {problem}")));
            annotations::remove_all(&mut object);
            manifests.push((Arc::new(crds.remove(&line).unwrap_or_else(|| object.into())), location));
        };
        yaml::for_each_document(text, take).map_err(|error| invalid(format!("At {error}.")))?;
        if manifests.is_empty() && resource_type == ResourceType::Bundle {
            return Err(Diagnostic::error("The bundle's yaml holds no objects").detail(
                "An empty file is more often an accident than a wish to delete everything. To delete all of the \
                 bundle's objects, remove the resource.",
            ));
        }
        if !problems.is_empty() {
            return Err(invalid(listed(problems)));
        }
        let is_patched = resource_type == ResourceType::Chart && text.starts_with(PATCHED);
        Ok(Source { is_patched, ..Source::new(manifests) })
    }

    pub fn manifests(&self) -> impl Iterator<Item = &Packed> {
        self.manifests.iter().map(|(manifest, _)| &**manifest)
    }

    pub fn placed(&self) -> &[Placed] {
        &self.manifests
    }

    /// What comes from a chart's `crds/`, and so from no template.
    pub fn only_crds(&self) -> Source {
        Source::new(self.manifests.iter().filter(|(_, location)| location.is_in_crds()).cloned().collect())
    }

    /// Each line of a string and each number, sorted, but for those of Secrets and of the schemas of CRDs. State has a
    /// letter for each, so what is among them must not change.
    pub fn lines(&self) -> Arc<[String]> {
        fn collect(json: &Json, lines: &mut BTreeSet<String>) {
            match json {
                Json::String(text) => lines.extend(text.lines().map(|line| line.trim().to_owned())),
                Json::Number(number) => drop(lines.insert(number.to_string())),
                _ => items(json).iter().chain(members(json).map(|(_, it)| it)).for_each(|part| collect(part, lines)),
            }
        }
        let all = || {
            let mut lines = BTreeSet::new();
            let manifests = self.manifests().map(Packed::outline).filter(|manifest| !secret::is_secret(manifest));
            manifests.for_each(|manifest| collect(manifest, &mut lines));
            lines.into_iter().collect()
        };
        self.lines.get_or_init(all).clone()
    }

    /// After `patch` and `exclude`, in their order.
    pub fn patched(&self, bundle: &Value) -> Result<Vec<Placed>> {
        if self.is_patched { Ok(self.manifests.clone()) } else { customize::apply(bundle, self.manifests.clone()) }
    }

    /// Applies `patch` and `exclude`. Also gives the hooks that are no objects of the resource.
    fn customized(&self, bundle: &Value, resource_type: ResourceType) -> Result<(Source, Vec<Placed>)> {
        let is_left_out = |(manifest, location): &Placed| {
            // Helm applies all of `crds/`, whatever its annotations say.
            !location.is_in_crds() && hooks::is_left_out(resource_type, manifest.outline())
                || Address::of(manifest.outline()).name.is_empty()
        };
        let (hooks, objects) = self.patched(bundle)?.into_iter().partition(is_left_out);
        Ok((Source::new(objects), hooks))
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
        for (manifest, location) in &self.manifests {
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

/// A chart's `yaml` with only the outline of each CRD from `crds/`, which is one line of JSON, and those CRDs by that
/// line's number.
fn without_schemas(text: &str) -> (Cow<'_, str>, BTreeMap<usize, Packed>) {
    let (mut rest, mut crds, mut previous) = (String::new(), BTreeMap::new(), "");
    for (line, number) in text.split_inclusive('\n').zip(1..) {
        let is_from_crds = previous.strip_prefix("# Source: ").is_some_and(|name| name.trim_end() == FROM_CRDS);
        let has_no_marks = |crd: &Packed| {
            members(&crd.outline()["metadata"]["annotations"]).all(|(key, _)| !key.starts_with(annotations::HOLDERS))
        };
        match is_from_crds.then(|| Packed::of_crd_text(line.trim_end())).flatten().filter(has_no_marks) {
            Some(crd) => {
                rest += &format!("{}\n", crd.outline());
                crds.insert(number, crd);
            }
            None => rest += line,
        }
        previous = line;
    }
    (Cow::Owned(rest), crds)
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
    /// Their documents keep their lines, which take long to work out.
    contents: Mutex<VecDeque<(Inputs, Contents)>>,
    pub resource_type: ResourceType,
    rendered: fn(&Value, &Source) -> Rendered,
}

impl Sources {
    /// A chart's plan has the rendering in state and several new ones.
    const KEPT: usize = 8;

    pub fn new(resource_type: ResourceType, rendered: fn(&Value, &Source) -> Rendered) -> Sources {
        Sources { recent: Mutex::default(), contents: Mutex::default(), resource_type, rendered }
    }

    pub fn get(&self, text: &str) -> Result<Arc<Source>> {
        let digest: [u8; 32] = Sha256::digest(text).into();
        if let Some(source) = self.known(&digest) {
            return Ok(source);
        }
        let source = Arc::new(Source::parse(&compressed::expand(text)?, self.resource_type)?);
        self.keep(digest, source.clone());
        Ok(source)
    }

    fn known(&self, digest: &[u8; 32]) -> Option<Arc<Source>> {
        let recent = self.recent.lock().unwrap_or_else(PoisonError::into_inner);
        recent.iter().find(|(known, _)| known == digest).map(|(_, source)| source.clone())
    }

    fn keep(&self, digest: [u8; 32], source: Arc<Source>) {
        let mut recent = self.recent.lock().unwrap_or_else(PoisonError::into_inner);
        recent.truncate(Self::KEPT - 1);
        recent.push_front((digest, source));
    }

    /// The form in which state has a chart's `yaml`.
    pub fn to_store(&self, text: &str) -> String {
        let Some(stored) = compressed::compress(text) else { return text.to_owned() };
        if let Some(source) = self.known(&Sha256::digest(text).into()) {
            self.keep(Sha256::digest(&stored).into(), source);
        }
        stored
    }

    /// The objects of a state or a configuration whose `yaml` and `namespace` are known.
    pub fn documents(&self, bundle: &Value) -> Result<Documents> {
        Ok(self.contents(bundle)?.documents)
    }

    pub fn contents(&self, bundle: &Value) -> Result<Contents> {
        self.read(bundle, false)
    }

    /// With nothing hidden or shortened in their lines, which are only to be compared.
    pub fn unredacted(&self, bundle: &Value) -> Result<Contents> {
        self.read(bundle, true)
    }

    fn read(&self, bundle: &Value, is_off: bool) -> Result<Contents> {
        let whole = self.get(bundle.get("yaml").as_str().unwrap_or_default())?;
        let rendered = (self.rendered)(bundle, &whole);
        let inputs = Inputs {
            source: whole.clone(),
            arguments: ARGUMENTS.map(|name| bundle.get(name).clone()),
            origins: rendered.origins.origins.clone(),
            named_at_random: rendered.named_at_random.clone(),
            flags: [is_off, rendered.is_marked, rendered.hides_all],
        };
        let recent = || self.contents.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some((_, contents)) = recent().iter().find(|(known, _)| *known == inputs) {
            return Ok(contents.clone());
        }
        let contents = self.make(bundle, &whole, rendered, is_off)?;
        let mut recent = recent();
        recent.truncate(Self::KEPT - 1);
        recent.push_front((inputs, contents.clone()));
        Ok(contents)
    }

    fn make(&self, bundle: &Value, whole: &Source, rendered: Rendered, is_off: bool) -> Result<Contents> {
        let Rendered { is_marked, origins, named_at_random, hides_all } = rendered;
        let (source, left_out) = whole.customized(bundle, self.resource_type)?;
        let (mut documents, mut hooks) = (source.documents(bundle.get("namespace").as_str())?, Documents::new());
        if is_marked {
            marks::put_on_all(&mut documents, &marks::of(bundle));
        }
        if self.resource_type == ResourceType::Chart {
            hooks = hooks::documents(bundle, &left_out, &named_at_random);
        }
        let redaction = Arc::new(Redaction {
            sensitive_fields: patterns::sensitive(bundle),
            shows_values: bundle.get(VALUES_SHOWN).as_bool() == Some(true),
            is_off,
            hides_all,
            origins,
            crds: Crds::among(documents.values().map(|document| &document.manifest)),
        });
        for document in documents.values_mut().chain(hooks.values_mut()) {
            *document = Arc::new(document.with_redaction(redaction.clone()));
        }
        Ok(Contents { documents, left_out, hooks })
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
